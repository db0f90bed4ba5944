"""Each column is sorted once a fit, so that no tree ever sorts.

To try every threshold on a column, walk its rows in order and keep running totals. We walk in from both
ends and stop at the column's commonest value, whose rows are never visited: they are whatever is left.
One such walk is a sweep. On counts, one-hot columns and sparse matrices this skips nearly every row, and
loses no threshold.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from marginlab.compiled import compiled

# Positions are unsigned throughout, which spares numba its test for a negative index.
ZERO, ONE = np.uint64(0), np.uint64(1)


class Sweeps(NamedTuple):
    """All the sweeps, end to end. Sweep 2j goes up column j, and sweep 2j + 1 comes down it.

    Attributes:
        entries: One number for each row that a sweep visits: a key in its high half, and the row in its low
            half. Keys number the distinct values in the order in which they are visited.
        value: The value that each key stands for.
        sweep: The sweep that each key belongs to.
        first_key: Each sweep's first key, and then the number of keys.
        commonest: The value at which each column's sweeps stop.
    """

    entries: np.ndarray
    value: np.ndarray
    sweep: np.ndarray
    first_key: np.ndarray
    commonest: np.ndarray


@compiled()
def row_of(entry: int) -> Any:
    return np.uint32(entry)


@compiled()
def key_of(entry: int) -> int:
    return entry >> 32


def sort_columns(X: Any) -> Sweeps:
    """Make the sweeps of a dense or sparse matrix. Those of a sparse one stop at 0."""
    p, size = X.shape[1], 0
    entries, value, sweep = (np.empty(X.size, kind) for kind in (np.uint64, np.float64, np.uint32))
    sweeps = Sweeps(entries, value, sweep, np.zeros(2 * p + 1, np.uint64), np.zeros(p))
    if sparse.issparse(X):
        stored = X.tocsc()
        counts = np.diff(stored.indptr).astype(np.int64)
        order = np.lexsort((stored.data, np.repeat(np.arange(p), counts)))
        size = extend(sweeps, size, 0, stored.data[order], stored.indices[order].astype(np.int64), counts)
    else:
        for j, x in enumerate(X.T):
            sweeps.commonest[j] = mode(np.sort(x))
            rows = np.flatnonzero(x != sweeps.commonest[j])
            rows = rows[x[rows].argsort()]
            size = extend(sweeps, size, j, x[rows], rows, np.array([len(rows)]))
    return sweeps._replace(entries=entries[:size])


@compiled()
def extend(
    sweeps: Sweeps, size: int, first: int, values: np.ndarray, rows: np.ndarray, counts: np.ndarray
) -> int:
    """Add the sweeps of columns from `first` on, given their sorted values. Returns the number of entries."""
    keys, stop = np.int64(sweeps.first_key[2 * first]), 0
    for j in range(first, first + len(counts)):
        start, stop = stop, stop + counts[j - first]
        for s, i, step in (2 * j, start, 1), (2 * j + 1, stop - 1, -1):
            while start <= i < stop and step * values[i] < step * sweeps.commonest[j]:
                if keys == sweeps.first_key[s] or values[i] != sweeps.value[keys - 1]:
                    sweeps.value[keys], sweeps.sweep[keys] = values[i], s
                    keys += 1
                sweeps.entries[size] = (keys - 1) << 32 | rows[i]
                size, i = size + 1, i + step
            sweeps.first_key[s + 1] = keys
    return size


@compiled()
def mode(ordered: np.ndarray) -> float:
    """Find the commonest of some sorted values."""
    commonest, count = ordered[0], 1
    for i in range(1, len(ordered)):
        if ordered[i] == ordered[i - count]:
            commonest, count = ordered[i], count + 1
    return commonest


@compiled()
def keep(entries: np.ndarray, kept: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Copy the entries of the kept rows to the start of `out`, and return that part of it."""
    size = ZERO
    for entry in entries:
        # Always writing, and sometimes advancing, is faster than a branch that cannot be predicted.
        out[size] = entry
        size += np.uint64(kept[row_of(entry)])
    return out[:size]


@compiled()
def divide(entries: np.ndarray, goes_right: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.int64:
    """Copy each entry, in order, to `left` (which may be `entries`) or `right`. Returns the left's count."""
    lefts = rights = ZERO
    for entry in entries:
        left[lefts] = right[rights] = entry
        step = np.uint64(goes_right[row_of(entry)])
        rights += step
        lefts += ONE - step
    return np.int64(lefts)
