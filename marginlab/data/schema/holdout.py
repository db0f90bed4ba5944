"""Adding a test table to a Dataset, by the Schema of its training rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from marginlab.data.cells import GAPS
from marginlab.data.dataset import Dataset
from marginlab.data.schema.apply import align, code_rows
from marginlab.data.schema.categories import apply_levels
from marginlab.data.schema.identifier import identifier_of
from marginlab.data.schema.labels import label_notes, without_strays
from marginlab.data.schema.learn import subject_keys
from marginlab.data.schema.roles import role_of
from marginlab.data.schema.subjects import Subjects
from marginlab.data.schema.times import as_times
from marginlab.data.table import RawTable
from marginlab.errors import InputError
from marginlab.words import quote, quoted


def with_test(data: Dataset, test: RawTable, subjects: Subjects | None, all_labels: bool) -> Dataset:
    """Append the labelled rows of `test` to what `learn` gave. In time they follow every training row."""
    test, places = align(data.schema, test, data.group_name)
    if lacking := {data.target, None if "group" in data.inferred else data.group_name} - {None, *places}:
        raise InputError(f"{test.name} has no column {quote(str(lacking.pop()))}. A test file needs it too.")
    labels = apply_levels(test[places[data.target]], data.classes, GAPS)
    new = labels.levels[len(data.classes) :]
    if labels.codes.max() < 0:
        raise InputError(f"{test.name} has no labels in {quote(data.target)}. A test file needs the classes.")
    if labels.are_all_new(len(data.classes)):
        raise InputError(
            f"{test.name} has the labels {quoted(new, 4)}, but {data.name} has {quoted(data.classes, 4)}. "
            "Use the same labels in both."
        )
    notes = label_notes(test, labels)
    if not all_labels and np.isin(labels.codes, range(len(data.classes))).any():
        counts = np.bincount(np.r_[data.y, labels.codes[labels.codes >= 0]])
        labels, stray = without_strays(test, labels, counts, len(data.classes))
        notes += stray
    y, new = labels.codes[labels.codes >= 0], labels.levels[len(data.classes) :]
    if new:
        notes.append(f"Only {test.name} has the class {quoted(new)}, so every learner gets it wrong.")
    test = test if len(y) == len(test.lines) else test.take(labels.codes >= 0)
    rows, keys = code_rows(data.schema, test, places), np.full(len(y), None)
    if subjects and data.group_name in places:
        keys = subject_keys(test, places[data.group_name], subjects)
    early = _too_early(data, test, places[data.time_name]) if data.time_name in places else []
    if data.schema.sparse:
        from scipy.sparse import vstack
    return replace(
        data,
        X=(vstack if data.schema.sparse else np.vstack)([data.X, rows.X]),
        y=np.r_[data.y, y],
        classes=labels.levels,
        features=rows.features,
        groups=None if data.groups is None else np.r_[data.groups, keys],
        test_rows=len(y),
        lines=np.r_[data.lines, test.lines],
        notes=(*data.notes, *(f"{test.name}: {note}" for note in test.notes + rows.notes), *notes),
        caveats=(*data.caveats, *(f"In {test.name}, {each}." for each in rows.oddities[:4]), *early),
        sources=data.sources + test.paths,
        test_name=test.name,
        identifier=_joined(data.identifier, identifier_of(test, places.get((data.identifier or [""])[0]))),
        times=None if data.times is None else np.r_[data.times, np.full(len(y), data.times.max() + 1)],
    )


def _joined(first: tuple[str, np.ndarray] | None, second: tuple[str, np.ndarray] | None) -> Any:
    return first and second and (first[0], np.r_[first[1], second[1]])


def _too_early(data: Dataset, test: RawTable, position: int) -> list[str]:
    """Warn if the user asked for a test on the future, and the test rows do not lie there."""
    if data.times is None or "time" in data.inferred:
        return []
    early = np.count_nonzero(as_times(test[position], role_of(test, position)) < data.times.max())
    rows = f"{early:,} of the {len(test.lines):,} rows of {test.name}"
    return [f"{rows} are earlier than some training rows, so this is no test on the future."] if early else []
