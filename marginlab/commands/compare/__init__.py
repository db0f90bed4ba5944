"""`compare`: which learner is better, and whether the difference is real."""
