"""Importing this runs the loops of an ordinary dense run, so that forked jobs inherit their machine code."""

import numpy as np

from marginlab_perceptron.core import PerceptronCore

_X = np.arange(501.0)[:, None]  # Tuning on so many rows is in float32.
_y, _model = _X[:, 0] > 2, PerceptronCore(max_iter=1, average=True)
_model.fit(_X[:6], _y[:6]).margins_path(_X, _y, _X[:1], [{}])
