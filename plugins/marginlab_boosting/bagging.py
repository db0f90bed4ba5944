"""Bagging (Breiman, 1996): AdaBoost's trees, but each on its own bootstrap sample and with one vote.

No tree looks at another's mistakes, so wrong labels do not gather weight as they do in boosting.
"""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from marginlab.analysis.claims import Bound
from marginlab_boosting.bounds import vote_bounds
from marginlab_boosting.checks import check_trees
from marginlab_boosting.sweeps import sort_columns
from marginlab_boosting.tree import grow_tree
from marginlab_boosting.vote import GrowingVote


class Bagging(GrowingVote):
    """Trees are full grown unless `max_depth` is set. A row drawn twice counts once in a leaf's size."""

    def __init__(
        self,
        n_estimators: int = 100,
        max_depth: int | None = None,
        *,
        criterion: str = "gini",
        min_samples_leaf: int = 1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(X, y)
        return self

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        return {"trees": len(self.estimators_)}

    def bounds(self, X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
        return vote_bounds(self, X, y, delta, self.max_depth, self.n_estimators)

    def _fit(self, X: Any, y: Any) -> None:
        check_trees(self)
        X, y = self._training_rows(X, y)
        sweeps, random, n = sort_columns(X), check_random_state(self.random_state), len(y)
        self.estimators_ = []
        for _ in range(self.n_estimators):
            draws = np.bincount(random.randint(n, size=n), minlength=n).astype(np.float64)
            sample = sweeps.keeping(draws > 0)
            tree, _ = grow_tree(sample, y, draws, self.max_depth, self.criterion, self.min_samples_leaf)
            self.estimators_.append(tree)
        self.estimator_weights_ = np.ones(self.n_estimators)
