"""Importing this warms up the scikit-learn estimators too, with all the libraries that they need."""

from marginlab_boosting import bagging, lpboost, tree, warmup  # noqa: F401

tree.between(0.0, 1.0)
