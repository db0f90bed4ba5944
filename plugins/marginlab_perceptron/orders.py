"""The order in which rows are visited."""

import functools
from collections.abc import Iterator

import numpy as np

from marginlab.compiled import compiled

PASSES_TOGETHER = 16


def visiting_orders(rows: int, passes: int, seed: int | None, batched: bool = False) -> Iterator[np.ndarray]:
    """Yield a fresh shuffle for each pass or, with no seed, the given order.

    With `batched`, several passes come in one array, as one may take less time than a call from Python.
    """
    together, make = (PASSES_TOGETHER, _remembered_orders) if batched else (1, _orders)
    for done in range(0, passes, together):
        yield make(rows, done, min(together, passes - done), seed)


def _orders(rows: int, done: int, passes: int, seed: int | None) -> np.ndarray:
    order = np.empty((passes, rows), dtype=np.uint32)
    order[:] = np.arange(rows)
    if seed is not None:
        _shuffle(order, (seed % 2**32) * 2**31 + done * rows % 2**31)
    return order.ravel()


_remembered_orders = functools.lru_cache(64)(_orders)  # Tuning asks for the same ones many times.


@compiled()
def _shuffle(order: np.ndarray, counter: int) -> None:
    """Shuffle each row by Fisher-Yates. NumPy would take longer than the pass that it serves."""
    for row in order:
        for i in range(len(row)):
            j = (_random_32(counter) * (i + 1)) >> 32
            row[i], row[j] = row[j], row[i]
            counter += 1


@compiled()
def _random_32(counter: int) -> int:
    """Return 32 bits of the SplitMix64 sequence (Steele, Lea and Flood, 2014)."""
    z = np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(z >> np.uint64(32)))
