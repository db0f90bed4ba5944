"""The `relevant` and `clean` steps, which both ask a small forest of extremely randomised trees.

Each tree is judged on the rows that it did not see. A split earns its column the rise that it gives to those
rows' own classes, which averages zero for a useless column (Li and others, 2019). These steps are fitted
again in every inner fold, where scikit-learn's forest would cost many times as much as the learner.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse

from marginlab.analysis.screening import strongest_columns
from marginlab.arrays import dense
from marginlab.compiled import compiled

_MOST_COLUMNS = 300
_TREE_ROWS = 1000
_SMALLEST_SPLIT = 6


class Relevant:
    """Scale each column by the root of its importance, and drop those that do no better than chance."""

    accepts_sparse = True

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: np.ndarray) -> Self:
        rng = np.random.default_rng(self.random_state)
        rows = rng.permutation(len(y))[: 3 * _TREE_ROWS]
        columns = strongest_columns(X, y, _MOST_COLUMNS)
        sample = dense(X[rows][:, columns])
        importance = _ask_forest(sample, y[rows], rng)[0]
        # Useless columns scatter evenly about zero, so the lowest shows how high luck reaches.
        excess = np.maximum(importance + min(importance.min(), 0), 0)
        weights = np.sqrt(excess / excess.mean()) if excess.any() else np.ones(len(excess))
        self.columns_, self.weights_ = columns[weights > 0], weights[weights > 0]
        self.weights_ /= np.sqrt(np.mean(self.weights_**2))
        return self

    def transform(self, X: Any) -> Any:
        return X[:, self.columns_] @ sparse.diags_array(self.weights_, format="csr")


class Clean:
    """Drop the training rows that look more like another class than their own. Other rows are untouched."""

    accepts_sparse = True

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        rng = np.random.default_rng(self.random_state)
        votes = _ask_forest(dense(X[:, strongest_columns(X, y, _MOST_COLUMNS)]), y, rng)[1]
        own = votes[np.arange(len(y)), y]
        # A rare class gets few votes even on its own rows, so votes are also weighed against those.
        typical = np.array([np.median(own[y == k]) if k in y else 1 for k in range(votes.shape[1])])
        relative = votes / np.maximum(typical, 1e-9)
        outvoted = (own < votes.max(axis=1)) & (own / np.maximum(typical[y], 1e-9) < relative.max(axis=1))
        kept = np.flatnonzero(~outvoted | (own >= typical[y]))
        return X[kept], y[kept]


def _ask_forest(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Give each column's importance and each row's out-of-bag class shares.

    A first forest finds the useful columns, and a second, which gives the answer, tries those more often.
    """
    columns, y = np.ascontiguousarray(X.T, dtype=float), y.astype(np.int64)
    bag, tries = min(len(y) * 2 // 3 or 1, _TREE_ROWS), int(np.sqrt(len(columns))) + 1
    chances = np.ones(len(columns))
    for trees in (16, 48):
        importance, votes = np.zeros(len(columns)), np.zeros((len(y), y.max() + 1))
        for _ in range(trees):
            ladder = np.cumsum(chances) / chances.sum()
            rows, seed = rng.permutation(len(y)), rng.integers(2**31)
            _grow(columns, y, rows, bag, tries, ladder, seed, importance, votes)
        useful = np.maximum(importance, 0)
        chances = useful + (useful.mean() or 1)
    return importance, votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-9)


@compiled()
def _grow(
    columns: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    bag: int,
    tries: int,
    ladder: np.ndarray,
    seed: int,
    importance: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Grow a tree on the first `bag` rows, and add what it does for the rest to `importance` and `votes`.

    Columns are drawn by the cumulative chances in `ladder`. Cuts are at rows' values, whatever the skew.
    """
    np.random.seed(seed)
    left = np.zeros(votes.shape[1])
    nodes = [(rows[:bag], rows[bag:], -1, left.copy())]
    while nodes:
        seen, unseen, reached_by, before = nodes.pop()
        counts = np.zeros(len(left))
        for row in seen:
            counts[y[row]] += 1
        shares = counts / len(seen)
        if reached_by >= 0:
            for row in unseen:
                importance[reached_by] += shares[y[row]] - before[y[row]]
        best, best_column, best_cut = 0.0, -1, 0.0
        for _ in range(tries if len(seen) >= _SMALLEST_SPLIT and counts[y[seen[0]]] < len(seen) else 0):
            column = int(np.searchsorted(ladder[:-1], np.random.random()))
            values = columns[column]
            cut, size = values[seen[np.random.randint(len(seen))]], 0
            left[:] = 0
            for row in seen:
                left[y[row]] += values[row] <= cut
                size += values[row] <= cut
            purity = 0.0  # Gini's criterion.
            for k in range(len(left) if size < len(seen) else 0):
                purity += left[k] ** 2 / size + (counts[k] - left[k]) ** 2 / (len(seen) - size)
            if purity > best:
                best, best_column, best_cut = purity, column, cut
        if best_column < 0:
            for row in unseen:
                for k in range(len(shares)):
                    votes[row, k] += shares[k]
            continue
        cut_seen = _partition(seen, columns[best_column], best_cut)
        cut_unseen = _partition(unseen, columns[best_column], best_cut)
        nodes.append((seen[:cut_seen], unseen[:cut_unseen], best_column, shares))
        nodes.append((seen[cut_seen:], unseen[cut_unseen:], best_column, shares))


@compiled()
def _partition(rows: np.ndarray, values: np.ndarray, cut: float) -> int:
    """Move the rows whose value is at most `cut` to the front, and count them."""
    size = 0
    for at, row in enumerate(rows):
        rows[at], rows[size] = rows[size], row
        size += values[row] <= cut
    return size
