"""The class of each row, in the training table and then in the test table."""

from dataclasses import dataclass, replace

import numpy as np

from marginlab.data.categories import code, label_gaps, lookalikes
from marginlab.data.cells import GAPS, is_plain_number, quote
from marginlab.data.numbers import as_numbers, tally
from marginlab.data.roles import role_of
from marginlab.data.table import Column, Table, counted, listed
from marginlab.data.target import check_classes
from marginlab.errors import InputError


@dataclass(frozen=True, eq=False)
class Labelled:
    """The rows of a table that have a label. `gaps` are the words that stood for none."""

    table: Table
    classes: tuple[str, ...]
    y: np.ndarray
    gaps: set[str]
    notes: list[str]


def label_rows(table: Table, target: int, training: Labelled | None = None) -> Labelled:
    column = _tidied(table, target) if training is None else table.columns[target]
    if column.words is None:
        as_numbers(table, column)
    gaps = label_gaps(column, table.columns) | (training.gaps if training else set())
    known = training.classes if training else ()
    coding = code(column, gaps, known)
    classes, has_label = coding.levels, coding.codes >= 0
    y, notes = coding.codes[has_label], []

    if training is None:
        is_numeric = column.kind != "category" and all(map(is_plain_number, classes))
        check_classes(table, column, classes, y, np.array(classes, dtype=float) if is_numeric else None)
        if alike := lookalikes(classes):
            notes.append(f"The labels {listed(alike)} look alike, and are kept as different classes.")
        if words := [label for label in classes if label.lower() in GAPS and label[0].isalpha()]:
            notes.append(
                f"Read as a class, not as a missing label: {listed(words)}. An empty cell marks that."
            )
    elif not len(y):
        raise InputError(
            f"{table.name} has no labels in column {quote(column.name)}. A test file needs the true classes."
        )
    elif new := classes[len(known) :]:
        if len(new) > 1 and y.min() >= len(known):
            raise InputError(
                f"{table.name} has the labels {listed(new, 4)}, but {training.table.name} has "
                f"{listed(known, 4)}. Use the same labels in both."
            )
        notes.append(
            f"Only {table.name} has the class {listed(new)}, so every learner gets those rows wrong."
        )
    if respelt := [f"{quote(a)} as {quote(b)}" for a, b in coding.respelt.items()]:
        notes.append(
            f"Read the label {', '.join(respelt[:4])}{', ...' * (len(respelt) > 4)} in {table.name}."
        )
    if not has_label.all():
        missing = table.lines[~has_label]
        notes.append(
            f"Left out {counted(len(missing), 'row')} of {table.name} with no label "
            f"(the first is {table.unit} {missing[0]})."
        )
        table = table.take(has_label)
    return Labelled(table, classes, y, gaps, notes)


def _tidied(table: Table, target: int) -> Column:
    """Amounts such as 1,5 or $20 become numbers, so that a continuous target is seen to be one."""
    column = table.columns[target]
    if column.words is None or column.kind == "category":
        return column
    counts = tally(column)
    if len(counts.numbers) <= 20 or not role_of(table, target).numeric:
        return column
    return replace(column, values=as_numbers(table, column), words=None)
