"""Dual coordinate ascent for a linear SVM on sparse rows (Hsieh et al., 2008).

It keeps w = sum(alpha_i y_i x_i), so that one multiplier's gradient, and its step, cost only that row's
stored values. A single multiplier cannot move while sum(alpha y) stays 0, so that constraint is left to the
method of multipliers: its Lagrange multiplier is b, and a penalty of rho / 2 times its square is added. The
optimum is then exactly the SVM's, whose b is not regularised as LIBLINEAR's is.
"""

import numpy as np
from scipy.sparse import csr_array

from marginlab.compiled import compiled
from marginlab.kernels import LinearGram
from marginlab_svm.instructions import prefetch
from marginlab_svm.problem import DualProblem

PENALTY = 0.05  # rho, as a share of the mean K(x, x). More would shorten every step.
LEAST_STEPS = 200  # What a short epoch counts for, since starting one takes about that long.


def coordinate_ascent(
    problem: DualProblem, gram: LinearGram, alpha: np.ndarray, gradient: np.ndarray, tol: float, limit: int
) -> int:
    """Bring alpha and its gradient, in place, close to the optimum. Return the steps taken."""
    X, y, everyone = csr_array(gram.X), problem.y, np.arange(len(alpha))
    rho, rng = PENALTY * gram.diagonal.mean() or 1.0, np.random.default_rng(0)
    rows = X.indptr, X.indices, X.data
    w = (alpha * y) @ X if alpha.any() else np.zeros(X.shape[1])
    b, steps, active, worst = 0.0, 0, everyone, np.inf
    constants = y, problem.C, problem.ridge, gram.diagonal + problem.ridge + rho
    while steps + len(active) <= limit:
        order = rng.permutation(active)
        kept, b, worst = _epoch(rows, constants, order, alpha, w, b, rho, worst)
        steps, active = steps + max(len(order), LEAST_STEPS), order[:kept]
        b += (shift := rho * (alpha * y).sum())
        if worst <= tol / 2:  # The rows in play are settled, so all the others are checked again.
            if len(order) == len(everyone) and abs(shift) <= tol / 2:
                break
            active, worst = everyone, np.inf
    _balance(problem, alpha)
    gradient[:] = 1 - y * (X @ ((alpha * y) @ X)) - problem.ridge * alpha
    return steps


@compiled(error_model="numpy", fastmath={"contract", "reassoc"})
def _epoch(
    rows: tuple[np.ndarray, ...],
    constants: tuple[np.ndarray, ...],
    order: np.ndarray,
    alpha: np.ndarray,
    w: np.ndarray,
    b: float,
    rho: float,
    far: float,
) -> tuple[int, float, float]:
    """Optimise each multiplier in turn. Return how many rows stay in play, b, and the worst KKT violation.

    A row at a bound whose gradient points outwards by more than `far` drops out. The rest move to the front.
    """
    (starts, columns, values), (y, C, ridge, curvature) = rows, constants
    kept, worst = 0, 0.0
    for turn, i in enumerate(order):
        soon = order[min(turn + 2, len(order) - 1)]  # Rows in a random order are slow to arrive.
        for k in range(starts[soon], starts[soon + 1], 8):
            prefetch(columns, k)
            prefetch(values, k)
        features, x = columns[starts[i] : starts[i + 1]], values[starts[i] : starts[i + 1]]
        f = 0.0
        for k in range(len(x)):
            f += w[np.uintp(features[k])] * x[k]
        gradient = 1 - y[i] * (f + b) - ridge[i] * alpha[i]
        if (alpha[i] == 0 and gradient <= 0) or (alpha[i] == C[i] and gradient >= 0):
            if abs(gradient) > far:
                continue
        else:
            worst = max(worst, abs(gradient))
            new = min(max(alpha[i] + gradient / curvature[i], 0.0), C[i])
            change, alpha[i] = y[i] * (new - alpha[i]), new
            b += rho * change
            for k in range(len(x)):
                w[np.uintp(features[k])] += change * x[k]
        order[kept] = i
        kept += 1
    return kept, b, worst


def _balance(problem: DualProblem, alpha: np.ndarray) -> None:
    """Make sum(alpha y) zero by shrinking the heavier class's multipliers: its free ones, if they suffice."""
    if excess := alpha @ problem.y:
        heavy = problem.y * excess > 0
        free = heavy & (alpha < problem.C)
        chosen = free if alpha[free].sum() >= abs(excess) else heavy
        alpha[chosen] *= max(1 - abs(excess) / alpha[chosen].sum(), 0.0)
