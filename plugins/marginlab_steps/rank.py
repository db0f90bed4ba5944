"""The `rank` step: a quantile transform, which removes skew and outliers and keeps each column's order."""

from typing import Any, Self

import numpy as np
from scipy import sparse


class Rank:
    """Replace each value by its rank among the training rows, with ties at their mean rank.

    Dense columns are then standardised, and those of two values become 0 and 1. In a sparse matrix zeros
    stay zeros, and the other values are ranked by size and keep their sign.
    """

    accepts_sparse = True
    ignores_labels = True

    def fit(self, X: Any, y: Any = None) -> Self:
        if sparse.issparse(X):
            self.sorted_ = np.sort(_keys(X))
            self.scale_ = np.linalg.norm(X.data) / (np.linalg.norm(self._stored_ranks(X)) or 1)
        else:
            self.curves_ = [_rank_curve(column) for column in X.T]
        return self

    def transform(self, X: Any) -> Any:
        if sparse.issparse(X):
            return sparse.csr_array((self.scale_ * self._stored_ranks(X), X.indices, X.indptr), X.shape)
        return np.column_stack([np.interp(x, *curve) for x, curve in zip(X.T, self.curves_, strict=True)])

    def _stored_ranks(self, X: Any) -> np.ndarray:
        start, end = (np.searchsorted(self.sorted_.real, X.indices + step) for step in (0, 1))
        below, through = (np.searchsorted(self.sorted_, _keys(X), side) for side in ("left", "right"))
        return np.sign(X.data) * ((below + through + 1) / 2 - start) / (end - start + 1)


def _keys(X: Any) -> np.ndarray:
    """Pair each stored value's column with its size, as complex numbers, which NumPy sorts in that order."""
    return X.indices + 1j * abs(X.data)


def _rank_curve(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List a column's distinct values, and what each becomes."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) <= 2:
        return values, np.arange(len(values), dtype=float)
    centred = np.cumsum(counts) - counts / 2 - len(column) / 2
    return values, centred / np.sqrt(counts @ centred**2 / len(column))
