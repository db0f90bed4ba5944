"""`inspect`: what was read from a file."""
