"""The dual of each kind of SVM, in the one form that SMO solves."""

import math
from dataclasses import dataclass

import numpy as np

# An unbounded multiplier gets a box this many times its ordinary size. Beyond that, rounding in the
# residual would exceed any useful tolerance.
HUGE = 1e11


@dataclass(frozen=True, eq=False)
class Problem:
    """Maximise y.beta - beta.(K + diag(ridge)).beta / 2, where sum(beta) = 0 and low <= beta <= high."""

    y: np.ndarray
    low: np.ndarray
    high: np.ndarray
    ridge: np.ndarray | None
    C: float

    def with_ridge(self, matrix: np.ndarray) -> np.ndarray:
        return matrix if self.ridge is None else matrix + np.diag(self.ridge)

    def target(self, beta: np.ndarray) -> np.ndarray:
        """The residual is this less K @ beta."""
        return self.y if self.ridge is None else self.y - self.ridge * beta

    def subset(self, rows: np.ndarray) -> "Problem":
        ridge = None if self.ridge is None else self.ridge[rows]
        return Problem(self.y[rows], self.low[rows], self.high[rows], ridge, self.C)


def pose(y: np.ndarray, weights: np.ndarray, diagonal: np.ndarray, C: float, loss: str) -> Problem:
    """Slacks that cost C each bound alpha by C. Squared slacks add 1 / 2C to the diagonal instead."""
    ridge = None
    if math.isinf(C):
        typical = float(np.median(abs(diagonal))) or float(abs(diagonal).max()) or 1.0
        edge = y * (HUGE / typical)
    elif loss == "squared_hinge":
        edge, ridge = y * weights * (HUGE * C), 1 / (2 * C * weights)
    else:
        edge = y * weights * C
    return Problem(y, np.minimum(edge, 0.0), np.maximum(edge, 0.0), ridge, C)
