"""Applying a Schema to rows. A row's values depend on its own cells alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.data import limits
from marginlab.data.dataset import Feature, Habit, NumberRule, Schema
from marginlab.data.readers.libsvm import with_indices
from marginlab.data.schema.categories import apply_levels, apply_texts, lookalikes
from marginlab.data.schema.habits import is_far, oddities
from marginlab.data.schema.numbers import read_numbers, stray_cells
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError, suggest
from marginlab.words import counted, listed, quote, quoted

_PLAIN = NumberRule()


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows that were read by a Schema.

    Attributes:
        X: Coded as `Dataset.X` is.
        features: The Schema's, with any new texts added to the end of their levels.
        lines: Each row's line in its file, counted from 1.
        y: Positions in `classes`, with -1 for no label; or None if the rows came with no target.
        classes: The Schema's, and then any new ones.
        index, identifier: As in a Dataset.
        oddities: How whole columns differ from the training rows, each as a clause.
    """

    name: str
    X: Any
    features: tuple[Feature, ...]
    lines: np.ndarray
    notes: tuple[str, ...] = ()
    y: np.ndarray | None = None
    classes: tuple[str, ...] = ()
    index: Any = None
    identifier: tuple[str, np.ndarray] | None = None
    oddities: tuple[str, ...] = ()


def align(
    schema: Schema, table: RawTable, group: str | None = None, identifier: int | None = None
) -> tuple[RawTable, dict[str, int]]:
    """Find the Schema's columns in a table: by name if both have names, else by position.

    Every feature must be there. The table comes back ready for them, the target, the `group` and the
    `identifier` to be read.
    """
    features = [feature.name for feature in schema.features]
    everything = schema.columns or (*features, schema.target)
    inputs = [name for name in everything if name != schema.target]
    if table.first_index is not None:
        first = 1 if schema.first_index is None else schema.first_index
        table = with_indices(table, first, first + len(inputs))
    exact, known = {name: at for at, name in enumerate(table.names)}, set(everything)
    spare = {name.casefold(): at for name, at in exact.items() if name not in known}
    places = {name: spare[name.casefold()] for name in everything if name.casefold() in spare}
    places |= {name: exact[name] for name in known & exact.keys()}
    missing = [name for name in features if name not in places]
    if missing and table.named and schema.named and table.first_index is schema.first_index is None:
        hint = suggest(missing[0], [table.names[at] for at in spare.values()])
        advice = f"{hint} Then rename that column." if hint else " Add it."
        raise InputError(f"{table.name} has no column {quoted(missing, 4)}.{advice}")
    if missing or not table.named:
        free = [at for at in range(len(table.names)) if at != table.target]
        forms = {len(each): each for each in (features, inputs, everything if table.target is None else ())}
        while len(free) > max(forms) and table[free[-1]].words == ("",):
            free.pop()
        if len(free) not in forms:
            raise InputError(
                f"{table.name} has {len(free)} columns, and the model takes {len(features)}. Without names "
                "in both, it needs the same columns as the training data, in the same order."
            )
        places = dict(zip(forms[len(free)], free, strict=True))
    if table.target is not None and table.target not in places.values():
        places.setdefault(schema.target, table.target)

    def could_differ(feature: Feature) -> bool:
        """The reader parsed numbers by the look of this file, which the Schema's rule may overrule."""
        marks = None, schema.rules.get(feature.name, _PLAIN).decimal
        return feature.levels is not None or table[places[feature.name]].decimal not in marks

    typed = [each.name for each in schema.features if table.reread and could_differ(each)]
    typed += [schema.target] if lookalikes(schema.classes) else []
    positions = [*(places.get(name) for name in (*typed, group) if name), identifier]
    return table.as_typed(at for at in positions if at is not None), places


def code_rows(schema: Schema, table: RawTable, places: dict[str, int]) -> Rows:
    """Read each feature from the column at its place."""
    features, positions = list(schema.features), np.array([places[each.name] for each in schema.features])
    is_stored = np.array([f.levels is None and places[f.name] not in table.columns for f in features])
    stored, rest = np.flatnonzero(is_stored), np.flatnonzero(~is_stored)
    X: Any = np.empty((len(table.lines), len(rest)))
    notes, strays, unseen = [], list[str](), {}
    habits = {habit.name: habit for habit in schema.habits}
    for values, at in zip(X.T, rest.tolist(), strict=True):
        feature, column = features[at], table[positions[at]]
        name = quote(feature.name)
        if feature.levels is None:
            column, rule = column.as_numbers(), schema.rules.get(feature.name, _PLAIN)
            values[:] = read_numbers(table, column, rule)
            if stray := stray_cells(table, column, values):
                strays.append(stray)
            if _lacks_percent_signs(column, values, rule, habits.get(feature.name)):
                values /= 100
                notes.append(f"Read the numbers in column {name} as percentages.")
            continue
        coding = (apply_texts if feature.is_text else apply_levels)(column.as_labels(), feature.levels)
        is_unseen = coding.codes >= (np.inf if feature.is_text else len(feature.levels))
        values[:] = np.where(is_unseen | (coding.codes < 0), np.nan, coding.codes)
        if feature.is_text:
            features[at] = replace(feature, levels=coding.levels)
        if coding.respelt:
            pairs = (f"{quote(word)} as {quote(level)}" for word, level in coding.respelt.items())
            notes.append(f"Read {listed(pairs, 3)} in column {name}.")
        if is_unseen.any():
            unseen[feature.name] = quote(coding.levels[len(feature.levels)])
            count = f"{counted(int(is_unseen.sum()), 'value')} of {name}"
            notes.insert(0, f"Read as missing: {count} unseen in training, such as {unseen[feature.name]}.")
    if strays and not schema.is_lenient:
        raise InputError(
            f"{table.name}, {'; '.join(strays)} is not a number like the rest of the column. Correct or "
            "empty such cells. A command also takes --stray-as-missing."
        )
    if strays:
        notes.insert(0, f"Read as missing: {listed(strays, 4)}.")
    if len(stored) or schema.sparse:
        from scipy.sparse import csr_array, hstack

        parts = [table.sparse[:, positions[stored]]] if len(stored) else []
        X = hstack([*parts, csr_array(X)], format="csr")[:, np.argsort(np.r_[stored, rest])]
        X.sum_duplicates()
        if len(infinite := X.indices[np.isinf(X.data)]):
            read_numbers(table, table[positions[infinite[0]]], _PLAIN)  # Refuses it, by its cell.
    if schema.sparse:
        if missing := int(np.isnan(X.data).sum()):
            notes.append(f"Read {counted(missing, 'missing value')} as 0, the usual value in sparse data.")
        np.nan_to_num(X.data, copy=False)
        X.eliminate_zeros()
    elif len(stored):
        limits.check_shape(f"{table.name}, with its zeros,", *X.shape)
        X = X.toarray()
    odd = () if schema.sparse or not len(table.lines) else tuple(oddities(schema, X, unseen))
    return Rows(table.name, X, tuple(features), table.lines, tuple(notes[:5]), oddities=odd)


def _lacks_percent_signs(column: Column, values: np.ndarray, rule: NumberRule, habit: Habit | None) -> bool:
    """Tell whether a column has 35 where training had 35%."""
    if rule.unit != "%" or not habit or any("%" in word for word in column.words or ()):
        return False
    return bool(is_far(values, habit).sum() > is_far(values / 100, habit).sum())
