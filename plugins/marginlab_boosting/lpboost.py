"""LPBoost: the vote of stumps whose smallest margin is largest (Grove and Schuurmans, 1998).

AdaBoost enlarges margins but need not reach this one, so it is the mark to hold AdaBoost against.
"""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse

from marginlab import InputError
from marginlab.analysis.claims import Bound
from marginlab.estimator import Estimator
from marginlab.parameters import check_number
from marginlab_boosting.bounds import vote_bounds
from marginlab_boosting.program import Cuts, find_cuts, solve
from marginlab_boosting.tree import stump
from marginlab_boosting.vote import NO_EDGE, Vote, margins_of

# The solver's own tolerance: a margin or a vote below this is zero.
ZERO = 1e-7
MOST_CONSTRAINTS = 50_000
# Where stumps cannot separate the classes, the hard margin is 0 and its vote is a tie everywhere.
FALLBACK_C = 1.0
# Past this many rows x features x (classes - 1)^2, the linear program takes far longer than boosting.
LARGEST_PROGRAM = 25_000


class LPBoost(Estimator, Vote):
    """The vote of stumps with the largest margin. A stump here names any class on each side of its cut.

    Args:
        C: The cost of a unit of slack, for a soft margin. None asks for the hard margin, and falls back on
            C=1 if stumps cannot separate the classes.

    Attributes:
        classes_: The labels, sorted.
        estimators_: The stumps, which predict positions in `classes_`.
        estimator_weights_: Each stump's votes.
        margin_: The vote's smallest training margin.
        largest_margin_: The most that any vote of stumps can reach: `margin_` if they separate the classes, 0
            if not, and None when `C` was given.
        commonest_: The position of the class that is predicted if there is no stump.
    """

    def __init__(self, C: float | None = None) -> None:
        self.C = C

    def fit(self, X: Any, y: Any) -> Self:
        """Solve the linear program over all stumps for the rows X and their labels y."""
        if self.C is not None:
            check_number("C", self.C)
        X, y = self._training_rows(X, y)
        K = len(self.classes_)
        if len(y) * (K - 1) > MOST_CONSTRAINTS:
            raise InputError(
                f"lpboost takes up to {MOST_CONSTRAINTS:,} rows x (classes - 1), and this is "
                f"{len(y) * (K - 1):,}. Use fewer rows, or adaboost."
            )
        self.commonest_ = int(np.bincount(y).argmax())
        self.largest_margin_ = 0.0 if self.C is None else None
        cuts = find_cuts(X, y, K)
        left = right = np.empty((0, K))
        if K > 1 and len(cuts.column):
            if self.C is None and not contradictory(X, y):
                left, right, rho = solve(cuts, y, K, None)
                self.largest_margin_ = rho if rho > ZERO else 0.0
            if not self.largest_margin_:
                left, right, _ = solve(cuts, y, K, self.C or FALLBACK_C)
        self._make_stumps(cuts, left, right)

        self.margin_ = 0.0
        if self.estimators_:
            self.margin_ = float(margins_of(self._shares(X))[np.arange(len(y)), y].min())
        else:
            warnings.warn(self._note(), stacklevel=2)
        return self

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        facts: dict[str, bool | int | float | str] = {"stumps": len(self.estimators_)}
        if self.largest_margin_ is not None:
            facts["largest reachable margin"] = self.largest_margin_
        if note := self._note():
            facts["note"] = note
        return facts

    def bounds(self, X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
        return vote_bounds(self, X, y, delta, depth=1, rounds=None)

    def _make_stumps(self, cuts: Cuts, left: np.ndarray, right: np.ndarray) -> None:
        """Pair each cut's left votes with its right votes, in proportion, to make stumps."""
        self.estimators_, votes = [], []
        for t in np.flatnonzero(left.sum(axis=1) > ZERO):
            pairs = np.outer(left[t], right[t]) / left[t].sum()
            for below, above in np.argwhere(pairs > ZERO**2):
                self.estimators_.append(stump(cuts.column[t], cuts.threshold[t], below, above))
                votes.append(pairs[below, above])
        self.estimator_weights_ = np.array(votes)

    def _note(self) -> str:
        if not self.estimators_:
            cause = NO_EDGE if self.C is None else f"no stump is worth its vote at C={self.C:g}"
            return f"{cause}, so the commonest class is always predicted"
        if self.largest_margin_ == 0:
            return f"stumps cannot separate the training rows, so the margin is soft, with C={FALLBACK_C:g}"
        return ""


def contradictory(X: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether two equal rows differ in class, which rules out a hard margin at once."""
    return len(np.unique(X, axis=0)) < len(np.unique(np.column_stack([X, y]), axis=0))


def largest_stump_margin(X: Any, y: np.ndarray) -> float | None:
    """Find the largest margin of any vote of stumps: 0 if none separates the rows, None if too slow."""
    if X.shape[0] * X.shape[1] * (len(np.unique(y)) - 1) ** 2 > LARGEST_PROGRAM:
        return None
    with warnings.catch_warnings(action="ignore"):
        return LPBoost().fit(X.toarray() if sparse.issparse(X) else X, y).largest_margin_
