"""Importing this runs one tiny job, so that forked jobs inherit all that libraries set up on first use."""

from typing import Any

import numpy as np
import psutil

from marginlab.evaluation.job import run_fold
from marginlab.evaluation.training import Problem, Training
from marginlab.execution.jobs import Outcome
from marginlab.execution.wire import encode
from marginlab.plugin.learners import unregistered
from marginlab.plugin.metrics import choose_metric, make_metric
from marginlab.settings import Settings


class _Sign:
    def __init__(self, column: int = 0) -> None:
        self.column = column

    def fit(self, X: Any, y: Any) -> None:
        pass

    def decision_function(self, X: Any) -> Any:
        return X[:, self.column]

    def predict(self, X: Any) -> Any:
        return X[:, self.column] > 0


_X = np.arange(20.0).reshape(10, 2)
_y = np.arange(10) // 5
_name, _task = choose_metric(Settings(), ("a", "b"), _y)
_training = Training(_X, _y, np.arange(10), np.zeros(2, bool), _task, make_metric(_name, _task))
for _ in range(10):  # Python specialises a function's code after a few calls, and so writes to its pages.
    encode(Outcome("ok", run_fold(unregistered("", _Sign), Problem(_training, _X, Settings(), 0))))
    psutil.Process().memory_info()
