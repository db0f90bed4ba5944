"""The weights that AdaBoost gave its rows, read back from a fitted vote."""

from collections.abc import Container
from typing import Any

import numpy as np


def row_weights(vote: Any, X: Any, y: np.ndarray, rounds: Container[int]) -> dict[int, np.ndarray]:
    """Give the training rows' weights after these rounds and the last, by round.

    Each round multiplies the weight of the rows that its voter got wrong by exp(votes). Unless that gives
    the weighted errors which the model recorded, it is not such an AdaBoost, and there are no weights.
    """
    records = [getattr(vote, name, ()) for name in ("estimators_", "estimator_weights_", "estimator_errors_")]
    against, weights, found = np.zeros(len(y)), np.full(len(y), 1 / len(y)), {}
    for count, (voter, votes, error) in enumerate(zip(*records, strict=False), start=1):
        if not hasattr(voter, "predict") or abs(weights @ (wrong := voter.predict(X) != y) - error) > 1e-6:
            return {}
        against += votes * wrong
        weights = np.exp(against - against.max())
        weights /= weights.sum()
        if count in rounds or count == len(records[0]):
            found[count] = weights
    return found
