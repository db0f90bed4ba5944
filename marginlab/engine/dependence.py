"""Telling whether neighbouring rows depend on each other, so that shuffled folds would flatter a learner."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from marginlab.data.dataset import Dataset
from marginlab.engine.copies import row_keys
from marginlab.evaluation.folds import cut_blocks
from marginlab.evaluation.preprocessing import fit_preprocessor

QUERIES, REFERENCES, MOST_COLUMNS, BLOCKS = 1500, 5000, 200, 10
# The least rise in distance, as a share of that between any two rows, and in error, that counts as a sign.
# Each must also be this many standard errors. They were set by benchmarks/splits.py.
DISTANCE_RISE, ERROR_RISE, LEAST_Z = 0.085, 0.05, 3.0


@dataclass(frozen=True)
class Flattery:
    """The errors of a nearest-neighbour rule on shuffled folds, and on folds that keep related rows apart."""

    shuffled: float
    apart: float
    is_clear: bool


def neighbours_depend(data: Dataset, order: np.ndarray) -> bool:
    """Tell whether rows that are neighbours in this order must be kept in one fold.

    Two signs must show. Neighbours are more alike than sorting could make them, and a nearest-neighbour rule
    does worse on blocks of rows than on shuffled folds.
    """
    return _are_alike(data, order) and flattery(data, order, cut_blocks(data.y, order, BLOCKS)).is_clear


def flattery(data: Dataset, order: np.ndarray, folds: np.ndarray) -> Flattery:
    """Score a nearest-neighbour rule on these folds and on shuffled ones. No row is matched with a copy.

    On large data it is asked about a sample, and knows another, and the first sample's neighbours in `order`.
    """
    rng = np.random.default_rng(0)
    by_class = order[np.argsort(data.y[order], kind="stable")]
    asked = _positions(data.y[by_class], rng)
    near = np.clip(asked[:, None] + np.arange(-2, 3), 0, len(order) - 1)
    known = np.union1d(near, rng.permutation(len(order))[:REFERENCES])
    rows, queries = by_class[known], np.searchsorted(known, asked)
    raw, categorical = _table(data, rows)
    X = fit_preprocessor(raw, categorical, "standard")(raw)
    X = _fullest(X).astype(np.float32)
    distances = (X**2).sum(axis=1) - 2 * X[queries] @ X.T
    keys, y = row_keys(data.X[rows]), data.y[rows]
    distances[keys[queries, None] == keys] = np.inf

    def mistakes(fold_of: np.ndarray) -> np.ndarray:
        return y[np.where(fold_of[queries, None] == fold_of, np.inf, distances).argmin(axis=1)] != y[queries]

    shuffled, apart = mistakes(rng.permutation(len(rows)) % BLOCKS), mistakes(folds[rows])
    # Each class counts equally, so that a rare one can show it, and also by its size, as in the error.
    equal = 1 / np.bincount(y[queries])[y[queries]]
    by_size = equal * np.bincount(data.y)[y[queries]]
    is_clear = any(_rises(apart.astype(float) - shuffled, each, ERROR_RISE) for each in (equal, by_size))
    return Flattery(np.average(shuffled, weights=by_size), np.average(apart, weights=by_size), is_clear)


def breaks(data: Dataset, order: np.ndarray) -> np.ndarray:
    """Score the place before each row, in this order, as the end of a subject or an episode.

    Each class has a pair of successive rows that spans the place. The score is the mean of how far apart they
    are, in their values and in the order.
    """
    places = np.argsort(data.y[order], kind="stable")
    raw, categorical = _table(data, order[places])
    is_pair = np.diff(data.y[order[places]]) == 0
    squares = np.zeros(is_pair.sum())
    for values, is_category in zip(raw.T, categorical, strict=True):
        steps = np.nan_to_num(abs(np.diff(values)))[is_pair]
        squares += steps > 0 if is_category else np.minimum(steps / (4 * steps.mean() or 1), 4) ** 2
    first, second = places[:-1][is_pair], places[1:][is_pair]
    apart = np.sqrt(squares / (squares.mean() or 1)) + np.log(second - first)

    def spanning(weights: np.ndarray | None) -> np.ndarray:
        starts, ends = (np.bincount(each + 1, weights, len(order) + 1) for each in (first, second))
        return np.cumsum(starts - ends)[:-1]

    return spanning(apart) / np.maximum(spanning(None), 1)


def _are_alike(data: Dataset, order: np.ndarray) -> bool:
    """Compare each row with the next of its class, and with one that is a twentieth of the class further on.

    Sorting by a smooth quantity makes both about equally like it. Columns that are sorted are passed over.
    """
    rng = np.random.default_rng(0)
    by_class = order[np.argsort(data.y[order], kind="stable")]
    y = data.y[by_class]
    at = _positions(y, rng)
    start, size = np.searchsorted(y, y[at]), np.bincount(y)[y[at]]
    lag = np.maximum(3, size // 20)
    at, start, size, lag = (each[at + lag < start + size] for each in (at, start, size, lag))
    positions = np.concatenate([at, at + 1, at + lag, start + rng.integers(size)])
    distinct, places = np.unique(positions, return_inverse=True)
    if len(at) < 20:
        return False
    X, categorical = _table(data, by_class[distinct])
    X = np.nan_to_num(X, nan=np.inf)
    distances = np.zeros((3, len(at)))
    is_key = _sort_keys(X, y[distinct], categorical)
    for column in np.flatnonzero(~is_key):
        ordered, values = np.sort(X[:, column]), X[places, column]
        ranks = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / len(X) / 2
        own, *others = ranks.reshape(4, -1)
        distances += (own != others) / 4 if categorical[column] else (own - others) ** 2
    following, further, any_other = distances
    # Other columns follow the sorted ones a little, so in a sorted file the sign must be twice as strong.
    least = DISTANCE_RISE * (1 + is_key.any()) * any_other.mean()
    return _rises(further - following, np.ones(len(at)), least)


def _sort_keys(X: np.ndarray, y: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """Find the columns that rows are sorted by within their class: first, or within ties of the others."""
    is_key, tied = np.zeros(X.shape[1], dtype=bool), y[1:] == y[:-1]
    # Missing values go first or last, whichever way the rest run.
    known = np.isfinite(X[1:]) & np.isfinite(X[:-1])
    rises, falls = (X[1:] > X[:-1]) & known, (X[1:] < X[:-1]) & known
    while True:
        found = rises[tied].any(axis=0) != falls[tied].any(axis=0)
        for column in np.flatnonzero(categorical & (rises | falls)[tied].any(axis=0)):
            # A category may run in any order of its own, but has one run for each value.
            runs = np.r_[True, ~tied | (X[1:, column] != X[:-1, column])]
            pairs = np.column_stack([np.r_[0, np.cumsum(~tied)], X[:, column]])[runs]
            found[column] |= len(np.unique(pairs, axis=0)) == len(pairs)
        if not found.any():
            return is_key
        is_key |= found
        tied = tied & (X[1:, found] == X[:-1, found]).all(axis=1)


def _rises(differences: np.ndarray, weights: np.ndarray, least: float) -> bool:
    weights = weights / weights.sum()
    mean = differences @ weights
    return bool(mean >= least and mean > LEAST_Z * np.linalg.norm(weights * (differences - mean)))


def _positions(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pick all the rows of small data, and otherwise as many of each class."""
    share = QUERIES / len(np.unique(y)) / np.bincount(y)[y] if len(y) > QUERIES else 1
    return np.flatnonzero(rng.random(len(y)) < share)


def _table(data: Dataset, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give these rows, dense and in a bounded number of columns, and whether each column is a category."""
    if sparse.issparse(data.X):
        X = _fullest(data.X[rows], 2**24 // len(rows) + 1)
        return X, np.zeros(X.shape[1], dtype=bool)
    columns = np.flatnonzero([not each.is_text for each in data.features])
    columns = columns[:: len(columns) // MOST_COLUMNS + 1]
    if not len(columns):
        return np.zeros((len(rows), 1)), np.zeros(1, dtype=bool)
    return data.X[np.ix_(rows, columns)], np.array([data.features[at].levels is not None for at in columns])


def _fullest(X: np.ndarray | sparse.csr_array, most: int = MOST_COLUMNS) -> np.ndarray:
    """Keep those columns of a sparse matrix that have the most values, and make them dense."""
    if isinstance(X, np.ndarray):
        return X
    filled = np.bincount(X.indices, minlength=X.shape[1])
    return X[:, np.argsort(-filled, kind="stable")[: min(most, MOST_COLUMNS)]].toarray()
