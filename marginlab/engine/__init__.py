"""Splits, preprocessing, tuning and the worker processes that run them."""
