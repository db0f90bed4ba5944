"""Reading the target of the training rows, and refusing one that holds no classes."""

from dataclasses import replace

import numpy as np

from marginlab.data.cells import BLANKS, GAPS, is_number, is_plain_number
from marginlab.data.dataset import NumberRule
from marginlab.data.limits import MAX_CLASSES
from marginlab.data.schema.categories import Coding, learn_levels, lookalikes, missing_words
from marginlab.data.schema.numbers import read_numbers
from marginlab.data.schema.roles import FORMULAS, Role
from marginlab.data.schema.target import FEW
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError
from marginlab.words import counted, listed, quote, quoted

STRAY = 10  # A label on more rows than this is a class, however large the others are.


def learn_classes(
    table: RawTable, target: int, role: Role, markers: set[str], all_labels: bool
) -> tuple[Coding, list[str]]:
    """Code the labels, with notes. The file's numbers use `markers` for a missing value."""
    column = table[target]
    if role.unfit == FORMULAS:
        raise InputError(
            f"{table.name}: column {quote(column.name)} holds formulas with no saved values. Open the "
            "workbook in a spreadsheet and save it again, or name another --target."
        )
    if column.words is None and role.values is None:
        read_numbers(table, column, NumberRule())  # Refuses an infinite label.
    words = {word for word in column.words or () if word.lower() not in GAPS}
    if len(words) > FEW and role.values is not None and not all(map(str.isdigit, words)):
        column = Column(column.name, role.values)  # So that amounts such as $20 are seen to be continuous.

    # NA or None can be a class. It is missing where the labels are numbers, or the features use it so.
    doubtful = set(column.words or ()) - words - ({"-"} if "+" in words else set())
    if len(words) < 2 or not all(map(is_number, words)):
        others = [each for at, each in table.columns.items() if at != target and doubtful]
        used = markers.union(*(missing_words(each, markers) for each in others))
        doubtful = {word for word in doubtful if word.lower() in BLANKS or word in used}
    coding = learn_levels(column, {""} | (set() if column.kind == "category" else doubtful))
    _check(table, column, coding.levels, coding.codes[coding.codes >= 0])
    notes = label_notes(table, coding)
    if not all_labels:
        coding, stray = without_strays(table, coding, np.bincount(coding.codes[coding.codes >= 0]))
        notes += stray
    if alike := lookalikes(coding.levels):
        notes.append(f"The labels {quoted(alike)} look alike, and are kept as different classes.")
    if kept := [label for label in coding.levels if label.lower() in GAPS and label[0].isalpha()]:
        notes.append(f"Read as a class, not as a missing label: {quoted(kept)}. An empty cell marks that.")
    return coding, notes


def without_strays(
    table: RawTable, coding: Coding, counts: np.ndarray, known: int = 0
) -> tuple[Coding, list[str]]:
    """Set aside the few rows whose labels are far rarer than any class, with a note that names them.

    Args:
        counts: The rows of each label, in the whole dataset.
        known: How many of the first labels are classes already.
    """
    sizes = np.sort(counts)
    is_gap = (sizes[1:-1] >= np.maximum(STRAY, 5 * sizes[:-2])) & (sizes[:-2] <= STRAY)
    is_gap &= sizes.cumsum()[:-2] <= max(1, sizes.sum() / 50)
    is_stray = (counts <= sizes[:-2][is_gap].max(initial=0)) & (np.arange(len(counts)) >= known)
    if not is_stray.any():
        return coding, []
    rows = np.flatnonzero(np.append(is_stray, False)[coding.codes])
    names = np.array(coding.levels, dtype=object)
    codes = np.append(np.where(is_stray, -1, np.cumsum(~is_stray) - 1), -1)[coding.codes]
    note = (
        f"Set aside {counted(len(rows), 'row')} of {table.name} labelled {quoted(names[is_stray], 4)}, "
        f"too few for a class ({table.unit} {listed(map(str, table.lines[rows]), 4)}); "
        "--all-labels keeps every label."
    )
    return replace(coding, levels=tuple(names[~is_stray]), codes=codes), [note]


def label_notes(table: RawTable, coding: Coding) -> list[str]:
    """Say which labels were respelt, and which rows have none."""
    notes = []
    if respelt := [f"{quote(word)} as {quote(label)}" for word, label in coding.respelt.items()]:
        notes.append(f"Read the label {listed(respelt, 4)} in {table.name}.")
    if len(missing := table.lines[coding.codes < 0]):
        rows = f"{counted(len(missing), 'row')} of {table.name}"
        notes.append(f"Left out {rows} with no label (the first is {table.unit} {missing[0]}).")
    return notes


def _check(table: RawTable, column: Column, classes: tuple[str, ...], y: np.ndarray) -> None:
    about, count = f"{table.name}: the target {quote(column.name)}", len(classes)
    instead = "choose another column with --target."
    if count < 2:
        holds = f"has only one class, {quote(classes[0])}, and training needs two" if count else "is empty"
        raise InputError(f"{about} {holds}. Add rows of each class, or {instead}")
    if count == len(y) < len(table.lines) / 2:
        raise InputError(f"{about} names each class once, and is empty elsewhere. Fill it in on every row.")
    if column.kind != "category" and all(map(is_plain_number, classes)):
        values = np.array(classes, dtype=float)
        is_thin = np.median(np.bincount(y)) < 5 or (count > 100 and np.ptp(values) >= count)
        if count > min(FEW, max(2, len(y) / 2)) if (values % 1).any() else count > FEW and is_thin:
            raise InputError(
                f"{about} is continuous, with {count:,} different values: that is regression, and "
                f"marginlab does classification. Cut it into classes, or {instead}"
            )
    if count > max(FEW, len(y) / 2):
        raise InputError(f"{about} has {count:,} values in {len(y):,} rows, too many for classes: {instead}")
    if count > MAX_CLASSES:
        raise InputError(f"{about} has {count:,} classes, over the limit of {MAX_CLASSES:,}. Merge some.")
