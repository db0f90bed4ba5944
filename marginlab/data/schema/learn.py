"""Learning a Schema from a training table, which gives the Dataset of its rows."""

from dataclasses import replace

import numpy as np

from marginlab.data import limits
from marginlab.data.cells import GAPS
from marginlab.data.dataset import Dataset, Feature, NumberRule, Schema
from marginlab.data.options import Reading
from marginlab.data.schema.apply import code_rows
from marginlab.data.schema.categories import apply_texts, learn_levels, missing_words
from marginlab.data.schema.habits import habits_of
from marginlab.data.schema.identifier import find_identifier, identifier_of
from marginlab.data.schema.labels import learn_classes
from marginlab.data.schema.leaks import leak_caveats, recodings
from marginlab.data.schema.numbers import learn_numbers
from marginlab.data.schema.roles import DROPPED, FREE_TEXT, RECODING, ROW_NUMBER, Role, role_of, with_labels
from marginlab.data.schema.subjects import Subjects, find_subjects, is_measurement
from marginlab.data.schema.target import choose_target
from marginlab.data.schema.times import find_times, read_times
from marginlab.data.table import RawTable
from marginlab.errors import InputError
from marginlab.words import quote

_CLASHES = [("keep", "drop"), ("target", "drop"), ("target", "group"), ("target", "time")]


def learn(table: RawTable, reading: Reading, settled: bool = False) -> tuple[Dataset, Subjects | None]:
    """Return the Dataset, whose groups are still the subjects' keys, and how those were read.

    `settled` columns come from a Dataset, so nothing is inferred from them or left out unasked.
    """
    table, given = _find_options(table, reading)
    keep, drop, spoken_for = given["keep"], given["drop"], set().union(*given.values())

    def find_roles() -> dict[int, Role]:
        columns = sorted(table.columns)
        return {at: Role("category") if at in given["category"] else role_of(table, at) for at in columns}

    roles, guess = find_roles(), list[str]()
    if (target := min(given["target"], default=None)) is None:
        taken = keep | drop | given["group"] | given["time"]
        target, guess = choose_target(table, {at: role for at, role in roles.items() if at not in taken})
    numbers = [table[at].words or () for at, role in roles.items() if role.rule and at != target]
    markers = {*table.markers, *(word for words in numbers for word in words if word.lower() in GAPS)}
    labels, label_notes = learn_classes(table, target, roles[target], markers, reading.all_labels)
    y = labels.codes[labels.codes >= 0]
    if len(y) < len(table.lines):
        table = table.take(labels.codes >= 0)
        roles = find_roles()

    # Columns that the user did not name may say which rows come first, and which belong together.
    free = {
        at: with_labels(r, y) for at, r in roles.items() if not (settled or at == target or at in spoken_for)
    }
    time = min(given["time"], default=None)
    time, times = find_times(table, free) if time is None else (time, read_times(table, time, roles[time]))
    unfit = {at: role.unfit for at, role in free.items() if role.unfit} | dict.fromkeys(drop, DROPPED)
    used = _choose_features(table, unfit, {target} | {*given["group"], time} - keep)
    schema = _schema(table, roles, used, markers)
    schema = replace(schema, encoding=reading.encoding, is_lenient=reading.stray_as_missing)
    rows = code_rows(schema, table, {table.names[at]: at for at in used})
    data = Dataset(table.name, rows.X, y, labels.levels, rows.features, table.names[target], schema=schema)

    suspects = [
        at for at, each in enumerate(data.features) if not (each.is_text or settled or used[at] in keep)
    ]
    if 0 < len(recoded := recodings(data.X, y, suspects)) < len(used):
        unfit |= {used[at]: RECODING for at in recoded}
        data, used = data.without(*recoded), [at for at in used if at not in unfit]
    subjects = next((Subjects(at) for at in given["group"]), None)
    if subjects and len(table[subjects.position].counts()) < 2:
        raise InputError("--group: the column has only one value. Choose one with several groups.")
    if not subjects and len(table.names) > 2:
        candidates = {at: role for at, role in free.items() if at != time and unfit.get(at) != RECODING}
        subjects = find_subjects(table, candidates, data)
        if subjects and subjects.position in used and not is_measurement(table[subjects.position]):
            data = data.without(used.index(subjects.position))
    inferred = (
        {"time": f"{quote(table.names[time])} is a timestamp"} if time is not None and time in free else {}
    )
    if subjects and subjects.why:
        inferred["group"] = subjects.why
    return replace(
        data,
        groups=subject_keys(table, subjects.position, subjects) if subjects else None,
        group_name=table.names[subjects.position] if subjects else None,
        lines=table.lines,
        ignored={table.names[at]: unfit[at] for at in sorted(unfit)},
        notes=(*table.notes, *guess, *label_notes, *rows.notes),
        sources=table.paths,
        times=times,
        time_name=None if time is None else table.names[time],
        inferred=inferred,
        caveats=() if settled else leak_caveats(data.X, y, data.features, data.classes),
        schema=replace(schema, habits=habits_of(data)),
        identifier=identifier_of(table, find_identifier(table, [table.names[at] for at in (*used, target)])),
    ), subjects


def subject_keys(table: RawTable, position: int, subjects: Subjects) -> np.ndarray:
    """Read each row's subject. A column that the user named must give every row one."""
    keys = subjects.keys(table[position])
    if not subjects.why and len(missing := np.flatnonzero(np.equal(keys, np.array(None)))):
        place = table.place(missing[0], table[position])
        raise InputError(f"{place}: the group is missing. Give every row one.")
    return keys


def _find_options(table: RawTable, reading: Reading) -> tuple[RawTable, dict[str, set[int]]]:
    """Find the columns that each option names, and make the table ready for them."""
    if not len(table.lines) or not table.names:
        raise InputError(f"{table.name} has no rows of data. It needs a row for each example.")
    if len(table.names) == 1 and any(mark in table.names[0] for mark in ",;"):
        raise InputError(f"{table.name} has everything in one column. Split it, as Text to Columns does.")
    keys = {name: [getattr(reading, name)] for name in ("target", "group", "time")}
    keys |= {name: getattr(reading, name) for name in ("keep", "drop", "category")}
    given = {name: {table.find(key, f"--{name}") for key in keys[name] if key is not None} for name in keys}
    given["target"] = given["target"] or {at for at in [table.target] if at is not None}
    for one, other in _CLASHES:
        if both := given[one] & given[other]:
            raise InputError(
                f"Column {quote(table.names[min(both)])} cannot go with both --{one} and --{other}."
            )
    table = table.as_typed(given["category"] | given["group"])
    columns = {at: table[at] for at in given["target"] | given["group"] | given["time"]}
    columns |= {at: replace(table[at], kind="text") for at in given["category"]}
    return replace(table, columns=table.columns | columns), given


def _choose_features(table: RawTable, unfit: dict[int, str], taken: set[int | None]) -> list[int]:
    offered = [at for at in range(len(table.names)) if at not in taken and unfit.get(at) != DROPPED]
    # In a table of x and a class, x is the feature, even if it is 1, 2, 3 or a few words.
    if len(offered) == 1 and unfit.get(offered[0]) in (ROW_NUMBER, FREE_TEXT):
        del unfit[offered[0]]
    if not (used := [at for at in offered if at not in unfit]):
        reasons = ", ".join(f"{quote(table.names[at])}: {why}" for at, why in list(unfit.items())[:4])
        advice = f"({reasons}). Bring one back with --keep" if unfit else "beside the class. Add some"
        raise InputError(f"{table.name} has no features {advice}.")
    return used


def _schema(table: RawTable, roles: dict[int, Role], used: list[int], markers: set[str]) -> Schema:
    features, rules = {at: Feature(table.names[at]) for at in used}, dict[str, NumberRule]()
    for at in roles.keys() & features.keys():
        role, column = roles[at], table[at]
        if role.kind == "number":
            rules[column.name] = role.rule or learn_numbers(table, column)[0]
        elif role.kind == "text":
            features[at] = Feature(column.name, apply_texts(column, ()).levels, is_text=True)
        else:
            features[at] = Feature(column.name, learn_levels(column, missing_words(column, markers)).levels)
    # Sparse data stays so, unless it has categories, is over half full, or is narrow with values to fill in.
    is_sparse = table.sparse is not None and all(each.levels is None for each in features.values())
    is_sparse = is_sparse and 2 * table.sparse.count_nonzero() <= len(table.lines) * len(used)
    is_sparse = is_sparse and (len(used) > limits.WIDE or not np.isnan(table.sparse.data).any())
    schema = Schema(tuple(features.values()), sparse=is_sparse, rules=rules, first_index=table.first_index)
    return replace(schema, columns=tuple(table.names), named=table.named)
