"""The baseline as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from marginlab_baselines.commonest import Commonest


class Majority(Commonest, ClassifierMixin, BaseEstimator):
    """Always predicts the commonest training class, the first on a tie. It has no parameters.

    Attributes:
        classes_: The labels, sorted.
        counts_: The number of training rows in each class.
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        return super().fit(X, y)

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return super().predict(validate_data(self, X, accept_sparse="csr", reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = tags.input_tags.sparse = True
        return tags
