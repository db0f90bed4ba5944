"""One learner's score on held-out rows, and its interval. docs/verdict.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from marginlab.analysis import statistics
from marginlab.analysis.metric import Metric
from marginlab.analysis.predictions import Predictions
from marginlab.analysis.statistics import StandardError

# These were set by simulation: see benchmarks/calibration.py.
_INTERVAL_OVERLAP = 0.75  # How much of the overlap an interval on independent rows allows for.
_ERRATIC_FITS = 1.5  # How many more times an interval counts the variance between erratic fits.
_SCORES_OVERLAP = 1.5  # The overlap for scores, which feel every change in a fit where labels may not.


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows on which learners are scored.

    Attributes:
        y: Their labels.
        folds: Shape (repeats, rows). Each row's fold, from 0. All are 0 for a single test set.
        units: A number for each row, shared by rows that depend on each other, as in a group.
    """

    y: np.ndarray
    folds: np.ndarray
    units: np.ndarray | None = None

    @cached_property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows in each class."""
        return np.bincount(self.y)

    @cached_property
    def clusters(self) -> np.ndarray | None:
        """The units numbered from 0, or None if each row is its own or all are one."""
        if self.units is None:
            return None
        names, clusters = np.unique(self.units, return_inverse=True)
        return clusters if 1 < len(names) < len(self.y) else None

    @cached_property
    def is_grouped(self) -> bool:
        """Whether units hold two rows or more on average, which a few copies do not."""
        return self.clusters is not None and bool(self.clusters.max() < len(self.y) / 2)

    def is_calibrated(self, metric: Metric) -> bool:
        """Tell whether simulation backs a metric's intervals and verdicts on rows like these."""
        least = metric.calibrated_from
        return least is not None and bool(self.counts[self.counts > 0].min() >= least)


@dataclass(frozen=True, eq=False)
class Scored:
    """A learner's score, with what is needed to compare it with another's.

    Attributes:
        value: The metric's mean over repeats. It is NaN if the metric is undefined, or lacks what it needs.
        influences: Shape (repeats, rows). Each row's pull on the value.
        labels: Shape (repeats, rows). The predicted classes.
    """

    held: HeldOut
    metric: Metric
    value: float
    influences: np.ndarray
    labels: np.ndarray

    @cached_property
    def mistake_weights(self) -> np.ndarray | None:
        return self.metric.mistake_weights(self.held.y)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each row's share of the score. Unless the metric says otherwise, each class has as much."""
        weights = 1 / self.held.counts[self.held.y] if self.mistake_weights is None else self.mistake_weights
        return weights / weights.sum()

    @cached_property
    def overlap(self) -> float:
        """The variance that shared training rows add, as a multiple of what the test rows alone would give.

        It is 1 in cross-validation, but how often a learner wrongly predicts a rare class rests on that
        class's few rows, which all folds share. A class is rare below a quarter of an even share.
        """
        if self.held.fold_count == 1:
            return 0.0
        mistakes = (self.labels != self.held.y) * self.shares
        if self.metric.needs != "labels":
            return _SCORES_OVERLAP
        if not mistakes.any():
            return 1.0
        counts = np.bincount(self.held.y, minlength=self.labels.max() + 1)
        rarity = np.maximum(1, counts.sum() / (4 * np.count_nonzero(counts) * np.maximum(counts, 1)))
        return float(np.vdot(rarity[self.labels], mistakes) / mistakes.sum())

    def between_clusters(self, influences: np.ndarray, factor: float) -> list[StandardError]:
        """Estimate standard errors from the spread between folds, then between units, where there are any.

        `factor` multiplies the variance between units. That between folds is the plain t-test's, unless rows
        are grouped and the metric reads scores. A fold's few groups then move together, as one unit.
        """
        held, found = self.held, []
        if (count := held.fold_count) > 1:
            sums = np.array([np.bincount(*repeat) for repeat in zip(held.folds, influences, strict=True)])
            variance = float(np.mean(sums**2)) * count**2 / (count - 1)
            found.append(StandardError(math.sqrt(variance / len(sums)), len(sums) * (count - 1)))
            if held.is_grouped and self.metric.needs != "labels":
                found.append(StandardError(math.sqrt(factor * variance), count - 1))
        if held.clusters is not None:
            shares = np.bincount(held.clusters, self.shares)
            # Dividing by the other units' share gives what leaving a unit out would change: the jackknife.
            changes = np.array([np.bincount(held.clusters, each) for each in influences]) / (1 - shares)
            variance = factor * np.sum(changes**2 * (1 - shares)) / len(influences)
            found.append(StandardError(math.sqrt(variance), max(1, 1 / np.sum(shares**2) - 1)))
        return found

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval, or None where the metric is not calibrated."""
        if math.isnan(self.value) or not self.held.is_calibrated(self.metric):
            return None
        factor = 1 + self.overlap * (1 if self.held.is_grouped else _INTERVAL_OVERLAP)
        by_row = statistics.from_influences(self.influences, factor)
        low, high = self.metric.limits
        if self.mistake_weights is not None:
            by_row, low, high = StandardError(by_row.size), 0, float(self.mistake_weights.sum())
        errors = [by_row, *self.between_clusters(self.influences, factor)]
        if self.held.fold_count > 1 and not self.held.is_grouped:
            # Spread between folds that rows do not explain comes from rare bad fits, often missed.
            folds = errors[1]
            excess = max(0.0, folds.size**2 - by_row.size**2)
            errors.append(replace(folds, size=math.sqrt(folds.size**2 + _ERRATIC_FITS * excess)))
        reach = max(error.half_width for error in errors)
        if math.isinf(low) or (math.isinf(high) and self.value <= low):
            return self.value - reach, self.value + reach
        if math.isinf(high):  # On a log scale, since a few large losses skew the mean.
            ratio = math.exp(min(reach / (self.value - low), 20))
            return low + (self.value - low) / ratio, low + (self.value - low) * ratio
        # Clopper and Pearson's, on as many independent rows as would leave the same doubt.
        rate = min(1.0, max(0.0, (self.value - low) / (high - low)))
        rows = 1 / (factor * float(self.shares @ self.shares))
        if reach > 1e-9 and 0 < rate < 1:
            rows = min(rows, rate * (1 - rate) * (statistics.Z * (high - low) / reach) ** 2)
        least, most = statistics.binomial_interval(rate * rows, rows)
        return low + (high - low) * least, low + (high - low) * most


def with_flat_scores(held: HeldOut, baseline: Predictions, classes: int) -> Predictions:
    """Give the baseline scores that all tie, and the classes' shares as its probabilities."""
    shares = np.tile(np.bincount(held.y, minlength=classes) / len(held.y), (len(held.y), 1))
    return Predictions(baseline.labels, np.zeros_like(shares), shares)


def measure(held: HeldOut, metric: Metric, predictions: Sequence[Predictions]) -> float:
    """Compute a metric from the predictions of each repeat. The result is NaN if it is undefined."""
    values = [
        _value(held.y, folds, metric, each)[0] for folds, each in zip(held.folds, predictions, strict=True)
    ]
    return _mean(values)


def score(held: HeldOut, metric: Metric, predictions: Sequence[Predictions]) -> Scored:
    """Score a learner by the metric that it was fitted for, from its predictions in each repeat."""
    values, influences = [], np.zeros(held.folds.shape)
    for folds, each, pulls in zip(held.folds, predictions, influences, strict=True):
        if metric.pools_scores:
            folds, each = np.zeros_like(folds), replace(each, margins=each.probabilities)
        value, by_fold = _value(held.y, folds, metric, each)
        values.append(value)
        if by_fold is not None and each.margins is not None:
            # One fold may hold too few of a class to show their spread, so rows are placed among all folds'.
            pulls += metric.influence(held.y, replace(each, margins=fold_ranks(each.margins, folds)))
            due = np.nan_to_num(by_fold - value) / np.isfinite(by_fold).sum()
            pulls += ((due - np.bincount(folds, pulls)) / np.bincount(folds))[folds]
        elif math.isfinite(value):
            pulls += metric.influence(held.y, each)
    labels = np.array([each.labels for each in predictions])
    return Scored(held, metric, _mean(values), influences, labels)


def fold_ranks(scores: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Replace each column of scores by their mid-ranks within their own fold, from 0 to 1."""
    ranks = np.empty(scores.shape)
    for fold, column in np.ndindex(folds.max() + 1, scores.shape[1]):
        own = scores[folds == fold, column]
        ordered = np.sort(own)
        below, through = ordered.searchsorted(own), ordered.searchsorted(own, "right")
        ranks[folds == fold, column] = (below + through) / (2 * len(own))
    return ranks


def _mean(values: list[float]) -> float:
    """Average, and remove the rounding error from a ratio of counts, so that it breaks no tie."""
    mean = sum(values) / len(values)
    return float(Fraction(mean).limit_denominator(10**9)) if math.isfinite(mean) else math.nan


def _value(
    y: np.ndarray, folds: np.ndarray, metric: Metric, predictions: Predictions
) -> tuple[float, np.ndarray | None]:
    """Give a metric's value in one repeat and, if that is a mean over folds, its value in each.

    The scores of two fits do not compare, so a metric of scores is averaged over the folds that define it.
    """
    needed = {"scores": predictions.margins, "probabilities": predictions.probabilities}
    if needed.get(metric.needs, predictions.labels) is None:
        return math.nan, None
    if metric.needs == "scores" and folds.any():
        each = (folds == fold for fold in range(folds.max() + 1))
        by_fold = np.array([metric.value(y[rows], predictions.take(rows)) for rows in each])
        if np.isfinite(by_fold).any():
            return float(np.nanmean(by_fold)), by_fold
    return float(metric.value(y, predictions)), None
