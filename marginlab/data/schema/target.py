"""Choosing the column to predict. It is taken unasked only where no other reading is plausible."""

from dataclasses import dataclass

import numpy as np

from marginlab.data.cells import GAPS, LABEL_NAMES
from marginlab.data.options import UnclearTarget
from marginlab.data.schema import names
from marginlab.data.schema.roles import FORMULAS, Role
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError
from marginlab.words import listed, quote

FEW, MOST_WORDS = 20, 200


@dataclass(frozen=True, eq=False)
class _Choice:
    """A column, with the rows of each class that it would give. One that could hold no classes has none."""

    at: int
    name: str
    classes: dict[str, int]
    is_number: bool

    @property
    def is_likely(self) -> bool:
        """Whether its name is one that labels often have."""
        return any(is_named(self.name) for is_named in (names.OUTCOME, names.STATE, names.KIND))

    @property
    def is_verdict(self) -> bool:
        """Whether it has two values that, by them or by its name, judge the row."""
        values = " ".join(self.classes).lower()
        return len(self.classes) == 2 and bool(names.VERDICT(self.name) or names.VERDICTS(values))

    @property
    def is_measured(self) -> bool:
        return self.is_number and any("." in value for value in self.classes)


def choose_target(table: RawTable, roles: dict[int, Role]) -> tuple[int, list[str]]:
    """Find the target among the columns in `roles`, with a note if it was a guess. Or raise UnclearTarget."""
    columns = [_choice(at, table[at], role) for at, role in roles.items()]
    usable = [c for c in columns if not roles[c.at].unfit and roles[c.at].kind != "text"]
    usable = [c for c in usable if len(c.classes) != 1 or not c.is_number] or columns
    candidates = [c for c in usable if 1 < len(c.classes) <= (FEW if c.is_number else MOST_WORDS)]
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
            key=lambda c: (c not in named, not c.is_likely, c not in (usable[0], usable[-1]), c.is_number),
        )
        choices = {table.names[c.at]: list(c.classes) for c in ranked}
        advice = f"Choose with --target: {listed(map(quote, choices), 60, 'or')}."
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
        return [] if usable[-1] in others and usable[-1].is_likely else weak
    return [] if usable[-1] in others or any(c.is_likely for c in others) else weak


def _by_place(
    table: RawTable, usable: list[_Choice], candidates: list[_Choice]
) -> tuple[_Choice, str] | None:
    """Take the last column if no other looks as much like a label, or else the only one that does."""
    first, last = usable[0], usable[-1]
    outcomes = [c for c in candidates if names.OUTCOME(c.name)]
    plausible = [c for c in candidates if _is_plausible(c, candidates, len(table.lines))]
    binary = [c for c in candidates if len(c.classes) == 2 and not names.TRAIT(c.name)]
    if outcomes == [last]:
        return last, "going by its name"
    if last not in plausible:
        states = [c for c in plausible if names.STATE(c.name) and (c is first or c in binary)]
        if len(named := outcomes or states) == 1:
            return named[0], "going by its name"
        is_alone = plausible == [first] and binary in ([], [first])
        return (first, "the only column that looks like one") if is_alone else None

    def is_rival(c: _Choice) -> bool:
        if names.OUTCOME(c.name) or c.name == "class" or (c.name == "y" and len(c.classes) == 2):
            return True
        if c.is_measured or names.TRAIT(c.name) or last.is_verdict:
            return False
        if last.is_likely:
            return c.is_likely and (c is first or len(c.classes) == 2 or len(last.classes) > 2)
        if len(last.classes) > 2:
            is_yes_or_no = len(c.classes) == 2 and len(binary) < 10
            return c.is_likely or is_yes_or_no or (c in plausible and (last.is_number or c is first))
        if len(usable) > 10 and candidates == usable[-2:]:
            return True  # Two labels after many measurements.
        if not table.named:
            return c is first and c in plausible and _may_lead(usable)
        # Among many yes/no columns the last is the class, by custom. Of just two, either may be.
        return len(c.classes) == 2 and (c.is_likely or (c is first and c in plausible) or len(binary) == 2)

    if any(map(is_rival, candidates[:-1])):
        return None
    return last, "the last column" if last.at == len(table.names) - 1 else "the last usable column"


def _is_plausible(c: _Choice, candidates: list[_Choice], rows: int) -> bool:
    """A label is no trait, is not nearly empty, and is not one of a series with the same values."""
    twins = {each.at for each in candidates if each is not c and each.classes.keys() == c.classes.keys()}
    in_series = twins & {c.at - 1, c.at + 1} or (len(twins) > 1 and len(c.classes) > 2)
    return 2 * sum(c.classes.values()) >= rows and not in_series and not names.TRAIT(c.name)


def _may_lead(usable: list[_Choice]) -> bool:
    """Tell whether a table with no header may have its label first, though the last column could be one."""
    first, second = usable[:2]
    is_last_only_text = [each for each in usable if not each.is_number] == usable[-1:]
    is_graded_like_second = not first.is_number and first.classes.keys() < second.classes.keys()
    return len(first.classes) <= 3 and not (is_last_only_text or is_graded_like_second)


def _choice(at: int, column: Column, role: Role) -> _Choice:
    classes = {}
    if role.kind == "category" and not role.unfit:
        counts = {word: n for word, n in sorted(column.counts().items()) if word not in ("", "?")}
        # One of two words may look like a missing value: None and Mild, or - and +.
        classes = {word: n for word, n in counts.items() if len(counts) == 2 or word.lower() not in GAPS}
    elif role.values is not None and len(np.unique(role.values[:300])) <= 100:
        values, sizes = np.unique(role.values[~np.isnan(role.values)], return_counts=True)
        are_few = 2 * len(values) <= len(role.values) and (len(values) <= FEW or np.median(sizes) >= 10)
        if len(values) <= 2 or (are_few and not (values % 1).any()):
            classes = {f"{value:g}": n for value, n in zip(values, sizes, strict=True)}
    return _Choice(at, column.plain_name, classes, role.kind == "number")
