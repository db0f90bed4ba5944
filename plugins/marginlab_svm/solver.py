"""Solving one two-class SVM: where to start, when to stop, and what the solution says."""

import math
from dataclasses import dataclass

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels import DenseGram, DuelFit, Gram, squared_norm
from marginlab_svm import working_sets
from marginlab_svm.problem import Problem
from marginlab_svm.smo import extremes, smo

# Compiled code cannot be interrupted, so it runs in short chunks.
CHUNK_STEPS, CHUNK_ROUNDS = 20_000, 64


@dataclass(frozen=True, eq=False)
class Solution(DuelFit):
    """outputs: K @ coef. The optimal objective lies between `dual` and `primal`."""

    outputs: np.ndarray
    steps: int
    dual: float
    primal: float


def solve(problem: Problem, gram: Gram, max_steps: int | None, start: Solution | None = None) -> Solution:
    y, low, high = problem.y, problem.low, problem.high
    max_steps = max_steps or 200_000 + 500 * len(y)
    beta, residual = _starting_point(problem, start)
    matrix = problem.with_ridge(gram.matrix, slice(None)) if isinstance(gram, DenseGram) else None
    steps = 0
    while True:
        if matrix is not None:
            taken = smo(matrix, beta, residual, low, high, problem.tol, min(CHUNK_STEPS, max_steps - steps))
        else:
            taken = working_sets.improve(problem, gram, beta, residual, CHUNK_ROUNDS)
            working_sets.mend_rounding(problem, gram, beta, residual)
        steps += taken
        top, bottom = extremes(beta, residual, low, high)
        converged = top - bottom <= problem.tol
        if converged or steps >= max_steps or taken == 0:
            break
    outputs = y - residual if problem.ridge is None else y - residual - problem.ridge * beta
    b = _intercept(beta, residual, low, high, (top + bottom) / 2)
    norm = squared_norm(gram, beta, outputs)
    return Solution(beta, b, norm, converged, outputs, steps, float(beta @ (y + residual)) / 2, math.nan)


def _starting_point(problem: Problem, start: Solution | None) -> tuple[np.ndarray, np.ndarray]:
    if start is None:
        return np.zeros(len(problem.y)), problem.y.copy()
    residual = problem.y - start.outputs
    return start.coef.copy(), residual if problem.ridge is None else residual - problem.ridge * start.coef


@compiled()
def _intercept(
    beta: np.ndarray, residual: np.ndarray, low: np.ndarray, high: np.ndarray, middle: float
) -> float:
    """A free row lies on the margin, so its residual is b. With none, b is the middle of its range."""
    total, count = 0.0, 0
    for t in range(len(beta)):
        if low[t] < beta[t] < high[t]:
            total += residual[t]
            count += 1
    return total / count if count else middle
