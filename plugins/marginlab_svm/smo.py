"""Sequential minimal optimisation, on a Gram matrix that is in memory.

With beta_i = alpha_i y_i, the SVM's dual is

    maximise  y.beta - beta.K.beta / 2   subject to  sum(beta) = 0  and  low <= beta <= high,

where [low_i, high_i] is [0, C] for a positive row and [-C, 0] for a negative one. Its gradient is the
residual y - K beta. A step raises one beta and lowers another by as much, so beta is optimal when no row that
can rise has a larger residual than a row that can fall. The pair is chosen by second-order information
(Fan, Chen and Lin, 2005).
"""

import numpy as np

from marginlab.compiled import compiled

INDEX_BITS = 2**12 - 1  # So a Gram matrix has at most 4096 rows.


@compiled(error_model="numpy", fastmath={"contract"})
def smo(
    gram: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    tol: float,
    max_steps: int,
) -> int:
    """Improve beta and its residual in place, until no violation exceeds `tol`. Returns the steps taken."""
    diagonal = np.empty(len(beta))
    for t in range(len(beta)):
        diagonal[t] = gram[t, t]

    for steps in range(max_steps):
        i = _steepest_riser(beta, residual, high)
        j, violation = _best_partner(i, gram[i], diagonal, beta, residual, low)
        if violation <= tol:
            return steps

        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        newton = (residual[i] - residual[j]) / _curvature(diagonal[i], diagonal[j], gram[i, j])
        step = min(newton, room_i, room_j)
        beta[i] = high[i] if step == room_i else beta[i] + step
        beta[j] = low[j] if step == room_j else beta[j] - step
        row_i, row_j = gram[i], gram[j]
        for t in range(len(beta)):
            residual[t] -= step * (row_i[t] - row_j[t])
    return max_steps


@compiled()
def extremes(
    beta: np.ndarray, residual: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[float, float]:
    """The largest residual that can rise and the smallest that can fall. At the optimum b lies between."""
    top, bottom = _ordered(-np.inf), _ordered(np.inf)
    for t in range(len(beta)):
        top = max(top, _ordered(residual[t] - (0.0 if beta[t] < high[t] else np.inf)))
        bottom = min(bottom, _ordered(residual[t] + (0.0 if beta[t] > low[t] else np.inf)))
    return _unordered(top), _unordered(bottom)


@compiled()
def _steepest_riser(beta: np.ndarray, residual: np.ndarray, high: np.ndarray) -> int:
    best = _ranked(-np.inf, 0)
    for t in range(len(beta)):
        best = max(best, _ranked(residual[t] - (0.0 if beta[t] < high[t] else np.inf), t))
    return best & INDEX_BITS


@compiled(error_model="numpy", fastmath={"contract"})
def _best_partner(
    i: int, row: np.ndarray, diagonal: np.ndarray, beta: np.ndarray, residual: np.ndarray, low: np.ndarray
) -> tuple[int, float]:
    """The row whose fall, as row i rises, gains most; and the largest violation of any row with i."""
    best = steepest = 0
    top, own = residual[i], diagonal[i]
    for t in range(len(beta)):
        slope = top - residual[t]
        slope = slope if (beta[t] > low[t]) & (slope > 0) else 0.0
        gain = slope * slope / _curvature(own, diagonal[t], row[t])
        best = max(best, _ranked(gain, t))
        steepest = max(steepest, _ordered(slope))
    return best & INDEX_BITS, _unordered(steepest)


@compiled(fastmath={"contract"})
def _curvature(k_ii: float, k_jj: float, k_ij: float) -> float:
    """Kept above zero for equal rows and indefinite kernels, where a step runs to the edge of the box."""
    return max(k_ii + k_jj - 2 * k_ij, 1e-15 * abs(k_ii) + 1e-200)


# The compiler takes the maximum of many integers at once, which it will not do for floats or for an argmax.


@compiled()
def _ordered(value: float) -> int:
    """An integer that sorts as `value` does."""
    bits = int(np.float64(value).view(np.int64))
    return bits ^ ((bits >> 63) & (2**63 - 1))


@compiled()
def _unordered(key: int) -> float:
    return np.int64(key ^ ((key >> 63) & (2**63 - 1))).view(np.float64)


@compiled()
def _ranked(value: float, index: int) -> int:
    """`_ordered`, with its last few bits given up to say where the value came from."""
    return (_ordered(value) & ~INDEX_BITS) | index
