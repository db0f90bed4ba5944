"""Importing this runs every compiled loop of the SVM once, so that forked jobs inherit the machine code."""

import numpy as np

from marginlab.kernels import CachedGram, Kernel
from marginlab_svm.estimator import SVM

_X = np.array([[0.0], [1.0], [2.0], [3.0]])
SVM().fit(_X, [0, 0, 1, 1])
for _rough in (False, True):
    _gram = CachedGram(Kernel("rbf"), _X, 1, _rough)
    _gram.times(np.arange(2), np.ones(2))
    _gram.square(np.arange(2))
