"""From a training table, and perhaps a test table, to a Dataset. Training rows alone decide the roles."""

from dataclasses import replace

import numpy as np

from marginlab.data import limits, roles
from marginlab.data.categories import code, feature_gaps
from marginlab.data.cells import quote
from marginlab.data.dataset import Dataset, Feature
from marginlab.data.features import by_name, to_matrix
from marginlab.data.giveaway import giveaways
from marginlab.data.labels import label_rows
from marginlab.data.options import Reading
from marginlab.data.table import Table, counted, listed
from marginlab.data.target import choose_target
from marginlab.errors import InputError

DROPPED = "dropped on request"


def assemble(table: Table, test: Table | None, reading: Reading, *, settled: bool = False) -> Dataset:
    """`settled`: the columns are a Dataset's, and have been judged fit already."""
    if not len(table.lines) or not table.columns:
        raise InputError(
            f"{table.name} has no rows of data. It needs a row an example and a column a feature."
        )
    if len(table.columns) == 1 and any(mark in table.columns[0].name for mark in ",;"):
        raise InputError(f"{table.name} has everything in one column. Split it, as Text to Columns does.")
    keep = {table.find(key, "--keep") for key in reading.keep}
    drop = {table.find(key, "--drop") for key in reading.drop}
    group = None if reading.group is None else table.find(reading.group, "--group")
    if reading.target is None:
        target, guess = choose_target(table, drop | keep | ({group} if group is not None else set()))
    else:
        target, guess = table.find(reading.target, "--target"), None
    for clash, options in (
        (keep & drop, "kept and dropped"),
        (drop & {target}, "the target and dropped"),
        ({group} & {target}, "the target and the group"),
    ):
        for at in clash:
            assert at is not None
            raise InputError(f"Column {quote(table.columns[at].name)} cannot be both {options}. Choose one.")

    train = label_rows(table, target)
    notes = [*table.notes, *([guess] if guess else []), *train.notes]
    table = train.table
    candidates = [at for at in range(len(table.columns)) if at != target and (at != group or at in keep)]
    used, ignored = _choose_features(table, candidates, set(candidates) if settled else keep, drop)
    matrix = to_matrix(table, [table.columns[at] for at in used], list(used.values()))
    X, y, lines, classes, features = matrix.X, train.y, table.lines, train.classes, matrix.features
    limits.check_shape(
        f"{table.name}, with a column for each category,", len(X), sum(len(f.levels or "1") for f in features)
    )
    notes += matrix.notes + _left_out_notes(table, ignored, group) + _giveaway_notes(X, y, features)
    groups, group_names = (None, ()) if group is None else _groups(table, group, ())

    if test is not None:
        *places, test_target = _align(table, test, [*used, target])
        held = label_rows(test, test_target, train)
        matrix = to_matrix(held.table, [held.table.columns[at] for at in places], features)
        X, y = np.vstack([X, matrix.X]), np.concatenate([y, held.y])
        lines, classes, features = np.concatenate([lines, held.table.lines]), held.classes, matrix.features
        notes += [f"{test.name}: {note}" for note in (*test.notes, *matrix.notes)] + held.notes
        if groups is not None and group is not None:
            more, _ = _groups(held.table, _align(table, test, [group])[0], group_names)
            if shared := len(np.intersect1d(groups, more)):
                notes.append(
                    f"{test.name} shares {counted(shared, 'group')} with the training rows, "
                    "which flatters every learner."
                )
            groups = np.concatenate([groups, more])

    return Dataset(
        table.name,
        X,
        y,
        classes,
        features,
        table.columns[target].name,
        groups,
        None if group is None else table.columns[group].name,
        len(y) - len(train.y),
        lines,
        ignored,
        tuple(notes + _missing_notes(X, features) + _code_notes(X, features)),
        tuple(each.path for each in (table, test) if each is not None and each.path is not None),
    )


def _choose_features(
    table: Table, candidates: list[int], keep: set[int], drop: set[int]
) -> tuple[dict[int, Feature], dict[str, str]]:
    """The features by position, and the reason for each column that is left out."""
    found = {at: roles.role_of(table, at) for at in candidates if at not in drop}
    fit = [at for at, role in found.items() if at in keep or not role.unfit]
    if not fit and len(found) == 1:  # In a table of x and a class, x = 1, 2, 3, ... is the feature.
        fit = [
            at
            for at, role in found.items()
            if role.unfit == roles.ROW_NUMBER and not table.columns[at].name.startswith("Unnamed")
        ]
    used = {at: Feature(table.columns[at].name, None if found[at].numeric else ()) for at in fit}
    ignored = {
        table.columns[at].name: DROPPED if at in drop else found[at].unfit or ""
        for at in candidates
        if at not in used
    }
    if not used:
        reasons = ", ".join(f"{quote(name)}: {reason}" for name, reason in list(ignored.items())[:4])
        advice = f"({reasons}). Bring one back with --keep" if ignored else "beside the class. Add some"
        raise InputError(f"{table.name} has no features {advice}.")
    return used, ignored


def _align(table: Table, test: Table, positions: list[int]) -> list[int]:
    """Where training columns are in the test table: by name if both have names, else by position."""
    if table.named and test.named:
        if table.target in positions and test.target is not None:  # The label of an (X, y) pair has any name.
            label = table.columns[table.target].name
            if all(column.name != label for column in test.columns):
                columns = list(test.columns)
                columns[test.target] = replace(columns[test.target], name=label)
                test = replace(test, columns=tuple(columns))
        advice = f"A test file needs the true classes, and the features of {table.name}."
        return by_name(test, [table.columns[at].name for at in positions], advice)
    if len(test.columns) != len(table.columns):
        raise InputError(
            f"{test.name} has {len(test.columns)} columns and {table.name} has {len(table.columns)}. "
            "Without names in both, they need the same columns in the same order."
        )
    return positions


def _groups(table: Table, position: int, known: tuple[str, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    column = table.columns[position]
    coding = code(column, feature_gaps(column), known)
    if (coding.codes < 0).any():
        raise InputError(
            f"{table.place(int(coding.codes.argmin()), column)}: the group is missing. Give every row one."
        )
    if len(coding.levels) < 2:
        raise InputError(
            f"--group: column {quote(column.name)} has only one value. Choose a column with several groups."
        )
    return coding.codes, coding.levels


def _left_out_notes(table: Table, ignored: dict[str, str], group: int | None) -> list[str]:
    unfit = [f"{quote(name)} ({reason})" for name, reason in ignored.items() if reason != DROPPED]
    more = f" and {len(unfit) - 6} more" if len(unfit) > 6 else ""
    notes = [f"Left out {', '.join(unfit[:6])}{more}; --keep COLUMN uses one."] if unfit else []
    # An identifier that repeats means several rows a subject, which should not be split between folds.
    for column in table.columns if group is None else ():
        if ignored.get(column.name) == roles.IDENTIFIER and roles.named_id(column):
            distinct = len(np.unique(column.values))
            if 1 < distinct <= len(column.values) * 2 / 3:
                notes.append(
                    f"{quote(column.name)} has {distinct:,} values in {len(column.values):,} rows. "
                    "If rows that share one belong together, --group keeps them in the same fold."
                )
    return notes[:3]


def _giveaway_notes(X: np.ndarray, y: np.ndarray, features: tuple[Feature, ...]) -> list[str]:
    if not (names := [features[at].name for at in giveaways(X, y)]):
        return []
    return [
        f"{listed(names, 4)} {'each ' * (len(names) > 1)}gives the label away. "
        "If it is not known before the label is, leave it out with --drop."
    ]


def _code_notes(X: np.ndarray, features: tuple[Feature, ...]) -> list[str]:
    """Surveys write -999 for no answer. It may also be a measurement, so it is read as it stands."""
    least = np.fmin.reduce(X, axis=0)
    suspects = np.flatnonzero(np.isin(least, (-99, -999, -9999)))
    coded = [at for at in suspects if not ((X[:, at] < least[at] / 2) & (X[:, at] > least[at])).any()]
    if not coded:
        return []
    names = listed([features[at].name for at in coded], 3)
    return [f"{least[coded[0]]:g} in {names} was read as a number. If it means missing, empty those cells."]


def _missing_notes(X: np.ndarray, features: tuple[Feature, ...]) -> list[str]:
    gaps = np.isnan(X).sum(axis=0)
    if not (names := [features[at].name for at in np.flatnonzero(gaps)]):
        return []
    where = listed(names) if len(names) <= 3 else counted(len(names), "column")
    return [
        f"{counted(int(gaps.sum()), 'missing value')} in {where}, filled in from each fold's training rows."
    ]
