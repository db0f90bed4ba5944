"""The weights that AdaBoost gave its rows, read back from a fitted vote."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def row_weights(vote: Any, X: Any, y: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the training rows' weights after each round, or nothing if the model is not an AdaBoost.

    Each round multiplies the weight of the rows that its voter got wrong by exp(votes).
    """
    if not all(hasattr(vote, name) for name in ("estimators_", "estimator_weights_", "estimator_errors_")):
        return
    against = np.zeros(len(y))
    for voter, votes in zip(vote.estimators_, vote.estimator_weights_, strict=False):
        against += votes * (voter.predict(X) != y)
        weights = np.exp(against - against.max())
        yield weights / weights.sum()
