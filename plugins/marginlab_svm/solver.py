"""Solving two-class SVMs: where to start, and when to stop."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import issparse

from marginlab.kernels import CachedGram, Gram, LinearGram
from marginlab_svm.linear import coordinate_ascent
from marginlab_svm.problem import DualProblem, Solution, evaluate
from marginlab_svm.smo import bias_range
from marginlab_svm.working_sets import improve

STEPS_BETWEEN_CHECKS = 100_000


def solve(
    problem: DualProblem, gram: Gram, alpha: np.ndarray, gradient: np.ndarray, tol: float, limit: int | None
) -> Solution:
    """Improve a feasible alpha and its gradient in place, until it is optimal or `limit` steps are taken."""
    y, C, n = problem.y, problem.C, len(alpha)
    limit, steps = limit or 5_000_000 + 500 * n, 0
    if isinstance(gram, LinearGram) and issparse(gram.X):
        steps = coordinate_ascent(problem, gram, alpha, gradient, tol, limit // 2)
    coef, slacks = np.empty(n), np.empty(n)
    while True:
        taken = improve(problem, gram, alpha, gradient, tol, min(STEPS_BETWEEN_CHECKS, limit - steps))
        steps += taken
        if taken > 10 * n or isinstance(gram, CachedGram):
            _remove_drift(problem, gram, alpha, gradient, tol)
        b, norm, violation, dual, primal, bounded = evaluate(
            y, C, problem.ridge, problem.is_hard, gram.diagonal, alpha, gradient, coef, slacks
        )
        is_hopeless = problem.is_hard and bounded > 0 and steps >= limit / 10
        if violation <= tol or is_hopeless or steps >= limit or taken == 0:
            return Solution(coef, b, norm, violation <= tol, dual, primal, bounded, slacks, steps)


def solve_path(
    problems: Iterable[DualProblem], gram: Gram, tol: float, limit: int | None
) -> Iterator[Solution]:
    """Solve problems that differ only in a rising C. Each solution is a feasible start for the next."""
    alpha, gradient = np.zeros(len(gram.diagonal)), np.ones(len(gram.diagonal))
    last: tuple[DualProblem, Solution] | None = None
    for problem in problems:
        if last:
            before, solution = last
            if problem.has_ridge:
                gradient += (before.ridge - problem.ridge) * alpha
            elif solution.bounded == 0 and solution.converged:
                yield solution  # No multiplier felt the bound, so a larger one changes nothing.
                continue
            elif 2 * solution.bounded > np.count_nonzero(alpha):
                # Most multipliers were at the bound and will be again, so they all grow with it.
                alpha = alpha / before.C * problem.C
                gradient = 1 - (1 - gradient) * (problem.C[0] / before.C[0])
        last = problem, solve(problem, gram, alpha, gradient, tol, limit)
        yield last[1]


def _remove_drift(
    problem: DualProblem, gram: Gram, alpha: np.ndarray, gradient: np.ndarray, tol: float
) -> None:
    """Recompute the gradient, a long running sum. Where that is costly, only if a sample shows drift."""
    if isinstance(gram, CachedGram):
        y, support = problem.y, np.flatnonzero(alpha)

        def exact(at: np.ndarray) -> np.ndarray:
            outputs = gram.exact_times(at, support, (alpha * y)[support])
            return 1 - y[at] * outputs - problem.ridge[at] * alpha[at]

        sample = support[:: len(support) // 32 + 1]
        if (drift := abs(exact(sample) - gradient[sample]).max(initial=0)) <= tol / 2:
            return
        gram.use_float64()
        if drift <= 3 * tol:  # So little can upset the KKT conditions only on rows near the margin.
            b = np.mean(bias_range(y, problem.C, alpha, gradient))
            near = np.flatnonzero(abs(y * gradient - b) <= 50 * tol)
            if len(near) <= len(y) / 4:
                for part in np.array_split(near, len(near) // 1024 + 1):
                    gradient[part] = exact(part)
                return
    gradient[:] = problem.gradient(gram, alpha)
