"""One test for related rows: would a test row have a near relative in training that a new row would not?"""

import numpy as np
from scipy import sparse

from marginlab.data.copies import row_keys
from marginlab.data.dataset import Dataset

QUERIES, REFERENCES, MOST_COLUMNS, BLOCKS = 1500, 5000, 200, 10
# The least rise in distance, as a share of that between any two rows, and in error, that counts as a sign.
# Each must also be this many standard errors. They were set by benchmarks/splits.py.
DISTANCE_RISE, ERROR_RISE, LEAST_Z = 0.085, 0.05, 3.0


def neighbours_depend(data: Dataset, order: np.ndarray, kin: np.ndarray) -> bool:
    """Tell whether neighbours in this order must be kept together, when rows of one `kin` already are.

    Neighbours must be more alike than sorting could make them, and share their labels or flatter a learner.
    """
    by_class, blocks = order[np.argsort(data.y[order], kind="stable")], np.empty(len(order), int)
    y = data.y[by_class]
    blocks[by_class] = (np.arange(len(y)) - np.searchsorted(y, y)) * BLOCKS // np.bincount(y)[y]
    return _are_alike(data, by_class) and (
        _labels_run(data.y[order], kin[order]) or flatters(data, order, blocks, kin)
    )


def _labels_run(y: np.ndarray, kin: np.ndarray) -> bool:
    """Tell whether labels come in episodes: many runs, which are long, and not those of one kin."""
    differs, strangers = np.diff(y) != 0, np.diff(kin) != 0
    far_off = np.mean(y != np.roll(y, len(y) // 20))
    return bool(differs.sum() >= 2 * y.max() + 18 and differs.sum() < 0.3 * far_off * strangers.sum())


def flatters(data: Dataset, order: np.ndarray, sets: np.ndarray, kin: np.ndarray, share: float = 0) -> bool:
    """Tell whether a nearest-neighbour rule errs clearly more when it may not look in a row's own set.

    Args:
        order: Puts relatives side by side. On large data the rule is asked about a sample, and knows those
            rows' neighbours in this order, and another sample.
        kin: No row is matched with its kin, nor with a copy.
        share: At least this share of the rows must have their nearest neighbour in their own set.
    """
    rng = np.random.default_rng(0)
    by_class = order[np.argsort(data.y[order], kind="stable")]
    asked = _positions(data.y[by_class], rng)
    near = np.clip(asked[:, None] + np.arange(-2, 3), 0, len(order) - 1)
    known = np.union1d(near, rng.permutation(len(order))[:REFERENCES])
    rows, queries = by_class[known], np.searchsorted(known, asked)
    X, y = _coordinates(*_table(data, rows)), data.y[rows]
    distances = (X**2).sum(axis=1) - 2 * X[queries] @ X.T
    distances += rng.random(len(rows), np.float32) / 1000  # Or a tie would go to the first class.
    for keys in row_keys(data.X[rows]), kin[rows]:
        distances[keys[queries, None] == keys] = np.inf

    def nearest(outside: np.ndarray) -> np.ndarray:
        return np.where(outside[queries, None] == outside, np.inf, distances).argmin(axis=1)

    # Shuffled sets hide as many rows as the real ones do.
    shuffled, apart = nearest(rng.permutation(sets[rows])), nearest(sets[rows])
    rise = (y[apart] != y[queries]).astype(float) - (y[shuffled] != y[queries])
    # Each class counts equally, so that a rare one can show it, and also by its size, as in the error.
    equal = 1 / np.bincount(y[queries])[y[queries]]
    by_size = equal * np.bincount(data.y)[y[queries]]
    is_near = np.mean(sets[rows[shuffled]] == sets[rows[queries]]) >= share
    return is_near and any(rises(rise, ERROR_RISE, each) for each in (equal, by_size))


def rises(differences: np.ndarray, least: float, weights: np.ndarray | None = None) -> bool:
    """Tell whether a mean is at least so large, and clearly above zero."""
    weights = np.full(len(differences), 1 / len(differences)) if weights is None else weights / weights.sum()
    mean = differences @ weights
    return bool(mean >= least and mean > LEAST_Z * np.linalg.norm(weights * (differences - mean)))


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


def _are_alike(data: Dataset, by_class: np.ndarray) -> bool:
    """Compare each row with the next of its class, and with one that is a twentieth of the class further on.

    Sorting by a smooth quantity makes both about equally like it. Columns that are sorted are passed over,
    and if one is a category, each of its values is looked at alone.
    """
    rng, y = np.random.default_rng(0), data.y[by_class]
    is_new = np.diff(y) != 0
    for column, feature in enumerate(data.features[:MOST_COLUMNS]):
        if feature.levels and not feature.is_text:
            changes = np.diff(np.nan_to_num(data.X[by_class, column], nan=-1)) != 0
            is_new |= changes & (
                changes.sum() < min(len(y) / 4, (len(feature.levels) + 1) * len(data.classes))
            )
    runs, at = np.r_[0, np.cumsum(is_new)], _positions(y, rng)
    start, size = np.searchsorted(runs, runs[at]), np.bincount(runs)[runs[at]]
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
    for column in np.flatnonzero(~is_key).tolist():
        ordered, values = np.sort(X[:, column]), X[places, column]
        ranks = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / len(X) / 2
        own, *others = ranks.reshape(4, -1)
        distances += (own != others) / 4 if categorical[column] else (own - others) ** 2
    following, further, any_other = distances
    # Other columns follow the sorted ones a little, so in a sorted file the sign must be twice as strong.
    least = DISTANCE_RISE * (1 + is_key.any()) * any_other.mean()
    return rises(further - following, least)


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


def _positions(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pick all the rows of small data, and otherwise as many of each class."""
    share = QUERIES / len(np.unique(y)) / np.bincount(y)[y] if len(y) > QUERIES else 1
    return np.flatnonzero(rng.random(len(y)) < share)


def _table(data: Dataset, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give these rows, dense and in a bounded number of columns, and whether each column is a category."""
    if sparse.issparse(data.X):
        filled = np.bincount((X := data.X[rows]).indices, minlength=X.shape[1])
        X = X[:, np.argsort(-filled, kind="stable")[: min(2**24 // len(rows) + 1, MOST_COLUMNS)]].toarray()
        return X, np.zeros(X.shape[1], dtype=bool)
    columns = np.flatnonzero([not each.is_text for each in data.features])
    columns = columns[:: len(columns) // MOST_COLUMNS + 1]
    if not len(columns):
        return np.zeros((len(rows), 1)), np.zeros(1, dtype=bool)
    return data.X[np.ix_(rows, columns)], np.array([data.features[at].levels is not None for at in columns])


def _coordinates(X: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """Standardise numbers, and give a category a column for each of its commonest values."""
    parts = []
    for values, is_category in zip(X.T, categorical, strict=True):
        if is_category:
            levels, counts = np.unique(values, return_counts=True)
            parts.append(values[:, None] == levels[np.argsort(-counts)[:30]])
        else:
            values = values / (np.nan_to_num(abs(values)).max() or 1)
            known = values[~np.isnan(values)] if np.isfinite(values).any() else np.zeros(1)
            parts.append(np.nan_to_num((values - known.mean()) / (known.std() or 1))[:, None])
    return np.hstack(parts, dtype=np.float32)
