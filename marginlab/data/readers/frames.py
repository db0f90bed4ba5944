"""Data that is already in memory: DataFrames, arrays, (X, y) pairs and Datasets."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import clean, number_text
from marginlab.data.dataset import Dataset
from marginlab.data.table import Column, RawTable, word_column
from marginlab.errors import InputError
from marginlab.words import find_label


def cell_text(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float | np.floating):
        return number_text(float(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def column_of(name: str, values: Any) -> Column:
    """Make a column of a Series or a vector. Whole numbers too large for a float stay as words."""
    cells = pd.Series(values).infer_objects()
    cells = cells.dt.total_seconds() if cells.dtype.kind == "m" else cells
    kind = cells.dtype.kind
    if kind == "c":
        raise InputError(f"Column '{name}' holds complex numbers. Give their two parts as two columns.")
    if kind == "f" or (kind in "iu" and not (cells.abs() >= 2**53).any()):
        return Column(name, cells.to_numpy(float, na_value=np.nan))
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # Lists or the like, in cells.
        codes, distinct = pd.factorize(cells.map(str))
    declared = "category" if cells.dtype == "category" else "date" if kind == "M" else "text"
    return word_column(name, codes, map(cell_text, distinct.tolist()), kind=declared)


def rows_table(name: str, rows: Any) -> RawTable:
    """Make a table of a DataFrame, a sparse matrix, a list of texts, or anything with two dimensions."""
    rows = rows.to_pandas() if hasattr(rows, "to_pandas") else rows
    if isinstance(rows, np.ma.MaskedArray):
        rows = np.ma.filled(rows.astype(float), np.nan)
    if not isinstance(rows, pd.DataFrame) and not hasattr(rows, "nnz"):
        rows = np.asarray(rows) if hasattr(rows, "shape") else np.array(rows, dtype=object)
        rows = rows[:, None] if rows.ndim == 1 and any(isinstance(row, str) for row in rows[:9]) else rows
    if rows.ndim != 2:
        raise InputError(
            f"X has shape {rows.shape}. It needs a row an example, all of one length; "
            "for a single feature use X.reshape(-1, 1)."
        )
    limits.check_shape(name, rows.shape[0], rows.shape[1], rows.nnz if hasattr(type(rows), "nnz") else None)
    lines = np.arange(1, rows.shape[0] + 1)
    if isinstance(rows, pd.DataFrame):
        titles = [" ".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in rows.columns]
        columns = [column_of(clean(title), rows.iloc[:, at]) for at, title in enumerate(titles)]
        return RawTable.of(name, columns, lines, unit="row")
    if not isinstance(rows, np.ndarray):
        from scipy.sparse import csr_array

        matrix = csr_array(rows, dtype=float)
        return RawTable.of(name, [""] * rows.shape[1], lines, unit="row", named=False, sparse=matrix)
    if rows.dtype.kind in "biuf":
        columns = [Column("", values, kind="number") for values in rows.astype(float, copy=False).T]
    else:
        columns = [column_of("", values) for values in rows.T]
    return RawTable.of(name, columns, lines, unit="row", named=False)


def pair_table(name: str, X: Any, y: Any) -> RawTable:
    table = rows_table(name, X)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if not isinstance(y, pd.Series):
        y = np.asarray(y) if hasattr(y, "shape") else np.array(y, dtype=object)
        if y.ndim == 0 or y.shape[1:] not in ((), (1,)):
            raise InputError(f"y has shape {y.shape}. It needs one label a row.")
        y = pd.Series(y.ravel())
    elif isinstance(X, pd.DataFrame) and not X.index.equals(y.index) and set(X.index) == set(y.index):
        raise InputError(
            "X and y have the same index in different orders. Pass y.loc[X.index] to pair them by "
            "index, or y.to_numpy() to pair them by position."
        )
    if len(y) != len(table.lines):
        raise InputError(f"X has {len(table.lines):,} rows but y has {len(y):,} labels. They must match.")
    return with_labels(table, column_of("class" if y.name is None else clean(str(y.name)), y))


def with_labels(table: RawTable, labels: Column) -> RawTable:
    """Add a last column, which is the target."""
    columns = [table.columns.get(at, name) for at, name in enumerate(table.names)]
    wider = RawTable.of(table.name, [*columns, labels], table.lines)
    return replace(table, names=wider.names, columns=wider.columns, target=len(columns))


def dataset_table(data: Dataset) -> RawTable:
    """Make a table of a Dataset's features, then its label, its groups and its times."""

    def words(title: str, values: np.ndarray, levels: tuple[str, ...], kind: str = "category") -> Column:
        codes, used = pd.factorize(values)
        return word_column(title, codes, (levels[int(code)] for code in used), kind=kind)

    columns: list[Column | str] = [feature.name for feature in data.features]
    for at, each in enumerate(() if data.schema.sparse else data.features):
        if each.levels is None:
            columns[at] = Column(each.name, data.X[:, at], kind="number")
        else:
            columns[at] = words(each.name, data.X[:, at], each.levels, "text" if each.is_text else "category")
    columns.append(words(data.target, data.y, data.classes))
    for title, values in ((data.group_name or "group", data.groups), (data.time_name or "time", data.times)):
        columns += [] if values is None else [Column(title, values.astype(float))]
    lines, unit = (np.arange(1, len(data.y) + 1), "row") if data.lines is None else (data.lines, "line")
    sparse = data.X if data.schema.sparse else None
    return RawTable.of(data.name, columns, lines, unit=unit, target=len(data.features), sparse=sparse)


def index_of(source: Any) -> Any:
    """Give the pandas index of a DataFrame, or of the first of a pair, or else None."""
    rows = source[0] if isinstance(source, tuple) else source
    return rows.index if isinstance(rows, pd.DataFrame | pd.Series) else None


def joined_index(data: Dataset, training: Any, test: Any) -> Any:
    """Give the index of each row that was kept, if all come from DataFrames."""
    assert data.lines is not None
    parts = zip([training, test], np.split(data.lines - 1, [len(data.y) - data.test_rows]), strict=True)
    indexes = [
        None if (index := index_of(source)) is None else index[rows] for source, rows in parts if len(rows)
    ]
    return None if any(each is None for each in indexes) else indexes[0].append(indexes[1:])  # type: ignore[union-attr]


def labels_of(source: Any, target: int, classes: tuple[str, ...]) -> Any:
    """Find each class among the values that the user gave, which keep their type."""
    if isinstance(source, pd.DataFrame):
        given = source.iloc[:, target] if target < source.shape[1] else pd.Series()
    elif isinstance(source, tuple | list):
        given = (
            source[1]
            if isinstance(source[1], pd.Series)
            else pd.Series(np.ravel(np.array(source[1], object)))
        )
    else:
        return None
    values = given.dropna().drop_duplicates().infer_objects()
    words = [clean(cell_text(value)) for value in values]
    places = [find_label(name, words) for name in classes]
    return None if None in places else values.iloc[places].array
