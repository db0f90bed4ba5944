"""Finding features that tell the class all by themselves, which usually means a leak."""

import numpy as np

SCREEN_ROWS = 400
SLACK = 0.02  # The share of the baseline's errors that such a feature may still make.


def giveaways(X: np.ndarray, y: np.ndarray) -> list[int]:
    """Columns are tried on a few rows first, since almost all of them fail there."""
    if len(y) < 20 or len(y) - np.bincount(y).max() < 8:
        return []
    order = np.random.default_rng(0).permutation(len(y))  # So that rows sorted by class break no tie.
    few = order[:SCREEN_ROWS]
    suspects = np.flatnonzero(_tells_class(X[few], y[few], spare=4))
    return [int(at) for at in suspects if _tells_class(X[order, at][:, None], y[order], spare=0)[0]]


def _tells_class(X: np.ndarray, y: np.ndarray, spare: int) -> np.ndarray:
    """Sorted by the column, the classes come in one run each, or each of a few values has one class."""
    X = np.nan_to_num(X, nan=np.inf)
    order = np.argsort(X, axis=0, kind="stable")
    values, labels = np.take_along_axis(X, order, axis=0), y[order]
    changes, ties = labels[1:] != labels[:-1], values[1:] == values[:-1]
    counts = np.bincount(y)
    minority = len(y) - counts.max()
    allowed = 2 * SLACK * minority + spare  # A misplaced row makes two changes.
    in_runs = changes.sum(axis=0) <= np.count_nonzero(counts) - 1 + allowed
    few_values = (~ties).sum(axis=0) <= (len(y) if spare else minority) / 3
    return in_runs | (few_values & ((changes & ties).sum(axis=0) <= allowed))
