"""Finding the table among titles, units, totals and footnotes, in a text file or a worksheet alike.

A sample of rows shows what each column holds. A row is then judged by how many of its cells look like
their column (a number among numbers, a word that recurs) and how many do not.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, zip_longest
from statistics import median
from typing import Any

import numpy as np

from marginlab.data.cells import GAPS, LABEL_NAMES, decimal_mark, is_date, is_number, is_plain_number
from marginlab.data.table import RawTable
from marginlab.errors import InputError
from marginlab.words import listed, quote

REACH = 60  # How many rows at either end may be something other than data.
SIDE = 300  # How many columns at either side of a wide table are looked at.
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
    """Where the table is, and what a sample of its rows holds.

    Attributes:
        names: The header's cells, if there is one.
        body: The positions of the rows of data.
        numeric, worded: The columns that were seen to hold numbers, with their cells; and those that do not.
    """

    names: Row | None
    body: np.ndarray
    numeric: dict[int, Counter[str]]
    worded: set[int]
    decimal: str | None
    notes: tuple[str, ...]


class _Profile:
    """What the columns hold, by a sample of rows. Among new rows, a word that is rare proves nothing."""

    def __init__(self, sample: list[Row], are_new: bool) -> None:
        self.are_new = are_new
        self.filled = median(_filled(row) for row in sample)
        self.width = max(map(len, sample))
        self.counts = {
            at: Counter(cell for cell in cells if cell.lower() not in GAPS)
            for at, cells in enumerate(zip_longest(*sample, fillvalue=""))
            if not SIDE <= at < self.width - SIDE
        }
        self.numeric = {at: count for at, count in self.counts.items() if _mostly(count, is_number)}
        self.typed = {
            at for at, count in self.counts.items() if at in self.numeric or _mostly(count, is_date)
        }

    def is_wide(self, row: Row) -> bool:
        return _filled(row) > max(1, self.filled / 2)

    def recurs(self, column: int, cell: str) -> bool:
        return column in self.counts and self.counts[column][cell] > 1

    def evidence(self, row: Row) -> tuple[int, int]:
        """Count the cells that look like their column, and those that do not."""
        like = unlike = 0
        for at, count in self.counts.items():
            cell, typed = row[at] if at < len(row) else "", at in self.typed
            if cell.lower() in GAPS:
                continue
            if count[cell] > 1 or (typed and (is_number(cell) or is_date(cell))):
                like += 1
            elif typed or (not self.are_new and len(count) < min(count.total(), count.total() / 2 + 2)):
                unlike += 1
        return like, unlike

    def is_heading(self, row: Row, is_first: bool) -> bool:
        """Tell names from data. The first row needs less, and may be numbers: 0, 1, 2, or wavelengths."""
        like, unlike = self.evidence(row)
        if unlike > like or not is_first or self.are_new:
            return unlike > like
        numbers = {at: float(cell) for at, cell in enumerate(row) if is_plain_number(cell)}
        words = {at: cell for at, cell in enumerate(row) if cell and at not in numbers}
        if not numbers or any(self.recurs(at, cell) for at, cell in words.items()):
            return not numbers and unlike == like
        steps = {after - before for before, after in pairwise(numbers.values())}
        in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
        counts_up = steps == {1} and min(numbers.values()) in (0, 1)
        stands_out = counts_up or (in_order and all(self.is_far(at, row[at]) for at in numbers if at < SIDE))
        if unlike:
            names_label = any(cell.lower() in LABEL_NAMES for cell in words.values())
            return names_label or stands_out or (in_order and (len(numbers) > 2 or unlike == like))
        is_new = not all(self.recurs(at, cell) for at, cell in enumerate(row))
        return not words and len(numbers) > 2 and is_new and stands_out

    def is_far(self, column: int, cell: str) -> bool:
        """Tell whether a number lies further from the rest of its column than they lie from each other."""
        rest = [
            float(other) for other in self.counts.get(column, ()) if other != cell and is_plain_number(other)
        ]
        return len(rest) > 1 and not 2 * min(rest) - max(rest) <= float(cell) <= 2 * max(rest) - min(rest)

    def is_footer(self, row: Row, is_alone: bool) -> bool:
        """Tell a total or a footnote from data. A row `is_alone` if no neighbour is named like a total."""
        cells = [(at, cell) for at, cell in enumerate(row) if cell]
        if not cells or self.recurs(*cells[0]) or is_number(first := cells[0][1]):
            return not cells
        if _TOTAL.fullmatch(first):  # But Max may be somebody's name.
            is_data = any(self.recurs(at, cell) and not is_number(cell) for at, cell in cells)
            is_data |= self.are_new and not all(is_number(cell) for _, cell in cells[1:])
            is_labelled = is_alone and 0 not in self.typed and self.recurs(*cells[-1])
            is_data |= len(cells) == self.width and (self.are_new or is_labelled)
            return not is_data or first.lower().rstrip(":") in ("total", "totals", "grand total", "sum")
        column = self.counts.get(cells[0][0], Counter())
        if (
            self.are_new
            and len(column) == column.total()
            and not any(" " in cell for cell in [first, *column])
        ):
            return False  # An identifier, in a row whose other cells may all be empty.
        is_indented = any(self.counts.get(at) for at in range(cells[-1][0]))  # A footnote starts at the left.
        is_full = self.is_wide(row) or len(cells) == self.width or (self.are_new and is_indented)
        return not is_full and (not self.evidence(row)[0] or first.endswith(":"))


def find_table(
    name: str,
    records: Sequence[Any],
    split: Callable[[Any], Row],
    lines: Sequence[int],
    unit: str,
    expected: Collection[str] | None,
) -> Layout:
    """Find the header and the rows of data among `records`, whose clean cells `split` gives.

    `expected` holds the training file's column names, in lower case, if these are test rows or new rows.
    """
    if not records:
        raise InputError(f"{name} is empty. Save or export it again.")
    size = max(12, min(200, 8_000 // len(split(records[len(records) // 2]))))
    picks = np.unique(np.linspace(0, len(records) - 1, size).astype(int))
    sample = [split(records[index]) for index in picks]
    if len(sample) > 2:  # A header that is repeated further down must not pass for a common value.
        sample = [sample[0], *(row for row in sample[1:] if row != sample[0] or any(map(is_number, row)))]
    profile = _Profile(sample, expected is not None)
    top = [split(record) for record in records[: min(REACH, size)]]
    header, start = _find_header(top, lines, profile, expected or ())

    stop, is_alone = len(records), not _TOTAL.fullmatch(split(records[len(records) - 2])[0])
    while stop > max(start, len(records) - REACH) and profile.is_footer(split(records[stop - 1]), is_alone):
        stop, is_alone = stop - 1, False
    skipped = {*range(start), *range(stop, len(records))}
    if header is not None and records.count(records[header]) > 1:
        skipped |= {index for index, record in enumerate(records) if record == records[header]}
    body = np.delete(np.arange(len(records)), list(skipped))
    if not len(body):
        raise InputError(f"{name} has no rows of data. It needs a row an example and a column a feature.")

    firsts = {lines[at]: next(filter(None, split(records[at])), "") for at in skipped - {header}}
    decimal = decimal_mark(cell for count in profile.numeric.values() for cell in islice(count, 40))
    names = None if header is None else top[header]
    if names and header and lines[header - 1] + 1 == lines[header] and _filled(above := top[header - 1]) > 1:
        # In a header of two rows, a column with no name in the lower row has it in the upper.
        names = [name or "".join(above[at : at + 1]) for at, name in enumerate(names)]
    worded = profile.counts.keys() - profile.numeric
    return Layout(names, body, profile.numeric, worded, decimal, skipped_note(unit, firsts))


def skipped_note(unit: str, texts: dict[int, str]) -> tuple[str, ...]:
    """Say which lines were skipped, if any were. `texts` are by line number."""
    if not texts:
        return ()
    where = f"{unit if len(texts) == 1 else unit + 's'} {listed(map(str, sorted(texts)), 6)}"
    return (f"Skipped as not data: {where} ({quote(texts[min(texts)])}).",)


def _find_header(
    top: list[Row], lines: Sequence[int], profile: _Profile, expected: Collection[str]
) -> tuple[int | None, int]:
    """Find the row of names, if there is one, and the first row of data."""
    wide = [index for index, row in enumerate(top) if profile.is_wide(row)] or [0]
    known = [sum(cell.lower() in expected for cell in set(row)) for row in top]
    is_known = 2 * max(known) >= min(len(expected), profile.filled) > 0
    headings = [known.index(max(known))] if is_known else _headings(top, wide, lines, profile)
    if not headings:
        start = wide[0]
        while start and len(top[start - 1]) == len(top[start]):  # Rows of data with most values missing.
            like, unlike = profile.evidence(top[start - 1])
            if unlike or not like:
                break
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
        is_rule = all(re.fullmatch("[-=:+]*", cell) for cell in top[start])
        if not (is_rule or unlike > 2 * like):
            break
        start += 1
    return header, start


def _headings(top: list[Row], wide: list[int], lines: Sequence[int], profile: _Profile) -> list[int]:
    """Find the last run of wide rows that look like names, above the data."""
    headings, rows_of_data = list[int](), 0
    for index in wide:
        opens_block = index == wide[0] or (not headings and lines[index] > lines[index - 1] + 1)
        if profile.is_heading(top[index], opens_block):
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
    return headings


def tidy(table: RawTable, expected: Collection[str] | None) -> RawTable:
    """Remove a last row that only adds up the others, and a training table's spare columns at the right."""
    columns = list(table.columns.values())
    while expected is None and len(columns) > 1 and columns[-1].unnamed and columns[-1].words == ("",):
        columns.pop()
    table = replace(table, names=table.names[: len(columns)], columns=dict(enumerate(columns)))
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
