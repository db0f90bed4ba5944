"""One against one: a two-class machine for each pair of classes, and the margins that they give together."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels.functions import TILE_ROWS, Kernel, Pairs
from marginlab.kernels.gram import THREADED_ENTRIES
from marginlab.kernels.parallel import spans, spread
from marginlab.kernels.sparse import Matrix

MOST_VALUES = 2**22  # The most numbers that scoring holds at once for weight vectors, or for a tile of rows.


@dataclass(frozen=True, eq=False)
class Duel:
    """The training rows of two classes, in their given order. y is +1 for the later class, else -1."""

    X: Matrix
    y: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class DuelFit:
    """f(x) = sum(coef_i K(x_i, x)) + intercept over a duel's rows, where coef_i = alpha_i y_i."""

    coef: np.ndarray
    intercept: float
    squared_norm: float
    converged: bool


@dataclass(frozen=True, eq=False)
class FitTable(Sequence[Any]):
    """The fits of many duels, as an array for each field of `kind`. A fit is made only when it is asked for.

    Fields in `by_row` are laid end to end, as in `Duels`. Those in `by_duel` have one value a duel.
    """

    kind: Callable[..., DuelFit]
    starts: np.ndarray
    by_row: dict[str, np.ndarray]
    by_duel: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: Any) -> Any:
        duel = range(len(self))[index]
        if isinstance(duel, range):
            return [self[each] for each in duel]
        span = slice(self.starts[duel], self.starts[duel + 1])
        fields = {name: values[span] for name, values in self.by_row.items()}
        return self.kind(**fields, **{name: values[duel].item() for name, values in self.by_duel.items()})


def field_of(fits: Sequence[DuelFit], name: str) -> np.ndarray:
    """Return one field of all the fits, end to end."""
    if isinstance(fits, FitTable):
        return (fits.by_row | fits.by_duel)[name]
    values = [getattr(fit, name) for fit in fits]
    return np.concatenate(values) if isinstance(values[0], np.ndarray) else np.array(values)


class Duels:
    """The duels of every pair of classes, laid end to end, in the order that every array over duels has.

    Duel d has the rows `X[rows[span]]`, with `y[span]` and `weights[span]`, where span is
    `starts[d]:starts[d + 1]`. `rivals` gives each row's opposing class, counted among the other classes.
    """

    def __init__(self, X: Matrix, labels: np.ndarray, weights: np.ndarray) -> None:
        self.X, self.labels, self.classes = X, labels, int(labels.max()) + 1
        own, rival = labels[:, None], np.arange(self.classes - 1)
        pair = np.where(rival < own, rival * self.classes + own, own * self.classes + rival + 1)
        order = np.argsort(pair.astype(np.min_scalar_type(self.classes**2)), axis=None, kind="stable")
        self.rows, self.rivals = np.divmod(order, self.classes - 1)
        self.y, self.weights = np.where(self.rivals < labels[self.rows], 1.0, -1.0), weights[self.rows]
        self.starts = np.flatnonzero(np.diff(pair.ravel()[order], prepend=-1, append=-1))

    def spans(self) -> Iterator[slice]:
        return itertools.starmap(slice, itertools.pairwise(self.starts.tolist()))

    def duel(self, span: slice) -> Duel:
        return Duel(self.X[self.rows[span]] if self.classes > 2 else self.X, self.y[span], self.weights[span])


@dataclass(frozen=True, eq=False)
class Expansion:
    """All the duels of one or more models that share a kernel, as sums over the same support vectors.

    support: the training rows that any duel uses, by class. Class c has `starts[c]:starts[c + 1]`.
    coef: [support vector, model, rival], where the rivals are the other classes in order.
    intercepts, squared_norms: [model, duel].
    """

    kernel: Kernel
    support: np.ndarray
    vectors: Matrix
    starts: np.ndarray
    coef: np.ndarray
    intercepts: np.ndarray
    squared_norms: np.ndarray

    @classmethod
    def collect(cls, kernel: Kernel, duels: Duels, fits: Sequence[Sequence[DuelFit]]) -> "Expansion":
        """Build one from `fits[model][duel]`."""
        labels = duels.labels
        coef = np.zeros((len(labels), len(fits), duels.classes - 1))
        for model, own in enumerate(fits):
            coef[duels.rows, model, duels.rivals] = field_of(own, "coef")
        used = np.flatnonzero(coef.any(axis=(1, 2)))
        support = used[np.argsort(labels[used], kind="stable")]
        squared_norms = np.array([field_of(own, "squared_norm") for own in fits])
        if kernel.is_inner_product:  # Rounding can take a w of no length below zero.
            squared_norms = np.maximum(squared_norms, 0)
        return cls(
            kernel,
            support,
            duels.X[support],
            np.searchsorted(labels[support], np.arange(duels.classes + 1)),
            coef[support],
            np.array([field_of(own, "intercept") for own in fits]),
            squared_norms,
        )

    @cached_property
    def class_weights(self) -> list[np.ndarray]:
        """For a linear kernel, each class's share of w: [class][feature, model and rival]."""
        coef = self.coef.reshape(len(self.coef), -1)
        return [self.vectors[a:b].T @ coef[a:b] for a, b in itertools.pairwise(self.starts)]

    def margins(self, X: Matrix, radius: float, float32: bool = False) -> np.ndarray:
        """Return [row, model, class]: each class's worst duel, as y f(x) / (norm(w) radius).

        A duel whose w has no length counts as plain y f(x), so that a prediction is still made.
        """
        has_length = (self.squared_norms > 0) & (radius > 0)
        scales = np.where(has_length, np.sqrt(abs(self.squared_norms)) * radius, 1.0)
        return self.worst_duels(X, scales, float32)

    def worst_duels(self, X: Matrix, scales: np.ndarray, float32: bool = False) -> np.ndarray:
        """Return [row, model, class]: the least of y f(x) / scale over the class's duels."""
        classes, models, n = len(self.starts) - 1, len(self.intercepts), X.shape[0]
        coef, worst = self.coef.reshape(len(self.coef), -1), np.full((n, models, classes), np.inf)
        per_row = classes * coef.shape[1]
        by_weights = self.kernel.form == "linear" and (classes == 2 or X.shape[1] * per_row < 4 * MOST_VALUES)
        if not by_weights:
            pairs = Pairs(self.kernel, self.vectors)
            pairs = pairs.as_float32() if float32 else pairs
            left, coef = pairs.lift(X), coef.astype(pairs.dtype, copy=False)

        def score(rows: slice) -> None:
            if by_weights:
                shares = np.stack([X[rows] @ weights for weights in self.class_weights], axis=1)
            else:
                shares = self._shares(pairs, left[rows], coef)
            shares = shares.reshape(-1, classes, models, classes - 1)
            _keep_worst(shares, self.intercepts, scales, worst[rows])

        height = max(1, min(MOST_VALUES // per_row, TILE_ROWS * (32 if by_weights else 1)))
        spread(score, spans(n, height), not by_weights and n * len(coef) > THREADED_ENTRIES)
        return worst

    def _shares(self, pairs: Pairs, left: Matrix, coef: np.ndarray) -> np.ndarray:
        """Sum what each class's support vectors add to each of its duels."""
        shares = np.zeros((len(left), len(self.starts) - 1, coef.shape[1]))
        height, width = pairs.tile_shape(TILE_ROWS)
        for share, (start, stop) in zip(shares.swapaxes(0, 1), itertools.pairwise(self.starts), strict=True):
            for at, rows in itertools.product(range(start, stop, width), spans(len(left), height)):
                columns = slice(at, min(at + width, stop))
                share[rows] += pairs.values(left[rows], columns) @ coef[columns]
        return shares


@compiled(error_model="numpy")
def _keep_worst(shares: np.ndarray, intercepts: np.ndarray, scales: np.ndarray, worst: np.ndarray) -> None:
    rows, models, classes = worst.shape
    for row in range(rows):
        for model in range(models):
            duel, least = 0, worst[row, model]
            for first in range(classes):
                own = least[first]
                for second in range(first + 1, classes):
                    f = shares[row, first, model, second - 1] + shares[row, second, model, first]
                    margin = (f + intercepts[model, duel]) / scales[model, duel]
                    own, least[second] = min(own, -margin), min(least[second], margin)
                    duel += 1
                least[first] = own
