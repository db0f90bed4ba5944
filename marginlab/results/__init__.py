"""Keeping results: the record of a run, its file, and the figures drawn from it."""
