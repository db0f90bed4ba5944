"""Training one two-class perceptron: pass after pass, until one makes no mistake."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from marginlab.kernels import CachedGram, DenseGram, Duel, DuelFit, Gram, LinearGram, squared_norm
from marginlab_perceptron.passes import State, dual_pass, primal_pass

BLOCK_ROWS = 512
ROWS_AHEAD = 32


@dataclass(frozen=True, eq=False)
class PerceptronFit(DuelFit):
    """A trained duel, with the updates and the passes that it took."""

    updates: int
    passes: int


def train(duel: Duel, gram: Gram, orders: Iterable[np.ndarray], dual: bool, average: bool) -> PerceptronFit:
    """Return the last hypothesis or, with `average`, the mean of those held after each row visited."""
    y, n = duel.y, len(duel.y)
    make_pass, source = _choose_pass(duel, gram, dual)
    kept = np.zeros(duel.X.shape[1] if make_pass is primal_pass else n)  # w, or K @ (alpha y).
    alpha, delays, b = np.zeros(n), np.zeros(n), 0.0
    visits = erring_passes = 0
    for order in orders:
        b, last_update = make_pass(source, y, order, (alpha, delays, kept), b, visits)
        erring_passes = max(erring_passes, last_update // n + 1)
        visits += len(order)
        if visits > erring_passes * n:
            break
    passes = min(erring_passes + 1, visits // n)
    coef = y * (alpha - delays / (passes * n) if average else alpha)  # An update counts only from its time.
    has_outputs = make_pass is not primal_pass and not average
    norm = squared_norm(gram.diagonal, coef, kept) if has_outputs else _squared_norm_afresh(gram, coef)
    return PerceptronFit(coef, float(coef.sum()), norm, passes > erring_passes, int(alpha.sum()), passes)


def _choose_pass(duel: Duel, gram: Gram, dual: bool) -> tuple[Callable[..., tuple[float, int]], Any]:
    """Return the fastest pass and what it reads. All make the same updates."""
    if not dual or isinstance(gram, LinearGram):
        X = csr_array(duel.X)
        return primal_pass, (X.indptr, X.indices, X.data)
    return _pass_on_demand if _is_all_in_memory(gram) else _pass_by_blocks, gram


def _squared_norm_afresh(gram: Gram, coef: np.ndarray) -> float:
    if not _is_all_in_memory(gram):
        gram, coef = gram.subset(np.flatnonzero(coef)), coef[coef != 0]
    support = coef.nonzero()[0]
    return squared_norm(gram.diagonal, coef, gram.times(support, coef[support], np.zeros(len(support), bool)))


def _is_all_in_memory(gram: Gram) -> bool:
    return isinstance(gram, DenseGram) or (
        isinstance(gram, CachedGram) and len(gram.table) == len(gram.slots)
    )


def _pass_on_demand(
    gram: Any, y: np.ndarray, order: np.ndarray, state: State, b: float, clock: int
) -> tuple[float, int]:
    """Pass over the rows, computing a kernel row at its first mistake along with the likely next ones."""
    cache = (gram.matrix, np.arange(len(y))) if isinstance(gram, DenseGram) else (gram.table, gram.slots)
    last, outputs = -1, state[2]
    while len(order):
        b, latest, visited = dual_pass(cache, y, order, state, b, clock)
        order, clock, last = order[visited:], clock + visited, max(last, latest)
        if len(order):
            # The bias swings with each update, so the guess is made from halfway through this one.
            likely = (gram.slots[order] < 0) & (y[order] * (outputs[order] + b + y[order[0]] / 2) <= 0)
            likely[0] = True
            gram.load(order[likely][:ROWS_AHEAD])
    return b, last


def _pass_by_blocks(
    gram: CachedGram, y: np.ndarray, order: np.ndarray, state: State, b: float, clock: int
) -> tuple[float, int]:
    """Pass over a block with its own small Gram matrix, then tell all other rows of its updates at once."""
    # Passes go round all the rows, so a cache that holds few of them would lose each before its next turn.
    (alpha, delays, outputs), last, keep = state, -1, len(gram.table) > len(y) / 8
    for start in range(0, len(order), BLOCK_ROWS):
        rows = order[start : start + BLOCK_ROWS]
        added, times, in_turn = np.zeros(len(rows)), np.zeros(len(rows)), np.arange(len(rows))
        block, own = (gram.square(rows), in_turn), (added, times, outputs[rows])
        b, latest, _ = dual_pass(block, y[rows], in_turn.astype(order.dtype), own, b, clock + start)
        alpha[rows] += added
        delays[rows] += times
        wrong, last = rows[added > 0], max(last, latest)
        outputs += gram.times(wrong, y[wrong], again=np.full(len(wrong), keep))
    return b, last
