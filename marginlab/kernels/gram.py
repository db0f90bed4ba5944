"""The Gram matrix of some training rows, as a solver sees it: whole when small, in pieces when large."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels.functions import Kernel, Pairs
from marginlab.kernels.parallel import spans, spread

DENSE_ROWS = 900
TILE_ROWS, TILE_COLUMNS = 128, 1024  # A tile stays in the processor's cache between its product and its use.
THREADED_ENTRIES = 1_000_000  # Fewer kernel values than this take less time than starting threads.


class Gram(Protocol):
    diagonal: np.ndarray

    def square(self, rows: np.ndarray) -> np.ndarray:
        """K[rows, rows], in float64."""

    def times(self, rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """K[:, rows] @ coef, for distinct rows."""


class DenseGram:
    """The whole matrix, in memory."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self.diagonal = matrix.diagonal().copy()

    def square(self, rows: np.ndarray) -> np.ndarray:
        return self.matrix[np.ix_(rows, rows)]

    def times(self, rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        total = np.zeros(len(self.matrix))
        _add_rows(self.matrix, rows, coef, total)
        return total


class LinearGram:
    """X X', never formed: a product goes through the weight vector."""

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        self.diagonal = Kernel("linear").diagonal(X)

    def square(self, rows: np.ndarray) -> np.ndarray:
        return self.X[rows] @ self.X[rows].T

    def times(self, rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        return self.X @ (coef @ self.X[rows])


class CachedGram:
    """Rows computed on demand. Row i, while it is kept, is `table[slots[i]]`; otherwise its slot is -1.

    With `rough` the rows may be float32. A solver that asks for that checks its result with
    `exact_times`, and calls `sharpen` if the rounding shows.
    """

    def __init__(self, kernel: Kernel, X: np.ndarray, megabytes: float, rough: bool = False) -> None:
        self.kernel, self.X, self.megabytes = kernel, X, megabytes
        self.diagonal = kernel.diagonal(X)
        self._exact = Pairs(kernel, X)
        self._exact_left = self._exact.lift(X)
        self._start(self._exact.rough() if rough else self._exact)

    def _start(self, pairs: Pairs) -> None:
        n, dtype = len(self.X), pairs.right.dtype
        self._pairs, self._left = pairs, self._exact_left.astype(dtype, copy=False)
        capacity = int(min(n, self.megabytes * 2**20 / (n * dtype.itemsize)))
        self.table = np.empty((capacity, n), dtype)
        self.slots = np.full(n, -1)
        self._owners = np.full(capacity, -1)
        self._last_used = np.zeros(capacity, dtype=np.int64)
        self._clock = 0

    @property
    def is_rough(self) -> bool:
        return self._pairs is not self._exact

    def sharpen(self) -> None:
        """Forget all rows, and compute them in float64 from now on."""
        self._start(self._exact)

    def square(self, rows: np.ndarray) -> np.ndarray:
        return self._exact.values(self._exact_left[rows], rows)

    def exact_times(self, at: np.ndarray, rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """K[at, rows] @ coef in float64, for a few rows `at`."""
        left = self._exact_left[at]
        parts = (self._exact.values(left, rows[span]) @ coef[span] for span in spans(len(rows), TILE_COLUMNS))
        return sum(parts, np.zeros(len(at)))

    def times(self, rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        total = np.zeros(len(self.X))
        slots = self.slots[rows]
        kept = slots >= 0
        self._clock += 1
        self._last_used[slots[kept]] = self._clock
        _add_rows(self.table, slots[kept], coef[kept], total)
        if kept.all():
            return total
        missing, coef = rows[~kept], coef[~kept]
        left, homes = self._left[missing], self._make_room(missing)

        def compute(columns: slice) -> None:
            for part in spans(len(missing), TILE_ROWS):
                tile = self._pairs.values(left[part], columns)
                _add_rows(tile, np.arange(len(tile)), coef[part], total[columns])
                _keep_rows(tile, homes[part], columns.start, self.table)

        width = TILE_COLUMNS * max(1, TILE_ROWS // len(missing))
        spread(compute, spans(len(total), width), len(missing) * len(total) > THREADED_ENTRIES)
        return total

    def _make_room(self, rows: np.ndarray) -> np.ndarray:
        """A slot for each row, taken from those unused for longest, or -1 when they run out."""
        slots = np.argsort(self._last_used, kind="stable")[: len(rows)]
        evicted = self._owners[slots]
        self.slots[evicted[evicted >= 0]] = -1
        self._owners[slots], self._last_used[slots] = rows[: len(slots)], self._clock
        self.slots[rows[: len(slots)]] = slots
        return self.slots[rows]


def grams(kernels: Sequence[Kernel], X: np.ndarray, megabytes: float, rough: bool) -> Iterator[Gram]:
    """The Gram matrix of X under each kernel, valid until the next. The kernels have one form."""
    if len(X) <= DENSE_ROWS:
        pairs = Pairs(max(kernels, key=lambda kernel: kernel.gamma), X)
        measures = pairs.measures(pairs.lift(X))
        matrix = np.empty_like(measures) if len(kernels) > 1 else measures
        yield from (DenseGram(kernel.finish(measures, matrix)) for kernel in kernels)
    else:
        for kernel in kernels:
            yield LinearGram(X) if kernel.form == "linear" else CachedGram(kernel, X, megabytes, rough)


@compiled(fastmath={"contract"})
def _add_rows(table: np.ndarray, rows: np.ndarray, coef: np.ndarray, total: np.ndarray) -> None:
    for k in range(len(rows)):
        row, weight = table[rows[k]], coef[k]
        for t in range(len(total)):
            total[t] += weight * row[t]


@compiled()
def _keep_rows(tile: np.ndarray, slots: np.ndarray, start: int, table: np.ndarray) -> None:
    for k in range(len(slots)):
        if slots[k] >= 0:
            row, home = tile[k], table[slots[k], start:]
            for t in range(len(row)):
                home[t] = row[t]


def squared_norm(gram: Gram, coef: np.ndarray, outputs: np.ndarray) -> float:
    """norm(w)^2 from `outputs` = K @ coef. It is 0 where it cannot be told from rounding."""
    value = float(coef @ outputs)
    return value if abs(value) > 1e-15 * abs((coef * gram.diagonal) @ coef) else 0.0
