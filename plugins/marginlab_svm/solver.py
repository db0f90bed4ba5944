"""Solving one two-class SVM: where to start, when to stop, and what the solution says."""

import math
from dataclasses import dataclass

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels import CachedGram, DuelFit, Gram, squared_norm
from marginlab_svm.problem import Problem
from marginlab_svm.smo import extremes
from marginlab_svm.working_sets import improve

STEPS_BETWEEN_CHECKS = 100_000
ROUGH_ALPHA = 1e4  # Larger multipliers would magnify float32 rounding beyond repair.


@dataclass(frozen=True, eq=False)
class Solution(DuelFit):
    """outputs: K @ coef. bounded: how many multipliers are at their upper bound."""

    problem: Problem
    outputs: np.ndarray
    bounded: int
    steps: int

    @property
    def slacks(self) -> np.ndarray:
        return np.maximum(1 - self.problem.y * (self.outputs + self.intercept), 0)

    @property
    def dual(self) -> float:
        """The dual objective, which the optimum is never below."""
        problem = self.problem
        return float(self.coef @ (problem.y + problem.target(self.coef) - self.outputs)) / 2

    @property
    def primal(self) -> float:
        """The primal objective, which the optimum is never above."""
        problem, slacks = self.problem, self.slacks
        if math.isinf(problem.C):  # No slack is allowed, so (w, b) is scaled up until there is none.
            return self.squared_norm / 2 / (1 - slacks.max()) ** 2 if slacks.max() < 1 else math.inf
        costs = (problem.high - problem.low) if problem.ridge is None else slacks / (2 * problem.ridge)
        return self.squared_norm / 2 + float(costs @ slacks)


def solve(
    problem: Problem, gram: Gram, tol: float, max_steps: int | None, start: Solution | None = None
) -> Solution:
    """`start` solved the same rows with the same loss and a C no larger."""
    low, high = problem.low, problem.high
    max_steps = max_steps or 5_000_000 + 500 * len(low)
    if isinstance(gram, CachedGram) and gram.is_rough and _largest_alpha(problem) > ROUGH_ALPHA:
        gram.sharpen()
    beta, residual = _starting_point(problem, start)
    steps = 0
    while True:
        taken = improve(problem, gram, beta, residual, tol, min(STEPS_BETWEEN_CHECKS, max_steps - steps))
        steps += taken
        if taken > 10 * len(beta) or isinstance(gram, CachedGram):
            _mend_rounding(problem, gram, beta, residual, tol)
        top, bottom = extremes(beta, residual, low, high)
        converged = top - bottom <= tol
        b, bounded = _intercept(beta, residual, low, high, (top + bottom) / 2)
        is_hopeless = math.isinf(problem.C) and bounded > 0 and steps >= max_steps / 10
        if converged or is_hopeless or steps >= max_steps or taken == 0:
            break
    outputs = problem.target(beta) - residual
    return Solution(beta, b, squared_norm(gram, beta, outputs), converged, problem, outputs, bounded, steps)


def _largest_alpha(problem: Problem) -> float:
    """About how large a multiplier can get. With squared slacks, alpha = slack / ridge."""
    return (problem.high - problem.low).max() if problem.ridge is None else 1 / problem.ridge.min()


def _starting_point(problem: Problem, start: Solution | None) -> tuple[np.ndarray, np.ndarray]:
    if start is None:
        return np.zeros(len(problem.y)), problem.y.copy()
    if 2 * start.bounded <= np.count_nonzero(start.coef):
        return start.coef.copy(), problem.target(start.coef) - start.outputs
    # Most multipliers were at the bound and will be again, so they all grow with it.
    growth = problem.C / start.problem.C
    beta = start.coef / (start.problem.high - start.problem.low) * (problem.high - problem.low)
    return beta, problem.target(beta) - growth * start.outputs


def _mend_rounding(problem: Problem, gram: Gram, beta: np.ndarray, residual: np.ndarray, tol: float) -> None:
    """Rebuild the residual, a long running sum. Where that is dear, only if a sample shows it has drifted."""
    support, target = np.flatnonzero(beta), problem.target(beta)
    if isinstance(gram, CachedGram):
        at = support[:: len(support) // 32 + 1]
        drift = target[at] - gram.exact_times(at, support, beta[support]) - residual[at]
        if abs(drift).max(initial=0) <= tol / 2:
            return
        gram.sharpen()
    residual[:] = target - gram.times(support, beta[support])


@compiled()
def _intercept(
    beta: np.ndarray, residual: np.ndarray, low: np.ndarray, high: np.ndarray, middle: float
) -> tuple[float, int]:
    """b, and the count of multipliers at the upper bound.

    A free row lies on the margin, so its residual is b. With no free row, b is the middle of its range.
    """
    total, free, bounded = 0.0, 0, 0
    for t in range(len(beta)):
        is_free = (low[t] < beta[t]) & (beta[t] < high[t])
        total += residual[t] * is_free
        free += is_free
        bounded += (beta[t] != 0) & (not is_free)
    return total / free if free else middle, bounded
