"""Target leakage: columns that merely recode the class, and columns that nearly tell it."""

from itertools import combinations
from typing import Any

import numpy as np

# Columns nearly tell the class if their errors are under these shares of the rows and of the baseline's.
OF_ROWS, OF_BASELINE = 0.035, 0.1
SCREEN_ROWS, MOST_ROWS, MOST_COLUMNS, SET_COLUMNS = 400, 30_000, 2_000, 14


def recodings(X: Any, y: np.ndarray, columns: list[int]) -> list[int]:
    """Find columns that have a value for each class, and sets that have an indicator for each."""
    few, columns = _screen(X, y, columns)
    if not columns:
        return []
    sample, labels = _dense(X, few, columns), y[few]
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    is_steady = (np.fmin.reduceat(sample, starts) == np.fmax.reduceat(sample, starts)).all(axis=0)
    found, indicators = [], {}
    for at, values in zip(
        np.array(columns)[is_steady].tolist(), np.fmax.reduceat(sample, starts).T[is_steady], strict=True
    ):
        distinct, counts = np.unique(values, return_counts=True)
        column = _dense(X, np.arange(len(y)), [at])[:, 0] if len(distinct) > 1 else np.nan
        if np.mean(column == values[y]) < 0.5 or not np.all((column == values[y]) | np.isnan(column)):
            continue
        if len(distinct) == len(values):
            found.append(at)
        elif len(distinct) == 2 and counts.min() == 1:
            indicators[at] = int(np.argmax(values == distinct[counts.argmin()]))
    # One indicator may be honest, as feathers are of birds. Those of all classes, or all but one, are not.
    return sorted(found + list(indicators) * (len(set(indicators.values())) >= len(starts) - 1))


def near_leaks(X: Any, y: np.ndarray, columns: list[int]) -> tuple[list[int], bool]:
    """Find columns that each nearly tell the class; or else two or three that do so together, with True."""
    few, columns = _screen(X, y, columns)
    if not columns:
        return [], False
    rows = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS]
    labels, sample = y[rows], np.nan_to_num(_dense(X, few, columns), nan=np.inf)
    allowed = min(OF_ROWS * len(rows), OF_BASELINE * (len(rows) - np.bincount(labels).max()))
    # In the order of a telling column, neighbours share their class. Almost every column fails this.
    mixed = np.random.default_rng(0).permutation(len(few))
    ordered = y[few][mixed][np.argsort(sample[mixed], axis=0, kind="stable")]
    changes = (ordered[1:] != ordered[:-1]).sum(axis=0)
    chance = len(few) * (1 - ((np.bincount(y[few]) / len(few)) ** 2).sum())

    def codes(at: int) -> np.ndarray:
        return np.unique(_dense(X, rows, [at])[:, 0], return_inverse=True)[1]

    suspects = {
        columns[at]: codes(columns[at]) for at in np.argsort(changes)[:20] if changes[at] < 0.6 * chance
    }
    errors = {
        at: min(lookup_errors(each, labels), _threshold_errors(each, labels)) for at, each in suspects.items()
    }
    if alone := sorted(at for at in errors if errors[at] <= allowed):
        return alone, False
    discrete = [at for at in np.argsort(changes)[:MOST_COLUMNS] if 1 < len(np.unique(sample[:, at])) <= 12]
    pool = {columns[at]: codes(columns[at]) for at in sorted(discrete[:SET_COLUMNS])}
    for chosen in (*combinations(pool, 2), *combinations(pool, 3)):
        for size in (SCREEN_ROWS, MOST_ROWS):
            cells = sum(pool[at][:size] * MOST_ROWS**place for place, at in enumerate(chosen))
            share = lookup_errors(cells, labels[:size], size == MOST_ROWS) / len(labels[:size])
            if share > allowed / len(rows) / (2 if size == MOST_ROWS else 0.5):
                break
        else:
            return list(chosen), True
    return [], False


def lookup_errors(cells: Any, y: np.ndarray, strict: bool = True) -> int:
    """Count the errors of giving each cell its commonest class. If `strict`, a row alone in one is wrong."""
    pairs, counts = np.unique(cells * (y.max() + 1) + y, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // (y.max() + 1), prepend=-1))
    best = np.maximum.reduceat(counts, starts)
    return int(len(y) - best.sum() + strict * (best == 1).sum())


def _threshold_errors(ranks: np.ndarray, y: np.ndarray) -> int:
    """Count the errors of cutting a column into one range a class."""
    sizes = np.bincount(y)
    order = np.argsort(np.bincount(y, ranks) / np.maximum(sizes, 1))
    return int((np.repeat(order, sizes[order]) != y[np.argsort(ranks, kind="stable")]).sum())


def _screen(X: Any, y: np.ndarray, columns: list[int]) -> tuple[np.ndarray, list[int]]:
    """Draw a few rows of each class, in class order, and say which columns are worth a look."""
    sizes = np.bincount(y)
    if len(y) < 20 or len(y) - sizes.max() < 8:  # So few rows may agree by chance.
        return y[:0], []
    mixed = np.random.default_rng(0).permutation(len(y))
    by_class = np.split(mixed[np.argsort(y[mixed].astype(np.int16), kind="stable")], sizes.cumsum()[:-1])
    few = np.concatenate([rows[: max(5, SCREEN_ROWS // len(sizes))] for rows in by_class])
    if isinstance(X, np.ndarray):
        return few, columns
    stored = np.bincount(X[few].indices, minlength=X.shape[1])[columns]
    return few, sorted(columns[at] for at in np.argsort(-stored)[:MOST_COLUMNS] if stored[at])


def _dense(X: Any, rows: np.ndarray, columns: list[int]) -> np.ndarray:
    if isinstance(X, np.ndarray):
        return X[np.ix_(rows, columns)]
    return (X[rows][:, columns] if len(columns) > 1 else X[:, columns][rows]).toarray()
