"""Training one two-class perceptron: pass after pass, until one makes no mistake."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from marginlab.kernels import DenseGram, Duel, DuelFit, Gram, squared_norm
from marginlab_perceptron.passes import dual_pass, primal_pass

BLOCK_ROWS = 256


@dataclass(frozen=True, eq=False)
class Training(DuelFit):
    updates: int
    passes: int


def visiting_orders(rows: int, passes: int, seed: int | None) -> Iterator[np.ndarray]:
    """A fresh shuffle for each pass or, with no seed, the given order."""
    rng = None if seed is None else np.random.default_rng(seed)
    return (np.arange(rows) if rng is None else rng.permutation(rows) for _ in range(passes))


def train(duel: Duel, gram: Gram, orders: Iterable[np.ndarray], dual: bool, average: bool) -> Training:
    """The last hypothesis or, with `average`, the mean of those held after each row that was visited."""
    y, n = duel.y, len(duel.y)
    state = np.zeros(n if dual else duel.X.shape[1])
    alpha, absences = np.zeros(n), np.zeros(n)
    passes, converged = 0, False
    for order in orders:
        b = float(alpha @ y)
        positions = _dual(gram, y, order, state, b) if dual else _primal(duel.X, y, order, state, b)
        wrong = order[positions]
        alpha[wrong] += 1
        absences[wrong] += passes * n + positions  # An update is absent from the hypotheses before it.
        passes += 1
        if converged := len(wrong) == 0:
            break
    coef = y * (alpha - absences / (passes * n) if average else alpha)
    support = np.flatnonzero(coef)
    outputs = state if dual and not average else gram.times(support, coef[support])
    return Training(coef, coef.sum(), squared_norm(gram, coef, outputs), converged, int(alpha.sum()), passes)


def _primal(X: np.ndarray, y: np.ndarray, order: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    mistakes = np.empty_like(order)
    return mistakes[: primal_pass(X, y, order, w, b, mistakes)]


def _dual(gram: Gram, y: np.ndarray, order: np.ndarray, outputs: np.ndarray, b: float) -> np.ndarray:
    if isinstance(gram, DenseGram):
        return _dual_in_memory(gram.matrix, y, order, outputs, b)
    return _dual_by_blocks(gram, y, order, outputs, b)


def _dual_in_memory(
    matrix: np.ndarray, y: np.ndarray, order: np.ndarray, outputs: np.ndarray, b: float
) -> np.ndarray:
    mistakes = np.empty_like(order)
    count, _ = dual_pass(matrix, np.arange(len(y)), y, order, outputs, b, mistakes)
    return mistakes[:count]


def _dual_by_blocks(
    gram: Gram, y: np.ndarray, order: np.ndarray, outputs: np.ndarray, b: float
) -> np.ndarray:
    """Pass over a block with its own small Gram matrix, then tell all other rows of its updates at once."""
    found = []
    for start in range(0, len(order), BLOCK_ROWS):
        rows = order[start : start + BLOCK_ROWS]
        positions = _dual_in_memory(gram.square(rows), y[rows], np.arange(len(rows)), outputs[rows], b)
        wrong = rows[positions]
        outputs += gram.times(wrong, y[wrong])
        b += y[wrong].sum()
        found.append(start + positions)
    return np.concatenate(found)
