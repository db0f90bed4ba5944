"""Solving thousands of small duels in one compiled loop, as data with many classes needs."""

from typing import Any

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels import DenseGram, Duels, FitTable, gather
from marginlab_svm.problem import DualProblem, Solution, evaluate
from marginlab_svm.smo import smo
from marginlab_svm.solver import solve

STEPS_A_ROW = 100  # A duel that needs more goes on to the full solver.
FIELDS = "intercept", "squared_norm", "converged", "dual", "primal", "bounded", "steps"
TYPES: tuple[Any, ...] = float, float, bool, float, float, int, int


def solve_tiny(problem: DualProblem, duels: Duels, gram: DenseGram, tol: float) -> FitTable:
    """Solve every duel. `problem` has them end to end, as `duels` does, and `gram` covers all the rows."""
    alpha, gradient, coef, slacks = (np.full(len(duels.y), start) for start in (0.0, 1.0, 0.0, 0.0))
    results = np.empty((len(duels.starts) - 1, len(FIELDS)))
    arrays = problem.y, problem.C, problem.ridge, alpha, gradient, coef, slacks
    _solve_each(gram.matrix, duels.rows, duels.starts, arrays, problem.is_hard, tol, results)
    for duel in np.flatnonzero(results[:, -1] == STEPS_A_ROW * np.diff(duels.starts)):
        span = slice(*duels.starts[duel : duel + 2])
        own = gram.subset(duels.rows[span])
        found = solve(problem.subset(span), own, alpha[span], gradient[span], tol, None)
        coef[span], slacks[span] = found.coef, found.slacks
        results[duel] = [getattr(found, name) for name in FIELDS]
    by_duel = {name: column.astype(kind) for name, kind, column in zip(FIELDS, TYPES, results.T, strict=True)}
    return FitTable(Solution, duels.starts, {"coef": coef, "slacks": slacks}, by_duel)


@compiled()
def _solve_each(
    K: np.ndarray, rows: np.ndarray, starts: np.ndarray, arrays: Any, is_hard: bool, tol: float, results: Any
) -> None:
    y, C, ridge, alpha, gradient, coef, slacks = arrays
    for duel, out in enumerate(results):
        s, n = slice(starts[duel], starts[duel + 1]), starts[duel + 1] - starts[duel]
        gram, diagonal = np.empty((n, n)), np.empty(n)
        gather(K, rows[s], rows[s], gram)
        for t in range(n):
            diagonal[t] = gram[t, t]
            gram[t, t] += ridge[s.start + t]
        out[6] = smo(gram, y[s], C[s], alpha[s], gradient[s], tol, STEPS_A_ROW * n)
        out[0], out[1], violation, out[3], out[4], out[5] = evaluate(
            y[s], C[s], ridge[s], is_hard, diagonal, alpha[s], gradient[s], coef[s], slacks[s]
        )
        out[2] = violation <= tol
