"""Choosing the column to predict. It is taken unasked only where no other reading is plausible."""

import re

import numpy as np

from marginlab.data.cells import GAPS, LABEL_NAMES, listed, quote
from marginlab.data.options import UnclearTarget
from marginlab.data.schema.roles import FORMULAS, MANY_LEVELS, Role, plain_name
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError

FEW = 20
# Names that always mean the target, that usually do, that often do, and that hardly ever do.
_LABEL = re.compile(r"labels?|target|class ?label|target ?class|classes|survived|churn|attrition")
_STRONG = re.compile(r"(.* )?(label|target|outcome|diagnosis|result|response|decision|verdict)")
_LIKELY = re.compile(r"(.* )?class|kind|type|category|status|species|variety|default|fraud|quality|grade")
_TRAIT = re.compile(r"sex|gender|male|female|race|marital status|married")


def choose_target(table: RawTable, roles: dict[int, Role]) -> tuple[int, list[str]]:
    """Find the target among the columns in `roles`, with a note if it was a guess. Or raise UnclearTarget."""
    names = {at: plain_name(table[at]) for at in roles}
    values = {at: _classes(table[at], role) for at, role in roles.items()}
    usable = [at for at, role in roles.items() if role.unfit in (None, MANY_LEVELS) and role.kind != "text"]
    usable = [at for at in usable if len(values[at]) != 1 or not roles[at].rule]
    first, last = (usable[0], usable[-1]) if usable else (-1, -1)
    most = {at: np.inf if at == last else FEW if roles[at].rule else 200 for at in usable}
    candidates = [at for at in usable if 1 < len(values[at]) <= most[at]]
    strong, likely, traits = (
        {at for at in candidates if each.fullmatch(names[at])} for each in (_STRONG, _LIKELY, _TRAIT)
    )
    likely |= strong

    def is_plausible(at: int) -> bool:
        """Tell whether a column could be the class: no trait, not nearly empty, and not one of a series."""
        twins = {other for other in candidates if other != at and values[other].keys() == values[at].keys()}
        in_series = twins & {at - 1, at + 1} or (len(twins) > 1 and len(values[at]) > 2)
        is_filled = at in candidates and 2 * sum(values[at].values()) >= len(table.lines)
        return is_filled and at not in traits and not in_series

    def take(at: int, why: str) -> tuple[int, list[str]]:
        return at, [f"The target is {quote(table.names[at])}, {why}; --target picks another."]

    named = [
        at for at in roles if _LABEL.fullmatch(names[at]) and (at in candidates or names[at] in LABEL_NAMES)
    ]
    # A class may be a ticket's, and y a coordinate. Those names count at the end, or with no rival there.
    weak = [at for at in roles if names[at] in ("class", "y")]
    if "x" in names.values():
        weak = [at for at in weak if names[at] != "y" or len(values[at]) == 2 or at in candidates[-1:]]
    named += [at for at in weak if at >= last]
    if not named and len(weak) == 1:
        rivals = (likely | {last}) - {*weak} if weak[0] > first else {last} & likely
        is_pair = is_plausible(last) and len(values[last]) == 2
        named = [] if is_pair or rivals.intersection(candidates) else weak
    if len(named) == 1:
        return take(named[0], "going by its name") if last in {*candidates} - {*named} else (named[0], [])
    for at in (at for at, role in roles.items() if role.unfit == FORMULAS):
        raise formula_error(table, at)
    if not candidates and len(values.get(last, ())) == 1:
        return last, []  # It is refused for having one class.
    if not candidates:
        raise InputError(
            f"{table.name} has no class column: none has just a few different values. marginlab does "
            "classification, not regression, with a row an example; if a column is the class, use --target."
        )

    is_transposed = (
        0 not in usable and re.match("gene|probe|id ref|feature", plain_name(table[0])) is not None
    )
    if not named and not is_transposed:
        only = candidates[0]
        if len(strong) == 1 and (last in strong or (not is_plausible(last) and {*weak} <= strong)):
            return take(*strong, "going by its name")
        if (
            [only] == candidates
            and is_plausible(only)
            and (only in {first, last, *likely} or not roles[only].rule)
        ):
            return take(only, "the only column with few values")
        # The last column's rivals: a likely name, the first column, and any that looks more like a label.
        rivals = likely | {*weak} | {at for at in [first] if is_plausible(at)}
        if len(values[last]) > 2:
            rivals |= {at for at in candidates if len(values[at]) == 2 or roles[last].rule} - traits
        if len(usable) > 10 and candidates == usable[-2:]:
            rivals.add(only)
        if is_plausible(last) and (likely == {last} or rivals <= {last}):
            return take(last, "the last column" if last == max(roles) else "the last usable column")
    ranks = [named + weak, likely, {first, last}, [at for at in candidates if not roles[at].rule]]
    order = sorted({*candidates, *named}, key=lambda at: ([at not in each for each in ranks], at))
    choices = {table.names[at]: list(values[at]) for at in order}
    advice = f"Choose with --target: {listed(list(choices))}."
    advice += " If each example is a column, save the table transposed." * is_transposed
    raise UnclearTarget(f"Which column of {table.name} is the class?", choices, advice)


def formula_error(table: RawTable, position: int) -> InputError:
    return InputError(
        f"{table.name}: column {quote(table.names[position])} holds formulas with no saved values. Open the "
        "workbook in a spreadsheet and save it again, or name another --target."
    )


def _classes(column: Column, role: Role) -> dict[str, int]:
    """Count the rows of each class that a column would give. One that could hold no classes gives none."""
    if role.kind != "number":
        words, codes = column.as_words()
        counts = (
            dict(sorted(zip(words, np.bincount(codes).tolist(), strict=False)))
            if not role.unfit or role.unfit == MANY_LEVELS
            else {}
        )
        is_pair = len(set(words) - {""}) == 2  # As None and Mild, or - and +.
        return {w: n for w, n in counts.items() if w.lower() not in GAPS or (is_pair and w not in ("", "?"))}
    if role.values is None or len(np.unique(role.values[:300])) > 101:
        return {}
    distinct, sizes = np.unique(role.values[~np.isnan(role.values)], return_counts=True)
    are_few = 2 * len(distinct) <= len(role.values) and (len(distinct) <= FEW or np.median(sizes) >= 10)
    are_classes = len(distinct) <= 2 or (are_few and not (distinct % 1).any())
    return {f"{value:g}": n for value, n in zip(distinct, sizes, strict=True)} if are_classes else {}
