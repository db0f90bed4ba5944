"""Newton steps on the free multipliers, for problems on which SMO crawls.

When the Gram matrix is badly conditioned (unscaled features, a huge C) the way uphill is a narrow ridge that
no single pair can follow. Moving all the free multipliers together follows it in one step.
"""

import numpy as np
from scipy.linalg.lapack import dposv

FEWEST_ROWS, MOST_ROWS = 16, 512


def newton(
    gram: np.ndarray, beta: np.ndarray, residual: np.ndarray, low: np.ndarray, high: np.ndarray
) -> int:
    """Improve beta and its residual in place. Returns the work done, roughly in SMO steps.

    A step that hits a bound leaves one free row fewer. Such steps are cheap on a few rows, so more rows are
    taken in only once a step goes its whole length.
    """
    size, work = FEWEST_ROWS, 0
    while size <= MOST_ROWS and work < 200 * len(beta):
        free = np.flatnonzero((low < beta) & (beta < high))
        if len(free) < 3:
            break
        rows = free[:size]
        work += len(rows) + len(rows) ** 2 // 32
        if not _step(gram, rows, beta, residual, low[rows], high[rows]):
            if size >= len(free):
                break
            size *= 2
    return work


def _step(
    gram: np.ndarray,
    rows: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> bool:
    """Go to the best point along Newton's direction, and say whether a bound cut the step short."""
    band = gram[rows]
    square = band[:, rows]
    direction = _direction(square, residual[rows])
    slope, curvature = residual[rows] @ direction, direction @ square @ direction
    if not slope > 0:
        return False
    edges = np.where(direction > 0, high, low)
    with np.errstate(divide="ignore", over="ignore"):
        room = abs((edges - beta[rows]) / direction)
    blocker = room.argmin()
    is_blocked = bool(slope >= curvature * room[blocker])
    change = direction * (room[blocker] if is_blocked else slope / curvature)
    beta[rows] = np.clip(beta[rows] + change, low, high)
    residual -= change @ band
    if is_blocked:
        beta[rows[blocker]] = edges[blocker]
    return is_blocked


def _direction(square: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Newton's direction among those that sum to 0, or all zeros if the kernel is indefinite.

    The first row balances the others. A little damping turns a flat ridge into a very long step along it.
    """
    hessian = square[1:, 1:] - square[:1, 1:] - square[1:, :1] + square[0, 0]
    hessian.flat[:: len(square)] += 1e-14 * square.trace()
    _, others, failed = dposv(hessian, residual[1:] - residual[0])
    return np.zeros(len(square)) if failed else np.append(-others.sum(), others)
