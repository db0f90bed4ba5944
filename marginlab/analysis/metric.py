"""What a metric is. The built-in ones are a plugin like anyone's."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from marginlab.analysis.predictions import Predictions

Needs = Literal["labels", "scores", "probabilities"]


@dataclass(frozen=True)
class Task:
    """What a metric is told of the data.

    Attributes:
        classes: The labels as the user writes them. Arrays hold positions in this tuple.
        positive: With two classes, the position of the one that is looked for. Otherwise None.
        costs: What missing a row of each class costs.
    """

    classes: tuple[str, ...]
    positive: int | None
    costs: tuple[float, ...]


class Metric(Protocol):
    """A measure of predictions against true labels, as a `MetricSpec`'s factory makes it from a `Task`.

    Attributes:
        lower_is_better: Its direction.
        needs: The part of the predictions that it reads.
        tunes_threshold: Whether the decision threshold is chosen for it, on inner folds.
    """

    lower_is_better: bool
    needs: Needs
    tunes_threshold: bool

    def value(self, y: np.ndarray, predictions: Predictions) -> float:
        """Measure the predictions. The result is NaN where the metric is undefined on these rows."""

    def influence(self, y: np.ndarray, predictions: Predictions) -> np.ndarray:
        """Give each row's pull on the value. They sum to zero, and their squares to the value's variance."""
