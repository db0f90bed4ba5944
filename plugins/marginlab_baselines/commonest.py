"""The learner to beat. It is in every comparison, so it imports nothing that would slow every job."""

from typing import Any, Self

import numpy as np


class Commonest:
    """Always predicts the commonest training class, the first on a tie. It has no scores, so no margins."""

    accepts_sparse = True

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classes_, self.counts_ = np.unique(y, return_counts=True)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[np.full(X.shape[0], self.counts_.argmax())]
