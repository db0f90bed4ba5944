"""Kernel ridge classification: f_k(x) = sum_i A[i, k] K(x_i, x), where (K + alpha I) A = Y.

Y[i, k] is 1 if row i is of class k, and 0 otherwise. The class with the largest f_k is predicted.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from marginlab import NoMargins


def gaussian(rows: np.ndarray, others: np.ndarray, gamma: float | None) -> np.ndarray:
    return np.exp(-(gamma or 1 / rows.shape[1]) * cdist(rows, others, "sqeuclidean"))


class KernelRidge(ClassifierMixin, BaseEstimator):
    """alpha: the penalty on norm(w)^2. gamma: the kernel is exp(-gamma dist^2); by default 1 / features."""

    margin_unit = "kernel"

    def __init__(self, alpha: float = 1.0, gamma: float | None = None) -> None:
        self.alpha = alpha
        self.gamma = gamma

    def fit(self, X: Any, y: Any) -> Self:
        self.rows_, y = validate_data(self, X, y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        gram = gaussian(self.rows_, self.rows_, self.gamma)
        targets = np.eye(len(self.classes_))[labels]
        self.coefficients_ = np.linalg.solve(gram + self.alpha * np.eye(len(gram)), targets)
        self.products_ = self.coefficients_.T @ gram @ self.coefficients_  # [k, l] is w_k . w_l
        return self

    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def class_margins(self, X: Any) -> np.ndarray:
        """A class's worst duel, each duel being (f_k - f_l) / norm(w_k - w_l). R is 1 for this kernel."""
        scores, squares = self._scores(X), np.diag(self.products_)
        squared_norms = squares[:, None] + squares - 2 * self.products_
        itself = np.eye(len(squares), dtype=bool)
        if squared_norms[~itself].min() < 1e-12:
            raise NoMargins("two classes have the same weights")
        duels = (scores[:, :, None] - scores[:, None, :]) / np.sqrt(np.where(itself, 1, squared_norms))
        return np.where(itself, np.inf, duels).min(axis=2)

    def fit_facts(self) -> dict[str, float]:
        return {"largest norm(w)": float(np.sqrt(np.diag(self.products_).max()))}

    def predict_path(self, X: Any, y: Any, X_new: Any, candidates: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """One eigendecomposition K = V D V' serves every alpha: A = V (D + alpha I)^-1 V' Y."""
        classes, labels = np.unique(y, return_inverse=True)
        targets = np.eye(len(classes))[labels]
        settings = [{**self.get_params(), **candidate} for candidate in candidates]
        best = np.empty((len(settings), len(X_new)), dtype=int)
        for gamma in {each["gamma"] for each in settings}:
            values, vectors = np.linalg.eigh(gaussian(X, X, gamma))
            left, right = gaussian(X_new, X, gamma) @ vectors, vectors.T @ targets
            for place, each in enumerate(settings):
                if each["gamma"] == gamma:
                    best[place] = (left / (values + each["alpha"]) @ right).argmax(axis=1)
        return classes[best]

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return gaussian(validate_data(self, X, reset=False), self.rows_, self.gamma) @ self.coefficients_
