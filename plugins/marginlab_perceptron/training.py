"""Training one two-class perceptron: pass after pass, until one makes no mistake."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from marginlab.kernels import CachedGram, DenseGram, Duel, DuelFit, Gram, squared_norm
from marginlab_perceptron.passes import cached_dual_pass, dual_pass, primal_pass

BLOCK_ROWS = 512
ROWS_AHEAD = 32


@dataclass(frozen=True, eq=False)
class Training(DuelFit):
    updates: int
    passes: int


def train(duel: Duel, gram: Gram, orders: Iterable[np.ndarray], dual: bool, average: bool) -> Training:
    """The last hypothesis or, with `average`, the mean of those held after each row that was visited."""
    y, n = duel.y, len(duel.y)
    state = np.zeros(n if dual else duel.X.shape[1])  # K @ (alpha y) in the dual form, and w in the primal.
    alpha, absences = np.zeros(n), np.zeros(n)
    visits = erring_passes = 0
    for order in orders:
        b = float(alpha @ y)
        positions = _dual(gram, y, order, state, b) if dual else _primal(duel.X, y, order, state, b)
        wrong, times = order[positions], visits + positions
        alpha += np.bincount(wrong, minlength=n)
        absences += np.bincount(wrong, times, minlength=n)  # An update is in no hypothesis before its time.
        erring_passes = int(times[-1]) // n + 1 if len(times) else erring_passes
        visits += len(order)
        if visits > erring_passes * n:
            break
    passes = min(erring_passes + 1, visits // n)
    coef = y * (alpha - absences / (passes * n) if average else alpha)
    norm = squared_norm(gram, coef, state) if dual and not average else _squared_norm_afresh(gram, coef)
    return Training(coef, float(coef.sum()), norm, passes > erring_passes, int(alpha.sum()), passes)


def _squared_norm_afresh(gram: Gram, coef: np.ndarray) -> float:
    if not _is_all_in_memory(gram):
        gram, coef = gram.subset(np.flatnonzero(coef)), coef[coef != 0]
    support = np.flatnonzero(coef)
    return squared_norm(gram, coef, gram.times(support, coef[support], again=np.zeros(len(support), bool)))


def _is_all_in_memory(gram: Gram) -> bool:
    return isinstance(gram, DenseGram) or (isinstance(gram, CachedGram) and len(gram.table) == len(gram.X))


def _primal(X: np.ndarray, y: np.ndarray, order: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    mistakes = np.empty_like(order)
    return mistakes[: primal_pass(X, y, order, w, b, mistakes)]


def _dual(gram: Gram, y: np.ndarray, order: np.ndarray, outputs: np.ndarray, b: float) -> np.ndarray:
    """The positions of one pass's mistakes. The three ways differ only in where kernel rows come from."""
    if isinstance(gram, DenseGram):
        return _dual_in_memory(gram.matrix, y, order, outputs, b)
    if isinstance(gram, CachedGram) and _is_all_in_memory(gram):
        return _dual_on_demand(gram, y, order, outputs, b)
    return _dual_by_blocks(gram, y, order, outputs, b)


def _dual_in_memory(
    matrix: np.ndarray, y: np.ndarray, order: np.ndarray, outputs: np.ndarray, b: float
) -> np.ndarray:
    mistakes = np.empty_like(order)
    return mistakes[: dual_pass(matrix, y, order, outputs, b, mistakes)]


def _dual_on_demand(
    gram: CachedGram, y: np.ndarray, order: np.ndarray, outputs: np.ndarray, b: float
) -> np.ndarray:
    """Compute a kernel row at its first mistake, along with the rows that look like being next."""
    found, mistakes, start = [], np.empty_like(order), 0
    while start < len(order):
        count, reached = cached_dual_pass(gram.table, gram.slots, y, order[start:], outputs, b, mistakes)
        found.append(start + mistakes[:count])
        b += y[order[found[-1]]].sum()
        start += reached
        ahead = order[start:]
        if len(ahead):
            # The bias swings with each update, so the guess is made from halfway through this one.
            likely = (gram.slots[ahead] < 0) & (y[ahead] * (outputs[ahead] + b + y[ahead[0]] / 2) <= 0)
            likely[0] = True
            gram.load(ahead[likely][:ROWS_AHEAD])
    return np.concatenate(found)


def _dual_by_blocks(
    gram: Gram, y: np.ndarray, order: np.ndarray, outputs: np.ndarray, b: float
) -> np.ndarray:
    """Pass over a block with its own small Gram matrix, then tell all other rows of its updates at once."""
    # Passes go round all the rows, so a cache that holds few of them would lose each before its next turn.
    found, keep = [], isinstance(gram, CachedGram) and len(gram.table) > len(y) / 8
    for start in range(0, len(order), BLOCK_ROWS):
        rows = order[start : start + BLOCK_ROWS]
        positions = _dual_in_memory(gram.square(rows), y[rows], np.arange(len(rows)), outputs[rows], b)
        wrong = rows[positions]
        outputs += gram.times(wrong, y[wrong], again=np.full(len(wrong), keep))
        b += y[wrong].sum()
        found.append(start + positions)
    return np.concatenate(found)
