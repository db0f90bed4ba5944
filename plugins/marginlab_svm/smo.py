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

INDEX_BITS = 2**12 - 1  # So a Gram matrix has at most 4096 rows.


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
    """Improve alpha and its gradient in place until the KKT conditions hold to `tol`. Return the steps."""
    n = len(y)
    diagonal, rises, falls = np.empty(n), np.empty(n, np.bool_), np.empty(n, np.bool_)
    first = _ranked(-np.inf, 0)
    for t in range(n):
        diagonal[t] = gram[t, t]
        rises[t], falls[t] = _can_move(y[t], C[t], alpha[t]), _can_move(-y[t], C[t], alpha[t])
        first = max(first, _ranked(y[t] * gradient[t] - (0.0 if rises[t] else np.inf), t))

    for steps in range(max_steps):
        i = first & INDEX_BITS  # The row that needs the largest b.
        j, violation = _best_partner(i, gram[i], diagonal, y, gradient, falls)
        if violation <= tol:
            return steps

        # Go to the top of the parabola along this pair's line, or to the edge of the box if that is nearer.
        edge_i, edge_j = C[i] if y[i] > 0 else 0.0, 0.0 if y[j] > 0 else C[j]
        room_i, room_j = abs(edge_i - alpha[i]), abs(edge_j - alpha[j])
        slope = y[i] * gradient[i] - y[j] * gradient[j]
        step = min(slope / _curvature(diagonal[i], diagonal[j], gram[i, j]), room_i, room_j)
        alpha[i] = edge_i if step == room_i else alpha[i] + y[i] * step
        alpha[j] = edge_j if step == room_j else alpha[j] - y[j] * step
        for t in (i, j):
            rises[t], falls[t] = _can_move(y[t], C[t], alpha[t]), _can_move(-y[t], C[t], alpha[t])

        K_i, K_j, first = gram[i], gram[j], _ranked(-np.inf, 0)
        for t in range(n):
            gradient[t] -= y[t] * step * (K_i[t] - K_j[t])
            first = max(first, _ranked(y[t] * gradient[t] - (0.0 if rises[t] else np.inf), t))
    return max_steps


@compiled()
def bias_range(y: np.ndarray, C: np.ndarray, alpha: np.ndarray, gradient: np.ndarray) -> tuple[float, float]:
    """Return the least and the most b that the KKT conditions allow. They fail if the least is larger."""
    least, most = _ordered(-np.inf), _ordered(np.inf)
    for t in range(len(y)):
        b = y[t] * gradient[t]
        least = max(least, _ordered(b - (0.0 if _can_move(y[t], C[t], alpha[t]) else np.inf)))
        most = min(most, _ordered(b + (0.0 if _can_move(-y[t], C[t], alpha[t]) else np.inf)))
    return _unordered(least), _unordered(most)


@compiled(inline="always")
def _can_move(direction: float, C: float, alpha: float) -> bool:
    return (direction > 0) & (alpha < C) | (direction < 0) & (alpha > 0)


@compiled(error_model="numpy", fastmath={"contract"})
def _best_partner(
    i: int, K_i: np.ndarray, diagonal: np.ndarray, y: np.ndarray, gradient: np.ndarray, falls: np.ndarray
) -> tuple[int, float]:
    """Return the row whose fall, as row i rises, gains most; and the largest violation of any row with i."""
    best = steepest = 0
    top, own = y[i] * gradient[i], diagonal[i]
    for t in range(len(y)):
        slope = top - y[t] * gradient[t]
        slope = slope if falls[t] & (slope > 0) else 0.0
        gain = slope * slope / _curvature(own, diagonal[t], K_i[t])
        best = max(best, _ranked(gain, t))
        steepest = max(steepest, _ordered(slope))
    return best & INDEX_BITS, _unordered(steepest)


@compiled(fastmath={"contract"})
def _curvature(k_ii: float, k_jj: float, k_ij: float) -> float:
    """Return eta, kept above 0 so that with equal rows or an indefinite kernel a step runs to the edge."""
    return max(k_ii + k_jj - 2 * k_ij, 1e-15 * abs(k_ii) + 1e-200)


# The compiler takes the maximum of many integers at once, which it will not do for floats or for an argmax.


@compiled()
def _ordered(value: float) -> int:
    """Return an integer that sorts as `value` does."""
    bits = int(np.float64(value).view(np.int64))
    return bits ^ ((bits >> 63) & (2**63 - 1))


@compiled()
def _unordered(key: int) -> float:
    return np.int64(key ^ ((key >> 63) & (2**63 - 1))).view(np.float64)


@compiled()
def _ranked(value: float, index: int) -> int:
    """Return `_ordered`, with its last few bits given up to say where the value came from."""
    return (_ordered(value) & ~INDEX_BITS) | index
