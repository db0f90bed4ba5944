"""The core's own commands. They register through the hook, as any plugin's do."""
