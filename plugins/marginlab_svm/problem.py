"""The SVM's dual problem, and what a solution of it says about the classifier.

    maximise    W(alpha) = sum_i alpha_i - 1/2 sum_ij alpha_i alpha_j y_i y_j K_ij
    subject to  0 <= alpha_i <= C_i  and  sum_i alpha_i y_i = 0

With f(x) = sum_j alpha_j y_j K(x_j, x) + b, the gradient of W is g_i = 1 - y_i (f(x_i) - b). So y_i g_i is
the b that would put row i exactly on the margin.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels import DuelFit, Gram, squared_norm
from marginlab_svm.smo import bias_range

# An unbounded multiplier gets a box this many times its ordinary size. Beyond that, rounding in the
# gradient would exceed any useful tolerance.
HUGE = 1e11


@dataclass(frozen=True, eq=False)
class DualProblem:
    """The labels y, the bounds C on alpha, and a ridge that squared slacks add to the diagonal of K."""

    y: np.ndarray
    C: np.ndarray
    ridge: np.ndarray
    has_ridge: bool = False
    is_hard: bool = False

    def subset(self, rows: Any) -> "DualProblem":
        return DualProblem(self.y[rows], self.C[rows], self.ridge[rows], self.has_ridge, self.is_hard)

    def gradient(self, gram: Gram, alpha: np.ndarray) -> np.ndarray:
        """Compute the gradient of W afresh."""
        support = np.flatnonzero(alpha)
        return 1 - self.y * gram.times(support, (alpha * self.y)[support]) - self.ridge * alpha


def pose(y: np.ndarray, weights: np.ndarray, diagonal: np.ndarray, C: float, loss: str) -> DualProblem:
    """State the dual. Slacks that cost C bound alpha by C; squared slacks add 1 / 2C to the diagonal."""
    if math.isinf(C):
        typical = float(np.median(abs(diagonal))) or float(abs(diagonal).max()) or 1.0
        return DualProblem(y, np.full(len(y), HUGE / typical), np.zeros(len(y)), is_hard=True)
    if loss == "squared_hinge":
        return DualProblem(y, weights * (HUGE * C), 1 / (2 * C * weights), has_ridge=True)
    return DualProblem(y, weights * C, np.zeros(len(y)))


@dataclass(frozen=True, eq=False)
class Solution(DuelFit):
    """A solved duel.

    Attributes:
        dual, primal: The two objectives, between which the optimum lies.
        bounded: How many multipliers are at C.
        slacks: max(0, 1 - y f(x)) for each row.
        steps: The solver's steps.
    """

    dual: float
    primal: float
    bounded: int
    slacks: np.ndarray
    steps: int


@compiled(error_model="numpy")
def evaluate(
    y: np.ndarray,
    C: np.ndarray,
    ridge: np.ndarray,
    is_hard: bool,
    diagonal: np.ndarray,
    alpha: np.ndarray,
    gradient: np.ndarray,
    coef: np.ndarray,
    slacks: np.ndarray,
) -> tuple[float, float, float, float, float, int]:
    """Fill in coef and slacks. Return b, norm(w)^2, the KKT violation, both objectives and the count at C."""
    least_b, most_b = bias_range(y, C, alpha, gradient)
    outputs, total, free, bounded = np.empty(len(y)), 0.0, 0, 0
    for t in range(len(y)):
        coef[t], outputs[t] = alpha[t] * y[t], y[t] * (1 - gradient[t] - ridge[t] * alpha[t])
        is_free = (alpha[t] > 0) & (alpha[t] < C[t])
        total += y[t] * gradient[t] * is_free
        free += is_free
        bounded += alpha[t] >= C[t]
    b = total / free if free else (least_b + most_b) / 2  # A free support vector lies on the margin.
    norm = squared_norm(diagonal, coef, outputs)
    dual, primal, worst = 0.0, norm / 2, 0.0
    for t in range(len(y)):
        slacks[t] = max(1 - y[t] * (outputs[t] + b), 0.0)
        worst = max(worst, slacks[t])
        dual += alpha[t] * (1 + gradient[t]) / 2
        primal += slacks[t] ** 2 / (2 * ridge[t]) if ridge[t] else C[t] * slacks[t]
    if is_hard:  # No slack is allowed, so (w, b) is scaled up until there is none.
        primal = norm / 2 / (1 - worst) ** 2 if worst < 1 else np.inf
    return b, norm, least_b - most_b, dual, primal, bounded
