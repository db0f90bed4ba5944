"""Importing this runs the perceptron's compiled loops once, so that forked jobs inherit the machine code."""

import numpy as np

from marginlab.kernels import DENSE_ROWS
from marginlab_perceptron.core import PerceptronCore

_X = np.arange(DENSE_ROWS + 1.0)[:, None]
_y = _X[:, 0] > 2
PerceptronCore(max_iter=1).fit(_X[:6], _y[:6]).predict(_X[:1])
PerceptronCore(max_iter=1).fit(_X, _y)
for _rows in DENSE_ROWS, DENSE_ROWS + 1:
    PerceptronCore(max_iter=1).margins_path(_X[:_rows], _y[:_rows], _X[:1], [{}])
