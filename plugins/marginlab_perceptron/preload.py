"""Importing this runs every compiled loop of the perceptron once, so that forked jobs inherit the code."""

import numpy as np

from marginlab.kernels import DENSE_ROWS, CachedGram, Kernel
from marginlab_perceptron.estimator import Perceptron

_X, _y = np.array([[0.0], [1.0], [2.0], [3.0]]), [0, 0, 1, 1]
Perceptron(average=True).fit(_X, _y)
Perceptron(kernel="linear", dual=False).fit(_X, _y)
Perceptron(max_iter=1).fit(np.arange(DENSE_ROWS + 1.0)[:, None], np.arange(DENSE_ROWS + 1) > 9)
_gram = CachedGram(Kernel("rbf"), _X, 1)
_gram.times(np.arange(2), np.ones(2))
_gram.square(np.arange(2))
