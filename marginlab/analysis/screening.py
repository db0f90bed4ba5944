"""A quick shortlist of columns, for work that cannot afford them all."""

from typing import Any

import numpy as np
from scipy import sparse


def strongest_columns(X: Any, y: np.ndarray, most: int) -> np.ndarray:
    """Find the columns whose values, or whose spread, differ most between classes.

    Args:
        X: A dense or sparse matrix. A missing value counts as the column's mean.
        y: Each row's class, as a whole number from 0.
        most: How many columns to keep.

    Returns:
        Their positions, in ascending order.
    """
    if X.shape[1] <= most:
        return np.arange(X.shape[1])
    if sparse.issparse(X):
        views = [X, abs(X).sign()]
    else:
        known = ~np.isnan(X)
        centred = np.where(known, X - np.nansum(X, axis=0) / np.maximum(known.sum(axis=0), 1), 0)
        views = [centred, abs(centred)]
    strength = np.maximum(*(_correlation_ratio(view, y) for view in views))
    return np.sort(np.argsort(-strength, kind="stable")[:most])


def _correlation_ratio(X: Any, y: np.ndarray) -> np.ndarray:
    """Compute the share of each column's variance that lies between classes."""
    members = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
    sums = members @ X
    of_mean = X.sum(axis=0) ** 2 / len(y)
    between = (1 / np.maximum(np.bincount(y), 1)) @ (sums * sums) - of_mean
    return between / np.maximum((X * X).sum(axis=0) - of_mean, 1e-12)
