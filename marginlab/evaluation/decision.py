"""Choosing a decision threshold and calibrating probabilities, from predictions on inner folds."""

from dataclasses import dataclass, replace

import numpy as np

from marginlab.analysis.margins import gaps, two_sided
from marginlab.analysis.metric import Metric, Task
from marginlab.analysis.odds import platt_scaling, softmax
from marginlab.analysis.predictions import Predictions
from marginlab.plugin.contract import Fact

_LEAST_PROBABILITY = 1e-4  # Added before a logarithm, since a forest's probabilities are often exactly 0.
_NEVER = 1e12  # How far behind a class is that the training rows lacked.


@dataclass(frozen=True, eq=False)
class Decision:
    """What is done to a fitted learner's predictions, for the sake of a metric.

    Attributes:
        offsets: What is added to each class's score. With two classes their difference is the threshold.
        constant: The class to predict always, for a learner with no scores that does no better.
        calibration: A slope, then an intercept for each class, that turn scores into log probabilities.
        recalibrates: Whether those scores are the learner's own log probabilities, and not its margins.
    """

    offsets: np.ndarray | None = None
    constant: int | None = None
    calibration: np.ndarray | None = None
    recalibrates: bool = False

    @property
    def facts(self) -> dict[str, float | str]:
        """The threshold, if it was moved. With two classes it is the second's margin before the move."""
        if self.offsets is None:
            return {}
        is_single = len(self.offsets) == 2
        return {Fact.THRESHOLD: -float(self.offsets[1]) if is_single else "an offset for each class"}

    def __call__(self, predictions: Predictions) -> Predictions:
        """Apply the threshold to labels and margins, and calibrate the probabilities."""
        if self.constant is not None:
            return replace(predictions, labels=np.full(len(predictions), self.constant))
        if (
            self.calibration is not None
            and (evidence := _evidence(predictions, self.recalibrates)) is not None
        ):
            predictions = replace(predictions, probabilities=softmax(evidence, self.calibration))
        if self.offsets is None or predictions.margins is None:
            return predictions
        return shifted(predictions, self.offsets)


def shifted(predictions: Predictions, offsets: np.ndarray) -> Predictions:
    """Add an offset to each class's score, and give the labels and margins that follow."""
    assert predictions.margins is not None
    scores = _scores(predictions.margins) + offsets
    margins = np.where(np.isnan(predictions.margins), np.nan, gaps(scores))
    return replace(predictions, labels=scores.argmax(axis=1), margins=margins)


def needs_decision(metric: Metric) -> bool:
    """Tell whether a metric needs predictions on inner folds, even of a learner that has nothing to tune."""
    return metric.tunes_threshold or metric.calibrates


def fit_decision(metric: Metric, task: Task, y: np.ndarray, inner: Predictions) -> Decision:
    """Fit the threshold and the calibration that a metric asks for.

    Args:
        metric: The metric that judges.
        task: The classes, as numbered in `y` and in the predictions.
        y: The labels of training rows.
        inner: Predictions for those rows, each by a fit that did not see it.
    """
    decision, recalibrates = Decision(), inner.probabilities is not None
    if metric.calibrates and (evidence := _evidence(inner, recalibrates)) is not None:
        decision = Decision(
            calibration=platt_scaling(evidence, y, 1 / (np.bincount(y)[y, None] + 2)),
            recalibrates=recalibrates,
        )
    if not metric.tunes_threshold:
        return decision
    if inner.margins is not None:
        return replace(decision, offsets=_offsets(metric, y, decision(inner), _scores(inner.margins)))
    choices = [decision, *(Decision(constant=label) for label in range(len(task.classes)))]
    return min(choices, key=lambda choice: _loss(metric, y, choice(inner)))


def aligned(inner: Predictions, y: np.ndarray, final: Predictions, y_final: np.ndarray) -> Predictions:
    """Move an inner fit's two-class scores to where the final fit has the rows of the common class.

    On a rare class, a score's zero and size change so much from fit to fit that a threshold would not carry
    over. The common class's rows are too many for a fit to learn by heart, so its training rows can serve.
    """
    common = np.bincount(y_final).argmax()
    if inner.margins is None or final.margins is None or np.count_nonzero(y == common) < 2:
        return inner
    here, there = inner.margins[y == common, 1], final.margins[y_final == common, 1]
    scores = there.mean() + (inner.margins[:, 1] - here.mean()) * there.std() / (here.std() or 1)
    return replace(inner, labels=(scores > 0).astype(int), margins=two_sided(scores))


def _loss(metric: Metric, y: np.ndarray, predictions: Predictions) -> float:
    value = metric.value(y, predictions)
    return np.inf if np.isnan(value) else round(metric.loss(value), 12)


def _scores(margins: np.ndarray) -> np.ndarray:
    """Recover scores from margins, up to a constant in each row."""
    return np.minimum(np.nan_to_num(margins, nan=-_NEVER), 0)


def _offsets(metric: Metric, y: np.ndarray, inner: Predictions, scores: np.ndarray) -> np.ndarray | None:
    """Find each class's best offset in turn. With two classes that is the one best threshold.

    With more, so many choices would fit noise, so a class moves only for a gain of a standard error.
    """
    count = scores.shape[1]
    offsets = np.zeros(count)
    for label in [1] if count == 2 else np.argsort(np.bincount(y, minlength=count)):
        rivals = scores + offsets
        rivals[:, label] = -np.inf
        rival, lead = rivals.argmax(axis=1), scores[:, label] - rivals.max(axis=1)
        known = abs(lead) < _NEVER / 2
        if len(np.unique(y[known] == label)) < 2:
            continue
        cuts = _hull_thresholds(lead[known], y[known] == label)
        tried = [replace(inner, labels=np.where(lead > cut, label, rival)) for cut in cuts]
        losses = np.array([_loss(metric, y, each) for each in tried])
        tied = np.flatnonzero(losses == losses.min())
        best = tied[len(tied) // 2]
        if count > 2:
            noise = np.linalg.norm(metric.influence(y, tried[best]) - metric.influence(y, inner))
            if _loss(metric, y, inner) - losses[best] <= noise:
                continue
        offsets[label], inner = -cuts[best], tried[best]
    return offsets if offsets.any() else None


def _hull_thresholds(scores: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """List the thresholds at the corners of the ROC curve's convex hull. No other can be the best."""
    levels, level = np.unique(scores, return_inverse=True)
    positives, rows = (np.append(0, np.bincount(level, each).cumsum()) for each in (is_positive, None))
    corners = np.arange(len(rows))
    while not (rises := np.diff(np.diff(positives[corners]) / np.diff(rows[corners])) > 0).all():
        corners = corners[np.r_[True, rises, True]]
    beyond = np.ptp(levels) / 10 or 1e-6
    return np.r_[levels[0] - beyond, (levels[1:] + levels[:-1]) / 2, levels[-1] + beyond][corners]


def _evidence(predictions: Predictions, of_probabilities: bool) -> np.ndarray | None:
    """Give what is to be calibrated, log probabilities or scores, if the predictions have it."""
    if of_probabilities:
        given = predictions.probabilities
        return None if given is None else np.log(np.nan_to_num(given) + _LEAST_PROBABILITY)
    if predictions.margins is None:
        return None
    scores = np.minimum(predictions.margins, 0)
    return np.where(np.isnan(scores), np.nan_to_num(scores).min(axis=1, keepdims=True), scores)
