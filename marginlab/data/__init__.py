"""From a file, a DataFrame or arrays to a Dataset."""
