"""Choosing the column to predict, and refusing one that holds no classes."""

import numpy as np

from marginlab.data import limits
from marginlab.data.categories import code, feature_gaps
from marginlab.data.cells import name_parts, quote
from marginlab.data.layout import LABEL_NAMES
from marginlab.data.numbers import as_numbers
from marginlab.data.roles import MANY_LEVELS, Role, role_of
from marginlab.data.table import Column, Table, listed
from marginlab.errors import InputError

FEW = 20
# Names that are the label wherever they stand, and names that are when the last column cannot be.
OUTCOMES = {"survived", "churn", "attrition", "labels", "classes", "classlabel", "targetclass"}
LIKELY_OUTCOMES = {"outcome", "diagnosis"}


def choose_target(table: Table, taken: set[int]) -> tuple[int, str | None]:
    """Its position and, if it was a guess, a note. `taken` columns have another use already."""
    if table.target is not None:
        return table.target, None
    free = [at for at in range(len(table.columns)) if at not in taken]
    names = {at: "".join(name_parts(table.columns[at].name)) for at in free}

    def guess(at: int, why: str) -> tuple[int, str]:
        return at, f"The target is {quote(table.columns[at].name)}, {why}; --target picks another."

    def count(at: int) -> int:
        return _class_count(table, at, role_of(table, at))

    named = [at for at in free if table.columns[at].name.lower() in LABEL_NAMES]
    if "x" in names.values() or len(named) > 1:  # Then y may well be a coordinate.
        named = [
            at
            for at in named
            if names[at] != "y" or (count(at) > 1 if at == free[-1] else count(at) == 2 and len(named) == 1)
        ]
    if len(named) == 1:
        is_doubtful = named[0] != free[-1] and count(free[-1]) > 1
        return guess(named[0], "going by its name") if is_doubtful else (named[0], None)
    if named:
        if named[-1] != free[-1]:
            raise _ask(table, named)
        return guess(named[-1], "the last column")
    if len(outcomes := [at for at in free if names[at] in OUTCOMES and count(at) > 1]) == 1:
        return (outcomes[0], None) if outcomes == free[-1:] else guess(outcomes[0], "going by its name")

    for at in reversed(free):
        role = role_of(table, at)
        classes = _class_count(table, at, role)
        if (role.unfit and role.unfit != MANY_LEVELS) or (classes == 1 and role.numeric):
            continue
        if classes == 1:  # A constant remark, or a label with one class: do not look past it unasked.
            if not any(count(other) > 1 for other in free):
                return at, None
            raise _ask(
                table,
                [other for other in free if count(other) > 1],
                f"Its last column, {quote(table.columns[at].name)}, has only one value",
            )
        if classes == 2 or (classes and not role.numeric):
            return guess(at, "the last column" if at == free[-1] else "the last usable column")
        break
    candidates = [at for at in free if count(at) > 1]
    if len(candidates) == 1:
        return guess(candidates[0], "the only column with few values")
    if len(outcomes := [at for at in candidates if names[at] in LIKELY_OUTCOMES]) == 1:
        return guess(outcomes[0], "going by its name")
    if not candidates:
        raise InputError(
            f"{table.name} has no class column: none has just a few different values. marginlab does "
            "classification, not regression; if one column is the class, name it with --target."
        )
    raise _ask(table, candidates)


def _ask(table: Table, candidates: list[int], why: str = "More than one could be") -> InputError:
    # Columns of words first: they are likelier labels than counts are.
    ordered = sorted(
        candidates, key=lambda at: (table.columns[at].words is None, at != len(table.columns) - 1)
    )
    names = [table.columns[at].name for at in ordered]
    return InputError(
        f"Which column of {table.name} is the class? {why}. Choose with --target: {listed(names)}."
    )


def _class_count(table: Table, position: int, role: Role) -> int:
    """How many classes the column would give, or 0 if it is no candidate."""
    column = table.columns[position]
    if role.unfit and role.unfit != MANY_LEVELS:
        return 0
    if not role.numeric:
        return len(code(column, feature_gaps(column) - {"NA", "N/A"}).levels)
    try:
        values = as_numbers(table, column)
    except InputError:
        return 0
    if len(np.unique(values[:200])) > FEW + 1:
        return 0
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= 2:
        return len(distinct)
    is_few = len(distinct) <= min(FEW, len(values) / 2) and (distinct == np.floor(distinct)).all()
    return len(distinct) if is_few else 0


def check_classes(
    table: Table, column: Column, classes: tuple[str, ...], y: np.ndarray, values: np.ndarray | None
) -> None:
    """`values` are the distinct labels as numbers, if they are numbers."""
    about = f"{table.name}: the target {quote(column.name)}"
    if not classes:
        raise InputError(f"{about} is empty. Choose the column with the classes with --target.")
    if len(classes) == 1:
        raise InputError(
            f"{about} has only one class, {quote(classes[0])}, and training needs two. "
            "Add rows of another class, or choose another column with --target."
        )
    if len(classes) == len(y) < len(table.lines) / 2:
        raise InputError(f"{about} names each class once, and is empty elsewhere. Fill it in on every row.")
    many, thin = len(classes) > FEW, np.median(np.bincount(y)) < 5
    if values is not None:
        if (values == np.floor(values)).all():
            continuous = many and (thin or (len(classes) > 100 and np.ptp(values) >= len(classes)))
        else:
            continuous = many or len(classes) > max(2, len(y) / 2)
        if continuous:
            raise InputError(
                f"{about} is continuous, with {len(classes):,} different values: that is regression, and "
                "marginlab does classification. Cut it into classes, or choose another column with --target."
            )
    if many and len(classes) > len(y) / 2:
        raise InputError(
            f"{about} has {len(classes):,} different values in {len(y):,} rows, so they are not classes. "
            "Choose another column with --target."
        )
    if len(classes) > limits.MAX_CLASSES:
        raise InputError(
            f"{about} has {len(classes):,} classes, and the limit is {limits.MAX_CLASSES:,}. "
            "Merge or leave out the rare ones."
        )
