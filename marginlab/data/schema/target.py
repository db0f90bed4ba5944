"""Choosing the column to predict. It is taken unasked only where no other reading is plausible."""

from dataclasses import dataclass

import numpy as np

from marginlab.data.cells import GAPS, LABEL_NAMES
from marginlab.data.options import UnclearTarget
from marginlab.data.schema import names
from marginlab.data.schema.roles import FORMULAS, MANY_LEVELS, MAX_LEVELS, Role
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError
from marginlab.words import listed, quote

FEW = 20


@dataclass(frozen=True, eq=False)
class _Choice:
    """A column, with the rows of each class that it would give. One that could hold no classes has none."""

    at: int
    name: str
    classes: dict[str, int]
    is_number: bool


def choose_target(table: RawTable, roles: dict[int, Role]) -> tuple[int, list[str]]:
    """Find the target among the columns in `roles`, with a note if it was a guess. Or raise UnclearTarget."""
    columns = [_choice(at, table[at], role) for at, role in roles.items()]
    usable = [c for c in columns if roles[c.at].unfit in (None, MANY_LEVELS) and roles[c.at].kind != "text"]
    usable = [c for c in usable if len(c.classes) != 1 or not c.is_number] or columns
    candidates = [c for c in usable if 1 < len(c.classes) <= (FEW if c.is_number else MAX_LEVELS)]
    candidates += [c for c in usable[-1:] if len(c.classes) > FEW and c not in candidates]
    named = _by_name(columns, usable, candidates)
    unsaved = [at for at, role in roles.items() if role.unfit == FORMULAS]
    is_transposed = 0 in roles and roles[0].unfit and names.PROBE(table[0].plain_name)
    if len(named) == 1:
        found, why = named[0], "going by its name" if set(usable[-1:]) & set(candidates) - {*named} else ""
    elif unsaved:
        return unsaved[0], []  # This, and a column of one class, are refused when their labels are read.
    elif not candidates and usable and len(usable[-1].classes) == 1:
        return usable[-1].at, []
    elif not candidates:
        raise InputError(
            f"{table.name} has no class column: none has just a few different values. marginlab does "
            "classification, not regression, with a row an example; if a column is the class, use --target."
        )
    elif not named and not is_transposed and (guess := _by_place(table, usable, candidates)):
        found, why = guess
    else:
        ranked = sorted(
            dict.fromkeys(named + candidates),
            key=lambda c: (c not in named, not _is_likely(c), c not in (usable[0], usable[-1]), c.is_number),
        )
        choices = {table.names[c.at]: list(c.classes) for c in ranked}
        advice = f"Choose with --target: {listed(map(quote, choices), 8, 'or')}."
        advice += " If each example is a column, save the table transposed." if is_transposed else ""
        raise UnclearTarget(f"Which column of {table.name} is the class?", choices, advice)
    note = f"The target is {quote(table.names[found.at])}, {why}; --target picks another."
    return found.at, [note] if why else []


def _by_name(columns: list[_Choice], usable: list[_Choice], candidates: list[_Choice]) -> list[_Choice]:
    """List the columns whose names say that they are the target."""
    named = [c for c in columns if names.LABEL(c.name) and (c in candidates or c.name in LABEL_NAMES)]
    # A class may be a ticket's, and y a coordinate. Those names count at the end, or if they have no rival.
    weak = [c for c in columns if c.name in ("class", "y")]
    if any(c.name == "x" for c in columns):
        weak = [c for c in weak if c.name != "y" or len(c.classes) == 2 or c in candidates[-1:]]
    named += [c for c in weak if c.at >= usable[-1].at]
    if named or len(weak) != 1:
        return named
    others = [c for c in candidates if c not in weak]
    if weak[0].at <= usable[0].at:
        return [] if usable[-1] in others and _is_likely(usable[-1]) else weak
    return [] if usable[-1] in others or any(map(_is_likely, others)) else weak


def _by_place(
    table: RawTable, usable: list[_Choice], candidates: list[_Choice]
) -> tuple[_Choice, str] | None:
    """Take the only candidate, or the last column if no other looks as much like a label."""
    first, last = usable[0], usable[-1]
    is_verdict = names.VERDICT(last.name) or names.VERDICTS(" ".join(last.classes).lower())

    def is_plausible(c: _Choice) -> bool:
        """A label is no trait, is not nearly empty, and is not one of a series with the same values."""
        is_filled = c in candidates and 2 * sum(c.classes.values()) >= len(table.lines)
        twins = {each.at for each in candidates if each is not c and each.classes.keys() == c.classes.keys()}
        in_series = twins & {c.at - 1, c.at + 1} or (len(twins) > 1 and len(c.classes) > 2)
        return is_filled and not in_series and not names.TRAIT(c.name)

    def is_rival(c: _Choice) -> bool:
        """Tell whether a column looks as much like a label as the last one does."""
        if names.OUTCOME(c.name) or c.name == "class" or (c.name == "y" and len(c.classes) == 2):
            return True
        if _is_likely(c):
            return (c is first and not is_verdict) or len(c.classes) == 2 or len(last.classes) > 2
        is_measured = c.is_number and any("." in value for value in c.classes)
        if (is_verdict and len(last.classes) == 2) or _is_likely(last) or is_measured or names.TRAIT(c.name):
            return False
        if len(last.classes) > 2:
            return len(c.classes) == 2 or last.is_number or (c is first and is_plausible(c))
        if c is not first:
            return len(usable) > 10 and candidates == usable[-2:]  # Two labels after many measurements.
        if not table.named and [each for each in usable if not each.is_number] == [last]:
            return False  # The last column alone holds words.
        if not table.named and not c.is_number and c.classes.keys() < usable[1].classes.keys():
            return False  # It has some of the grades of its neighbour.
        return is_plausible(c) and (len(c.classes) <= 3 or (table.named and not c.is_number))

    outcomes = [c for c in candidates if names.OUTCOME(c.name)]
    if outcomes == [last] or (len(outcomes) == 1 and not is_plausible(last)):
        return outcomes[0], "going by its name"
    if len(candidates) == 1 and is_plausible(only := candidates[0]):
        is_clear = only in (first, last) or _is_likely(only) or not only.is_number
        return (only, "the only column with few values") if is_clear else None
    if is_plausible(last) and not any(map(is_rival, candidates[:-1])):
        return last, "the last column" if last.at == len(table.names) - 1 else "the last usable column"
    return None


def _is_likely(choice: _Choice) -> bool:
    return bool(names.OUTCOME(choice.name) or names.KIND(choice.name))


def _choice(at: int, column: Column, role: Role) -> _Choice:
    classes = {}
    if role.kind == "category" and role.unfit in (None, MANY_LEVELS):
        counts = {word: n for word, n in sorted(column.counts().items()) if word not in ("", "?")}
        # One of two words may look like a missing value: None and Mild, or - and +.
        classes = {word: n for word, n in counts.items() if len(counts) == 2 or word.lower() not in GAPS}
    elif role.values is not None and len(np.unique(role.values[:300])) <= 100:
        values, sizes = np.unique(role.values[~np.isnan(role.values)], return_counts=True)
        are_few = 2 * len(values) <= len(role.values) and (len(values) <= FEW or np.median(sizes) >= 10)
        if len(values) <= 2 or (are_few and not (values % 1).any()):
            classes = {f"{value:g}": n for value, n in zip(values, sizes, strict=True)}
    return _Choice(at, column.plain_name, classes, role.kind == "number")
