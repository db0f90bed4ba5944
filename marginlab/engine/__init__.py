"""What runs in the command: splits, trials, the cache and the record."""
