"""Each column is sorted once a fit, so that no tree ever sorts.

To try every threshold on a column, walk its rows in order and keep running totals. We walk in from both
ends and stop at the column's commonest value, whose rows are never visited: they are whatever is left.
One such walk is a sweep. On counts, one-hot columns and sparse matrices this skips nearly every row, and
loses no threshold.
"""

from typing import Any, NamedTuple

import numpy as np

from marginlab_boosting.loops import Array, inner_loop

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

    entries: Array
    value: Array
    sweep: Array
    first_key: Array
    commonest: Array


@inner_loop()
def row_of(entry: int) -> Any:
    return np.uint32(entry)


@inner_loop()
def key_of(entry: int) -> int:
    return entry >> 32


def sort_columns(X: Any) -> Sweeps:
    """Make the sweeps of a dense or sparse matrix. Those of a sparse one stop at 0."""
    n, p = X.shape
    commonest = np.zeros(p)
    if isinstance(X, Array):
        walks: list[Array] = []
        for j, x in enumerate(X.T):
            # A value that fills a sixteenth of the column is sure to be among the probes.
            ordered = np.sort(x)
            probes = ordered[:: max(n // 16, 1)]
            counts = ordered.searchsorted(probes, "right") - ordered.searchsorted(probes)
            commonest[j] = probes[counts.argmax()]
            visited = (x != commonest[j]).nonzero()[0]
            visited, below = visited[x[visited].argsort()], ordered.searchsorted(commonest[j])
            walks += visited[:below], visited[below:][::-1]
        rows = np.concatenate(walks, dtype=np.int32)
        sweep = np.repeat(np.arange(2 * p, dtype=np.int32), [len(walk) for walk in walks])
        del walks  # On a million rows, these arrays set the command's peak of memory.
        values = X.T[sweep >> 1, rows]
    else:
        stored = X.tocoo()
        sweep = 2 * stored.col.astype(np.int64) + (stored.data > 0)
        order = np.lexsort((-abs(stored.data), sweep))
        order = order[stored.data[order] != 0]
        rows, sweep, values = stored.row[order], sweep[order], stored.data[order]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (values[1:] != values[:-1]) | (sweep[1:] != sweep[:-1])
    entries = ((is_new.cumsum() - 1) << 32 | rows).view(np.uint64)
    first_key = np.searchsorted(sweep[is_new], np.arange(2 * p + 1)).astype(np.uint64)
    return Sweeps(entries, values[is_new], sweep[is_new].astype(np.uint32), first_key, commonest)


@inner_loop()
def start_of(ordered: Array, value: int) -> int:
    """Count the numbers below a value, by bisection. `np.searchsorted` takes far longer to compile."""
    low, size = 0, len(ordered)
    while size > 1:
        # The steps depend on the length alone, so the processor need not guess any comparison.
        half = size >> 1
        low += half * (ordered[np.uint64(low + half - 1)] < value)
        size -= half
    return low + (size > 0 and ordered[low] < value)


@inner_loop()
def divide(entries: Array, goes_right: Array, left: Array, right: Array) -> np.int64:
    """Copy each entry, in order, to `left` (which may be `entries`) or `right`. Returns the left's count."""
    lefts = rights = ZERO
    for entry in entries:
        # Always writing, and sometimes advancing, is faster than a branch that cannot be predicted.
        left[lefts] = right[rights] = entry
        step = np.uint64(goes_right[row_of(entry)])
        rights += step
        lefts += ONE - step
    return np.int64(lefts)
