"""Choosing a split that suits the rows, and making it once for all learners."""

import math
import shlex
from dataclasses import replace
from typing import Any

import numpy as np

from marginlab.data import dependence
from marginlab.data.copies import find_copies, join
from marginlab.data.dataset import Dataset
from marginlab.engine.splits import Splits
from marginlab.errors import InputError, describe
from marginlab.evaluation.folds import (
    TRAIN_ONLY,
    assign_folds,
    cut_blocks,
    cut_periods,
    past_and_future,
    without_kin,
)
from marginlab.options import require
from marginlab.settings import Settings
from marginlab.words import listed

SPLITS = ("auto", "shuffled", "blocks", "time")
# Above this many rows, one test on a fifth of them says as much as cross-validation would.
HOLD_OUT_ROWS = 100_000


def make_splits(data: Dataset, settings: Settings) -> Splits:
    """Split a dataset as the settings ask, or for `auto`, as its rows need."""
    wanted, copies = settings.split, find_copies(data)
    if not isinstance(wanted, str):
        return _by_splitter(data, wanted, copies)
    require(wanted in SPLITS, "--split must be auto, shuffled, blocks or time.")
    if data.times is not None and "time" not in data.inferred:
        require(wanted != "shuffled", "--time and --split shuffled ask for different splits. Leave one out.")
        wanted = "time" if wanted == "auto" else wanted
    if wanted != "auto" and "group" in data.inferred:
        data = replace(data, groups=None)
    is_own_test = data.test_rows and settings.folds is None and settings.repeats == 1
    if is_own_test and not (wanted in ("blocks", "time") and data.published):
        return _given_test_set(data, copies)
    kin = copies if data.groups is None else _independent(data.groups, copies)
    in_file = np.arange(len(data.y))
    in_time = in_file if data.times is None else np.argsort(data.times, kind="stable")
    order, reasons = in_time, []
    if data.groups is not None and "group" in data.inferred:
        reasons.append(f"{data.inferred['group']}, so no subject is on both sides of a split.")
    if wanted == "auto" and not data.published and (data.groups is None or reasons):
        if data.times is not None and dependence.neighbours_depend(data, in_time, kin):
            wanted = "time"
            reasons.append(f"Rows close in '{data.time_name}' depend on each other, so training comes first.")
        elif dependence.neighbours_depend(data, in_file, kin):
            wanted, order = "blocks", in_file
            reasons.append("Neighbouring rows depend on each other, so each fold is a block of them.")
    if wanted == "time":
        splits = _by_time(data, settings)
    elif wanted == "blocks":
        splits = _by_blocks(data, settings, order, copies)
    else:
        splits = _shuffled(data, settings, kin)
    splits = _kept_apart(splits, copies if data.groups is None or splits.units is kin else kin)
    if data.groups is not None:
        kind = "groups" if splits.kind == "shuffled" else splits.kind
        splits = replace(splits, kind=kind, group_name=data.group_name)
    notes = *_copies_note(copies), *splits.notes
    return replace(splits, notes=notes, explanation=_explanation(data, reasons))


def default_folds(rows: int) -> int:
    """Choose ten folds, or fewer where they would be nearly empty, or so large that fewer say as much."""
    return 5 if rows > 10_000 else min(10, max(2, rows // 3))


def _shuffled(data: Dataset, settings: Settings, units: np.ndarray) -> Splits:
    count = len(np.unique(units))
    kind = "groups" if data.groups is not None else "rows" if count == len(data.y) else "different rows"
    folds, rng = _count_folds(data, settings, count, kind), np.random.default_rng(settings.seed)
    assigned = np.array([assign_folds(data.y, units, folds, rng) for _ in range(settings.repeats)])
    if _is_held_out_once(data, settings) and count >= 100:
        assigned = np.where(assigned == 0, 0, TRAIN_ONLY)
    return Splits(assigned, units, tuple(_rare_classes(data, folds)))


def _independent(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Join groups that share a copy, unless common rows would chain many of them into one."""
    joined = join(groups, copies)
    return joined if 2 * len(np.unique(joined)) >= len(np.unique(groups)) >= 20 else groups


def _kept_apart(splits: Splits, kin: np.ndarray) -> Splits:
    """See that no split trains on the kin of its test rows, where the units do not see to that already."""
    _, first, kin = np.unique(kin, return_index=True, return_inverse=True)
    if (splits.units == splits.units[first[kin]]).all():
        return splits
    folds, training, count = np.full_like(splits.folds, TRAIN_ONLY), [], splits.fold_count
    for repeat, row in enumerate(folds):
        pairs = without_kin(map(splits.rows, range(repeat * count, (repeat + 1) * count)), kin)
        for fold, (train, test) in enumerate(pairs):
            row[test] = fold
            training.append(train)
    is_whole = len(training) == len(folds) * (folds.max() + 1) > 0
    require(
        is_whole, "Too few rows are unrelated to the test rows. Leave out --repeats, or use --split shuffled."
    )
    return replace(splits, folds=folds, training=tuple(training), kin=kin)


def _explanation(data: Dataset, reasons: list[str]) -> str:
    """Say why the rows were not shuffled, and how to undo that."""
    undo = "--split shuffled undoes this"
    names = [*data.ignored, *(each.name for each in data.features)]
    if "group" in data.inferred and data.group_name not in names:
        undo += f", and --keep {shlex.quote(str(data.group_name))} makes it a feature"
    return " ".join([*reasons, f"{undo}."]) if reasons else ""


def _by_blocks(data: Dataset, settings: Settings, order: np.ndarray, copies: np.ndarray) -> Splits:
    folds = _count_folds(data, settings, int(np.bincount(data.y).max()), "rows in a class")
    is_once = _is_held_out_once(data, settings)
    each = dependence.BLOCKS if is_once else math.ceil(dependence.BLOCKS / folds)
    blocks = cut_blocks(data.y, order, folds * each, dependence.breaks(data, order))[copies]
    assigned = np.unique(blocks // each, return_inverse=True)[1]
    require(assigned.max() > 0, f"{data.name} has too few different rows for blocks. Use --split shuffled.")
    assigned = np.where(assigned == assigned.max(), 0, TRAIN_ONLY) if is_once else assigned
    notes = *_rare_classes(data, folds), *_no_repeats(settings)
    return Splits(assigned[None], blocks, notes, "blocks")


def _by_time(data: Dataset, settings: Settings) -> Splits:
    times = np.arange(len(data.y)) if data.times is None else data.times
    ranks = np.unique(times, return_inverse=True)[1]
    count = _count_folds(data, settings, int(ranks.max()), "different times", least=1)
    periods = cut_periods(ranks, 1, 0.8) if _is_held_out_once(data, settings) else cut_periods(ranks, count)
    training = tuple(train for train, _ in past_and_future(data.y, ranks, periods))
    past = np.mean(periods == TRAIN_ONLY)
    clusters = periods if periods.max() >= 9 else cut_periods(ranks, 10, past)
    return Splits(periods[None], ranks, _no_repeats(settings), "time", "", training, clusters - TRAIN_ONLY)


def _given_test_set(data: Dataset, copies: np.ndarray) -> Splits:
    train, units = len(data.y) - data.test_rows, copies
    notes, caveats = [], []
    if seen := int((copies[train:] < train).sum()):
        notes.append(
            f"{seen:,} of the test rows are exact copies of training rows, which flatters every learner."
        )
    if data.groups is not None:
        units = _independent(data.groups, copies)
        if both := np.intersect1d(data.groups[:train], data.groups[train:]).size:
            shared = f"{both} groups of '{data.group_name}' are in both the training and the test rows"
            advice = "Move each group to one side, or use --drop instead of --group."
            require("group" in data.inferred, f"{data.name}: {shared}. {advice}")
            caveats.append(f"{shared}, so new groups may do worse.")
    for label in np.setdiff1d(data.y[train:], data.y[:train]):
        notes.append(f"Class {data.classes[label]} is only in the test rows, where it counts as an error.")
    folds = np.where(np.arange(len(data.y)) < train, TRAIN_ONLY, 0)[None]
    splits = Splits(folds, units, tuple(notes), "test", caveats=tuple(caveats))
    return replace(splits, group_name=data.group_name, test_name=data.test_name)


def _by_splitter(data: Dataset, splitter: Any, copies: np.ndarray) -> Splits:
    """Take a scikit-learn splitter's splits. Outside whole repeats, a row is tested only the first time."""
    name, rows = type(splitter).__name__, np.arange(len(data.y))
    try:
        pairs = [(rows[train], rows[test]) for train, test in splitter.split(data.X, data.y, data.groups)]
    except Exception as error:
        raise InputError(f"The splitter {name} cannot split {data.name}: {describe(error)}") from error
    is_sound = all(len(a) and len(b) and not np.intersect1d(a, b).size for a, b in pairs)
    require(bool(pairs) and is_sound, f"{name} must give training rows, and other rows to test.")
    times_tested = np.bincount(np.concatenate([test for _, test in pairs]), minlength=len(rows))
    repeats = int(times_tested.max())
    for count in (len(pairs) // repeats, len(pairs)):
        folds, training = np.full((math.ceil(len(pairs) / count), len(rows)), TRAIN_ONLY), []
        for at, (train, test) in enumerate(pairs):
            if len(new := test[folds[at // count, test] == TRAIN_ONLY]):
                folds[at // count, new] = folds[at // count].max() + 1
                training.append(train)
        if ((folds != TRAIN_ONLY).sum(axis=0) == times_tested).all() and set(times_tested) <= {0, repeats}:
            break
    splits = Splits(folds, copies, (), "shuffled", f"The splits are those of {name}.", tuple(training))
    if all(train.max() < test.min() for train, test in pairs):
        return replace(
            splits, kind="time", units=rows, clusters=folds[0] - TRAIN_ONLY if len(pairs) > 1 else None
        )
    if data.groups is not None:
        return replace(splits, kind="groups", units=data.groups, group_name=data.group_name)
    return splits


def _count_folds(data: Dataset, settings: Settings, most: int, kind: str, least: int = 2) -> int:
    folds = settings.folds or min(default_folds(len(data.y)), max(least, most))
    advice = f" Use --folds {most} or fewer." if most >= 2 else ""
    require(folds <= most, f"{data.name} has too few {kind} for {folds} folds: {most}.{advice}")
    return folds


def _is_held_out_once(data: Dataset, settings: Settings) -> bool:
    return len(data.y) > HOLD_OUT_ROWS and settings.folds is None and settings.repeats == 1


def _no_repeats(settings: Settings) -> tuple[str, ...]:
    if settings.repeats == 1:
        return ()
    return ("--repeats does not apply, since this split has nothing to shuffle.",)


def _copies_note(copies: np.ndarray) -> list[str]:
    if not (repeated := np.count_nonzero(copies != np.arange(len(copies)))):
        return []
    what = "1 row is an exact copy of another" if repeated == 1 else f"{repeated:,} rows are exact copies"
    return [f"{what}. No learner is tested on a row whose copy it was trained on."]


def _rare_classes(data: Dataset, folds: int) -> list[str]:
    counts = np.bincount(data.y, minlength=len(data.classes))
    rare = [(name, count) for name, count in zip(data.classes, counts, strict=True) if 0 < count < folds]
    if not rare:
        return []
    names = listed((f"{name} ({count})" for name, count in rare), 8)
    alone = " A class's only row cannot be learnt, and counts as an error." if 1 in counts else ""
    return [f"Rare classes, with fewer rows than folds: {names}.{alone}"]
