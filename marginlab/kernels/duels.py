"""One against one: a two-class machine for each pair of classes, and the margins that they give together."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels.functions import Kernel, Pairs
from marginlab.kernels.gram import THREADED_ENTRIES, TILE_COLUMNS, TILE_ROWS
from marginlab.kernels.parallel import spans, spread


@dataclass(frozen=True, eq=False)
class Duel:
    """The training rows of two classes, in their given order. y is +1 for the later class, else -1."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class DuelFit:
    """f(x) = sum(coef_i K(x_i, x)) + intercept over a duel's rows, where coef_i = alpha_i y_i."""

    coef: np.ndarray
    intercept: float
    squared_norm: float
    converged: bool


def class_pairs(classes: int) -> list[tuple[int, int]]:
    """The duels, in the order that every array over duels has."""
    return list(itertools.combinations(range(classes), 2))


@dataclass(frozen=True, eq=False)
class Expansion:
    """All the duels of one or more models that share a kernel, as sums over the same support vectors.

    support: the training rows that any duel uses, by class. Class c has `starts[c]:starts[c + 1]`.
    coef: [support vector, model, rival], where the rivals are the other classes in order.
    intercepts, squared_norms: [model, duel].
    """

    kernel: Kernel
    support: np.ndarray
    vectors: np.ndarray
    starts: np.ndarray
    coef: np.ndarray
    intercepts: np.ndarray
    squared_norms: np.ndarray

    @classmethod
    def collect(
        cls, kernel: Kernel, X: np.ndarray, labels: np.ndarray, fits: Sequence[Sequence[DuelFit]]
    ) -> "Expansion":
        """From `fits[duel][model]`."""
        classes = int(labels.max()) + 1
        coef = np.zeros((len(X), len(fits[0]), classes - 1))
        for (first, second), duel_fits in zip(class_pairs(classes), fits, strict=True):
            rows = np.flatnonzero((labels == first) | (labels == second))
            rivals = np.where(labels[rows] == first, second - 1, first)
            coef[rows, :, rivals] = np.array([fit.coef for fit in duel_fits]).T
        used = np.flatnonzero(coef.any(axis=(1, 2)))
        support = used[np.argsort(labels[used], kind="stable")]
        return cls(
            kernel,
            support,
            X[support],
            np.searchsorted(labels[support], np.arange(classes + 1)),
            coef[support],
            np.array([[fit.intercept for fit in duel_fits] for duel_fits in fits]).T.copy(),
            np.array([[fit.squared_norm for fit in duel_fits] for duel_fits in fits]).T.copy(),
        )

    def class_weights(self) -> np.ndarray:
        """For a linear kernel, each class's share of w: [class, feature, model and rival]."""
        coef = self.coef.reshape(len(self.coef), -1)
        return np.array([self.vectors[a:b].T @ coef[a:b] for a, b in itertools.pairwise(self.starts)])

    def margins(self, X: np.ndarray, radius: float) -> np.ndarray:
        """[row, model, class]: each class's worst duel, as y f(x) / (norm(w) radius).

        A duel whose w has no length counts as plain y f(x), so that a prediction is still made.
        """
        has_length = (self.squared_norms > 0) & (radius > 0)
        return self.worst_duels(X, np.where(has_length, np.sqrt(abs(self.squared_norms)) * radius, 1.0))

    def worst_duels(self, X: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """[row, model, class]: the least of y f(x) / scale over the class's duels."""
        classes, models = len(self.starts) - 1, len(self.intercepts)
        coef = self.coef.reshape(len(self.coef), -1)
        weights = self.class_weights() if self.kernel.form == "linear" else None
        pairs = Pairs(self.kernel, self.vectors)
        worst = np.full((len(X), models, classes), np.inf)

        def score(rows: slice) -> None:
            left = pairs.lift(X[rows])
            shares = self._shares(pairs, left, coef) if weights is None else left @ weights
            shares = shares.reshape(classes, len(left), models, classes - 1)
            _keep_worst(shares, self.intercepts, scales, worst[rows])

        spread(score, spans(len(X), TILE_ROWS), weights is None and len(X) * len(coef) > THREADED_ENTRIES)
        return worst

    def _shares(self, pairs: Pairs, left: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """What each class's support vectors add to each of its duels. No kernel value is computed twice."""
        shares = np.zeros((len(self.starts) - 1, len(left), coef.shape[1]))
        for share, (start, stop) in zip(shares, itertools.pairwise(self.starts), strict=True):
            for at in range(start, stop, TILE_COLUMNS):
                columns = slice(at, min(at + TILE_COLUMNS, stop))
                share += pairs.values(left, columns) @ coef[columns]
        return shares


@compiled(error_model="numpy")
def _keep_worst(shares: np.ndarray, intercepts: np.ndarray, scales: np.ndarray, worst: np.ndarray) -> None:
    rows, models, classes = worst.shape
    for row in range(rows):
        for model in range(models):
            duel = 0
            for first in range(classes):
                for second in range(first + 1, classes):
                    f = shares[first, row, model, second - 1] + shares[second, row, model, first]
                    margin = (f + intercepts[model, duel]) / scales[model, duel]
                    worst[row, model, first] = min(worst[row, model, first], -margin)
                    worst[row, model, second] = min(worst[row, model, second], margin)
                    duel += 1
