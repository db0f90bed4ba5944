"""`check`: whether a learner keeps the contract, or computes a known algorithm."""
