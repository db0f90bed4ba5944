"""Importing this runs the compiled code for dense rows, so that processes forked afterwards inherit it."""

from marginlab_boosting.adaboost import PlainAdaBoost

_X = [[0.0, 1.0], [1.0, 0.0], [2.0, 1.0], [3.0, 0.0]]
PlainAdaBoost(n_estimators=2, subsample=0.9, colsample=0.9).fit(_X, [0, 1, 1, 1]).predict(_X)
