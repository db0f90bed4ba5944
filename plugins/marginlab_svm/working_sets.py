"""SMO for problems whose Gram matrix is too large to hold: solve a few hundred rows at a time."""

import numpy as np

from marginlab.kernels import CachedGram, Gram
from marginlab_svm.problem import Problem
from marginlab_svm.smo import extremes, smo

SIZE = 256
LOOSENESS = 0.1
STEPS_A_ROW = 10


def improve(problem: Problem, gram: Gram, beta: np.ndarray, residual: np.ndarray, rounds: int) -> int:
    """Improve beta and its residual in place, over at most so many working sets. Returns the SMO steps."""
    low, high = problem.low, problem.high
    rows = np.empty(0, dtype=np.int64)
    steps = 0
    for _ in range(rounds):
        top, bottom = extremes(beta, residual, low, high)
        if top - bottom <= problem.tol:
            break
        rows = _choose(rows, beta, residual, low, high)
        part = beta[rows]
        tol = max(problem.tol / 2, LOOSENESS * (top - bottom))
        square = problem.with_ridge(gram.square(rows), rows)
        steps += smo(square, part, residual[rows], low[rows], high[rows], tol, STEPS_A_ROW * SIZE)
        change = part - beta[rows]
        moved = np.flatnonzero(change)
        beta[rows] = part
        residual -= gram.times(rows[moved], change[moved])
        if problem.ridge is not None:
            residual[rows] -= problem.ridge[rows] * change
    return steps


def _choose(
    previous: np.ndarray, beta: np.ndarray, residual: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """The worst violators on each side, joined by free rows of the last set so as not to zigzag."""
    free = previous[(low[previous] < beta[previous]) & (beta[previous] < high[previous])][: SIZE // 2]
    count = (SIZE - len(free)) // 2
    rising = np.where(beta < high, -residual, np.inf)
    falling = np.where(beta > low, residual, np.inf)
    fresh = np.union1d(np.argpartition(rising, count)[:count], np.argpartition(falling, count)[:count])
    return np.concatenate([fresh, free[~np.isin(free, fresh)]])


def mend_rounding(problem: Problem, gram: Gram, beta: np.ndarray, residual: np.ndarray) -> None:
    """Check a residual built from float32 rows, and rebuild it in float64 if it has drifted."""
    if not (isinstance(gram, CachedGram) and gram.is_rough):
        return
    support = np.flatnonzero(beta)
    at = support[:: len(support) // 32 + 1]
    target = problem.y if problem.ridge is None else problem.y - problem.ridge * beta
    drift = target[at] - gram.exact_times(at, support, beta[support]) - residual[at]
    if abs(drift).max(initial=0) > problem.tol / 2:
        gram.sharpen()
        residual[:] = target - gram.times(support, beta[support])
