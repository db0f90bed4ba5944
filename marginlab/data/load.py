"""The two ways in: `load` for a dataset, and `read_rows` for new rows that should be read like it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marginlab.data.dataset import Dataset, Schema
from marginlab.data.options import Reading
from marginlab.errors import InputError

if TYPE_CHECKING:
    from marginlab.data.schema.apply import Rows
    from marginlab.data.table import RawTable

# The readers are imported where they are used: a shipped dataset needs none, and so no pandas.


def load(source: Any, reading: Reading = Reading(), name: str | None = None) -> Dataset:  # noqa: B008
    """Read a path, a DataFrame, an (X, y) pair or a Dataset. Whatever is wrong with it is an InputError."""
    given = source if isinstance(source, Dataset) else None
    if (
        given
        and reading.test is None
        and not any(each not in (None, (), []) for each in vars(reading).values())
    ):
        return given if name in (None, given.name) else replace(given, name=str(name))
    from marginlab.data.readers import libsvm
    from marginlab.data.readers.labelfile import join_labels
    from marginlab.data.schema.holdout import with_test
    from marginlab.data.schema.learn import learn
    from marginlab.data.schema.notes import column_notes

    table = _table(source, name or "data", reading)
    if _is_path(key := reading.target) and key not in table.names and os.path.isfile(os.path.expanduser(key)):
        table = join_labels(table, _table(key, "", Reading(encoding=reading.encoding), ()))
        reading = replace(reading, target=None)
    test = None
    if reading.test is not None:
        test = _table(
            reading.test, "the test data", Reading(encoding=reading.encoding), table.names * table.named
        )
        if table.first_index is not None and test.first_index is not None:  # Neither need reach every index.
            stop = max(table.first_index + len(table.names), test.first_index + len(test.names)) - 1
            table = libsvm.with_indices(table, min(table.first_index, test.first_index), stop)
    if given:
        reading = _with_own_columns(given, table, reading)
        if test is None and given.test_rows:
            table, test = table.take(slice(-given.test_rows)), table.take(slice(-given.test_rows, None))
    data, groups = learn(table, reading, settled=given is not None)
    data = data if test is None else with_test(data, test, groups)
    data = replace(data, name=name or data.name, notes=(*data.notes, *column_notes(data)))
    if not given:
        return data
    is_same = {"group": data.group_name == given.group_name, "time": data.time_name == given.time_name}
    return replace(
        data,
        lines=None if given.lines is None else data.lines,
        ignored={**given.ignored, **data.ignored},
        notes=tuple(dict.fromkeys(given.notes + data.notes)),
        sources=(given.sources if reading.test is None else given.sources[:1]) + data.sources,
        inferred={key: why for key, why in given.inferred.items() if is_same[key]},
        caveats=given.caveats,
        published=given.published,
        schema=given.schema if data.target == given.target else data.schema,
    )


def read_rows(schema: Schema, source: Any, name: str = "X") -> "Rows":
    """Read new rows as the training rows were read. No row's values depend on the others.

    Args:
        schema: That of the training Dataset.
        source: A file of any format, a DataFrame, an array, a sparse matrix or a list of texts. Named columns
            may come in any order, and the target may be absent.
        name: What messages call data that is not in a file.
    """
    from marginlab.data.cells import GAPS
    from marginlab.data.readers.frames import rows_table
    from marginlab.data.schema.apply import align, code_rows
    from marginlab.data.schema.categories import apply_levels

    names = [*(feature.name for feature in schema.features), schema.target] * schema.named
    is_whole = _is_path(source) or isinstance(source, Dataset)
    table = (
        _table(source, name, Reading(encoding=schema.encoding), names)
        if is_whole
        else rows_table(name, source)
    )
    table, places = align(schema, table)
    rows = code_rows(schema, table, places)
    rows = replace(rows, notes=table.notes + rows.notes, classes=schema.classes)
    if schema.target not in places:
        return rows
    labels = apply_levels(table[places[schema.target]], schema.classes, GAPS)
    return replace(rows, y=labels.codes, classes=labels.levels) if labels.codes.max(initial=-1) >= 0 else rows


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _table(source: Any, name: str, reading: Reading, expected: Any = None) -> "RawTable":
    from marginlab.data.readers import files, frames

    if _is_path(source):
        expected = None if expected is None else {each.lower() for each in expected}
        return files.read_file(Path(os.path.expanduser(source)), reading.sheet, reading.encoding, expected)
    if reading.sheet is not None:
        raise InputError(f"--sheet: {name} is not a workbook, so it has no sheets. Leave the option out.")
    if isinstance(source, Dataset):
        return frames.dataset_table(source)
    if isinstance(source, tuple | list) and len(source) == 2:
        return frames.pair_table(name, *source)
    if not hasattr(source, "columns"):
        raise InputError(
            f"Cannot read data from a {type(source).__name__}. Give a path, a DataFrame or (X, y)."
        )
    return frames.rows_table(name, source)


def _with_own_columns(data: Dataset, table: "RawTable", reading: Reading) -> Reading:
    """Keep a Dataset's groups and times, unless the options give them another use or name others."""
    taken = {table.find(key, "--drop") for key in reading.drop}
    taken |= set() if reading.target is None else {table.find(reading.target, "--target")}
    options = [option for option, own in (("group", data.groups), ("time", data.times)) if own is not None]
    for at, option in enumerate(options, len(data.features) + 1):
        if at not in taken and (key := getattr(reading, option)) is None:
            reading = replace(reading, **{option: table.names[at]})  # type: ignore[arg-type]
        elif at not in taken and table.find(key, f"--{option}") != at:
            reading = replace(reading, drop=(*reading.drop, table.names[at]))
    return reading
