"""scikit-learn's learners, amended only where they would fail or mislead on small, real data."""

import copy
import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from marginlab import InputError, UsageError

# The names that the plugin's specs point to.
__all__ = ["KNN", "LDA", "MLP", "QDA", "GaussianNB", "Logistic", "NearestMean", "RandomForestClassifier"]


class LDA(LinearDiscriminantAnalysis):
    """Linear discriminant analysis, whose `lsqr` solver copes with wide data and classes with no spread."""

    def fit(self, X: Any, y: Any) -> Self:
        if self.solver != "lsqr":
            return super().fit(X, y)
        rows, columns = check_array(X).shape
        if columns > rows:
            # The rows span all that there is to learn, and spare us a columns x columns covariance.
            basis = np.linalg.svd(X, full_matrices=False).Vh
            self.fit(X @ basis.T, y)
            self.coef_: np.ndarray = self.coef_ @ basis
            self.n_features_in_ = columns
            return self
        super().fit(X, y)
        if not self.covariance_.any():
            # Every score would be equal, so the nearest mean decides.
            slopes, offsets = self.means_, -(self.means_**2).sum(axis=1) / 2
            if len(self.classes_) == 2:
                slopes, offsets = np.diff(slopes, axis=0), np.diff(offsets)
            if slopes.any():
                self.coef_, self.intercept_ = slopes, offsets
        return self


class QDA(QuadraticDiscriminantAnalysis):
    """Quadratic discriminant analysis that also fits a class with fewer rows than columns.

    Args:
        reg_param: Each class's covariance S becomes (1 - reg_param) S + reg_param I, which has full rank.
    """

    def __init__(self, reg_param: float = 0.01) -> None:
        self.reg_param = reg_param

    def fit(self, X: Any, y: Any) -> Self:
        if not isinstance(self.reg_param, int | float) or not 0 <= self.reg_param <= 1:
            raise UsageError(f"reg_param must be a number from 0 to 1, not {self.reg_param!r}.")
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, counts = np.unique(y, return_counts=True)
        self.priors_ = counts / len(y)
        self.means_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        self.scalings_, self.rotations_ = [], []
        for label, mean in zip(self.classes_, self.means_, strict=True):
            centred = X[y == label] - mean
            variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
            if self.reg_param == 0 and variances[0] <= 1e-14 * variances[-1]:
                raise InputError("A class has collinear columns or too few rows; set reg_param above 0.")
            self.scalings_.append((1 - self.reg_param) * variances.clip(min=0) + self.reg_param)
            self.rotations_.append(axes)
        return self


class NearestMean(NearestCentroid):
    """Predicts the nearest class mean, and scores by the same distance, which scikit-learn rescales."""

    def fit(self, X: Any, y: Any) -> Self:
        plain = self.metric == "euclidean" and self.shrink_threshold is None and self.priors == "uniform"
        if plain and sparse.issparse(X):
            # scikit-learn would make the rows dense, to find variances that only shrinking needs.
            X, y = validate_data(self, X, y, accept_sparse="csr")
            self.classes_ = unique_labels(y)
            self.centroids_ = np.vstack([np.ravel(X[y == label].mean(axis=0)) for label in self.classes_])
            self.class_prior_ = np.full(len(self.classes_), 1 / len(self.classes_))
            return self
        with warnings.catch_warnings(), np.errstate(divide="ignore", invalid="ignore"):
            warnings.filterwarnings("ignore", ".*zero standard deviation")
            return super().fit(X, y)

    def _decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float64)
        return 2 * np.log(self.class_prior_) - pairwise_distances(X, self.centroids_, metric=self.metric) ** 2


class KNN(KNeighborsClassifier):
    """k nearest neighbours. With fewer training rows than `n_neighbors`, every row is a neighbour."""

    def predict(self, X: Any) -> np.ndarray:
        return KNeighborsClassifier.predict(self._capped(), X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return KNeighborsClassifier.predict_proba(self._capped(), X)

    def _capped(self) -> Self:
        check_is_fitted(self)
        return copy.copy(self).set_params(n_neighbors=min(self.n_neighbors, self.n_samples_fit_))


class Iterative:
    """Tells the report when a solver ran out of iterations, which scikit-learn only warns about."""

    n_iter_: Any
    max_iter: int

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        iterations = int(np.max(self.n_iter_))
        return {"iterations": iterations, "converged": iterations < self.max_iter}


class Logistic(Iterative, LogisticRegression):
    """Logistic regression that reports whether it converged."""


class MLP(Iterative, MLPClassifier):
    """A multilayer perceptron that reports whether it converged."""
