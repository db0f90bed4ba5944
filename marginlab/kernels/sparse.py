"""Inner products of rows that are mostly zeros, as text and one-hot columns make them.

Columns that many rows use are multiplied by BLAS. The rare ones go through an inverted index, which spends
time only where both rows have a value.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from marginlab.compiled import compiled

Matrix = Any  # A float64 array, or a SciPy CSR array.
RARE = 0.1  # A column that a smaller share of the rows use is cheaper in the index than in BLAS.
FEWEST_ROWS, FEWEST_RARE = 1000, 32  # A dense array with fewer is not worth splitting.


def squared_lengths(X: Matrix) -> np.ndarray:
    """Return x.x for each row."""
    if not issparse(X):
        return np.einsum("ij,ij->i", X, X)
    X, lengths = X.tocsr(), np.zeros(X.shape[0])
    _add_squares(X.indptr, X.data, lengths)
    return lengths


def split_columns(X: Matrix) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the common columns and the rare ones that are not empty, or None if X is best left whole."""
    if issparse(X):
        counts = np.bincount(X.indices, minlength=X.shape[1])
    elif len(X) < FEWEST_ROWS or X.shape[1] < FEWEST_RARE:
        return None
    else:
        counts = np.count_nonzero(X, axis=0)
    is_rare = counts < RARE * X.shape[0]
    if not issparse(X) and is_rare.sum() < FEWEST_RARE:
        return None
    return np.flatnonzero(~is_rare), np.flatnonzero(is_rare & (counts > 0))


@dataclass(frozen=True, eq=False)
class SplitRows:
    """Rows whose common columns are in `dense`, and whose rare ones are in `rare[index]`."""

    dense: np.ndarray
    rare: csr_array
    index: np.ndarray

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: Any) -> "SplitRows":
        return SplitRows(self.dense[rows], self.rare, self.index[rows])

    def astype(self, dtype: Any, copy: bool = False) -> "SplitRows":
        return SplitRows(self.dense.astype(dtype, copy=copy), self.rare, self.index)

    @cached_property
    def by_column(self) -> Any:
        """The inverted index of the rare columns: where each starts, then their rows and their values."""
        inverted = self.rare[self.index].tocsc()
        return inverted.indptr.astype(np.uintp), inverted.indices.astype(np.uint32), inverted.data

    def products(self, other: "SplitRows") -> np.ndarray:
        """Return the inner product of each of these rows with each of the other's."""
        block, A = self.dense @ other.dense.T, self.rare
        _add_products(A.indptr, A.indices, A.data, self.index, other.by_column, block)
        return block


@compiled()
def _add_squares(starts: np.ndarray, values: np.ndarray, totals: np.ndarray) -> None:
    for row in range(len(totals)):
        for value in values[starts[row] : starts[row + 1]]:
            totals[row] += value * value


@compiled()
def _add_products(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, rows: np.ndarray, other: Any, out: np.ndarray
) -> None:
    bounds, users, weights = other
    for place, row in enumerate(rows):
        products = out[place]
        for k in range(starts[row], starts[row + 1]):
            value = values[k]
            for t in range(bounds[columns[k]], bounds[columns[k] + 1]):
                products[users[t]] += value * weights[t]
