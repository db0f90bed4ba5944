"""Importing this runs the compiled code once, so that processes forked afterwards inherit it."""

import numpy as np

from marginlab_steps.forest import Relevant

Relevant().fit(np.eye(4), np.array([0, 1, 0, 1]))
