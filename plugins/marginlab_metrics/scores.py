"""Metrics of scores and of probabilities."""

import numpy as np

from marginlab import Metric, Predictions


class _OfRanking(Metric):
    """How well the positive class's margin ranks its rows first. With more classes, the mean over each."""

    needs = "scores"
    limits = (0.0, 1.0)

    def of_levels(self, positives: np.ndarray, negatives: np.ndarray) -> tuple[float, np.ndarray]:
        """Measure a ranking, given the counts of rows at each distinct score from the lowest up.

        Returns:
            The value, and the influence of a negative and of a positive row at each score: (2, scores).
        """
        raise NotImplementedError

    def value(self, y: np.ndarray, predictions: Predictions) -> float:
        return self._measure(y, predictions)[0]

    def influence(self, y: np.ndarray, predictions: Predictions) -> np.ndarray:
        return self._measure(y, predictions)[1]

    def _measure(self, y: np.ndarray, predictions: Predictions) -> tuple[float, np.ndarray]:
        present, pulls = np.flatnonzero(np.bincount(y)), np.zeros(len(y))
        if len(present) < 2 or predictions.margins is None:
            return np.nan, pulls
        values = []
        for label in present if self.task.positive is None else [self.task.positive]:
            scores, is_positive = predictions.margins[:, label], (y == label).astype(int)
            # A class that training lacked has NaN margins, which `unique` counts as one tied score.
            level = np.unique(scores, return_inverse=True)[1]
            positives = np.bincount(level, is_positive)
            value, by_level = self.of_levels(positives, np.bincount(level) - positives)
            values.append(value)
            pulls += by_level[is_positive, level]
        return float(np.mean(values)), pulls / len(values)


class AUC(_OfRanking):
    """The chance that a positive row outscores a negative one. Influences are DeLong's placements."""

    title = "AUC"
    calibrated_from = 20

    def of_levels(self, positives: np.ndarray, negatives: np.ndarray) -> tuple[float, np.ndarray]:
        P, N = positives.sum(), negatives.sum()
        negatives_below = (negatives.cumsum() - negatives / 2) / N
        positives_above = 1 - (positives.cumsum() - positives / 2) / P
        auc = positives @ negatives_below / P
        return auc, np.array([(positives_above - auc) / N, (negatives_below - auc) / P])


class AveragePrecision(_OfRanking):
    """The mean, over positive rows, of the precision among the rows that score at least as high."""

    title = "average precision"
    pools_scores = True
    calibrated_from = 20

    def of_levels(self, positives: np.ndarray, negatives: np.ndarray) -> tuple[float, np.ndarray]:
        P, at_least = positives.sum(), (positives + negatives)[::-1].cumsum()[::-1]
        precision = positives[::-1].cumsum()[::-1] / at_least
        value = positives @ precision / P
        # A row moves the precision of every positive row at or below its own score.
        lowered = (positives * precision / at_least).cumsum()
        raised = (positives * (1 - precision) / at_least).cumsum()
        return value, np.array([-lowered, precision - value + raised]) / P


class LogLoss(Metric):
    """The mean of minus the natural logarithm of the true class's probability."""

    title = "log loss"
    lower_is_better = True
    needs = "probabilities"
    limits = (0.0, np.inf)
    calibrated_from = 20

    def value(self, y: np.ndarray, predictions: Predictions) -> float:
        return float(self._losses(y, predictions).mean())

    def influence(self, y: np.ndarray, predictions: Predictions) -> np.ndarray:
        losses = self._losses(y, predictions)
        return (losses - losses.mean()) / len(y)

    def _losses(self, y: np.ndarray, predictions: Predictions) -> np.ndarray:
        if predictions.probabilities is None:
            return np.full(len(y), np.nan)
        own = np.nan_to_num(predictions.probabilities[np.arange(len(y)), y])
        return -np.log(np.maximum(own, np.finfo(float).eps))
