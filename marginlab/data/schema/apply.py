"""Applying a Schema to rows. A row's values depend on its own cells alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.data import limits
from marginlab.data.cells import counted, listed, quote
from marginlab.data.dataset import Feature, NumberRule, Schema
from marginlab.data.readers.libsvm import with_indices
from marginlab.data.schema.categories import apply_levels, apply_texts
from marginlab.data.schema.numbers import read_numbers
from marginlab.data.table import RawTable
from marginlab.errors import InputError, suggest

_PLAIN = NumberRule()


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows that were read by a Schema.

    Attributes:
        X: Coded as `Dataset.X` is.
        features: The Schema's, with any new categories and texts added to the end of their levels.
        lines: Each row's line in its file, counted from 1.
        y: Positions in `classes`, with -1 for no label; or None if the rows came with no target.
        classes: The Schema's, and then any new ones.
    """

    name: str
    X: Any
    features: tuple[Feature, ...]
    lines: np.ndarray
    notes: tuple[str, ...] = ()
    y: np.ndarray | None = None
    classes: tuple[str, ...] = ()


def align(schema: Schema, table: RawTable, also: Sequence[str] = ()) -> tuple[RawTable, dict[str, int]]:
    """Find the Schema's columns in a table: by name if both have names, else by position.

    Every feature must be there. The table comes back ready for them, the target and `also` to be read.
    """
    features = [feature.name for feature in schema.features]
    everything = list(schema.columns or [*features, schema.target])
    inputs = [name for name in everything if name != schema.target]
    if table.first_index is not None:
        first = 1 if schema.first_index is None else schema.first_index
        table = with_indices(table, first, first + len(inputs))
    exact = {name: at for at, name in enumerate(table.names)}
    folded = {name.casefold(): exact[name] for name in exact.keys() - set(everything)}
    places = {
        name: at for name in everything if (at := exact.get(name, folded.get(name.casefold()))) is not None
    }
    missing = [name for name in features if name not in places]
    if table.named and schema.named and table.first_index is None and schema.first_index is None and missing:
        hint = suggest(missing[0], [table.names[at] for at in folded.values()])
        advice = hint or " It needs every feature of the training data."
        raise InputError(f"{table.name} has no column {listed(missing, 4)}.{advice}")
    if missing or not table.named:
        free = [at for at in range(len(table.names)) if at != table.target]
        forms = [features, inputs, *([everything] if table.target is None else [])]
        if (form := next((each for each in reversed(forms) if len(each) == len(free)), None)) is None:
            raise InputError(
                f"{table.name} has {len(free)} columns, and the model takes {len(features)}. Without names "
                "in both, it needs the same columns as the training data, in the same order."
            )
        places = dict(zip(form, free, strict=True))
    if table.target is not None and table.target not in places.values():
        places.setdefault(schema.target, table.target)

    # The reader parsed numbers by this file's own look. Where the Schema could differ, go back to the cells.
    worded = {feature.name for feature in schema.features if feature.levels is not None} | set(also)
    marks = {name: (None, schema.rules.get(name, _PLAIN).decimal) for name in features if table.reread}
    typed = [
        at
        for name, at in places.items()
        if name in worded or (name in marks and table[at].decimal not in marks[name])
    ]
    return table.as_typed(typed), places


def code_rows(schema: Schema, table: RawTable, places: dict[str, int]) -> Rows:
    """Read each feature from the column at its place."""
    features, positions = list(schema.features), np.array([places[each.name] for each in schema.features])
    is_stored = [each.levels is None and places[each.name] not in table.columns for each in features]
    stored, rest = np.flatnonzero(is_stored), np.flatnonzero(~np.array(is_stored))
    X, notes = np.empty((len(table.lines), len(rest))), []
    for values, at in zip(X.T, rest.tolist(), strict=True):
        feature, column = features[at], table[positions[at]]
        if feature.levels is None:
            values[:] = read_numbers(table, column, schema.rules.get(feature.name, _PLAIN))
            continue
        coding = (apply_texts if feature.is_text else apply_levels)(column, feature.levels)
        values[:] = np.where(coding.codes < 0, np.nan, coding.codes)
        features[at] = replace(feature, levels=coding.levels)
        for word, level in list(coding.respelt.items())[:1]:
            notes.append(f"Read {quote(word)} as {quote(level)} in column {quote(feature.name)}.")
    if len(stored) or schema.sparse:
        from scipy.sparse import csr_array, hstack

        parts = [table.sparse[:, positions[stored]]] if len(stored) else []
        X = (
            hstack([*parts, csr_array(X)], format="csr")[:, np.argsort([*stored, *rest])]
            if len(rest)
            else parts[0]
        )
        X.sum_duplicates()
        for at in positions[X.indices[np.isinf(X.data)][:1]]:
            read_numbers(table, table[at], _PLAIN)  # Refuses it, by its cell.
        if schema.sparse:
            if missing := int(np.isnan(X.data).sum()):
                notes.append(
                    f"Read {counted(missing, 'missing value')} as 0, the usual value in sparse data."
                )
            X.data[np.isnan(X.data)] = 0
            X.eliminate_zeros()
        else:
            limits.check_shape(f"{table.name}, with its zeros,", *X.shape)
            X = X.toarray()
    return Rows(table.name, X, tuple(features), table.lines, tuple(notes[:3]))
