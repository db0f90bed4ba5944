"""The weak learners that AdaBoost calls: our own trees, or any classifier that takes sample weights.

Each is a function from the rows' weights to a fitted voter and its labels for those rows.
"""

import itertools
import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab import InputError, UsageError
from marginlab_boosting.loops import loop
from marginlab_boosting.tree import Grower
from marginlab_boosting.vote import Voter

WeakLearner = Callable[[np.ndarray], tuple[Voter, np.ndarray]]

# The multiples of this spread more evenly over 0 to 1 than random numbers do.
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
# The sizes of one round's samples. Only if every one misleads is there no edge left to find.
TRIES = (1, *[4] * 15)


@loop(fastmath={"reassoc"})
def weighted_error(weights: np.ndarray, labels: np.ndarray, y: np.ndarray) -> float:
    error = 0.0
    for i in range(len(y)):
        error += weights[i] * (labels[i] != y[i])
    return error


def trees(grow: Grower, X: Any, y: np.ndarray, max_depth: int | None) -> WeakLearner:
    """Make a weak learner that grows our own trees.

    A flawless tree moves no weight, so the same tree would come back for ever, and a lone deep tree predicts
    far worse than a vote. The tree after it is therefore cut one level shorter, which makes it err.
    """
    depth = max_depth

    def learn(weights: np.ndarray) -> tuple[Voter, np.ndarray]:
        nonlocal depth
        tree = grow(weights, depth)
        labels = tree.predict(X)
        flawless = labels.tobytes() == y.tobytes()
        depth = max(tree.depth - 1, 1) if flawless else max_depth
        return tree, labels

    return learn


def on_samples(learn: WeakLearner, y: np.ndarray, size: float, worst_error: float) -> WeakLearner:
    """Make a weak learner that shows `learn` a new sample of at most `size` rows in each round.

    Boosting soon puts nearly all the weight on a few rows, so the sample is mostly far smaller than that.
    If its voter errs more than `worst_error` on all the rows, the sample misled, and a larger one is drawn.
    So it is if the voter is the second flawless one running, which would end the fit.
    """
    draws, sample, last_error = itertools.count(), np.empty(len(y)), 1.0

    def learn_from_sample(weights: np.ndarray) -> tuple[Voter, np.ndarray]:
        nonlocal last_error
        for factor in TRIES:
            draw(weights, factor * size, next(draws) * GOLDEN_RATIO % 1, sample)
            voter, labels = learn(sample)
            error = weighted_error(weights, labels, y)
            if error <= worst_error and (error or last_error):
                break
        last_error = error
        return voter, labels

    return learn_from_sample


@loop()
def draw(weights: np.ndarray, size: float, position: float, sample: np.ndarray) -> None:
    """Fill in the weights of a systematic sample. Over all starting positions, their mean is `weights`.

    Each row takes a stretch of a line as long as its chance, and is drawn if that holds a whole number.
    """
    for i in range(len(weights)):
        start, position = position, position + min(weights[i] * size, 1.0)
        sample[i] = max(weights[i], 1 / size) * (np.floor(position) - np.floor(start))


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
    """Make a weak learner that fits a fresh copy of a classifier.

    The weights handed over sum to `total`, since a sum of 1 would multiply a penalty such as 1/C by n.
    """
    from sklearn.base import clone
    from sklearn.utils.validation import check_random_state, has_fit_parameter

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
    """Make the classifier at a dotted path. A path has no parameters, so a tree gets our depth limit."""
    try:
        model = pkgutil.resolve_name(path)()
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise UsageError(
            f"estimator '{path}' cannot be made ({error}). Name a class, like sklearn.naive_bayes.GaussianNB."
        ) from error
    if hasattr(model, "max_depth"):
        model.max_depth = max_depth
    return model
