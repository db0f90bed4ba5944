"""Improving the multipliers of a problem of any size.

A small problem goes straight to SMO. A large one is improved a subset of rows at a time, the rest held fixed,
and then the whole gradient is brought up to date. The subset is solved by the same function.
"""

import numpy as np

from marginlab.kernels import DenseGram, Gram
from marginlab_svm.newton import newton
from marginlab_svm.problem import DualProblem
from marginlab_svm.smo import bias_range, smo

DIRECT_ROWS = 4096  # The most that SMO can rank. On a matrix in memory it is faster than working sets.
FRESH, KEPT = 64, 256  # A working set has so many new violators on each side, and so many rows kept.
SHRINK_ROWS = 4000  # Below this, updating the whole gradient costs less than setting up a smaller problem.
PATIENCE, BETWEEN = 10, 3  # SMO steps a row before Newton is first tried, and between later tries.


def improve(
    problem: DualProblem, gram: Gram, alpha: np.ndarray, gradient: np.ndarray, tol: float, limit: int
) -> int:
    """Improve alpha and its gradient in place until the KKT conditions hold to `tol`. Return the steps."""
    y, C, n, steps = problem.y, problem.C, len(alpha), 0
    if isinstance(gram, DenseGram) and n <= DIRECT_ROWS:
        matrix = gram.matrix + np.diag(problem.ridge) if problem.has_ridge else gram.matrix
        while steps < limit:
            allowed = min((BETWEEN if steps else PATIENCE) * n, limit - steps)
            taken = smo(matrix, y, C, alpha, gradient, tol, allowed)
            steps += taken
            if taken < allowed or steps == limit:
                break
            steps += newton(matrix, y, C, alpha, gradient)
        return steps

    rows = np.empty(0, dtype=np.int64)
    while steps < limit:
        least_b, most_b = bias_range(y, C, alpha, gradient)
        if (violation := least_b - most_b) <= tol:
            break
        needs, below, above = y * gradient, alpha < C, alpha > 0
        rises, falls = np.where(y > 0, below, above), np.where(y > 0, above, below)
        active = rises & (needs >= most_b) | falls & (needs <= least_b)
        if n > SHRINK_ROWS and np.count_nonzero(active) <= n / 2:
            # Shrinking: the other rows are at a bound and in no violating pair, so will hardly move.
            rows, goal, allowed = np.flatnonzero(active), 0.02 * violation, limit - steps
        else:
            rows = _working_set(rows, needs, rises, falls)
            goal, allowed = 0.2 * violation, min(3 * PATIENCE * len(rows), limit - steps)
        part, after = problem.subset(rows), alpha[rows]
        taken = improve(part, gram.subset(rows), after, gradient[rows], max(goal, 0.9 * tol), allowed)
        if taken == 0:
            break
        change, alpha[rows], steps = after - alpha[rows], after, steps + taken
        moved = np.flatnonzero(change)
        is_free = (after > 0) & (after < part.C)  # A row that reached a bound seldom moves again.
        gradient -= y * gram.times(rows[moved], (part.y * change)[moved], again=is_free[moved])
        gradient[rows] -= part.ridge * change
    return steps


def _working_set(previous: np.ndarray, needs: np.ndarray, rises: np.ndarray, falls: np.ndarray) -> np.ndarray:
    """Choose the worst violators on each side, joined by free rows of the last set so as not to zigzag."""
    free = previous[rises[previous] & falls[previous]][:KEPT]
    others = np.ones(len(needs), dtype=bool)
    others[free] = False
    rising = _largest(np.flatnonzero(rises & others), needs)
    others[rising] = False
    falling = _largest(np.flatnonzero(falls & others), -needs)
    return np.concatenate([rising, falling, free])


def _largest(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    return rows[np.argpartition(values[rows], -FRESH)[-FRESH:]] if len(rows) > FRESH else rows
