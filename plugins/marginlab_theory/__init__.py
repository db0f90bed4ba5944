"""Theory beside measurement: the commands `bounds` and `study`."""
