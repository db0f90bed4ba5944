"""Importing this runs every compiled function once, so that processes forked afterwards inherit the code."""

from scipy import sparse

from marginlab_boosting.adaboost import AdaBoost
from marginlab_boosting.tree import between

_X = [[0.0, 1.0], [1.0, 0.0], [2.0, 1.0], [3.0, 0.0]]
AdaBoost(n_estimators=2, subsample=0.9).fit(_X, [0, 1, 1, 0]).predict(sparse.csr_array(_X))
between(0.0, 1.0)
