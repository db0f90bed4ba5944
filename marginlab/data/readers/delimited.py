"""Delimited text. We find the table among the records; pandas splits its rows and parses them."""

import io
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import clean, is_plain_number
from marginlab.data.readers.layout import find_table, skipped_note, tidy
from marginlab.data.readers.records import make_records, split
from marginlab.data.table import Column, RawTable, word_column
from marginlab.errors import InputError
from marginlab.words import counted, quote

# The commonest words for a missing number, so that a long column with some stays on pandas' fast path.
FAST_GAPS = ["", "?", "NA", "N/A", "NaN", "nan", "null", "NULL", "#N/A"]
BLOCK_ROWS = 12_500
# pandas pads a short row and cuts a long one without a word. An added last cell shows where a row ended.
_END = -918273


def read_delimited(name: str, lines: list[str], expected: Collection[str] | None) -> RawTable:
    longest = max(lines, key=len)
    limits.check_shape(name, 1, max(map(longest.count, ",;|\t")) + 1)
    separator, comments = make_records(name, lines, expected or ())
    blank = separator + ' \t"\xa0\x00\x1a'
    numbers = [number for number, line in enumerate(lines, 1) if line.lstrip(blank)]
    records, cells = [lines[number - 1] for number in numbers], partial(split, separator=separator)
    if expected is None and records and not any(separator in record for record in records):
        raise InputError(
            f"{name} has only one column. Separate the features and the label by commas, semicolons, "
            "tabs or spaces, and put no quotation marks round whole lines."
        )
    layout = find_table(name, records, cells, numbers, "line", expected)
    places = np.array(numbers)[layout.body]
    top = [records[at] for at in layout.body[: min(50, 9 + 50_000 // len(longest))]]
    names = _names(layout.names, list(map(cells, top)), top[0])
    limits.check_shape(name, len(places), len(names))

    # For other rows the Schema settles the decimal mark of a word, whatever its neighbours show.
    shown = layout.decimal or ("." if separator == "," else None)
    decimal = shown if expected is None else None if separator == ";" else "."
    # With semicolons and no sign of either mark, 1.234 stays text until its column is looked at as a whole.
    mark = shown or ("," if separator == ";" else ".")
    parser = _Parser(name, lines, separator, names, mark, decimal)
    respelt = {at for at, seen in layout.numeric.items() if _respells(seen)}
    texts = range(len(names)) if mark == separator else layout.worded | respelt
    found = parser.read(range(len(names)), places, texts)
    if mixed := [at for at in range(len(names)) if at not in found]:
        found |= parser.as_typed(mixed, places)
    for at in respelt & found.keys():  # In quotes, 1.1 and 1.10 are two words.
        if f'"{min(layout.numeric[at])}"' in "".join(records[:60]):
            found[at] = replace(found[at], kind="text")
    columns = [found[at] for at in range(len(names))]
    gaps = {at: np.flatnonzero(np.isnan(column.values))[:3] for at, column in enumerate(columns[:200])}
    markers = frozenset(cells(lines[number - 1])[at] for at, rows in gaps.items() for number in places[rows])
    table = RawTable.of(name, columns, places, named=bool(layout.names), markers=markers)
    notes = skipped_note("line", comments) + layout.notes
    return tidy(replace(table, notes=notes, reread=parser.as_typed), expected)


def _names(header: list[str] | None, rows: list[list[str]], first: str) -> list[str]:
    """Give one name a column, "" for none. Either the header or the rows may end in a spare separator."""
    width = Counter(sorted(map(len, rows))).most_common(1)[0][0]
    names = [""] * width if header is None else list(header)
    while len(names) > width and not names[-1]:
        names.pop()
    is_short = width == len(names) + 1 and (first.startswith('"') or first.count(",") < width - 1)
    if is_short and any(row[-1] for row in rows) and len({row[0] for row in rows}) == len(rows):
        return ["", *names]  # R's write.table gives its row names no heading.
    return names


def _respells(seen: Counter[str]) -> bool:
    """Tell whether a column has two spellings of a value, such as 1.1 and 1.10, and few values besides."""
    plain = [cell for cell in seen if is_plain_number(cell)] if len(seen) <= 50 else []
    return len(set(map(float, plain))) < len(plain)


@dataclass(frozen=True)
class _Parser:
    """Reads columns from `lines`. pandas parses numbers with `mark`, and words are left with `decimal`."""

    name: str
    lines: list[str]
    separator: str
    names: list[str]
    mark: str
    decimal: str | None

    def as_typed(self, wanted: list[int], places: np.ndarray) -> dict[int, Column]:
        return self.read(wanted, places, wanted)

    def read(self, wanted: Collection[int], places: np.ndarray, texts: Collection[int]) -> dict[int, Column]:
        """Parse the lines at `places`. A column outside `texts` is left out unless it is all numbers."""
        blocks, columns = np.split(places, range(BLOCK_ROWS, len(places), BLOCK_ROWS)), {}
        with ThreadPoolExecutor(4) as pool:  # pandas' parser lets other threads run.
            parsed = list(pool.map(partial(self._block, wanted, set(texts)), blocks))
        for at, *parts in zip(wanted, *parsed, strict=False):
            if at in texts:  # Each block has words of its own, which `word_column` merges.
                codes, words = zip(*parts, strict=True)
                starts = accumulate(map(len, words), initial=0)
                joined = np.concatenate([each + start for each, start in zip(codes, starts, strict=False)])
                columns[at] = word_column(self.names[at], joined, chain(*words), decimal=self.decimal)
            elif (values := np.concatenate(parts)).dtype.kind in "iuf" and not (abs(values) >= 2**53).any():
                mark = self.mark if values.dtype.kind == "f" else None
                columns[at] = Column(self.names[at], values.astype(float, copy=False), decimal=mark)
        return columns

    def _block(self, wanted: Collection[int], texts: set[int], places: np.ndarray) -> list[Any]:
        """Give each column of some rows as an array, or for `texts` as codes and their words."""
        width, rows = len(self.names), [self.lines[number - 1] for number in places.tolist()]
        header = self.separator.join(map(str, range(width)))
        text = f"{self.separator}{_END}\n".join([header, *rows, ""])
        # pandas prepares each column's words apart, so a wide table is given only those that it holds.
        gaps = [gap for gap in FAST_GAPS if width < len(rows) or gap in text]
        try:
            frame = pd.read_csv(
                io.BytesIO(text.encode().replace(b"\0", b"")),
                sep=self.separator,
                header=0,
                names=range(width + 1),
                usecols=[*wanted, width],
                index_col=False,
                dtype=dict.fromkeys(texts, object),
                na_values={at: gaps for at in wanted if at not in texts},
                keep_default_na=False,
                decimal=self.mark,
                skipinitialspace=True,
                low_memory=False,
            )
        except (pd.errors.ParserError, OverflowError) as error:
            cause = quote(clean(str(error)))
            raise InputError(f"{self.name} is not a table ({cause}). Export it again.") from None
        if len(frame) != len(rows):
            raise InputError(f"{self.name} has quotation marks that do not pair up. Export it again.")
        for row in np.flatnonzero(frame[width] != _END):
            if len(cells := split(rows[row], self.separator)) < width or any(cells[width:]):
                advice = "Add the missing cells" if len(cells) < width else "Quote any cell with a separator"
                raise InputError(
                    f"{self.name}, line {places[row]}: {counted(len(cells), 'cell')} where {width} are "
                    f"expected, in {quote(clean(rows[row][:80]))}. {advice}, or remove the line."
                )
        return [pd.factorize(each.values) if at in texts else each.values for at, each in frame.items()]
