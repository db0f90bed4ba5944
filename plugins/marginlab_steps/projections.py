"""The `pca` and `oblique` steps, which project rows on directions that are not the features' own."""

from typing import Any, Self

import numpy as np
from scipy import sparse

from marginlab.arrays import dense
from marginlab.parameters import check_number

_EXACT_COLUMNS = 300  # Wider data has only its leading principal components found, by subspace iteration.
_LEADING = 50
_ADDED = 10


class PCA:
    """Replace the features by their leading principal components, which keep their variances.

    Args:
        components: How many to keep, if there are so many.
        random_state: Seeds the search for them in wide data.
    """

    accepts_sparse = True
    ignores_labels = True

    def __init__(self, components: int = 10, random_state: int | None = None) -> None:
        check_number("components", components, whole=True)
        self.components, self.random_state = components, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.axes_ = _principal_axes(X, self.components, self.random_state)[:, : self.components]
        self.centre_ = X.mean(axis=0) @ self.axes_
        return self

    def transform(self, X: Any) -> np.ndarray:
        return X @ self.axes_ - self.centre_


class Oblique:
    """Append up to ten of Fisher's discriminants and ten principal components, each standardised.

    A learner that cuts along one feature at a time can then make a slanting cut.
    """

    accepts_sparse = True

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: np.ndarray) -> Self:
        axes = _principal_axes(X, _LEADING, self.random_state)
        directions = np.hstack([axes @ _discriminants(X @ axes, y), axes[:, :_ADDED]])
        spread = (X @ directions).std(axis=0)
        # Sparse rows are of about unit length in all, so what is added to them must be no longer.
        length = np.sqrt(directions.shape[1]) if sparse.issparse(X) else 1
        self.directions_ = directions / (length * np.where(spread > 0, spread, 1))
        self.centre_ = X.mean(axis=0) @ self.directions_
        return self

    def transform(self, X: Any) -> Any:
        parts = [X, X @ self.directions_ - self.centre_]
        return sparse.csr_array(sparse.hstack(parts)) if sparse.issparse(X) else np.hstack(parts)


def _principal_axes(X: Any, wanted: int, seed: int | None) -> np.ndarray:
    """Find orthonormal columns along which the rows vary, most first (Halko, Martinsson and Tropp, 2011)."""
    mean, size = X.mean(axis=0), min(wanted + 10, *X.shape)
    if X.shape[1] <= _EXACT_COLUMNS:
        basis, centred = np.eye(X.shape[1]), dense(X) - mean
    else:
        sketch = np.random.default_rng(seed).normal(size=(X.shape[0], size))
        for _ in range(3):
            basis = X.T @ (sketch - sketch.mean(axis=0))
            sketch = np.linalg.qr(X @ basis - mean @ basis).Q
        basis = np.linalg.qr(basis).Q
        centred = X @ basis - mean @ basis
    variances, axes = np.linalg.eigh(centred.T @ centred)
    varying = max(1, np.sum(variances > 1e-10 * variances[-1]))
    return basis @ axes[:, ::-1][:, :varying]


def _discriminants(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Find Fisher's directions, with the covariance within classes shrunk by Ledoit and Wolf's rule."""
    classes, y, counts = np.unique(y, return_inverse=True, return_counts=True)
    means = np.array([X[y == k].mean(axis=0) for k in range(len(classes))])
    residuals = X - means[y]
    within = residuals.T @ residuals / len(X)
    sphere = np.eye(len(within)) * (np.trace(within) / len(within) or 1)
    noise = (np.mean(np.sum(residuals**2, axis=1) ** 2) - np.sum(within**2)) / len(X)
    # Their rule overlooks one thin direction among many wide ones, and that is where classes often part.
    shrinkage = np.clip(noise / (np.sum((within - sphere) ** 2) or 1), 1e-6, min(1, len(within) / len(X)))
    whiten = np.linalg.inv(np.linalg.cholesky((1 - shrinkage) * within + shrinkage * sphere)).T
    between = np.sqrt(counts)[:, None] * (means - X.mean(axis=0)) @ whiten
    return whiten @ np.linalg.svd(between, full_matrices=False).Vh[: min(len(classes) - 1, _ADDED)].T
