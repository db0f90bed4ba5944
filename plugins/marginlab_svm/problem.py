"""The dual of each kind of SVM, in the one form that SMO solves."""

import math
from dataclasses import dataclass

import numpy as np

# A hard margin is a box this many times larger than an ordinary multiplier. Beyond it, rounding in
# the residual would exceed any useful tolerance.
HARD_BOX = 1e12


@dataclass(frozen=True, eq=False)
class Problem:
    """Maximise y.beta - beta.(K + diag(ridge)).beta / 2, where sum(beta) = 0 and low <= beta <= high."""

    y: np.ndarray
    low: np.ndarray
    high: np.ndarray
    ridge: np.ndarray | None
    tol: float
    is_hard: bool

    def with_ridge(self, square: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        return square if self.ridge is None else square + np.diag(self.ridge[rows])


def pose(
    y: np.ndarray, weights: np.ndarray, diagonal: np.ndarray, C: float, loss: str, tol: float
) -> Problem:
    """Slacks that cost C each bound alpha by C. Squared slacks add 1 / 2C to the diagonal instead."""
    is_hard, ridge = math.isinf(C), None
    if is_hard:
        bound = np.full(len(y), HARD_BOX / (float(np.median(abs(diagonal))) or abs(diagonal).max() or 1.0))
    elif loss == "squared_hinge":
        bound, ridge = HARD_BOX * C * weights, 1 / (2 * C * weights)
    else:
        bound = C * weights
    edge = y * bound
    return Problem(y, np.minimum(edge, 0.0), np.maximum(edge, 0.0), ridge, tol, is_hard)
