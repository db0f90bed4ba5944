"""The two ways in: `load` for a dataset, and `read_rows` for new rows that should be read like it."""

import os
from collections.abc import Collection
from dataclasses import replace
from os.path import expanduser
from pathlib import Path
from typing import Any

from marginlab.data.cells import GAPS
from marginlab.data.dataset import Dataset, Schema
from marginlab.data.options import Reading
from marginlab.data.readers import files, frames, libsvm
from marginlab.data.readers.labelfile import join_labels
from marginlab.data.schema.apply import Rows, align, code_rows
from marginlab.data.schema.categories import apply_levels
from marginlab.data.schema.holdout import with_test
from marginlab.data.schema.identifier import find_identifier, identifier_of
from marginlab.data.schema.learn import learn
from marginlab.data.schema.notes import column_notes
from marginlab.data.schema.subjects import number_groups
from marginlab.data.table import RawTable
from marginlab.errors import InputError
from marginlab.options import require


def load(source: Any, reading: Reading = Reading(), name: str | None = None) -> Dataset:  # noqa: B008
    """Read a path, a DataFrame, an (X, y) pair or a Dataset. Whatever is wrong with it is an InputError."""
    table, key = _table(source, name or "data", reading.encoding, reading.sheet), reading.target
    header = table.names if table.named else []
    if isinstance(key, str | os.PathLike) and key not in table.names and os.path.isfile(expanduser(key)):
        table = join_labels(table, _table(key, "", reading.encoding, expected=header))
        reading, header = replace(reading, target=None), table.names if table.named else []
    test = None
    if reading.test is not None:
        test = _table(reading.test, "the test data", reading.encoding, expected=header)
        if table.first_index is not None and test.first_index is not None:  # Neither need reach every index.
            stop = max(table.first_index + len(table.names), test.first_index + len(test.names)) - 1
            table = libsvm.with_indices(table, min(table.first_index, test.first_index), stop)
    if isinstance(source, Dataset):
        return replace(_reread(source, table, test, reading), name=name or source.name)
    data = replace(_read(table, test, reading), name=name or table.name)
    if isinstance(source, str | os.PathLike):
        return data
    labels = frames.labels_of(source, table.names.index(data.target), data.classes)
    return replace(data, labels=labels, index=frames.joined_index(data, source, reading.test))


def read_rows(schema: Schema, source: Any, name: str = "X") -> Rows:
    """Read new rows as the training rows were read. No row's values depend on the others.

    Args:
        schema: That of the training Dataset.
        source: A file of any format, a DataFrame, an array, a sparse matrix or a list of texts. Named columns
            may come in any order, and the target may be absent.
        name: What messages call data that is not in a file.
    """
    expected = [*(feature.name for feature in schema.features), schema.target]
    if isinstance(source, str | os.PathLike):
        known = {each.lower() for each in expected if schema.named}
        classes = schema.classes if [each.is_text for each in schema.features] == [True] else ()
        table = files.read_file(Path(expanduser(source)), None, schema.encoding, known, classes)
    elif isinstance(source, Dataset):
        table = frames.dataset_table(source)
    else:
        table = frames.rows_table(name, source)
    identifier = find_identifier(table, expected) if schema.named else None
    table, places = align(schema, table, identifier=identifier)
    rows = code_rows(schema, table, places)
    rows = replace(
        rows, notes=table.notes + rows.notes, classes=schema.classes, index=frames.index_of(source)
    )
    rows = replace(rows, identifier=identifier_of(table, identifier))
    if schema.target not in places:
        return rows
    labels = apply_levels(table[places[schema.target]], schema.classes, GAPS)
    is_by_position = not table.named and table.target is None
    if is_by_position and labels.are_all_new(len(schema.classes)):
        raise InputError(f"{table.name} has no known label. It needs the same columns as the training data.")
    return replace(rows, y=labels.codes, classes=labels.levels) if (labels.codes >= 0).any() else rows


def _table(
    source: Any, name: str, encoding: str | None, sheet: Any = None, expected: Collection[str] | None = None
) -> RawTable:
    if isinstance(source, str | os.PathLike):
        expected = None if expected is None else {each.lower() for each in expected}
        return files.read_file(Path(expanduser(source)), sheet, encoding, expected)
    require(sheet is None, f"--sheet: {name} is not a workbook, so it has no sheets. Leave the option out.")
    if isinstance(source, Dataset):
        return frames.dataset_table(source)
    if isinstance(source, tuple | list) and len(source) == 2:
        return frames.pair_table(name, *source)
    kind = type(source).__name__
    require(hasattr(source, "columns"), f"Cannot read a {kind}. Give a path, a DataFrame or an (X, y) pair.")
    return frames.rows_table(name, source)


def _read(table: RawTable, test: RawTable | None, reading: Reading, settled: bool = False) -> Dataset:
    data, subjects = learn(table, reading, settled)
    data = data if test is None else with_test(data, test, subjects, reading.all_labels)
    if data.groups is not None:
        data = replace(data, groups=number_groups(data.groups))
    return replace(data, notes=(*data.notes, *column_notes(data)))


def _reread(given: Dataset, table: RawTable, test: RawTable | None, reading: Reading) -> Dataset:
    """Apply the options to a Dataset. A test set given now replaces its own, whose rows join the training."""
    taken = {table.find(key, "--drop") for key in reading.drop}
    taken |= set() if reading.target is None else {table.find(reading.target, "--target")}
    own = [name for name, values in (("group", given.groups), ("time", given.times)) if values is not None]
    inferred: dict[str, str] = {}
    for at, option in enumerate(own, len(given.features) + 1):
        if at not in taken and (key := getattr(reading, option)) is None:
            reading = replace(reading, **{option: table.names[at]})  # type: ignore[arg-type]
            inferred |= {option: given.inferred[option]} if option in given.inferred else {}
        elif at not in taken and table.find(key, f"--{option}") != at:
            reading = replace(reading, drop=(*reading.drop, table.names[at]))
    if test is None and given.test_rows:
        table, test = table.take(slice(-given.test_rows)), table.take(slice(-given.test_rows, None))
    data = _read(table, test, replace(reading, all_labels=True), settled=True)
    return replace(
        data,
        lines=None if given.lines is None else data.lines,
        ignored={**given.ignored, **data.ignored},
        notes=tuple(dict.fromkeys(given.notes + data.notes)),
        sources=given.sources + data.sources,
        test_name=given.test_name if reading.test is None else data.test_name,
        inferred=inferred,
        caveats=given.caveats if data.target == given.target and not taken else (),
        published=given.published,
        labels=given.labels if data.classes == given.classes else None,
        schema=given.schema if data.target == given.target and given.schema.columns else data.schema,
    )
