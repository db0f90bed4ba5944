"""What a metric is. The built-in ones are a plugin like anyone's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginlab.analysis.predictions import Predictions

Needs = Literal["labels", "scores", "probabilities"]
_JACKKNIFE_PARTS = 10


@dataclass(frozen=True)
class Task:
    """What a metric is told of the data.

    Attributes:
        classes: The labels as the user writes them. Arrays hold positions in this tuple.
        positive: With two classes, the position of the one that is looked for. Otherwise None.
        costs: What missing a row of each class costs.
        finds_rare: One of two classes is rare, and the user named no metric. Labels are then to find it.
    """

    classes: tuple[str, ...]
    positive: int | None
    costs: tuple[float, ...]
    finds_rare: bool = False


class Metric:
    """A measure of predictions against true labels. A subclass needs only `value`.

    Args:
        task: The classes of the data. A metric that does not apply to them raises `InputError`.

    Attributes:
        title: Its name in a sentence. By default, the name in its `MetricSpec`.
        lower_is_better: Its direction.
        needs: What it reads. Scores are the predictions' margins, which compare only within one fit, so a
            metric of scores is averaged over folds. Any other is measured on all held-out rows together.
        pools_scores: For a metric of scores that is biased on few rows. When it judges, its scores are
            probabilities calibrated on inner folds, which do compare, and all folds are measured together.
        tunes_threshold: Whether the decision threshold is chosen for it, on inner folds.
        percent: Whether to show it as a percentage, and its gaps in points.
        limits: The least and the greatest value that it can take.
        calibrated_from: How many tested rows each class needs for intervals and a verdict, as found by
            simulation. None, the default, means that no simulation backs them, so there are none.
    """

    title: str = ""
    lower_is_better: bool = False
    needs: Needs = "labels"
    pools_scores: bool = False
    tunes_threshold: bool = False
    percent: bool = False
    limits: tuple[float, float] = (-np.inf, np.inf)
    calibrated_from: int | None = None

    def __init__(self, task: Task) -> None:
        self.task = task

    def value(self, y: np.ndarray, predictions: Predictions) -> float:
        """Measure the predictions. The result is NaN where the metric is undefined on these rows."""
        raise NotImplementedError(f"{type(self).__name__} has no method value(y, predictions)")

    def influence(self, y: np.ndarray, predictions: Predictions) -> np.ndarray:
        """Give each row's pull on the value. They sum to zero, and their squares to the value's variance.

        This default leaves out a tenth of the rows at a time, and credits each tenth's pull to one of its
        rows. That is enough for tuning. A metric that sets `calibrated_from` should give every row's own.
        """
        count = min(_JACKKNIFE_PARTS, len(y))
        part, pulls = np.arange(len(y)) % count, np.zeros(len(y))
        if count > 1:
            without = np.array([self.value(y[part != k], predictions.take(part != k)) for k in range(count)])
            pulls[:count] = np.nan_to_num(without.mean() - without) * np.sqrt(1 - 1 / count)
        return pulls

    def mistake_weights(self, y: np.ndarray) -> np.ndarray | None:
        """Give what a mistake on each row adds to the value, if the metric is such a sum, and else None.

        The verdict then counts mistakes exactly, and so holds on very few rows.
        """
        return None

    @property
    def calibrates(self) -> bool:
        """Whether scores are calibrated on inner folds when this metric judges."""
        return self.needs == "probabilities" or self.pools_scores

    def loss(self, value: float) -> float:
        """Sign a value, or a difference of two, so that lower is better."""
        return value if self.lower_is_better else -value
