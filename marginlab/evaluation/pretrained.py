"""Refusing a ready model that has been trained already, and whose `fit` does not start afresh."""

from typing import Any

import cloudpickle
import numpy as np

from marginlab.errors import LearnerFault
from marginlab.plugin.models import Maker


def refuse_trained(make: Maker, X: Any, y: np.ndarray) -> None:
    """Fail if a model knows these rows before any fit, and still does after a fit to shuffled labels.

    It would know the held-out rows as well. A fixed rule, which no fit changes, is let through.
    """
    y = np.unique(y, return_inverse=True)[1]
    chance = np.bincount(y).max() / len(y)

    def knows(model: Any) -> bool:
        right = np.mean(np.ravel(model.predict(X.copy())) == y)
        return bool(right > chance + 3 * np.sqrt(chance * (1 - chance) / len(y)))

    try:
        model = make()
        if not knows(model):
            return
        before, few = cloudpickle.dumps(model), max(len(y) // 5, 2 * (y.max() + 1))
        model.fit(X[:few].copy(), np.arange(few) % (y.max() + 1))
        if not knows(model) or cloudpickle.dumps(model) == before:
            return
    except Exception:  # As an untrained model's `predict` should.
        return
    raise LearnerFault(
        "it was trained before, and its fit keeps what it learnt then. Give its class, or a new instance"
    )
