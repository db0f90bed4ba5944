"""Bagging (Breiman, 1996): AdaBoost's trees, but each on its own bootstrap sample and with one vote.

No tree looks at another's mistakes, so wrong labels do not gather weight as they do in boosting.
"""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from marginlab.analysis.claims import Bound
from marginlab.estimator import Estimator
from marginlab_boosting.bounds import vote_bounds
from marginlab_boosting.tree import Grower
from marginlab_boosting.vote import GrowingVote


class Bagging(Estimator, GrowingVote):
    """An equal vote of trees, each grown on a bootstrap sample.

    Args:
        n_estimators: The number of trees.
        max_depth: The trees' greatest depth. None is no limit.
        criterion: How a split is chosen: "gini", "entropy" or "error".
        min_samples_leaf: The fewest rows in a leaf. A row drawn twice counts once.
        random_state: Seeds the samples.

    Attributes:
        classes_: The labels, sorted.
        estimators_: The trees, which predict positions in `classes_`.
        estimator_weights_: Each tree's votes, which are all 1.
    """

    accepts_sparse = True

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
        """Grow the trees on samples of the rows X and their labels y."""
        self._check_trees()
        X, y = self._training_rows(X, y)
        grow, n = Grower(X, y, self.criterion, self.min_samples_leaf), len(y)
        random = check_random_state(self.random_state)
        draws = (np.bincount(random.randint(n, size=n), minlength=n) for _ in range(self.n_estimators))
        self.estimators_ = [grow(counts.astype(np.float64), self.max_depth) for counts in draws]
        self.estimator_weights_ = np.ones(self.n_estimators)
        return self

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        return {"trees": len(self.estimators_)}

    def bounds(self, X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
        return vote_bounds(self, X, y, delta, self.max_depth, self.n_estimators)
