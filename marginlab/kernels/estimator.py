"""A kernel machine as a scikit-learn classifier. Nothing else in this package imports scikit-learn."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from marginlab.kernels.machine import KernelCore
from marginlab.kernels.sparse import Matrix


class KernelMachine(ClassifierMixin, BaseEstimator, KernelCore):
    """A `KernelCore` with scikit-learn's checks of input, its tags and its methods."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.accepts_sparse
        return tags

    def _training_rows(self, X: Any, y: Any) -> tuple[Matrix, np.ndarray]:
        X, y = validate_data(self, X, y, dtype=np.float64, accept_sparse=self.accepts_sparse and "csr")
        check_classification_targets(y)
        return super()._training_rows(X, y)

    def _new_rows(self, X: Any) -> Matrix:
        check_is_fitted(self, "duels_")
        return super()._new_rows(validate_data(self, X, dtype=np.float64, accept_sparse="csr", reset=False))
