"""LIBSVM's sparse format: a label, then index:value pairs. scikit-learn reads the pairs."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import clean, is_plain_number
from marginlab.data.table import Column, RawTable, word_column
from marginlab.errors import InputError
from marginlab.words import quote

_LOOKS_LIKE = re.compile(
    r"(?:(?:[^\s,;|]+|\d+(?:,\d+)+)\s+)?(?:qid:\d+\s+)?\d+:[-+.\de]+(?:\s+\d+:\S*|$)", re.I
)
_ROW = re.compile(r"([^\s:]*)(?:\s+|$|(?<=^))(?:qid:\d+)?(.*)", re.S)


def is_libsvm(lines: list[str]) -> bool:
    sample = [text for line in lines[:500] if re.search(r":|\s", text := line.partition("#")[0].strip())]
    return 2 * sum(_LOOKS_LIKE.match(line) is not None for line in sample) > len(sample)


def read_libsvm(name: str, lines: list[str], needs_labels: bool) -> RawTable:
    texts = enumerate((line.partition("#")[0].strip() for line in lines), 1)
    rows = {number: m.groups() for number, text in texts if text.strip("`") and (m := _ROW.match(text))}
    for number, (label, _) in rows.items():
        if "," in label or (needs_labels and not label):
            fault = f"{quote(clean(label))} is more than one label" if label else "there is no label"
            raise InputError(f"{name}, line {number}: {fault}. Start each line with its one class.")
    try:
        X = _matrix([pairs for _, pairs in rows.values()])
    except (ValueError, OverflowError):  # It names no line, and wants the indices in order.
        X = _matrix([_sorted(f"{name}, line {number}", pairs) for number, (_, pairs) in rows.items()])
    limits.check_shape(name, len(rows), X.shape[1] - 1, X.nnz)
    first = 0 if (X.indices == 0).any() else 1
    if len(rows) > 1 and np.array_equal(np.sort(X.data[X.indices == 0]), np.arange(1, len(rows) + 1)):
        raise InputError(f"{name} is a precomputed kernel: index 0 numbers its rows. Give the features.")
    label = word_column("label", *pd.factorize(np.array([label for label, _ in rows.values()], dtype=object)))
    table = RawTable(name, ["label"], {0: label}, np.array(list(rows)), target=0, sparse=X, first_index=0)
    return with_indices(table, first, X.shape[1])


def with_indices(table: RawTable, first: int, stop: int) -> RawTable:
    """Give a LIBSVM table just the columns `first` to `stop`, which may be more or fewer than it wrote."""
    assert table.first_index is not None and table.target is not None
    old, label = table.sparse.tocoo(), table[table.target]
    indices = old.col + table.first_index
    kept = (first <= indices) & (indices < stop)
    shape = len(table.lines), stop - first + 1
    X = type(table.sparse)((old.data[kept], (old.row[kept], indices[kept] - first)), shape=shape)
    names = [*(f"feature {index}" for index in range(first, stop)), "label"]
    columns: dict[int, Column] = {stop - first: label}
    return replace(table, names=names, columns=columns, target=stop - first, sparse=X, first_index=first)


def _matrix(rows: list[str]) -> Any:
    from scipy.sparse import csr_array
    from sklearn.datasets import load_svmlight_file

    return csr_array(load_svmlight_file(io.BytesIO(("0 " + "\n0 ".join(rows)).encode()), zero_based=True)[0])


def _sorted(place: str, pairs: str) -> str:
    values: dict[int, str] = {}
    for pair in pairs.split():
        index, _, value = pair.partition(":")
        if not re.fullmatch("[0-9]{1,18}", index) or not (is_plain_number(value) or value.lower() == "nan"):
            raise InputError(f"{place}: {quote(clean(pair))} is not index:value, as in 3:0.5. Correct it.")
        if int(index) in values:
            raise InputError(f"{place}: index {index} is given twice. Remove one.")
        limits.check_shape(place, 1, int(index), 0)
        values[int(index)] = value
    return " ".join(f"{index}:{values[index]}" for index in sorted(values))
