"""The weak learners that AdaBoost calls: our own trees, or any classifier that takes sample weights.

Each is a function from the rows' weights to a fitted voter and its labels for those rows.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

from marginlab import InputError, UsageError
from marginlab_boosting.sweeps import sort_columns
from marginlab_boosting.tree import grow_tree
from marginlab_boosting.vote import Voter

WeakLearner = Callable[[np.ndarray], tuple[Voter, np.ndarray]]


def trees(X: np.ndarray, y: np.ndarray, max_depth: int | None, criterion: str, min_leaf: int) -> WeakLearner:
    """A flawless tree moves no weight, so the same tree would come back for ever, and a lone deep tree
    predicts far worse than a vote. The tree after it is therefore cut one level shorter, which makes it err.
    """
    sweeps = sort_columns(X)
    depth = max_depth

    def learn(weights: np.ndarray) -> tuple[Voter, np.ndarray]:
        nonlocal depth
        tree, labels = grow_tree(sweeps, y, weights, depth, criterion, min_leaf)
        flawless = labels.tobytes() == y.tobytes()
        depth = max(tree.depth - 1, 1) if flawless else max_depth
        return tree, labels

    return learn


@dataclass(frozen=True)
class Borrowed:
    """Someone else's fitted classifier. Compiled code indexes by its labels, so they are checked."""

    model: Any
    labels: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        predicted = np.asarray(self.model.predict(X))
        if predicted.shape != (len(X),) or not np.isin(predicted, self.labels).all():
            name = type(self.model).__name__
            raise InputError(f"estimator {name} must predict, for each row, one of the labels it was given.")
        return predicted.astype(np.int64)


def copies_of(template: Any, X: np.ndarray, y: np.ndarray, total: float, random_state: Any) -> WeakLearner:
    """The weights handed over sum to `total`, since a sum of 1 would multiply a penalty such as 1/C by n."""
    if not hasattr(template, "fit") or not has_fit_parameter(template, "sample_weight"):
        raise UsageError(f"estimator {type(template).__name__} cannot be boosted: it takes no sample_weight.")
    random, labels = check_random_state(random_state), np.unique(y)

    def learn(weights: np.ndarray) -> tuple[Voter, np.ndarray]:
        model = clone(template, safe=False)
        if hasattr(model, "random_state"):
            model.random_state = random.randint(2**31 - 1)
        model.fit(X, y, sample_weight=weights * total)
        voter = Borrowed(model, labels)
        return voter, voter.predict(X)

    return learn


def named(path: str, max_depth: int | None) -> Any:
    """The classifier at a dotted path. A path carries no parameters, so a tree is given our depth limit."""
    try:
        model = pkgutil.resolve_name(path)()
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise UsageError(
            f"estimator '{path}' cannot be made ({error}). Name a class, like sklearn.naive_bayes.GaussianNB."
        ) from error
    if hasattr(model, "max_depth"):
        model.max_depth = max_depth
    return model
