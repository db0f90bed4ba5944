"""Finding rows that are exact copies, which must share a fold."""

from typing import Any

import numpy as np
from scipy import sparse

from marginlab.data.dataset import Dataset

FEW_VALUES = 20
FEW_ROWS = 30  # So few different rows are all the kinds that there are.
# So many equal rows, if their labels differ, are a common value and not copies of one case.
COMMON = 10


def row_keys(X: Any) -> np.ndarray:
    """Hash each row to 64 bits. Equal rows get equal keys, whether they are stored dense or sparse."""
    if sparse.issparse(X):
        sums = np.cumsum(np.r_[np.uint64(0), _cell_keys(X.data, X.indices)], dtype=np.uint64)
        return np.diff(sums[X.indptr])
    step, columns = 2**18 // X.shape[1] + 1, np.arange(X.shape[1])
    return np.concatenate(
        [_cell_keys(X[at : at + step], columns).sum(axis=1) for at in range(0, len(X), step)]
    )


def _cell_keys(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Mix each value's bits with its column, by SplitMix64's finaliser. A zero adds nothing."""
    keys = np.nan_to_num(values.astype(float), nan=np.inf).view(np.uint64)
    keys += columns.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return np.where(values == 0, np.uint64(0), keys)


def unrevealing(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Order held-out rows by a hash of their values, since a sorted file's order gives the labels away."""
    return rows[np.argsort(row_keys(data.X[rows]), kind="stable")]


def find_copies(data: Dataset) -> np.ndarray:
    """Give each row the position of the first that it is a copy of, unless chance explains their equality."""
    own = np.arange(len(data.y))
    _, first, kind, sizes = np.unique(keys := row_keys(data.X), True, True, True)
    if len(first) == len(own) or _is_chance(data, keys):
        return own
    is_mixed = np.bincount(kind, data.y != data.y[first][kind]) > 0
    return np.where((is_mixed & (sizes >= COMMON))[kind], own, first[kind])


def _is_chance(data: Dataset, keys: np.ndarray) -> bool:
    """Tell whether each class has about as many equal rows as it has with each column shuffled apart."""
    if sparse.issparse(data.X) or any(each.is_text for each in data.features):
        return False
    rng, by_class = np.random.default_rng(0), np.argsort(data.y, kind="stable")
    shuffled, classes = np.zeros(len(keys), np.uint64), np.split(by_class, np.bincount(data.y).cumsum()[:-1])
    for at, column in enumerate(data.X.T):
        if _is_continuous(column):
            return False
        shuffled[by_class] += _cell_keys(
            column[np.concatenate(list(map(rng.permutation, classes)))], np.array([at])
        )
    if len(np.unique(keys)) < FEW_ROWS:
        return True
    for rows in *classes, by_class:
        seen, expected = (len(rows) - len(np.unique(each[rows])) for each in (keys, shuffled))
        is_twice_the_odds = seen * (len(rows) - expected) > 2 * expected * (len(rows) - seen)
        if is_twice_the_odds and (seen - expected) ** 2 > 9 * expected * (1 - expected / len(rows)):
            return False
    return True


def _is_continuous(column: np.ndarray) -> bool:
    """Tell whether a column has many values, with gaps between them that are no small steps of one scale."""
    gaps = np.diff(np.unique(column[~np.isnan(column)]) / 2)
    with np.errstate(all="ignore"):
        return len(gaps) >= FEW_VALUES and not np.median(gaps) < 1.5 * gaps.min()


def join(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Find the smallest sets of rows that part neither the first sets nor the second."""
    from scipy.sparse.csgraph import connected_components

    first, second = (np.unique(each, return_inverse=True)[1] for each in (first, second))
    count = len(first)
    links = sparse.coo_array((np.ones(count), (first, second + count)), shape=(2 * count, 2 * count))
    return connected_components(links, directed=False)[1][first]
