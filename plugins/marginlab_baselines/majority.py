"""The learner to beat: it ignores the features."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class Majority(ClassifierMixin, BaseEstimator):
    """Always predicts the commonest training class, the first on a tie. It has no scores, so no margins."""

    def fit(self, X: Any, y: Any) -> Self:
        _, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.classes_, self.counts_ = np.unique(y, return_counts=True)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = len(validate_data(self, X, reset=False))
        return self.classes_[np.full(rows, self.counts_.argmax())]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
