"""Ways to divide rows: into shuffled folds, into blocks of neighbours, or into the past and the future."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

TRAIN_ONLY = -1  # The fold of a row that is never tested.
# This share of the rows, the earliest, is only ever trained on.
PAST = 0.3

Split = tuple[np.ndarray, np.ndarray]


def assign_folds(y: np.ndarray, units: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Give each row a fold, shuffled and stratified. No fold is empty if there are enough units."""
    _, units, sizes = np.unique(units, return_inverse=True, return_counts=True)
    class_sizes = np.maximum(np.bincount(y), 1)
    held = np.zeros((folds, len(class_sizes)))
    fold_of = np.empty(len(y), dtype=np.int64)

    # Units of several rows go first, largest first, each to the fold that has least of its classes.
    by_unit, ends = np.argsort(units, kind="stable"), np.cumsum(sizes)
    several = rng.permutation(np.flatnonzero(sizes > 1))
    for unit in several[np.argsort(-sizes[several], kind="stable")]:
        rows = by_unit[ends[unit] - sizes[unit] : ends[unit]]
        counts = np.bincount(y[rows], minlength=len(class_sizes))
        fold = np.lexsort((held.sum(axis=1), held @ (counts / class_sizes)))[0]
        fold_of[rows] = fold
        held[fold] += counts

    # Single rows then level each class across the folds, as water fills a row of glasses.
    single = rng.permutation(np.flatnonzero(sizes[units] == 1))
    for label in np.unique(y[single]):
        rows = single[y[single] == label]
        turn = np.empty(folds)
        turn[np.argsort(held.sum(axis=1), kind="stable")] = np.arange(folds) / folds
        depth = min(len(rows), math.ceil(class_sizes[label] / folds) + 1)
        levels = (held[:, label] + turn)[:, None] + np.arange(depth)
        fold_of[rows] = np.argsort(levels, axis=None, kind="stable")[: len(rows)] // depth
        held[:, label] += np.bincount(fold_of[rows], minlength=folds)
    return fold_of


def cut_blocks(y: np.ndarray, order: np.ndarray, count: int, breaks: np.ndarray | None = None) -> np.ndarray:
    """Cut each class, taken in this order, into `count` blocks, and give each row's block.

    `breaks` scores the place before each row of `order`. If it is given, each cut moves by up to half a block
    to the best place, so that one subject's rows are seldom parted.
    """
    blocks = np.empty(len(y), dtype=np.int64)
    for label in np.unique(y):
        places = np.flatnonzero(y[order] == label)
        cuts = np.ceil(np.arange(1, count) * len(places) / count)
        if breaks is not None and len(places) >= 2 * count:
            best = np.r_[0, np.maximum.reduceat(breaks[: places[-1] + 1], places[:-1] + 1)]
            windows = np.split(
                np.arange(len(places)), (2 * np.arange(count) + 1) * len(places) // (2 * count)
            )
            for at, window in enumerate(windows[1:-1]):
                nearness = 1 - np.linspace(-0.3, 0.3, len(window)) ** 2
                cuts[at] = window[np.argmax((best[window] + 1e-6) * nearness)]
        blocks[order[places]] = np.searchsorted(cuts, np.arange(len(places)), side="right")
    return blocks


def cut_periods(ranks: np.ndarray, count: int, past: float = PAST) -> np.ndarray:
    """Give each row its period, or TRAIN_ONLY. Rows of one time share a period, so there may be fewer."""
    times = np.sort(ranks)
    starts = times[np.linspace(past * len(times), len(times), count, endpoint=False).astype(int)]
    later = times[times > times[0]]
    starts = np.unique(np.maximum(starts, later[0])) if len(later) else later
    return np.searchsorted(starts, ranks, side="right") + TRAIN_ONLY


def past_and_future(y: np.ndarray, ranks: np.ndarray, periods: np.ndarray) -> Iterator[Split]:
    """Test on each period and train on what came before it, less a gap.

    A label tends to last, so the last rows before a period would give away its first. The gap is as long as
    the run of one label that the average row is in, and at most a third of the past.
    """
    order = np.argsort(ranks, kind="stable")
    runs = np.diff(np.flatnonzero(np.r_[True, np.diff(y[order]) != 0, True]))
    gap = int(runs @ runs / len(y))
    for period in range(periods.max() + 1):
        past = order[: np.count_nonzero(periods < period)]
        yield np.sort(past[: len(past) - min(gap, len(past) // 3)]), np.flatnonzero(periods == period)


def without_kin(splits: Iterable[Split], kin: np.ndarray | None) -> Iterator[Split]:
    """Take the kin of each split's test rows out of its training rows.

    Where that would take most of them, as when the same subjects are seen at all times, half of the kin are
    tested at a time.
    """
    for train, test in splits:
        if kin is None:
            yield train, test
            continue
        is_halved = np.isin(kin[train], kin[test]).mean() > 0.5
        for part in [test[kin[test] % 2 == half] for half in (0, 1)] if is_halved else [test]:
            if len(part) and len(rest := train[~np.isin(kin[train], kin[part])]):
                yield rest, part


def inner_splits(
    y: np.ndarray, units: np.ndarray, in_time: bool, count: int, rng: np.random.Generator
) -> Iterator[Split]:
    """Split training rows for tuning: by whole units, and with `in_time`, from the past to the future."""
    if in_time:
        # The latest period comes first, since it is most like the rows that are to be predicted.
        yield from reversed(list(past_and_future(y, units, cut_periods(units, count))))
        return
    count = min(count, len(np.unique(units)))
    fold_of = assign_folds(y, units, count, rng)
    for fold in range(count):
        yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
