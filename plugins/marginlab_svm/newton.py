"""Newton steps on the free multipliers, for problems on which SMO crawls.

When the Gram matrix is badly conditioned (unscaled features, a huge C) the way uphill is a narrow ridge that
no single pair can follow. Moving all the free multipliers together follows it in one step.
"""

import numpy as np
from scipy.linalg.lapack import dposv

FEWEST_ROWS, MOST_ROWS = 16, 512


def newton(gram: np.ndarray, y: np.ndarray, C: np.ndarray, alpha: np.ndarray, gradient: np.ndarray) -> int:
    """Improve alpha and its gradient in place. Return the work done, roughly in SMO steps.

    A step that hits a bound leaves one free row fewer. Such steps are cheap on a few rows, so more rows are
    taken in only once a step goes its whole length.
    """
    size, work = FEWEST_ROWS, 0
    while size <= MOST_ROWS and work < 200 * len(y):
        free = np.flatnonzero((alpha > 0) & (alpha < C))
        if len(free) < 3:
            break
        rows = free[:size]
        work += len(rows) + len(rows) ** 2 // 32
        if not _step(gram, rows, y, C, alpha, gradient):
            if size >= len(free):
                break
            size *= 2
    return work


def _step(
    gram: np.ndarray, rows: np.ndarray, y: np.ndarray, C: np.ndarray, alpha: np.ndarray, gradient: np.ndarray
) -> bool:
    """Go to the best point along Newton's direction, and say whether a bound cut the step short."""
    band, signs, start, bounds = gram[rows].astype(float, copy=False), y[rows], alpha[rows], C[rows]
    square, slopes = band[:, rows], signs * gradient[rows]
    direction = _direction(square, slopes)
    slope, curvature = slopes @ direction, direction @ square @ direction
    if not slope > 0:
        return False
    edges = np.where(signs * direction > 0, bounds, 0.0)
    with np.errstate(divide="ignore", over="ignore"):
        room = abs((edges - start) / direction)
    blocker = room.argmin()
    is_blocked = bool(slope >= curvature * room[blocker])
    change = direction * (room[blocker] if is_blocked else slope / curvature)
    alpha[rows] = (start + signs * change).clip(0, bounds)
    gradient -= y * (change @ band)
    if is_blocked:
        alpha[rows[blocker]] = edges[blocker]
    return is_blocked


def _direction(square: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Return Newton's change in alpha y among those that sum to 0, or zeros if the kernel is indefinite.

    The first row balances the others. A little damping turns a flat ridge into a very long step along it.
    """
    hessian = square[1:, 1:] - square[:1, 1:] - square[1:, :1] + square[0, 0]
    hessian.flat[:: len(square)] += 1e-14 * square.trace()
    _, others, failed = dposv(hessian, slopes[1:] - slopes[0])
    return np.zeros(len(square)) if failed else np.append(-others.sum(), others)
