"""The layer that makes a plain NumPy classifier a scikit-learn estimator. Public, for any plugin."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class Estimator(ClassifierMixin, BaseEstimator):
    """Adds scikit-learn's checks of input, its tags and its methods.

    It goes before a class that has `accepts_sparse`, and takes its input through the two methods below.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.accepts_sparse
        return tags

    def _training_rows(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        X, y = validate_data(self, X, y, dtype=np.float64, accept_sparse=self.accepts_sparse and "csr")
        check_classification_targets(y)
        return super()._training_rows(X, y)

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self, "classes_")
        X = validate_data(self, X, dtype=np.float64, accept_sparse=self.accepts_sparse and "csr", reset=False)
        return super()._new_rows(X)
