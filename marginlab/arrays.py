"""Making rows dense, and taking a sample of them."""

from typing import Any

import numpy as np
from scipy.sparse import issparse


def dense(X: Any) -> np.ndarray:
    """Give a dense or sparse matrix as an array."""
    return X.toarray() if issparse(X) else X


def subsample(y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Pick about `size` rows in their own order, stratified, with a rare class keeping up to ten."""
    if len(y) <= size:
        return np.arange(len(y))
    classes = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
    return np.sort(np.concatenate([rows[: max(10, round(len(rows) * size / len(y)))] for rows in classes]))
