"""Learning a Schema from a training table, which gives the Dataset of its rows."""

from dataclasses import replace

import numpy as np

from marginlab.data.cells import GAPS, listed, quote
from marginlab.data.dataset import Dataset, Feature, Schema
from marginlab.data.options import Reading
from marginlab.data.schema import leaks
from marginlab.data.schema.apply import code_rows
from marginlab.data.schema.categories import apply_texts, learn_levels, missing_words
from marginlab.data.schema.labels import learn_classes
from marginlab.data.schema.numbers import learn_numbers
from marginlab.data.schema.roles import ROW_NUMBER, Role, role_of
from marginlab.data.schema.subjects import Subjects, find_subjects
from marginlab.data.schema.target import choose_target
from marginlab.data.schema.times import find_times, read_times
from marginlab.data.table import RawTable
from marginlab.errors import InputError

DROPPED, RECODING = "dropped on request", "recodes the target"


def learn(table: RawTable, reading: Reading, settled: bool = False) -> tuple[Dataset, Subjects | None]:
    """Return the Dataset, and how its groups were read. `settled` columns come from a Dataset already."""
    if not len(table.lines) or not table.names:
        raise InputError(
            f"{table.name} has no rows of data. It needs a row an example and a column a feature."
        )
    if len(table.names) == 1 and any(mark in table.names[0] for mark in ",;"):
        raise InputError(f"{table.name} has everything in one column. Split it, as Text to Columns does.")
    keep, drop, category = (
        {table.find(key, f"--{name}") for key in getattr(reading, name)}
        for name in ("keep", "drop", "category")
    )
    target, group, time = (
        None if (key := getattr(reading, name)) is None else table.find(key, f"--{name}")
        for name in ("target", "group", "time")
    )
    ordering = {at for at in (group, time) if at is not None}
    table = table.as_typed(category | ordering - {time})
    columns = table.columns | {at: table[at] for at in ordering | category | {target} if at is not None}
    table = replace(table, columns=columns | {at: replace(columns[at], kind="text") for at in category})

    def find_roles() -> dict[int, Role]:
        return {
            at: Role("category") if at in category else role_of(table, at) for at in sorted(table.columns)
        }

    roles, notes = find_roles(), list(table.notes)
    if target is None and (target := table.target) is None:
        free = {at: role for at, role in roles.items() if at not in keep | drop | ordering}
        target, guess = choose_target(table, free)
        notes += guess
    for clash, uses in ((keep & drop, "kept"), (drop & {target}, "the target")):
        for at in clash:
            raise InputError(
                f"Column {quote(table.names[at])} cannot be both {uses} and dropped. Choose one."
            )
    if target in ordering:
        raise InputError(
            f"Column {quote(table.names[target])} cannot be both the target and the group or time."
        )
    numeric = [table[at].words or () for at, role in roles.items() if role.rule and at != target]
    markers = {*table.markers, *(word for words in numeric for word in words if word.lower() in GAPS)}
    labels, label_notes = learn_classes(table, target, roles[target], markers)
    y = labels.codes[labels.codes >= 0]
    if len(y) < len(table.lines):
        table = table.take(labels.codes >= 0)
        roles = find_roles()

    # What the user did not name may still say which rows belong together, or come first.
    unnamed = {
        at: role for at, role in roles.items() if not settled and at not in {target, *keep, *drop, *category}
    }
    inferred, times = {}, None if time is None else read_times(table, time, roles[time])
    if time is None and (found := find_times(table, {at: r for at, r in unnamed.items() if at != group})):
        time, times = found
        inferred["time"] = f"{quote(table.names[time])} is a timestamp"
    subjects = None if group is None else Subjects(group)
    others = {at: role for at, role in unnamed.items() if at != time}
    if group is None and len(table.names) > 2 and (subjects := find_subjects(table, others, y)):
        inferred["group"] = subjects.why
        ordering |= set() if roles[subjects.position].unfit else {subjects.position}

    offered = [at for at in range(len(table.names)) if at != target and (at not in ordering or at in keep)]
    unfit = {at: why for at in offered if at in unnamed and (why := roles[at].unfit)}
    only = [at for at in offered if at not in drop]
    if (
        len(only) == 1
        and only[0] in unfit
        and (
            roles[only[0]].kind == "text"
            or (unfit[only[0]] == ROW_NUMBER and "Unnamed" not in table.names[only[0]])
        )
    ):
        unfit = {}  # In a table of x and a class, x is the feature, even if it is 1, 2, 3.
    unfit |= {at: DROPPED for at in offered if at in drop}
    if not (used := [at for at in offered if at not in unfit]):
        reasons = ", ".join(f"{quote(table.names[at])}: {why}" for at, why in list(unfit.items())[:4])
        advice = f"({reasons}). Bring one back with --keep" if unfit else "beside the class. Add some"
        raise InputError(f"{table.name} has no features {advice}.")

    schema = _schema(table, roles, used, markers, reading.encoding)
    rows = code_rows(schema, table, {table.names[at]: at for at in used})
    X, features = rows.X, rows.features
    plain = [at for at, feature in enumerate(features) if not feature.is_text]
    recoded = leaks.recodings(X, y, [] if settled else [at for at in plain if used[at] not in keep])
    if 0 < len(recoded) < len(used):
        unfit |= {used[at]: RECODING for at in recoded}
        rest = np.delete(np.arange(len(used)), recoded)
        X, features = (
            X[:, rest] if schema.sparse else X.take(rest, axis=1),
            tuple(features[at] for at in rest),
        )
    groups, subjects = (None, None) if subjects is None else _groups(table, subjects)
    data = Dataset(
        table.name,
        X,
        y,
        labels.levels,
        features,
        table.names[target],
        groups=groups,
        group_name=None if subjects is None else table.names[subjects.position],
        lines=table.lines,
        ignored={table.names[at]: unfit[at] for at in sorted(unfit)},
        notes=(*notes, *label_notes, *rows.notes),
        sources=table.paths,
        times=times,
        time_name=None if time is None else table.names[time],
        inferred=inferred,
        caveats=() if settled else _caveats(X, y, features),
        schema=schema,
    )
    return data, subjects


def _schema(
    table: RawTable, roles: dict[int, Role], used: list[int], markers: set[str], encoding: str | None
) -> Schema:
    features, rules = [], {}
    for at in used:
        name, role = table.names[at], roles.get(at)
        if role is None or role.kind == "number":
            features.append(Feature(name))
            rules |= {name: role.rule or learn_numbers(table, table[at])[0]} if role else {}
        elif role.kind == "text":
            features.append(Feature(name, apply_texts(table[at], ()).levels, is_text=True))
        else:
            features.append(Feature(name, learn_levels(table[at], missing_words(table[at], markers)).levels))
    return Schema(
        tuple(features),
        sparse=all(each.levels is None for each in features) and _stays_sparse(table, used),
        columns=tuple(table.names),
        named=table.named,
        rules=rules,
        first_index=table.first_index,
        encoding=encoding,
    )


def _stays_sparse(table: RawTable, used: list[int]) -> bool:
    """Keep sparse data so, unless it is over half full, or is narrow and has missing values to fill in."""
    if table.sparse is None or 2 * np.count_nonzero(table.sparse.data) > len(table.lines) * len(used):
        return False
    return len(used) > 1000 or not np.isnan(table.sparse.data).any()


def _groups(table: RawTable, subjects: Subjects) -> tuple[np.ndarray, Subjects]:
    column = subjects.of(table[subjects.position])
    coding = learn_levels(column, missing_words(column))
    missing = coding.codes < 0
    if missing.any() and not subjects.why:
        raise InputError(f"{table.place(int(missing.argmax()), column)}: the group is missing. Give it one.")
    if len(coding.levels) < 2:
        raise InputError(f"--group: column {quote(column.name)} has only one value. Choose another.")
    groups = np.where(missing, len(coding.levels) + missing.cumsum() - 1, coding.codes)
    return groups, replace(subjects, levels=coding.levels)


def _caveats(X: np.ndarray, y: np.ndarray, features: tuple[Feature, ...]) -> tuple[str, ...]:
    found, together = leaks.near_leaks(X, y, [at for at, each in enumerate(features) if not each.is_text])
    if not found:
        return ()
    names, many = listed([features[at].name for at in found], 4), len(found) > 1
    tells = "together tell" if together else "each tell" if many else "alone tells"
    return (
        f"{names} {tells} the class of almost every row. If {'they are' if many else 'it is'} not known "
        f"before the class is, these figures flatter: leave {'them' if many else 'it'} out with --drop.",
    )
