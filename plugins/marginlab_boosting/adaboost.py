"""AdaBoost (Freund and Schapire, 1997), and its form for K classes, SAMME (Zhu et al., 2009).

Each round fits a weak learner to the weighted rows. With e its weighted error, it gets

    a = ln((1 - e) / e) + ln(K - 1)

votes, and the weight of each row it got wrong is multiplied by exp(a). AdaBoost.M1 leaves out ln(K - 1), and
so needs e < 1/2 however many classes there are. For two classes they are one algorithm.
"""

import math
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

import numpy as np

from marginlab import InputError, UsageError, lazy_exports
from marginlab.analysis.claims import Bound
from marginlab.parameters import check_choice, check_number
from marginlab_boosting import weak
from marginlab_boosting.bounds import training_bound, vote_bounds
from marginlab_boosting.loops import loop
from marginlab_boosting.tree import Grower
from marginlab_boosting.vote import NO_EDGE, GrowingVote, Voter, standard_layout

# An error this close to chance is chance, whichever way its sum was rounded.
LEAST_EDGE = 1e-10
# No weight falls below this, so none underflows to 0 and takes its row out of the fit for good.
LEAST_WEIGHT = 1e-100
# With `subsample`, a round's first sample has at most this many rows.
LARGEST_SAMPLE = 10_000

# Saved models look for the scikit-learn estimator in this module.
__getattr__ = lazy_exports("marginlab_boosting", {"AdaBoost": "estimator"})


def boost(
    learn: weak.WeakLearner, y: np.ndarray, weights: np.ndarray, rivals: int, learning_rate: float
) -> Iterator[tuple[Voter, float, float]]:
    """Yield each round's voter, error and votes, while there is progress. `rivals` is K - 1, or 1 for M1."""
    chance = rivals / (rivals + 1)
    weights = np.maximum(weights / weights.sum(), LEAST_WEIGHT)
    # A flawless voter would get infinite votes and silence the rest. It is charged half a row instead.
    half_a_row = min(weights.min(), 0.5) / 2
    last_error = chance
    while True:
        voter, labels = learn(weights)
        error = weak.weighted_error(weights, labels, y)
        if error > chance - LEAST_EDGE or error == last_error == 0:
            return
        charged = error or half_a_row
        votes = float(learning_rate) * (math.log((1 - charged) / charged) + math.log(rivals))
        yield voter, error, votes
        if error:
            reweight(weights, labels, y, votes)
        last_error = error


@loop(fastmath={"reassoc"})
def reweight(weights: np.ndarray, labels: np.ndarray, y: np.ndarray, votes: float) -> None:
    """Move weight to the wrong rows, by shrinking the right ones by exp(-a), which cannot overflow."""
    shrink, total = math.exp(-votes), 0.0
    for i in range(len(y)):
        weights[i] *= shrink if labels[i] == y[i] else 1.0
        total += weights[i]
    for i in range(len(y)):
        weights[i] = max(weights[i] / total, LEAST_WEIGHT)


class PlainAdaBoost(GrowingVote):
    """Boosted stumps or trees, or boosted copies of any classifier.

    Args:
        n_estimators: The most rounds.
        max_depth: The trees' greatest depth. 1 is a stump, and None is no limit.
        criterion: How a split is chosen: "gini", "entropy", or "error" for the least weighted error.
        min_samples_leaf: The fewest rows in a leaf, whatever their weight.
        algorithm: "SAMME" or "M1". They differ only for more than two classes.
        learning_rate: A factor on each round's votes.
        subsample: Below 1, each voter is first tried on a sample, drawn by weight, of at most this share of
            the rows and at most 10,000. Its error, and the new weights, still come from all the rows.
        colsample: Below 1, each of our trees may cut about this share of the columns, drawn by past gains.
        estimator: In place of our trees, a classifier whose `fit` takes `sample_weight`, or its class's path.
        random_state: Seeds `estimator`. Everything else is the same in every fit.

    Attributes:
        classes_: The labels, sorted.
        estimators_: Each round's voter, which predicts positions in `classes_`.
        estimator_errors_: Each round's weighted error.
        estimator_weights_: Each round's votes.
        commonest_: The position of the class that is predicted if no round was played.
    """

    # What a model means if it was saved without this parameter.
    colsample = 1.0

    def __init__(
        self,
        n_estimators: int = 200,
        max_depth: int | None = 1,
        *,
        criterion: str = "gini",
        min_samples_leaf: int = 1,
        algorithm: str = "SAMME",
        learning_rate: float = 1.0,
        subsample: float = 1.0,
        colsample: float = 1.0,
        estimator: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.algorithm = algorithm
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.colsample = colsample
        self.estimator = estimator
        self.random_state = random_state

    @property
    def accepts_sparse(self) -> bool:
        return self.estimator is None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boost on the rows X and their labels y, starting from `sample_weight` or from equal weights."""
        self._check_trees()
        check_choice("algorithm", self.algorithm, ("SAMME", "M1"))
        check_number("learning_rate", self.learning_rate)
        for name, share in ("subsample", self.subsample), ("colsample", self.colsample):
            check_number(name, share)
            if share > 1:
                raise UsageError(f"{name} is a share, so at most 1, not {share!r}.")
        X, y, weights = weighted_rows(*self._training_rows(X, y), sample_weight)

        class_weights = np.bincount(y, weights)
        K = max(int(np.count_nonzero(class_weights)), 2)
        rivals = K - 1 if self.algorithm == "SAMME" else 1
        if self.estimator is None:
            grow = Grower(X, y, self.criterion, self.min_samples_leaf, self.colsample)
            learn = weak.trees(grow, X, y, self.max_depth)
        else:
            by_path = isinstance(self.estimator, str)
            template = weak.named(self.estimator, self.max_depth) if by_path else self.estimator
            learn = weak.copies_of(template, X, y, weights.sum(), self.random_state)
        if self.subsample < 1 or self.colsample < 1:
            size = np.clip(self.subsample * len(y), 2.0, LARGEST_SAMPLE) if self.subsample < 1 else np.inf
            learn = weak.on_samples(learn, y, float(size), rivals / (rivals + 1) - LEAST_EDGE)
        rounds = list(islice(boost(learn, y, weights, rivals, self.learning_rate), self.n_estimators))

        self.commonest_ = int(class_weights.argmax())
        self.estimators_ = [voter for voter, _, _ in rounds]
        self.estimator_errors_ = np.array([error for _, error, _ in rounds])
        self.estimator_weights_ = np.array([votes for _, _, votes in rounds])
        if not self.estimators_:
            warnings.warn(self._why_constant(), stacklevel=2)
        return self

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        if not self.estimators_:
            return {"rounds": 0, "note": self._why_constant()}
        return {"rounds": len(self.estimators_), "mean weighted error": float(self.estimator_errors_.mean())}

    def bounds(self, X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
        depth = self.max_depth if self.estimator is None else None
        return vote_bounds(self, X, y, delta, depth, self.n_estimators)

    def training_bounds(self, X: np.ndarray, y: np.ndarray) -> list[Bound]:
        return [training_bound(self, self.estimator_errors_, X, y)]

    def largest_margin(self, X: np.ndarray, y: np.ndarray) -> float | None:
        """Find the most that any vote of stumps could make the least margin. For other voters, None."""
        from marginlab_boosting.lpboost import largest_stump_margin

        return largest_stump_margin(X, y) if self.estimator is None and self.max_depth == 1 else None

    def _why_constant(self) -> str:
        strict = self.algorithm == "M1" and len(self.classes_) > 2
        bar = " (for M1, an error of 1/2)" if strict else ""
        return f"{NO_EDGE}{bar}, so the commonest class is always predicted; try a larger max_depth"


def weighted_rows(X: Any, y: np.ndarray, sample_weight: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    """Return X, y and the weights, without the rows of weight 0, which must not even place a threshold."""
    if sample_weight is None:
        return X, y, np.ones(len(y))
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != y.shape:
        raise InputError(f"sample_weight has shape {weights.shape}; give a weight for each of {len(y)} rows.")
    if weights.min() < 0 or not np.isfinite(weights).all():
        raise InputError("Negative, NaN or infinite values in sample_weight cannot be used.")
    if weights.max() == 0:
        raise InputError("Every sample weight is zero; give some row a positive weight.")
    kept = weights > 0
    return standard_layout(X[kept]), y[kept], weights[kept]
