"""Finding rows that are exact copies, which must share a fold."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from marginlab.data.dataset import Dataset

FEW_VALUES = 20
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
    if not (sparse.issparse(data.X) or any(each.is_text for each in data.features) or _is_varied(data.X)):
        return own
    _, first, kind, sizes = np.unique(row_keys(data.X), True, True, True)
    is_mixed = np.bincount(kind, data.y != data.y[first][kind]) > 0
    return np.where((is_mixed & (sizes >= COMMON))[kind], own, first[kind])


def _is_varied(X: np.ndarray) -> bool:
    """Tell whether so many rows are possible that two would seldom be equal by chance."""
    possible = 1.0
    for column in X.T:
        possible *= _possible_values(np.unique(column))
        if possible >= 100 * len(X):
            return True
    return False


def _possible_values(distinct: np.ndarray) -> float:
    """Count what a column could hold: its few values, the steps of its scale, or else infinitely many."""
    if len(distinct) < FEW_VALUES:
        return len(distinct)
    gaps = np.diff(distinct[~np.isnan(distinct)] / 2)
    with np.errstate(all="ignore"):
        steps = gaps / gaps.min()
        return float(steps.sum()) + 1 if (abs(steps - steps.round()) < 0.1).all() else math.inf


def join_groups(copies: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Find the smallest units that part neither copies nor groups."""
    from scipy.sparse.csgraph import connected_components

    groups = np.unique(groups, return_inverse=True)[1]
    count = groups.max() + 1
    links = sparse.coo_array((np.ones(len(groups)), (groups, groups[copies])), shape=(count, count))
    return connected_components(links, directed=False)[1][groups]
