"""Importing this runs the loops of an ordinary dense run, so that forked jobs inherit their machine code."""

import numpy as np

from marginlab.kernels import DENSE_ROWS
from marginlab_svm.core import SVMCore

_X = np.arange(DENSE_ROWS + 1.0)[:, None]
for _rows in _X[:6], _X:
    SVMCore().fit(_rows, _rows[:, 0] > 2).predict(_X[:1])
