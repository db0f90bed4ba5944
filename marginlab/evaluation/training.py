"""The training rows that are sent to a job, and all else that it is told of the data."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from marginlab.analysis.metric import Metric, Task
from marginlab.data.dataset import Dataset, Feature
from marginlab.evaluation.text import Texts
from marginlab.plugin.metrics import choose_metric, make_metric
from marginlab.results.record import SplitKind
from marginlab.settings import Settings


class Division(Protocol):
    """What training needs to know of the way in which rows were split."""

    @property
    def kind(self) -> SplitKind: ...
    @property
    def units(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Training:
    """Training rows, coded as in the dataset.

    Attributes:
        units: A number a row. Rows of one unit share an inner fold.
        categorical: Whether each column is a category.
        task, metric: What the learner is tuned for.
        in_time: Whether the units are in time order, so that inner folds too must train on the past.
    """

    X: Any
    y: np.ndarray
    units: np.ndarray
    categorical: np.ndarray
    task: Task
    metric: Metric
    texts: Texts = field(default_factory=dict)
    in_time: bool = False

    def take(self, rows: np.ndarray) -> "Training":
        """Select rows by position."""
        return replace(self, X=self.X[rows], y=self.y[rows], units=self.units[rows])


def training_rows(data: Dataset, split: Division, rows: np.ndarray, settings: Settings) -> Training:
    """Take these rows for training, shuffled, since a sorted file would mislead an online learner.

    Units are numbered afresh, so that they say nothing of the rows that were left out.
    """
    rows = np.random.default_rng(settings.seed).permutation(rows)
    name, task = choose_metric(settings, data.classes, data.y)
    return Training(
        data.X[rows],
        data.y[rows],
        np.unique(split.units[rows], return_inverse=True)[1],
        np.array([feature.levels is not None for feature in data.features]),
        task,
        make_metric(name, task),
        texts_of(data.features),
        split.kind == "time",
    )


def texts_of(features: tuple[Feature, ...]) -> Texts:
    """Collect the distinct texts of each text column."""
    return {column: each.levels or () for column, each in enumerate(features) if each.is_text}
