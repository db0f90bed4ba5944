"""Importing this runs the SVM's compiled loops once, so that forked jobs inherit the machine code."""

import numpy as np

from marginlab.kernels import DENSE_ROWS
from marginlab_svm.core import SVMCore

_X = np.arange(DENSE_ROWS + 1.0)[:, None]
_y = _X[:, 0] > 2
SVMCore().fit(_X[:6], np.arange(6) // 2)
SVMCore().fit(_X, _y).predict(_X[:1])
SVMCore().margins_path(_X, _y, _X[:1], [{"gamma": 1e-5}, {"gamma": 1e-4}])
