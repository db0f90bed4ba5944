"""The bounds that apply to a fitted two-class vote, and the largest margin that a vote could reach."""

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from marginlab.analysis import capacity, claims
from marginlab.analysis.bounds import boosting_bound, massart_complexity
from marginlab.analysis.claims import FLOAT_BITS, Bound

if TYPE_CHECKING:
    from marginlab_boosting.adaboost import AdaBoost
    from marginlab_boosting.vote import Vote

# Past this many rows x features x (classes - 1)^2, the linear program takes far longer than boosting.
LARGEST_PROGRAM = 25_000
# Trees deeper than this can label any rows that fit in memory.
DEEPEST = 40


def vote_bounds(
    vote: "Vote", X: np.ndarray, y: np.ndarray, delta: float, depth: int | None, rounds: int | None
) -> list[Bound]:
    """List a vote's guarantees. `depth` and `rounds` are the limits set before training, or None."""
    margins = np.where(y == vote.classes_[1], 1.0, -1.0) * vote.decision_function(X)
    m, p = X.shape
    if depth is None or depth > DEEPEST:
        names = "realisable VC", "Vapnik", "finite class", "Rademacher margin"
        return [Bound(name, None, "its voters have no known limit in size") for name in names]
    by_margin = claims.rademacher(
        margins, massart_complexity(capacity.log_tree_growth(m, p, depth), m), delta
    )
    if rounds is None:
        why = "its voters have no limit in number"
        return [*claims.vc_bounds(margins, None, delta, why), Bound("finite class", None, why), by_margin]
    # A tree is a column and a threshold for each cut, a class for each leaf, and its votes.
    tree_bits = (2**depth - 1) * (math.ceil(math.log2(p)) + FLOAT_BITS) + 2**depth + FLOAT_BITS
    return [
        *claims.vc_bounds(margins, capacity.tree_vote_dimension(p, rounds, depth), delta),
        claims.finite_class(margins, rounds * tree_bits, delta),
        by_margin,
    ]


def training_bound(model: "AdaBoost", X: np.ndarray, y: np.ndarray) -> Bound:
    """Bound the training error after each round. A voter's votes are twice the textbook's step."""
    if not model.estimators_:
        return Bound("training error", None, "no round was played", "training")
    curve = np.minimum(
        boosting_bound(model.estimator_errors_, steps=model.estimator_weights_ / 2), 1
    ).tolist()
    measured = [float(np.mean(labels != y)) for labels in model.staged_predict(X)]
    reason = f"after round {len(curve):,}"
    return Bound("training error", curve[-1], reason, "training", measured[-1], "error", curve, measured)


def largest_stump_margin(X: Any, y: np.ndarray) -> float | None:
    """Find the largest margin of any vote of stumps: 0 if none separates the rows, None if too slow."""
    from marginlab_boosting.lpboost import LPBoost

    if X.shape[0] * X.shape[1] * (len(np.unique(y)) - 1) ** 2 > LARGEST_PROGRAM:
        return None
    with warnings.catch_warnings(action="ignore"):
        return LPBoost().fit(X.toarray() if sparse.issparse(X) else X, y).largest_margin_
