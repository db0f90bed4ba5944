"""Dealing rows into folds: shuffled, stratified, and with groups and exact copies kept together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.errors import InputError
from marginlab.results.record import TRAIN_ONLY, SplitKind
from marginlab.settings import Settings

FEW_VALUES = 20
INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Splits:
    """folds: (repeats, rows), the fold in which each row is held out, or TRAIN_ONLY.
    units: a number a row. Rows of one unit stay together, in the inner loop too.
    """

    folds: np.ndarray
    units: np.ndarray
    notes: tuple[str, ...] = ()
    kind: SplitKind = "shuffled"
    explanation: str = ""

    def __len__(self) -> int:
        return len(self.folds) * (int(self.folds.max()) + 1)

    def rows(self, split: int) -> tuple[np.ndarray, np.ndarray]:
        """The training rows and the held-out rows of one split."""
        repeat, fold = divmod(split, int(self.folds.max()) + 1)
        return np.flatnonzero(self.folds[repeat] != fold), np.flatnonzero(self.folds[repeat] == fold)


def make_splits(data: Dataset, settings: Settings) -> Splits:
    copies = _copies(data.X)
    units = _join(copies, data.groups)
    if data.test_rows and settings.folds is None and settings.repeats == 1:
        return _given_split(data, copies, units)
    count = len(np.unique(units))
    if data.groups is not None and count < min(5, len(np.unique(data.groups))):
        # A row that recurs in every group would chain them all into one. The user's groups come first.
        units, copies = data.groups, np.arange(len(data.y))
        count = len(np.unique(units))
    folds = settings.folds or min(default_folds(len(data.y)), max(2, count))
    if folds > count:
        kind = "groups" if data.groups is not None else "rows" if count == len(data.y) else "different rows"
        advice = f" Use --folds {count} or fewer." if count >= 2 else ""
        raise InputError(f"{data.name} has too few {kind} for {folds} folds: {count}.{advice}")
    rng = np.random.default_rng(settings.seed)
    dealt = np.array([assign_folds(data.y, units, folds, rng) for _ in range(settings.repeats)])
    notes = []
    if repeated := len(copies) - len(np.unique(copies)):
        what = "1 row is an exact copy of another" if repeated == 1 else f"{repeated:,} rows are exact copies"
        notes.append(f"{what}. Copies share a fold, so that no learner is tested on a row it has seen.")
    return Splits(
        dealt, units, (*notes, *_rare_classes(data, folds)), "shuffled" if data.groups is None else "groups"
    )


def inner_splits(
    y: np.ndarray, units: np.ndarray, in_time: bool, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    count = min(INNER_FOLDS, len(np.unique(units)))
    fold_of = assign_folds(y, units, count, rng)
    for fold in range(count):
        yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)


def default_folds(rows: int) -> int:
    """Ten, but fewer where folds would be nearly empty, or so large that fewer say as much."""
    return 5 if rows > 10_000 else min(10, max(2, rows // 3))


def assign_folds(y: np.ndarray, units: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. No fold is empty, provided that there are as many units as folds."""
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


def subsample(y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """About `size` rows in their own order, stratified, with a rare class keeping up to ten."""
    if len(y) <= size:
        return np.arange(len(y))
    classes = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
    return np.sort(np.concatenate([rows[: max(10, round(len(rows) * size / len(y)))] for rows in classes]))


def unrevealing(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Held-out rows in the order of their values, since a sorted file's order gives the labels away."""
    return rows[np.argsort(row_keys(data.X[rows]), kind="stable")]


def row_keys(X: np.ndarray) -> np.ndarray:
    """One sortable value a row, equal where rows are. Adding 0 makes -0.0 into 0.0."""
    canonical = np.ascontiguousarray(np.nan_to_num(X, nan=np.inf) + 0.0)
    return canonical.view(f"V{canonical.itemsize * X.shape[1]}").ravel()


def _copies(X: np.ndarray) -> np.ndarray:
    """A number a row, shared by exact copies, unless so few rows are possible that chance explains them."""
    possible = 1.0
    for column in X.T:
        possible *= _possible_values(np.unique(column))
        if possible >= 100 * len(X):
            _, first, inverse = np.unique(row_keys(X), return_index=True, return_inverse=True)
            return first[inverse]
    return np.arange(len(X))


def _possible_values(distinct: np.ndarray) -> float:
    """A few values are all there are. Many lie on a scale of even steps, or else are continuous."""
    if len(distinct) < FEW_VALUES:
        return len(distinct)
    gaps = np.diff(distinct[~np.isnan(distinct)] / 2)
    with np.errstate(all="ignore"):
        steps = gaps / gaps.min()
        return float(steps.sum()) + 1 if (abs(steps - steps.round()) < 0.1).all() else math.inf


def _join(copies: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """The coarsest units that part neither copies nor groups."""
    if groups is None:
        return copies
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups = np.unique(groups, return_inverse=True)[1]
    count = groups.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, groups[copies])), shape=(count, count))
    return connected_components(links, directed=False)[1][groups]


def _given_split(data: Dataset, copies: np.ndarray, units: np.ndarray) -> Splits:
    train = len(data.y) - data.test_rows
    notes = []
    if seen := int((copies[train:] < train).sum()):
        notes.append(
            f"{seen:,} of the test rows are exact copies of training rows, which flatters every learner."
        )
    if data.groups is not None and (both := np.intersect1d(data.groups[:train], data.groups[train:]).size):
        raise InputError(
            f"{data.name}: {both} groups of '{data.group_name}' are in both the training and the test rows. "
            "Move each group to one side, or use --drop instead of --group."
        )
    for label in np.setdiff1d(data.y[train:], data.y[:train]):
        notes.append(f"Class {data.classes[label]} is only in the test rows, where it counts as an error.")
    return Splits(np.where(np.arange(len(data.y)) < train, TRAIN_ONLY, 0)[None], units, tuple(notes), "test")


def _rare_classes(data: Dataset, folds: int) -> list[str]:
    counts = np.bincount(data.y, minlength=len(data.classes))
    rare = [(name, count) for name, count in zip(data.classes, counts, strict=True) if 0 < count < folds]
    if not rare:
        return []
    listed = ", ".join(f"{name} ({count})" for name, count in rare[:8]) + (", ..." if len(rare) > 8 else "")
    alone = " A class's only row cannot be learnt, and counts as an error." if 1 in counts else ""
    return [f"Rare classes, with fewer rows than folds: {listed}.{alone}"]
