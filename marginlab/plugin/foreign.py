"""True margins for scikit-learn models whose own scores mislead, and a way through its pipelines.

Its AdaBoost score is K/(K-1) times the vote margin, and its multiclass SVC score is mostly vote counts.
"""

import copy
import functools
import itertools
import sys
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from marginlab.analysis.margins import gaps
from marginlab.errors import NoMargins
from marginlab.plugin.capabilities import AcceptsSparse, TakesText, offers

ClassMargins = Callable[[np.ndarray], np.ndarray]
_BLOCK = 1024


def unwrap(model: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Find the model at the heart of a pipeline or a search, and how to give rows as it sees them."""
    steps: list[Any] = []
    while True:
        if _is(model, "sklearn.pipeline", "Pipeline"):
            # A resampler acts only in training, and has no transform. Nor has "passthrough".
            steps += [step for _, step in model.steps[:-1] if hasattr(step, "transform")]
            model = model.steps[-1][1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            break
    return model, functools.partial(_through, steps)


def _through(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X.copy())
    return X


def input_kind(model: Any) -> Literal["dense", "sparse", "text"]:
    """Tell what an unfitted model or a step takes: dense rows only, sparse ones too, or raw text."""
    if offers(model, TakesText):
        return "text"
    if offers(model, AcceptsSparse):
        return "sparse"
    if _is(model, "sklearn.pipeline", "Pipeline") and input_kind(model.steps[0][1]) == "text":
        return "text"
    try:
        tags = model.__sklearn_tags__().input_tags
    except AttributeError:
        return "dense"
    return "text" if tags.string and not tags.two_d_array else "sparse" if tags.sparse else "dense"


def needs_non_negative(model: Any) -> bool:
    """Tell whether scikit-learn's tags say that a model takes counts, as multinomial naive Bayes does."""
    first = model.steps[0][1] if _is(model, "sklearn.pipeline", "Pipeline") else model
    try:
        return bool(first.__sklearn_tags__().input_tags.positive_only)
    except AttributeError:
        return False


def scikit_learn_margins(model: Any, X_train: Any) -> tuple[str, ClassMargins] | None:
    """Give the unit and the true margins of a model whose own scores mislead, or None for any other."""
    if _is(model, "sklearn.svm", "SVC", "NuSVC") and model.kernel != "precomputed":
        return "kernel", _kernel_margins(model, X_train)
    if _is(model, "sklearn.ensemble", "AdaBoostClassifier"):
        return "vote", _vote_margins(model.estimators_, model.estimator_weights_, len(model.classes_))
    if _is(model, "sklearn.ensemble", "VotingClassifier") and model.voting == "hard":
        weights = np.ones(len(model.estimators)) if model.weights is None else np.asarray(model.weights)
        kept = [member != "drop" for _, member in model.estimators]
        return "vote", _vote_margins(model.estimators_, weights[kept], len(model.classes_))
    return None


def _is(model: Any, module: str, *names: str) -> bool:
    """Test a model's class without importing its module: if that was never imported, the answer is no."""
    return module in sys.modules and isinstance(model, tuple(getattr(sys.modules[module], n) for n in names))


def _vote_margins(members: list[Any], weights: np.ndarray, classes: int) -> ClassMargins:
    def class_margins(X: np.ndarray) -> np.ndarray:
        votes = np.zeros((X.shape[0], classes))
        for member, weight in zip(members, weights, strict=False):  # Early stopping leaves spare weights.
            votes[np.arange(X.shape[0]), member.predict(X.copy())] += weight
        return gaps(votes / votes.sum(axis=1, keepdims=True))

    return class_margins


def _kernel_margins(svc: Any, X: Any) -> ClassMargins:
    """Score each pair of classes as f(x) / (norm(w) R), and give a class the worst of its pairs."""
    from scipy.sparse import issparse
    from sklearn.metrics.pairwise import pairwise_kernels

    def kernel(rows: np.ndarray) -> np.ndarray:
        if callable(svc.kernel):
            return np.asarray(svc.kernel(rows, rows))
        settings = {"gamma": svc._gamma, "degree": svc.degree, "coef0": svc.coef0}
        return pairwise_kernels(rows, metric=svc.kernel, filter_params=True, **settings)

    if svc.kernel == "sigmoid":
        raise NoMargins("the sigmoid kernel is indefinite")
    classes = len(svc.classes_)
    X = X.tocsr() if issparse(X) else np.asarray(X)
    # A step may have given fit other rows than transform gives, so take the model's own if it has them.
    support = X[svc.support_] if callable(svc.kernel) else svc.support_vectors_
    coefficients = svc.dual_coef_.toarray() if issparse(svc.dual_coef_) else svc.dual_coef_
    svc = copy.copy(svc).set_params(decision_function_shape="ovo")

    def duels(rows: np.ndarray) -> np.ndarray:
        return np.reshape(svc.decision_function(rows), (rows.shape[0], -1))

    # norm(w)^2 = sum_i alpha_i y_i (f(x_i) - b), in LIBSVM's layout of coefficients.
    unbiased = duels(support) - svc.intercept_
    owner = np.repeat(np.arange(classes), svc.n_support_)
    pairs = list(itertools.combinations(range(classes), 2))
    squared_norms = np.array(
        [
            coefficients[j - 1, owner == i] @ unbiased[owner == i, duel]
            + coefficients[i, owner == j] @ unbiased[owner == j, duel]
            for duel, (i, j) in enumerate(pairs)
        ]
    )
    squared_radius = max(
        np.diag(kernel(rows[start : start + _BLOCK])).max()
        for rows in (X, support)
        for start in range(0, rows.shape[0], _BLOCK)
    )
    if squared_norms.min() * squared_radius <= 1e-12:
        raise NoMargins("norm(w) vanishes, or the kernel is indefinite")
    # A duel's score favours its first class, except that with two classes the sign is turned round.
    scale = np.sqrt(squared_norms * squared_radius) * (-1 if classes == 2 else 1)

    def class_margins(rows: np.ndarray) -> np.ndarray:
        worst = np.full((rows.shape[0], classes), np.inf)
        for (i, j), margin in zip(pairs, (duels(rows) / scale).T, strict=True):
            worst[:, i], worst[:, j] = np.minimum(worst[:, i], margin), np.minimum(worst[:, j], -margin)
        return worst

    return class_margins
