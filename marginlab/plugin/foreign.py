"""True margins for scikit-learn models whose own scores mislead, and a way through its pipelines.

Its AdaBoost score is K/(K-1) times the vote margin, and its multiclass SVC score is mostly vote counts.
"""

import copy
import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from marginlab.analysis.margins import gaps
from marginlab.errors import NoMargins

ClassMargins = Callable[[np.ndarray], np.ndarray]
_BLOCK = 1024


def unwrap(model: Any, *matrices: np.ndarray) -> tuple[Any, list[np.ndarray]]:
    """The model at the heart of a pipeline or a search, and the matrices as it sees them."""
    rows = list(matrices)
    while True:
        if _is(model, "sklearn.pipeline", "Pipeline"):
            if len(model) > 1:
                rows = [model[:-1].transform(X.copy()) for X in rows]
                rows = [X.toarray() if hasattr(X, "toarray") else X for X in rows]
            model = model[-1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            return model, rows


def scikit_learn_margins(model: Any, X_train: np.ndarray) -> tuple[str, ClassMargins] | None:
    if _is(model, "sklearn.svm", "SVC", "NuSVC") and model.kernel != "precomputed":
        return "kernel", _kernel_margins(model, np.asarray(X_train))
    if _is(model, "sklearn.ensemble", "AdaBoostClassifier"):
        return "vote", _vote_margins(model.estimators_, model.estimator_weights_, len(model.classes_))
    if _is(model, "sklearn.ensemble", "VotingClassifier") and model.voting == "hard":
        weights = np.ones(len(model.estimators)) if model.weights is None else np.asarray(model.weights)
        kept = [member != "drop" for _, member in model.estimators]
        return "vote", _vote_margins(model.estimators_, weights[kept], len(model.classes_))
    return None


def _is(model: Any, module: str, *names: str) -> bool:
    """A model cannot come from a module that was never imported, so none is imported to find out."""
    return module in sys.modules and isinstance(model, tuple(getattr(sys.modules[module], n) for n in names))


def _vote_margins(members: list[Any], weights: np.ndarray, classes: int) -> ClassMargins:
    def class_margins(X: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(X), classes))
        for member, weight in zip(members, weights, strict=False):  # Early stopping leaves spare weights.
            votes[np.arange(len(X)), member.predict(X.copy())] += weight
        return gaps(votes / votes.sum(axis=1, keepdims=True))

    return class_margins


def _kernel_margins(svc: Any, X: np.ndarray) -> ClassMargins:
    """A class's worst duel, each duel scored as f(x) / (norm(w) R)."""
    from sklearn.metrics.pairwise import pairwise_kernels

    def kernel(rows: np.ndarray) -> np.ndarray:
        if callable(svc.kernel):
            return np.asarray(svc.kernel(rows, rows))
        settings = {"gamma": svc._gamma, "degree": svc.degree, "coef0": svc.coef0}
        return pairwise_kernels(rows, metric=svc.kernel, filter_params=True, **settings)

    if svc.kernel == "sigmoid":
        raise NoMargins("the sigmoid kernel is indefinite")
    classes = len(svc.classes_)
    svc = copy.copy(svc).set_params(decision_function_shape="ovo")

    def duels(rows: np.ndarray) -> np.ndarray:
        return np.reshape(svc.decision_function(rows), (len(rows), -1))

    # norm(w)^2 = sum_i alpha_i y_i (f(x_i) - b), in LIBSVM's layout of coefficients.
    unbiased = duels(X[svc.support_]) - svc.intercept_
    owner = np.repeat(np.arange(classes), svc.n_support_)
    pairs = list(itertools.combinations(range(classes), 2))
    squared_norms = np.array(
        [
            svc.dual_coef_[j - 1, owner == i] @ unbiased[owner == i, duel]
            + svc.dual_coef_[i, owner == j] @ unbiased[owner == j, duel]
            for duel, (i, j) in enumerate(pairs)
        ]
    )
    squared_radius = max(
        np.diag(kernel(X[start : start + _BLOCK])).max() for start in range(0, len(X), _BLOCK)
    )
    if squared_norms.min() * squared_radius <= 1e-12:
        raise NoMargins("norm(w) vanishes, or the kernel is indefinite")
    # A duel's score favours its first class, except that with two classes the sign is turned round.
    scale = np.sqrt(squared_norms * squared_radius) * (-1 if classes == 2 else 1)

    def class_margins(rows: np.ndarray) -> np.ndarray:
        worst = np.full((len(rows), classes), np.inf)
        for (i, j), margin in zip(pairs, (duels(rows) / scale).T, strict=True):
            worst[:, i], worst[:, j] = np.minimum(worst[:, i], margin), np.minimum(worst[:, j], -margin)
        return worst

    return class_margins
