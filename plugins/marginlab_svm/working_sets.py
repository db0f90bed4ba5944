"""Improving the multipliers of a problem of any size.

A small problem goes straight to SMO. A large one is improved a subset of rows at a time, the rest held fixed,
and then every residual is brought up to date. The subset is solved by the same function.
"""

import numpy as np

from marginlab.kernels import DenseGram, Gram
from marginlab_svm.newton import newton
from marginlab_svm.problem import Problem
from marginlab_svm.smo import extremes, smo

FRESH, KEPT = 64, 256  # A working set has so many new violators on each side, and so many rows kept.
SHRINK_ROWS = 4000  # Below this, updating all residuals costs less than setting up a smaller problem.
PATIENCE, BETWEEN = 10, 3  # SMO steps a row before Newton is first tried, and between later tries.


def improve(
    problem: Problem, gram: Gram, beta: np.ndarray, residual: np.ndarray, tol: float, max_steps: int
) -> int:
    """Improve beta and its residual in place, until no violation exceeds `tol`. Returns the steps taken."""
    if isinstance(gram, DenseGram):
        return _improve_in_memory(problem, problem.with_ridge(gram.matrix), beta, residual, tol, max_steps)
    rows = np.empty(0, dtype=np.int64)
    steps = 0
    while steps < max_steps:
        top, bottom = extremes(beta, residual, problem.low, problem.high)
        if top - bottom <= tol:
            break
        can_rise, can_fall = beta < problem.high, beta > problem.low
        active = can_rise & (residual >= bottom) | can_fall & (residual <= top)
        if len(beta) > SHRINK_ROWS and np.count_nonzero(active) <= len(beta) / 2:
            # Shrinking: the other rows are at a bound and in no violating pair, so will hardly move.
            rows, goal, allowed = np.flatnonzero(active), 0.02 * (top - bottom), max_steps - steps
        else:
            rows = _working_set(rows, residual, can_rise, can_fall)
            goal, allowed = 0.2 * (top - bottom), min(3 * PATIENCE * len(rows), max_steps - steps)
        taken = _improve_subset(problem, gram, beta, residual, rows, max(goal, 0.9 * tol), allowed)
        if taken == 0:
            break
        steps += taken
    return steps


def _improve_in_memory(
    problem: Problem, matrix: np.ndarray, beta: np.ndarray, residual: np.ndarray, tol: float, max_steps: int
) -> int:
    steps = 0
    while steps < max_steps:
        allowed = min((BETWEEN if steps else PATIENCE) * len(beta), max_steps - steps)
        taken = smo(matrix, beta, residual, problem.low, problem.high, tol, allowed)
        steps += taken
        if taken < allowed or steps == max_steps:
            break
        steps += newton(matrix, beta, residual, problem.low, problem.high)
    return steps


def _improve_subset(
    problem: Problem,
    gram: Gram,
    beta: np.ndarray,
    residual: np.ndarray,
    rows: np.ndarray,
    tol: float,
    max_steps: int,
) -> int:
    part, after = problem.subset(rows), beta[rows]
    steps = improve(part, gram.subset(rows), after, residual[rows], tol, max_steps)
    change = after - beta[rows]
    moved = np.flatnonzero(change)
    is_free = (part.low < after) & (after < part.high)  # A row that reached a bound seldom moves again.
    beta[rows] = after
    residual -= gram.times(rows[moved], change[moved], again=is_free[moved])
    if part.ridge is not None:
        residual[rows] -= part.ridge * change
    return steps


def _working_set(
    previous: np.ndarray, residual: np.ndarray, can_rise: np.ndarray, can_fall: np.ndarray
) -> np.ndarray:
    """The worst violators on each side, joined by free rows of the last set so as not to zigzag."""
    free = previous[can_rise[previous] & can_fall[previous]][:KEPT]
    others = np.ones(len(residual), dtype=bool)
    others[free] = False
    rising = _largest(np.flatnonzero(can_rise & others), residual)
    others[rising] = False
    falling = _largest(np.flatnonzero(can_fall & others), -residual)
    return np.concatenate([rising, falling, free])


def _largest(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    return rows[np.argpartition(values[rows], -FRESH)[-FRESH:]] if len(rows) > FRESH else rows
