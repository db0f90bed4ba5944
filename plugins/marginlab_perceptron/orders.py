"""The order in which rows are visited."""

from collections.abc import Iterator

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels import DENSE_ROWS

PASSES_TOGETHER = 16


def visiting_orders(rows: int, passes: int, seed: int | None) -> Iterator[np.ndarray]:
    """A fresh shuffle for each pass or, with no seed, the given order.

    Passes over a small duel come several to an array, as one takes less time than a call from Python.
    """
    together = PASSES_TOGETHER if rows <= DENSE_ROWS else 1
    for done in range(0, passes, together):
        order = np.empty((min(together, passes - done), rows), dtype=np.int64)
        order[:] = np.arange(rows)
        if seed is not None:
            _shuffle(order, (seed % 2**32) * 2**31 + done * rows % 2**31)
        yield order.ravel()


@compiled()
def _shuffle(order: np.ndarray, counter: int) -> None:
    """Fisher-Yates on each row. numpy's own shuffle would take longer than the pass that it serves."""
    for row in order:
        for i in range(len(row)):
            j = (_random_32(counter) * (i + 1)) >> 32
            row[i], row[j] = row[j], row[i]
            counter += 1


@compiled()
def _random_32(counter: int) -> int:
    """32 bits of the SplitMix64 sequence (Steele, Lea and Flood, 2014)."""
    z = np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(z >> np.uint64(32)))
