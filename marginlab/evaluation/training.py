"""The training rows that are sent to a job, and all else that it is told of the data."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from marginlab.analysis.metric import Metric, Task
from marginlab.arrays import subsample
from marginlab.data.dataset import Feature
from marginlab.evaluation.folds import Split, inner_splits, without_kin
from marginlab.evaluation.text import Texts
from marginlab.settings import Settings

# Fits on half of the rows rank candidates as well as larger ones do, and much sooner. But a threshold or a
# confidence has to carry over to the final fit, and so needs fits of nearly its size.
RANKING_FOLDS, CALIBRATING_FOLDS = 2, 5


@dataclass(frozen=True, eq=False)
class Training:
    """Training rows, coded as in the dataset.

    Attributes:
        units: A number a row. Rows of one unit share an inner fold.
        categorical: Whether each column is a category.
        task, metric: What the learner is tuned for.
        decider: The metric for which its threshold or calibration is fitted on inner folds, if any.
        in_time: Whether the units are in time order, so that inner folds too must train on the past.
        kin: As in Splits.
    """

    X: Any
    y: np.ndarray
    units: np.ndarray
    categorical: np.ndarray
    task: Task
    metric: Metric
    decider: Metric | None = None
    texts: Texts = field(default_factory=dict)
    in_time: bool = False
    kin: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Training":
        """Select rows by position."""
        kin = None if self.kin is None else self.kin[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], units=self.units[rows], kin=kin)

    def splits(self, count: int, most: int, rng: np.random.Generator) -> Iterator[Split]:
        """Split these rows, or a sample of many, as the dataset was split. Each has two classes to learn."""
        sample = subsample(self.y, most, rng)
        inner = inner_splits(self.y[sample], self.units[sample], self.in_time, count, rng)
        for train, test in without_kin(((sample[train], sample[test]) for train, test in inner), self.kin):
            if len(np.unique(self.y[train])) > 1:
                yield train, test


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a job is given beside its learner. `aside` is as for `fit_model`."""

    training: Training
    X_test: Any
    settings: Settings
    seed: int
    aside: Training | None = None


def texts_of(features: tuple[Feature, ...]) -> Texts:
    """Collect the distinct texts of each text column."""
    return {column: each.levels or () for column, each in enumerate(features) if each.is_text}
