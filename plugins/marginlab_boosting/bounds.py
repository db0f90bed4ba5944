"""The bounds that apply to a fitted two-class vote."""

import math

import numpy as np

from marginlab.analysis import capacity, claims
from marginlab.analysis.bounds import boosting_bound, massart_complexity
from marginlab.analysis.claims import FLOAT_BITS, Bound
from marginlab_boosting.vote import Vote

# Trees deeper than this can label any rows that fit in memory.
DEEPEST = 40


def vote_bounds(
    vote: Vote, X: np.ndarray, y: np.ndarray, delta: float, depth: int | None, rounds: int | None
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


def training_bound(model: Vote, errors: np.ndarray, X: np.ndarray, y: np.ndarray) -> Bound:
    """Bound the training error after each round. A voter's votes are twice the textbook's step."""
    if not model.estimators_:
        return Bound("training error", None, "no round was played", "training")
    curve = np.minimum(boosting_bound(errors, steps=model.estimator_weights_ / 2), 1).tolist()
    measured = [float(np.mean(labels != y)) for labels in model.staged_predict(X)]
    reason = f"after round {len(curve):,}"
    return Bound("training error", curve[-1], reason, "training", measured[-1], "error", curve, measured)
