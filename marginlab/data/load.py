"""The two ways in: `load` for a dataset, and `encode` for new rows that should be coded like it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from marginlab.data.dataset import Dataset, Feature
from marginlab.data.options import Reading
from marginlab.errors import InputError

if TYPE_CHECKING:
    from marginlab.data.table import Table

# The readers are imported where they are used: a shipped dataset needs none, and so no pandas.


def load(source: Any, reading: Reading = Reading(), name: str | None = None) -> Dataset:  # noqa: B008
    """Read a path, a DataFrame, an (X, y) pair or a Dataset. Whatever is wrong with it is an InputError."""
    if isinstance(source, Dataset):
        return _reread(source if name in (None, source.name) else replace(source, name=str(name)), reading)
    from marginlab.data.assemble import assemble
    from marginlab.data.libsvm import widen

    table = _table(source, name or "data", reading.sheet)
    test = _test_table(reading)
    if test is not None:
        table, test = widen(table, test), widen(test, table)
    return replace(assemble(table, test, reading), name=name or table.name)


def encode(features: tuple[Feature, ...], rows: Any) -> np.ndarray:
    """Raw rows coded as Dataset.X is: a DataFrame by name, an array by position. A new category is NaN."""
    from marginlab.data.features import by_name, to_matrix
    from marginlab.data.frames import rows_table

    table = rows_table("X", rows)
    names = [feature.name for feature in features]
    nameless = all(name == f"column {number}" for number, name in enumerate(names, 1))
    if table.named and not (nameless and len(table.columns) == len(names)):
        columns = [
            table.columns[at] for at in by_name(table, names, "It needs every feature of the training data.")
        ]
    elif len(table.columns) == len(names):
        columns = list(table.columns)
    else:
        raise InputError(
            f"X has {len(table.columns)} columns, and the model takes {len(names)}. "
            "Give just its features, in order, or a DataFrame with their names."
        )
    X = to_matrix(table, columns, features).X
    for values, feature in zip(X.T, features, strict=True):
        if feature.levels is not None:
            values[values >= len(feature.levels)] = np.nan
    return X


def _table(source: Any, name: str, sheet: str | int | None = None) -> "Table":
    from marginlab.data import files, frames

    if isinstance(source, str | os.PathLike):
        return files.read_file(Path(os.path.expanduser(source)), sheet)
    if sheet is not None:
        raise InputError(f"--sheet: {name} is not a workbook, so it has no sheets. Leave the option out.")
    if isinstance(source, Dataset):
        return frames.dataset_table(source.name, source)
    if isinstance(source, tuple | list) and len(source) == 2:
        return frames.pair_table(name, *source)
    if hasattr(source, "columns"):
        return frames.rows_table(name, source)
    raise InputError(
        f"Cannot read data from a {type(source).__name__}. Give a path, a DataFrame or an (X, y) pair."
    )


def _test_table(reading: Reading) -> "Table | None":
    """--sheet is about the training file: a test workbook is read from its own main sheet."""
    return None if reading.test is None else _table(reading.test, "the test data")


def _reread(data: Dataset, reading: Reading) -> Dataset:
    """Apply the options to a Dataset. A test set given now replaces its own, whose rows join the training."""
    if (
        reading.test is None
        and replace(reading, keep=tuple(reading.keep), drop=tuple(reading.drop)) == Reading()
    ):
        return data
    from marginlab.data.assemble import assemble

    table, test = _table(data, data.name, reading.sheet), _test_table(reading)
    if test is None and data.test_rows:
        table, test = table.take(slice(-data.test_rows)), table.take(slice(-data.test_rows, None))
    if data.groups is not None:
        own = len(table.columns) - 1
        given = [table.find(key, "--drop") for key in reading.drop]
        given += [table.find(reading.target, "--target")] if reading.target is not None else []
        if own not in given and reading.group is None:
            reading = replace(reading, group=table.columns[own].name)
        elif own not in given and table.find(reading.group or "", "--group") != own:
            reading = replace(reading, drop=(*reading.drop, table.columns[own].name))
    result = assemble(table, test, reading, settled=True)
    return replace(
        result,
        lines=None if data.lines is None else result.lines,
        ignored={**data.ignored, **result.ignored},
        notes=tuple(dict.fromkeys(data.notes + result.notes)),
        sources=(data.sources if reading.test is None else data.sources[:1]) + result.sources,
    )
