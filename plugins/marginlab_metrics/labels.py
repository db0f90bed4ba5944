"""Metrics of predicted labels."""

import numpy as np

from marginlab import InputError, Metric, Predictions, Task


class Error(Metric):
    """The share of rows that are labelled wrongly."""

    title = "error"
    lower_is_better = True
    percent = True
    limits = (0.0, 1.0)
    calibrated_from = 0

    def mistake_weights(self, y: np.ndarray) -> np.ndarray:
        return np.full(len(y), 1 / len(y))

    def value(self, y: np.ndarray, predictions: Predictions) -> float:
        return float(self.mistake_weights(y)[predictions.labels != y].sum())

    def influence(self, y: np.ndarray, predictions: Predictions) -> np.ndarray:
        weights, wrong = self.mistake_weights(y), predictions.labels != y
        return weights * (wrong - np.average(wrong, weights=weights))


class BalancedError(Error):
    """The mean error of the classes that are present."""

    title = "balanced error"
    tunes_threshold = True

    def mistake_weights(self, y: np.ndarray) -> np.ndarray:
        counts = np.bincount(y)
        return 1 / (counts[y] * np.count_nonzero(counts))


class Cost(Error):
    """The mean over rows of what their mistakes cost."""

    title = "mean cost"
    tunes_threshold = True
    percent = False

    def __init__(self, task: Task) -> None:
        if set(task.costs) == {1}:
            raise InputError(f"Mean cost needs a cost other than 1, as in --cost {task.classes[-1]}=5.")
        super().__init__(task)
        self.limits = (0.0, max(task.costs))

    def mistake_weights(self, y: np.ndarray) -> np.ndarray:
        return np.array(self.task.costs)[y] / len(y)

    def influence(self, y: np.ndarray, predictions: Predictions) -> np.ndarray:
        costs = self.mistake_weights(y) * (predictions.labels != y)
        return costs - costs.mean()


class _OfCounts(Metric):
    """A function of three counts for each class: its rows, its predictions, and the hits that are both."""

    tunes_threshold = True

    def of_counts(self, rows: np.ndarray, predicted: np.ndarray, hits: np.ndarray) -> np.ndarray:
        """Compute the metric along the last axis, which runs over classes."""
        raise NotImplementedError

    def value(self, y: np.ndarray, predictions: Predictions) -> float:
        return float(self.of_counts(*self._counts(y, predictions.labels)))

    def influence(self, y: np.ndarray, predictions: Predictions) -> np.ndarray:
        """Leave out each row in turn. Rows in one cell of the confusion matrix have the same effect."""
        classes = np.arange(len(self.task.classes))
        cells, cell_of = np.unique(y * len(classes) + predictions.labels, return_inverse=True)
        true, said = (part[:, None] == classes for part in np.divmod(cells, len(classes)))
        rows, predicted, hits = self._counts(y, predictions.labels)
        without = self.of_counts(rows - true, predicted - said, hits - (true & said))[cell_of]
        return without.mean() - without

    def _for_the_task(self, by_class: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
        """Take the positive class's value, or else the mean over the classes that occur."""
        if self.task.positive is not None:
            return by_class[..., self.task.positive]
        return by_class.sum(axis=-1) / np.maximum(np.count_nonzero(occurrences, axis=-1), 1)

    def _counts(self, y: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        count = len(self.task.classes)
        return [np.bincount(part, minlength=count).astype(float) for part in (y, labels, y[labels == y])]


class F1(_OfCounts):
    """The positive class's F1 or, with more than two classes, the mean over those that occur."""

    title = "F1"
    limits = (0.0, 1.0)
    calibrated_from = 20

    def of_counts(self, rows: np.ndarray, predicted: np.ndarray, hits: np.ndarray) -> np.ndarray:
        return self._for_the_task(2 * hits / np.maximum(rows + predicted, 1), rows + predicted)


class MCC(_OfCounts):
    """Matthews' correlation coefficient, in Gorodkin's form for any number of classes."""

    title = "MCC"
    limits = (-1.0, 1.0)
    calibrated_from = 20

    def of_counts(self, rows: np.ndarray, predicted: np.ndarray, hits: np.ndarray) -> np.ndarray:
        n = rows.sum(axis=-1)
        covariance = n * hits.sum(axis=-1) - np.vecdot(rows, predicted)
        variances = (n**2 - np.vecdot(rows, rows)) * (n**2 - np.vecdot(predicted, predicted))
        return covariance / np.sqrt(np.maximum(variances, 1))


class Recall(_OfCounts):
    """The share of the positive class that is found or, with more than two classes, the mean over each."""

    title = "recall"
    percent = True
    tunes_threshold = False
    limits = (0.0, 1.0)

    def of_counts(self, rows: np.ndarray, predicted: np.ndarray, hits: np.ndarray) -> np.ndarray:
        return self._for_the_task(hits / np.maximum(rows, 1), rows + predicted)


class Precision(Recall):
    """The share of the rows labelled positive that are so or, with more classes, the mean over each."""

    title = "precision"

    def of_counts(self, rows: np.ndarray, predicted: np.ndarray, hits: np.ndarray) -> np.ndarray:
        return super().of_counts(predicted, rows, hits)
