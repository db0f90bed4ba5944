"""The built-in metrics. They need only numpy."""
