"""Target leakage: columns that merely recode the class, and columns that nearly tell it."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from marginlab.arrays import dense
from marginlab.data.dataset import Feature
from marginlab.words import quoted

# Columns nearly tell the class if their errors are under these shares of the rows and of the baseline's.
OF_ROWS, OF_BASELINE = 0.035, 0.1
SCREEN_ROWS, MOST_ROWS, MOST_COLUMNS, SET_COLUMNS = 400, 30_000, 2_000, 14


def recodings(X: Any, y: np.ndarray, columns: list[int]) -> list[int]:
    """Find columns that have a value for each class, and sets that have an indicator for each."""
    sample, labels, columns = _screen(X, y, columns)
    if not columns:
        return []
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    low, high = np.fmin.reduceat(sample, starts), np.fmax.reduceat(sample, starts)
    found, indicators = [], {}
    for at in np.flatnonzero((low == high).all(axis=0) & (low != low[0]).any(axis=0)):
        values, counts = np.unique(low[:, at], return_counts=True)
        column = _cells(X, np.arange(len(y)), [columns[at]])[:, 0]
        agrees = column == low[y, at]
        if agrees.mean() < 0.5 or not np.isnan(column[~agrees]).all():
            continue
        if len(values) == len(starts):
            found.append(columns[at])
        elif len(values) == 2 and counts.min() == 1:
            indicators[columns[at]] = np.argmax(low[:, at] == values[counts.argmin()])
    # One indicator may be honest, as feathers are of birds. Those of all classes, or all but one, are not.
    return sorted([*found, *indicators]) if len({*indicators.values()}) >= len(starts) - 1 else found


def leak_caveats(
    X: Any, y: np.ndarray, features: Sequence[Feature], classes: Sequence[str]
) -> tuple[str, ...]:
    """Warn of columns that nearly tell the class, alone or together, or that give one class away."""
    sample, labels, columns = _screen(X, y, [at for at, each in enumerate(features) if not each.is_text])
    if not columns:
        return ()
    # In the order of a telling column, neighbours share their class. Almost every column fails this.
    rng = np.random.default_rng(0)
    mixed, chance = rng.permutation(len(labels)), 1 - ((np.bincount(labels) / len(labels)) ** 2).sum()
    in_order = labels[mixed][np.argsort(sample[mixed], axis=0, kind="stable")]
    changes = (in_order[1:] != in_order[:-1]).mean(axis=0)
    ranked = np.argsort(changes)[:MOST_COLUMNS]
    suspects = sorted(columns[at] for at in ranked[:20] if changes[at] < 0.6 * chance)
    discrete = [columns[at] for at in ranked if 1 < len(np.unique(sample[:, at])) <= 12][:SET_COLUMNS]

    rows = rng.permutation(len(y))[:MOST_ROWS]
    y = y[rows]
    ranks = {at: _ranks(_cells(X, rows, [at])) for at in {*suspects, *discrete}}
    allowed = min(OF_ROWS, OF_BASELINE * (1 - np.bincount(y).max() / len(y)))

    def set_error(chosen: tuple[int, ...], size: int) -> float:
        cells = sum(ranks[at][:size] * MOST_ROWS**place for place, at in enumerate(chosen))
        return lookup_errors(cells, y[:size], strict=size == MOST_ROWS) / len(y[:size])

    def caveat(found: Sequence[int], what: str) -> tuple[str]:
        are, them = ("they are", "them") if len(found) > 1 else ("it is", "it")
        return (
            f"{quoted([features[at].name for at in sorted(found)], 5)} {what}. If {are} not known before the "
            f"class is, these figures flatter: leave {them} out with --drop.",
        )

    if found := [
        at for at in suspects if min(set_error((at,), MOST_ROWS), _cut_error(ranks[at], y)) <= allowed
    ]:
        return caveat(
            found, f"{'each tell' if len(found) > 1 else 'alone tells'} the class of almost every row"
        )
    for chosen in *combinations(sorted(discrete), 2), *combinations(sorted(discrete), 3):
        # Many sets are tried, so a set must do twice as well.
        if set_error(chosen, SCREEN_ROWS) <= 2 * allowed and set_error(chosen, MOST_ROWS) <= allowed / 2:
            return caveat(chosen, "together tell the class of almost every row")
    for label, name in enumerate(classes if len(classes) <= 5 else ()):
        if found := _giving_away({at: ranks[at] for at in discrete}, y == label):
            return caveat(
                found, f"{'give' if len(found) > 1 else 'gives'} away almost every row of class {name}"
            )
    return ()


def _giving_away(columns: dict[int, np.ndarray], is_member: np.ndarray) -> list[int]:
    """Find a column, or for a small class a few, whose values mark nearly all its rows and no others."""
    marked = {}
    for at, codes in columns.items():
        members, rows = np.bincount(codes, is_member), np.bincount(codes)
        marked[at] = ((members >= 0.98 * rows) & (is_member.mean() ** rows < 1e-6))[codes]
    found, left, most = list[int](), is_member, 5 if is_member.mean() < 0.25 else 1
    while marked and len(found) < most and left.sum() > 0.05 * is_member.sum():
        found.append(max(marked, key=lambda at: np.count_nonzero(marked[at] & left)))
        left = left & ~marked.pop(found[-1])
    return found if left.sum() <= 0.05 * is_member.sum() else []


def lookup_errors(cells: Any, y: np.ndarray, strict: bool = True) -> int:
    """Count the errors of giving each cell its commonest class. If `strict`, a row alone in one is wrong."""
    pairs, counts = np.unique(cells * (y.max() + 1) + y, return_counts=True)
    best = np.maximum.reduceat(counts, np.flatnonzero(np.diff(pairs // (y.max() + 1), prepend=-1)))
    return int(len(y) - best.sum() + strict * (best == 1).sum())


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values.ravel(), return_inverse=True)[1]


def _cut_error(ranks: np.ndarray, y: np.ndarray) -> float:
    """Measure the error of cutting a column into one range a class."""
    sizes = np.bincount(y)
    order = np.argsort(np.bincount(y, ranks) / np.maximum(sizes, 1))
    return float(np.mean(np.repeat(order, sizes[order]) != y[np.argsort(ranks, kind="stable")]))


def _screen(X: Any, y: np.ndarray, columns: list[int]) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Draw a few rows of each class in turn. Return their values and labels, and the columns worth a look."""
    sizes = np.bincount(y)
    if len(y) < 20 or len(y) - sizes.max() < 8 or not columns:  # So few rows may agree by chance.
        return X, y, []
    mixed = np.random.default_rng(0).permutation(len(y))
    by_class = np.split(mixed[np.argsort(y[mixed].astype(np.int16), kind="stable")], sizes.cumsum()[:-1])
    few = np.concatenate([rows[: max(5, SCREEN_ROWS // len(sizes))] for rows in by_class])
    if not isinstance(X, np.ndarray):
        stored = np.bincount(X[few].indices, minlength=X.shape[1])[columns]
        columns = sorted(columns[at] for at in np.argsort(-stored)[:MOST_COLUMNS])
    return _cells(X, few, columns), y[few], columns


def _cells(X: Any, rows: np.ndarray, columns: list[int]) -> np.ndarray:
    return dense(X[:, columns][rows] if len(columns) == 1 else X[rows][:, columns])
