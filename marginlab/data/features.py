"""Columns as a matrix, coded the same way for training rows, test rows and new rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.data.categories import code, feature_gaps
from marginlab.data.cells import quote
from marginlab.data.dataset import Feature
from marginlab.data.numbers import as_numbers
from marginlab.data.table import Column, Table, listed
from marginlab.errors import InputError, suggest


@dataclass(frozen=True, eq=False)
class Matrix:
    X: np.ndarray
    features: tuple[Feature, ...]
    notes: list[str]


def to_matrix(table: Table, columns: Sequence[Column], features: Sequence[Feature]) -> Matrix:
    """Each column read as its feature says. Categories that the feature lacks are added to its levels."""
    values, found, notes = [], [], []
    for column, feature in zip(columns, features, strict=True):
        if feature.levels is None:
            values.append(as_numbers(table, column))
            found.append(feature)
            continue
        coding = code(column, feature_gaps(column), feature.levels)
        values.append(np.where(coding.codes < 0, np.nan, coding.codes))
        found.append(Feature(feature.name, coding.levels))
        for word, level in list(coding.respelt.items())[:1]:
            notes.append(f"Read {quote(word)} as {quote(level)} in column {quote(feature.name)}.")
    X = np.empty((len(table.lines), len(values)))
    block = max(256, 100_000 // max(1, len(values)))  # Turning a block at a time stays in the cache.
    for start in range(0, len(X) if values else 0, block):
        X[start : start + block] = np.array([column[start : start + block] for column in values]).T
    return Matrix(X, tuple(found), notes[:3])


def by_name(table: Table, names: Sequence[str], advice: str) -> list[int]:
    """Where each name is: spelt exactly, or else in another case."""
    exact = {column.name: at for at, column in enumerate(table.columns)}
    wanted = set(names)
    spare = {name.casefold(): at for name, at in exact.items() if name not in wanted}
    places = [exact.get(name, spare.get(name.casefold(), -1)) for name in names]
    if missing := [name for name, at in zip(names, places, strict=True) if at < 0]:
        hint = suggest(missing[0], [table.columns[at].name for at in spare.values()]) or f" {advice}"
        raise InputError(f"{table.name} has no column {listed(missing, 4)}.{hint}")
    return places
