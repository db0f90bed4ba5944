"""Sequential minimal optimisation (Platt, 1998) of the dual in problem.py, on a Gram matrix in memory.

alpha is optimal when some b meets the KKT conditions:

    alpha_i = 0        needs  y_i f(x_i) >= 1
    0 < alpha_i < C_i  needs  y_i f(x_i) = 1
    alpha_i = C_i      needs  y_i f(x_i) <= 1

In terms of the gradient g, each row whose alpha_i y_i can rise needs b >= y_i g_i, and each row whose
alpha_j y_j can fall needs b <= y_j g_j (Keerthi et al., 2001). A step takes a pair whose needs conflict, and
raises one as much as it lowers the other, so that sum(alpha y) stays 0. The second of the pair is chosen by
what the step would gain (Fan, Chen and Lin, 2005).
"""

import numpy as np

from marginlab.compiled import compiled
from marginlab_svm.instructions import INDEX_BITS, ranked


@compiled(error_model="numpy", fastmath={"contract"})
def smo(
    gram: np.ndarray,
    y: np.ndarray,
    C: np.ndarray,
    alpha: np.ndarray,
    gradient: np.ndarray,
    tol: float,
    max_steps: int,
) -> int:
    """Improve alpha and its gradient in place until the KKT conditions hold to `tol`. Return the steps.

    The loops over all rows run in the precision of `gram`, so `needs` holds y g less a b that is near.
    """
    n, real, work = len(y), gram.dtype.type, np.empty((4, len(y)), gram.dtype)
    diagonal, needs, no_rise, no_fall = work[0], work[1], work[2], work[3]
    origin, first = bias_range(y, C, alpha, gradient)[0], ranked(real(-np.inf), 0)
    for t in range(n):
        diagonal[t], needs[t] = gram[t, t], y[t] * gradient[t] - origin
        no_rise[t], no_fall[t] = _barrier(y[t], C[t], alpha[t]), _barrier(-y[t], C[t], alpha[t])
        first = max(first, ranked(needs[t] - no_rise[t], t))

    steps = 0
    while steps < max_steps:
        # Row i needs the largest b, and row k the smallest. Row j is the one whose fall gains most.
        i = first & INDEX_BITS
        K_i, K_ii, top = gram[i], diagonal[i], needs[i]
        best = steepest = ranked(real(0), 0)
        for t in range(n):
            slope = max(top - needs[t] - no_fall[t], real(0))
            best = max(best, ranked(slope * slope / _curvature(K_ii, diagonal[t], K_i[t], real), t))
            steepest = max(steepest, ranked(slope, t))
        j, k = best & INDEX_BITS, steepest & INDEX_BITS
        if top - needs[k] - no_fall[k] <= tol:
            break

        # Go to the top of the parabola along this pair's line, or to the edge of the box if that is nearer.
        edge_i, edge_j = C[i] if y[i] > 0 else 0.0, 0.0 if y[j] > 0 else C[j]
        room_i, room_j = abs(edge_i - alpha[i]), abs(edge_j - alpha[j])
        step = min((top - needs[j]) / _curvature(K_ii, diagonal[j], K_i[j], real), min(room_i, room_j))
        alpha[i] = edge_i if step == room_i else alpha[i] + y[i] * step
        alpha[j] = edge_j if step == room_j else alpha[j] - y[j] * step
        for t in (i, j):
            no_rise[t], no_fall[t] = _barrier(y[t], C[t], alpha[t]), _barrier(-y[t], C[t], alpha[t])

        K_j, first = gram[j], ranked(real(-np.inf), 0)
        for t in range(n):
            needs[t] -= real(step) * (K_i[t] - K_j[t])
            first = max(first, ranked(needs[t] - no_rise[t] - top, t))  # Near 0, close values rank apart.
        steps += 1

    for t in range(n):
        gradient[t] = y[t] * (needs[t] + origin)
    return steps


@compiled()
def bias_range(y: np.ndarray, C: np.ndarray, alpha: np.ndarray, gradient: np.ndarray) -> tuple[float, float]:
    """Return the least and the most b that the KKT conditions allow. They fail if the least is larger."""
    least, most = -np.inf, np.inf
    for t in range(len(y)):
        b = y[t] * gradient[t]
        least = max(least, b - _barrier(y[t], C[t], alpha[t]))
        most = min(most, b + _barrier(-y[t], C[t], alpha[t]))
    return least, most


@compiled()
def _barrier(direction: float, C: float, alpha: float) -> float:
    """Return 0 if alpha can move in this direction, and otherwise infinity, which rules its row out."""
    return 0.0 if (direction > 0) & (alpha < C) | (direction < 0) & (alpha > 0) else np.inf


@compiled(inline="always")
def _curvature(K_ii: float, K_jj: float, K_ij: float, real: type[float]) -> float:
    """Return eta, kept above 0 so that with equal rows or an indefinite kernel a step runs to the edge."""
    return max(K_ii + K_jj - real(2) * K_ij, real(1e-15 * abs(K_ii) + 1e-200))
