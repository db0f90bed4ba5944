"""Data that is already in memory: DataFrames, arrays, (X, y) pairs and Datasets."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import clean, decimal_mark, number_text
from marginlab.data.dataset import Dataset
from marginlab.data.table import Column, Table, with_names, word_column
from marginlab.errors import InputError


def cell_text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return number_text(float(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.timedelta):
        return number_text(value.total_seconds())
    return str(value)


def column_of(name: str, cells: pd.Series) -> Column:
    if cells.dtype.kind == "c":
        raise InputError(f"Column '{name}' holds complex numbers. Give their two parts as two columns.")
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    if cells.dtype.kind in "iuf":
        return Column(name, cells.to_numpy(dtype=float, na_value=np.nan))
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # Lists or the like, in cells.
        codes, distinct = pd.factorize(cells.map(str))
    values = distinct.tolist()
    column = word_column(name, codes, map(cell_text, values))
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return replace(column, kind="category")
    if cells.dtype.kind == "M":
        return replace(column, kind="date")
    has_fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
    return (
        column
        if has_fractions
        else replace(column, decimal=decimal_mark(map(clean, map(cell_text, values[:50]))) or ".")
    )


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    limits.check_shape(name, *frame.shape)
    titles = [
        " ".join(map(str, title)) if isinstance(title, tuple) else str(title) for title in frame.columns
    ]
    columns = [
        column_of(clean(title), cells) for title, (_, cells) in zip(titles, frame.items(), strict=True)
    ]
    return Table(name, with_names(columns), np.arange(1, len(frame) + 1), "row")


def rows_table(name: str, rows: Any) -> Table:
    """A DataFrame, or anything with two dimensions."""
    if hasattr(rows, "to_pandas"):
        rows = rows.to_pandas()
    if isinstance(rows, pd.DataFrame):
        return frame_table(name, rows)
    if hasattr(rows, "toarray") and rows.ndim == 2:
        limits.check_shape(name, *rows.shape)
        rows = rows.toarray()
    if isinstance(rows, np.ma.MaskedArray):
        rows = np.ma.filled(rows.astype(float), np.nan)
    array = np.asarray(rows) if hasattr(rows, "shape") else np.array(rows, dtype=object)
    if array.ndim != 2:
        raise InputError(
            f"X has shape {array.shape}. It needs a row an example, all of one length; "
            "for a single feature use X.reshape(-1, 1)."
        )
    limits.check_shape(name, *array.shape)
    if array.dtype.kind in "biuf":
        columns = [Column("", values, kind="number") for values in array.astype(float, copy=False).T]
    else:
        columns = [column_of("", pd.Series(values).infer_objects()) for values in array.T]
    return Table(name, with_names(columns), np.arange(1, len(array) + 1), "row", named=False)


def pair_table(name: str, X: Any, y: Any) -> Table:
    table = rows_table(name, X)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if not isinstance(y, pd.Series):
        array = np.asarray(y) if hasattr(y, "shape") else np.array(y, dtype=object)
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            raise InputError(f"y has shape {array.shape}. It needs one label a row.")
        y = pd.Series(array.ravel()).infer_objects()
    elif isinstance(X, pd.DataFrame) and _is_reordered(X.index, y.index):
        raise InputError(
            "X and y have the same index in different orders. Pass y.loc[X.index] to pair them by "
            "index, or y.to_numpy() to pair them by position."
        )
    if len(y) != len(table.lines):
        raise InputError(f"X has {len(table.lines):,} rows but y has {len(y):,} labels. They must match.")
    label = column_of("class" if y.name is None else clean(str(y.name)), y)
    return replace(table, columns=with_names([*table.columns, label]), target=len(table.columns))


def _is_reordered(one: pd.Index, other: pd.Index) -> bool:
    return len(one) == len(other) and not one.equals(other) and other.is_unique and one.isin(other).all()


def dataset_table(name: str, data: Dataset) -> Table:
    """The features, then the label, then the groups."""

    def category(title: str, codes: np.ndarray, words: tuple[str, ...]) -> Column:
        column = word_column(title, np.nan_to_num(codes, nan=-1).astype(np.intp), words)
        return replace(column, kind="category").take(slice(None))

    columns = [
        Column(feature.name, values, kind="number")
        if feature.levels is None
        else category(feature.name, values, feature.levels)
        for feature, values in zip(data.features, data.X.T, strict=True)
    ]
    columns.append(category(data.target, data.y, data.classes))
    if data.groups is not None:
        columns.append(Column(data.group_name or "group", data.groups.astype(float)))
    lines, unit = (np.arange(1, len(data.y) + 1), "row") if data.lines is None else (data.lines, "line")
    return Table(name, with_names(columns), lines, unit, target=len(data.features))
