"""Evaluating learners: splits, preprocessing, tuning, fitting and the comparison that joins them."""
