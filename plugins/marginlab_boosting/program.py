"""The linear programs of LPBoost, over every stump at once, solved by HiGHS.

With a >= 0 the stumps' votes and F_k(x) the votes that class k gets at x, the linear programs are

    hard margin:  maximise rho,                    with sum(a) = 1 and slack = 0
    soft margin:  minimise sum(a) + C sum(slack),  with rho = 1
    both:         F_y(x) - F_k(x) >= rho - slack   for each row (x, y) and each other class k.

The soft one is that of Demiriz, Bennett and Shawe-Taylor (2002), scaled as an SVM's is. They add stumps one
at a time and solve again. We solve once over all stumps, which is faster. That is possible because their vote
is a sum of step functions, one a column: a row touches only its own step of each, so the program is sparse.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from marginlab_boosting.tree import between


@dataclass(frozen=True)
class Cuts:
    """Every threshold worth trying. `passed[i, t]` is 1 if t is the highest in its column below row i."""

    column: np.ndarray
    threshold: np.ndarray
    passed: sparse.csr_array


def find_cuts(X: np.ndarray, y: np.ndarray, n_classes: int) -> Cuts:
    column, threshold, passed = [], [], []
    for j, x in enumerate(X.T):
        values, rank = np.unique(x, return_inverse=True)
        gaps = np.arange(len(values) - 1)
        if n_classes == 2:
            # A cut inside a run of one class does no better than one at an end of the run.
            mean = np.bincount(rank, y) / np.bincount(rank)
            gaps = gaps[~np.isin(mean[:-1] + mean[1:], (0, 2))]
        column += [j] * len(gaps)
        threshold += [between(values[gap], values[gap + 1]) for gap in gaps]
        passed.append(sparse.eye_array(len(gaps) + 1, format="csr")[np.searchsorted(gaps, rank)][:, 1:])
    return Cuts(np.array(column, int), np.array(threshold), sparse.hstack(passed, format="csr"))


def solve(cuts: Cuts, y: np.ndarray, K: int, C: float | None) -> tuple[np.ndarray, np.ndarray, float]:
    """Solve the program. Returns each cut's votes for each class from its left and its right, and rho."""
    n, T = cuts.passed.shape
    eye, kron = sparse.eye_array, sparse.kron
    each_cut, all_cuts = eye(T), sparse.coo_array(np.ones((1, T)))
    previous = sparse.diags_array((np.diff(cuts.column) == 0) * 1.0, offsets=-1, shape=(T, T))
    # Only differences between classes matter, so scores are F_k - F_0, for k from 1.
    score, mass = np.eye(K)[1:] - np.eye(K)[0], np.ones((1, K))
    row, rival = np.nonzero(y[:, None] != np.arange(K))
    lead = (np.eye(K)[y[row]] - np.eye(K)[rival])[:, 1:]
    steps = sparse.hstack([cuts.passed[row].multiply(lead[:, [k]]) for k in range(K - 1)])

    # Unknowns: left votes, right votes, step heights, the scores left of every cut, sum(a), rho, slacks.
    sizes = [K * T, K * T, (K - 1) * T, K - 1, 1, 1, n]
    constraints = sparse.block_array(
        [
            # A stump has as many votes on its left as on its right.
            [kron(mass, each_cut), -kron(mass, each_cut), None, None, None, None, None],
            # Crossing a cut swaps its left votes for its right votes.
            [
                kron(score, each_cut),
                -kron(score, each_cut),
                kron(eye(K - 1), each_cut - previous),
                *[None] * 4,
            ],
            [kron(score, all_cuts), None, None, -eye(K - 1), None, None, None],
            [kron(mass, all_cuts), None, None, None, -eye(1), None, None],
            # The margins, the only inequalities.
            [None, None, -steps, -lead, None, np.ones((len(row), 1)), -eye(n, format="csr")[row]],
        ],
        format="csr",
    )
    # No score exceeds sum(a), nor that the cost of no votes at all. HiGHS is far slower without bounds.
    most = 1 if C is None else C * n
    positive, signed, one, zero = (0, np.inf), (-most, most), (1, 1), (0, 0)
    cost: list[float]
    if C is None:
        cost, bounds = [0, 0, 0, 0, 0, -1, 0], [positive, positive, signed, signed, one, signed, zero]
    else:
        cost, bounds = [0, 0, 0, 0, 1, 0, C], [positive, positive, signed, signed, positive, one, positive]
    equal, at_most = constraints[: -len(row)], constraints[-len(row) :]
    answer = linprog(
        np.repeat(cost, sizes),
        A_ub=at_most,
        b_ub=np.zeros(at_most.shape[0]),
        A_eq=equal,
        b_eq=np.zeros(equal.shape[0]),
        bounds=np.repeat(bounds, sizes, axis=0),
        method="highs-ipm",
        options={"presolve": False},
    )
    if not answer.success:
        raise RuntimeError(f"The linear program was not solved: {answer.message}")
    left, right, *_, rho, _ = np.split(answer.x, np.cumsum(sizes)[:-1])
    return left.reshape(K, T).T, right.reshape(K, T).T, float(rho[0])
