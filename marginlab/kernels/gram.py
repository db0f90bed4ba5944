"""The Gram matrix of some training rows, as a solver sees it: whole when small, in pieces when large."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from marginlab.arrays import dense
from marginlab.compiled import compiled
from marginlab.kernels.functions import TILE_COLUMNS, Kernel, Pairs
from marginlab.kernels.parallel import spans, spread
from marginlab.kernels.sparse import Matrix

DENSE_ROWS = 900
RECENT_ROWS = 800  # A cache of so many rows holds a solver's working set.
THREADED_ENTRIES = 1_000_000  # Fewer kernel values than this take less time than starting threads.


class Gram(Protocol):
    """K(x_i, x_j) over some training rows."""

    diagonal: np.ndarray

    def square(self, rows: np.ndarray) -> np.ndarray:
        """Return K[rows, rows]. It is float32 only if the solver allows that."""

    def subset(self, rows: np.ndarray) -> "Gram":
        """Return the Gram matrix of these rows alone."""

    def times(self, rows: np.ndarray, coef: np.ndarray, again: np.ndarray | None = None) -> np.ndarray:
        """Return K[:, rows] @ coef, for distinct rows. `again` marks those worth keeping, if not all."""


class DenseGram:
    """The whole matrix, in memory. It is float32 only if the solver allows that."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self.diagonal = matrix.diagonal().astype(float)

    def square(self, rows: np.ndarray) -> np.ndarray:
        return _gathered(self.matrix, rows, rows)

    def subset(self, rows: np.ndarray) -> Gram:
        return DenseGram(self.square(rows))

    def times(self, rows: np.ndarray, coef: np.ndarray, again: np.ndarray | None = None) -> np.ndarray:
        total = np.zeros(len(self.matrix))
        add_rows(self.matrix, rows, coef, total)
        return total


class LinearGram:
    """X X', never formed: a product goes through the weight vector."""

    def __init__(self, X: Matrix) -> None:
        self.X = X
        self.diagonal = Kernel("linear").diagonal(X)

    def square(self, rows: np.ndarray) -> np.ndarray:
        part = self.X[rows]
        return dense(part @ part.T)

    def subset(self, rows: np.ndarray) -> Gram:
        return DenseGram(self.square(rows)) if len(rows) <= DENSE_ROWS else LinearGram(self.X[rows])

    def times(self, rows: np.ndarray, coef: np.ndarray, again: np.ndarray | None = None) -> np.ndarray:
        return self.X @ (coef @ self.X[rows])


class CachedGram:
    """Rows computed on demand. Row i, while it is kept, is `table[slots[i]]`; otherwise its slot is -1.

    With `float32` the rows are float32 where the data allows. A solver that asks for that can check its
    result with `exact_times`, and call `use_float64` if the rounding shows.
    """

    def __init__(self, kernel: Kernel, X: Matrix, megabytes: float, float32: bool = False) -> None:
        self.kernel, self.X, self.megabytes = kernel, X, megabytes
        self.diagonal = kernel.diagonal(X)
        self._exact = Pairs(kernel, X)
        self._exact_left = self._exact.lift(X)
        self._start(self._exact.as_float32() if float32 else self._exact)

    def _start(self, pairs: Pairs) -> None:
        n, dtype = len(self.diagonal), pairs.dtype
        self._pairs, self._left = pairs, self._exact_left.astype(dtype, copy=False)
        capacity = int(min(n, self.megabytes * 2**20 / (n * dtype.itemsize)))
        if capacity < n and self.kernel.form == "rbf":
            # Fetching an old row from memory is no faster than computing it again from a few features.
            capacity = min(capacity, max(RECENT_ROWS, 12 * self.X.size // n))
        self.table = np.empty((capacity, n), dtype)
        self.slots = np.full(n, -1)
        self._owners = np.full(capacity, -1)
        self._last_used = np.arange(-capacity, 0)  # Slots fill in order, so unused memory is never touched.
        self._clock = 0

    @property
    def is_float32(self) -> bool:
        return self._pairs is not self._exact

    @property
    def is_small(self) -> bool:
        """Whether every row fits, and in so little memory that keeping one is cheaper than choosing."""
        return len(self.table) == len(self.slots) and self.table.nbytes < 2**26

    def use_float64(self) -> None:
        """Forget all rows, and compute them in float64 from now on."""
        self._start(self._exact)

    def square(self, rows: np.ndarray) -> np.ndarray:
        slots = self.slots[rows]
        square = _gathered(self.table, slots, rows)
        if (missing := slots < 0).any():
            square[missing] = self._pairs.values(self._left[rows[missing]], rows)
        return square

    def subset(self, rows: np.ndarray) -> Gram:
        if len(rows) <= DENSE_ROWS:
            return DenseGram(self.square(rows))
        return CachedGram(self.kernel, self.X[rows], self.megabytes / 2, self.is_float32)

    def load(self, rows: np.ndarray) -> None:
        """Compute and keep these rows, which must be missing and must fit."""
        self._clock += 1
        self._make_room(rows)
        self.table[self.slots[rows]] = self._pairs.values(self._left[rows])

    def exact_times(self, at: np.ndarray, rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """Return K[at, rows] @ coef in float64, for a few rows `at`."""
        left = self._exact_left[at]
        parts = (self._exact.values(left, rows[span]) @ coef[span] for span in spans(len(rows), TILE_COLUMNS))
        return sum(parts, np.zeros(len(at)))

    def times(self, rows: np.ndarray, coef: np.ndarray, again: np.ndarray | None = None) -> np.ndarray:
        total = np.zeros(len(self.slots))
        slots = self.slots[rows]
        kept = slots >= 0
        self._clock += 1
        self._last_used[slots[kept]] = self._clock
        add_rows(self.table, slots[kept], coef[kept], total)
        if kept.all():
            return total
        missing, coef = rows[~kept], coef[~kept]
        self._make_room(missing if again is None or self.is_small else missing[again[~kept]])
        height, width = self._pairs.tile_shape(len(missing))
        left, homes = self._left[missing], self.slots[missing]
        bands = [(left[part], coef[part], homes[part]) for part in spans(len(missing), height)]

        def compute(columns: slice) -> None:
            for band, factors, places in bands:
                tile = self._pairs.values(band, columns)
                add_rows(tile, np.arange(len(tile)), factors, total[columns])
                _keep_rows(tile, places, columns.start, self.table)

        spread(compute, spans(len(total), width), len(missing) * len(total) > THREADED_ENTRIES)
        return total

    def _make_room(self, rows: np.ndarray) -> None:
        """Give the rows the slots that have gone unused for longest, as far as there are slots."""
        rows = rows[: len(self.table)]
        if len(rows):
            slots = np.argpartition(self._last_used, len(rows) - 1)[: len(rows)]
            evicted = self._owners[slots]
            self.slots[evicted[evicted >= 0]] = -1
            self._owners[slots], self._last_used[slots], self.slots[rows] = rows, self._clock, slots


def grams(kernels: Sequence[Kernel], X: Matrix, megabytes: float, float32: bool) -> Iterator[Gram]:
    """Yield the Gram matrix of X under each kernel, valid until the next. The kernels have one form.

    Gaussians of several widths share one matrix of distances if it fits.
    """
    n = X.shape[0]
    if n <= DENSE_ROWS or (len(kernels) > 1 and kernels[0].form == "rbf" and n * n * 8 <= megabytes * 2**20):
        yield from dense_grams(kernels, X, float32)
    else:
        for kernel in kernels:
            yield LinearGram(X) if kernel.form == "linear" else CachedGram(kernel, X, megabytes, float32)


def dense_grams(kernels: Sequence[Kernel], X: Matrix, float32: bool = False) -> Iterator[DenseGram]:
    """Yield the whole Gram matrix of X under each kernel, valid until the next."""
    pairs = Pairs(max(kernels, key=lambda kernel: kernel.gamma), X)
    pairs = pairs.as_float32() if float32 else pairs
    measures = pairs.measures(pairs.lift(X))
    matrix = np.empty_like(measures) if len(kernels) > 1 else measures
    yield from (DenseGram(kernel.finish(measures, matrix)) for kernel in kernels)


def _gathered(table: np.ndarray, slots: np.ndarray, columns: np.ndarray) -> np.ndarray:
    square = np.empty((len(slots), len(columns)), table.dtype)
    gather(table, slots, columns, square)
    return square


@compiled(fastmath={"contract"})
def add_rows(table: np.ndarray, rows: np.ndarray, coef: np.ndarray, total: np.ndarray) -> None:
    """Add coef @ table[rows] to total, four rows at a time since memory serves several streams at once."""
    whole = len(rows) - len(rows) % 4
    for k in range(0, whole, 4):
        a, b, c, d = table[rows[k]], table[rows[k + 1]], table[rows[k + 2]], table[rows[k + 3]]
        u, v, w, x = coef[k], coef[k + 1], coef[k + 2], coef[k + 3]
        for t in range(len(total)):
            total[t] += u * a[t] + v * b[t] + w * c[t] + x * d[t]
    for k in range(whole, len(rows)):
        a, u = table[rows[k]], coef[k]
        for t in range(len(total)):
            total[t] += u * a[t]


@compiled()
def gather(table: np.ndarray, slots: np.ndarray, columns: np.ndarray, square: np.ndarray) -> None:
    """Copy table[slots][:, columns] to `square`, skipping any slot that is -1."""
    for k in range(len(slots)):
        if slots[k] >= 0:
            row, home = table[slots[k]], square[k]
            for t in range(len(columns)):
                home[t] = row[np.uintp(columns[t])]


@compiled()
def _keep_rows(tile: np.ndarray, slots: np.ndarray, start: int, table: np.ndarray) -> None:
    for k in range(len(slots)):
        if slots[k] >= 0:
            row, home = tile[k], table[slots[k], start:]
            for t in range(len(row)):
                home[t] = row[t]


@compiled(fastmath={"reassoc"})
def squared_norm(diagonal: np.ndarray, coef: np.ndarray, outputs: np.ndarray) -> float:
    """Return norm(w)^2 from `outputs` = K @ coef. It is 0 where it cannot be told from rounding."""
    value = size = 0.0
    for t in range(len(coef)):
        value += coef[t] * outputs[t]
        size += coef[t] ** 2 * diagonal[t]
    return value if abs(value) > 1e-15 * abs(size) else 0.0
