"""Finding the table among titles, units, totals and footnotes, in a text file or a worksheet alike.

A sample of rows shows what each column holds. A row is then judged by how many of its cells look like
their column (a number among numbers, a word that recurs) and how many do not.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from statistics import median
from typing import Any

import numpy as np

from marginlab.data.cells import GAPS, decimal_mark, is_date, is_number, is_plain_number, quote
from marginlab.data.table import Table, counted
from marginlab.errors import InputError

REACH = 60  # How many rows at either end may be something other than data.
LABEL_NAMES = ("class", "label", "target", "y")
_TOTAL = re.compile(
    r"(?:grand |sub-?|overall )?(?:totals?|totale|totaal|sum|summe|somme|suma|gesamt|mean|average|avg|median"
    r"|mittelwert|moyenne|std|sd|stdev|std\.? ?dev|min|max|minimum|maximum|count|合计|合計|итого)\b.{0,20}",
    re.I,
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|[mckµ]?[mgls]|%|°.?|years?|units?|\w+/\w+|continuous|discrete|string|\{.*\}"
)

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """names: the header's cells, if there is one. body: the positions of the rows of data."""

    names: Row | None
    body: list[int]
    numeric: list[bool]
    decimal: str | None
    notes: tuple[str, ...]


class _Profile:
    """What the columns hold, by a sample of rows."""

    def __init__(self, sample: list[Row]) -> None:
        self.filled = median(_filled(row) for row in sample)
        self.counts: list[Counter[str]] = [Counter() for _ in range(max(map(len, sample)))]
        for row in sample:
            for count, cell in zip(self.counts, row, strict=False):
                if cell.lower() not in GAPS:
                    count[cell] += 1
        self.numeric = [_mostly(count, is_number) for count in self.counts]
        self.typed = [
            numeric or _mostly(count, is_date)
            for numeric, count in zip(self.numeric, self.counts, strict=True)
        ]

    def is_wide(self, row: Row) -> bool:
        return _filled(row) > max(1, self.filled / 2)

    def recurs(self, column: int, cell: str) -> bool:
        return column < len(self.counts) and self.counts[column][cell] > 1

    def evidence(self, row: Row) -> tuple[int, int]:
        """How many cells look like their column, and how many do not."""
        like = unlike = 0
        for cell, count, typed in zip(row, self.counts, self.typed, strict=False):
            if cell.lower() in GAPS:
                continue
            if count[cell] > 1 or (typed and (is_number(cell) or is_date(cell))):
                like += 1
            elif typed or len(count) < min(count.total(), count.total() / 2 + 2):
                unlike += 1
        return like, unlike

    def is_heading(self, row: Row) -> bool:
        like, unlike = self.evidence(row)
        return unlike > like

    def is_first_heading(self, row: Row) -> bool:
        """The top row needs less: names can be numbers, such as 0, 1, 2 or years or wavelengths."""
        like, unlike = self.evidence(row)
        numbers = [float(cell) for cell in row if is_plain_number(cell)]
        words = [(at, cell) for at, cell in enumerate(row) if cell and not is_plain_number(cell)]
        if not numbers:
            return unlike >= like
        if any(self.recurs(at, cell) for at, cell in words):
            return False
        steps = {after - before for before, after in pairwise(numbers)}
        in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
        counts_up = steps == {1} and numbers[0] in (0, 1)
        stands_out = in_order and all(
            self.is_far(at, cell) for at, cell in enumerate(row) if is_plain_number(cell)
        )
        if unlike:
            names_label = any(cell.lower() in LABEL_NAMES for _, cell in words)
            return (
                names_label or counts_up or stands_out or (in_order and (len(numbers) > 2 or unlike >= like))
            )
        is_new = not all(self.recurs(at, cell) for at, cell in enumerate(row))
        return not words and len(numbers) > 2 and is_new and (counts_up or stands_out)

    def is_far(self, column: int, cell: str) -> bool:
        """Whether a number lies further from the rest of its column than they lie from each other."""
        count = self.counts[column] if column < len(self.counts) else ()
        rest = [float(other) for other in count if other != cell and is_plain_number(other)]
        return len(rest) > 1 and not 2 * min(rest) - max(rest) <= float(cell) <= 2 * max(rest) - min(rest)

    def is_footer(self, row: Row) -> bool:
        cells = [(at, cell) for at, cell in enumerate(row) if cell]
        if not cells:
            return True
        at, first = cells[0]
        if self.recurs(at, first) or is_number(first):
            return False
        like, _ = self.evidence(row)
        has_label = any(self.recurs(at, cell) and not is_number(cell) for at, cell in cells)
        if _TOTAL.fullmatch(first):  # But Max may be somebody's name.
            return not has_label or first.lower().rstrip(":") in ("total", "totals", "grand total", "sum")
        return not self.is_wide(row) and (like == 0 or first.endswith(":"))


def find_table(
    name: str, records: Sequence[Any], split: Callable[[Any], Row], lines: Sequence[int], unit: str
) -> Layout:
    """`records` are the rows that are not blank, and `split` gives the clean cells of one."""
    if not records:
        raise InputError(f"{name} is empty. Save or export it again.")
    size = max(12, min(200, 8_000 // len(split(records[len(records) // 2]))))
    picks = np.unique(np.linspace(0, len(records) - 1, size).astype(int))
    sample = [split(records[index]) for index in picks]
    if len(sample) > 2:  # A header that is repeated further down must not pass for a common value.
        sample = [sample[0], *(row for row in sample[1:] if row != sample[0] or any(map(is_number, row)))]
    profile = _Profile(sample)
    top = [split(record) for record in records[: min(REACH, size)]]
    header, start = _find_header(top, lines, profile)

    stop = len(records)
    while stop > max(start, len(records) - REACH) and profile.is_footer(split(records[stop - 1])):
        stop -= 1
    body = list(range(start, stop))
    if header is not None and records.count(records[header]) > 1:
        body = [index for index in body if records[index] != records[header]]
    if not body:
        raise InputError(f"{name} has no rows of data. It needs a row an example and a column a feature.")

    skipped = [index for index in (*range(start), *range(stop, len(records))) if index != header]
    notes = []
    if skipped:
        shown = ", ".join(str(lines[index]) for index in skipped[:6]) + ", ..." * (len(skipped) > 6)
        first = next(filter(None, split(records[skipped[0]])), "")
        notes.append(f"Skipped as not data: {unit}{'s' * (len(skipped) > 1)} {shown} ({quote(first)}).")
    if repeats := stop - start - len(body):
        notes.append(f"Skipped {counted(repeats, 'repeat')} of the header.")
    decimal = decimal_mark(
        cell
        for count, numeric in zip(profile.counts, profile.numeric, strict=True)
        if numeric
        for cell in islice(count, 40)
    )
    names = None if header is None else _names(top, header, lines, profile)
    numeric = [
        each and not _respells(count) for each, count in zip(profile.numeric, profile.counts, strict=True)
    ]
    return Layout(names, body, numeric, decimal, tuple(notes))


def _respells(count: Counter[str]) -> bool:
    """Whether a few values include two such as 1.1 and 1.10. Kept as typed, their merging can be reported."""
    plain = [cell for cell in count if is_plain_number(cell)] if len(count) <= 20 else []
    return len(set(map(float, plain))) < len(plain)


def _find_header(top: list[Row], lines: Sequence[int], profile: _Profile) -> tuple[int | None, int]:
    """The row of names, if any, and the first row of data."""
    wide = [index for index, row in enumerate(top) if profile.is_wide(row)] or [0]
    headings: list[int] = []
    rows_of_data = 0
    for index in wide:
        opens_block = index == wide[0] or (not headings and lines[index] > lines[index - 1] + 1)
        if profile.is_heading(top[index]) or (opens_block and profile.is_first_heading(top[index])):
            # What passed for data was a preamble only if this row is set apart from it, or wider.
            apart = lines[index] > lines[index - 1] + 1 or _filled(top[index]) > _filled(top[index - 1])
            if rows_of_data and (profile.evidence(top[index])[0] or not apart):
                continue
            follows = headings and lines[index] == lines[headings[-1]] + 1
            if not follows and headings and _filled(top[index]) < _filled(top[headings[0]]):
                break
            headings = [*headings, index] if follows else [index]
            rows_of_data = 0
        elif (rows_of_data := rows_of_data + 1) >= 3 and _filled(top[index]) >= profile.filled:
            break
    if not headings:
        start = wide[0]
        while start and _is_sparse_data(top[start - 1], top[start], profile):
            start -= 1
        return None, start

    def merit(index: int) -> tuple[int, ...]:
        cells = set(top[index]) - {""}
        units = sum(_UNIT.fullmatch(cell) is not None for cell in cells)
        return len(cells), -units, any(cell.lower() in LABEL_NAMES for cell in cells), index

    header = max(headings, key=merit)
    start = header + 1
    while start < min(len(top) - 1, header + 3):  # Units, types or a rule of dashes.
        like, unlike = profile.evidence(top[start])
        is_rule = all(re.fullmatch(r"[-=:+]{3,}|", cell) for cell in top[start])
        if not (is_rule or (unlike and not like) or unlike > 2 * like):
            break
        start += 1
    return header, start


def _is_sparse_data(row: Row, below: Row, profile: _Profile) -> bool:
    like, unlike = profile.evidence(row)
    return len(row) == len(below) and like > 0 and not unlike


def _names(top: list[Row], header: int, lines: Sequence[int], profile: _Profile) -> Row:
    """In a header of two rows, a column with no name in the lower row has it in the upper."""
    names = top[header]
    if header and lines[header - 1] + 1 == lines[header] and _filled(top[header - 1]) > 1:
        above = top[header - 1]
        return [name or (above[at] if at < len(above) else "") for at, name in enumerate(names)]
    return names


def tidy(table: Table) -> Table:
    """Without nameless empty columns at the right, or a last row that only adds up the others."""
    columns = list(table.columns)
    while len(columns) > 1 and columns[-1].unnamed and columns[-1].as_words()[0] == ("",):
        columns.pop()
    table = replace(table, columns=tuple(columns))
    numbers = [c.values for c in columns if c.words is None and np.isfinite(c.values[-1])]
    if len(table.lines) < 6 or not all(np.isclose(v[-1], np.nansum(v[:-1]), rtol=1e-4) for v in numbers):
        return table
    if sum(np.count_nonzero(values[:-1]) > 2 and values[-1] != 0 for values in numbers) < 2:
        return table
    note = f"Skipped {table.unit} {table.lines[-1]}, which is the sum of the rows above it."
    return replace(table.take(slice(-1)), notes=(*table.notes, note))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _mostly(count: Counter[str], test: Callable[[str], bool]) -> bool:
    passed = sum(times for cell, times in count.items() if test(cell))
    return passed > 0 and 2 * passed >= count.total()
