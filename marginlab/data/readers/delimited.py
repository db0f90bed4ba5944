"""Delimited text. We choose the separator and find the table; pandas splits its rows and parses them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import clean, counted, is_number, is_plain_number, quote
from marginlab.data.readers.layout import find_table, skipped_note, tidy
from marginlab.data.readers.separators import RUNS, as_tabs, choose_separator, split
from marginlab.data.table import Column, RawTable, word_column
from marginlab.errors import InputError

# The commonest words for a missing number, so that a column with some stays on pandas' fast path.
FAST_GAPS = ["", "?", "NA", "N/A", "NaN", "nan", "null", "NULL", "#N/A"]
BLOCK_ROWS = 12_500
_COMMENT = re.compile(r"(?:#+|%+|//|```) *")
# pandas pads a short row and cuts a long one without a word. An added last cell shows where a row ended.
_END = -918273645


def read_delimited(name: str, lines: list[str], expected: Collection[str] | None) -> RawTable:
    if declared := re.fullmatch(r'"?sep=([,;|\t:])"?[,;\t]*', lines[0].strip(" "), re.I):
        lines[0] = ""
    longest = max(lines, key=len)
    limits.check_shape(name, 1, max(map(longest.count, ",;|\t")) + 1)
    is_single = clean(lines[0]).strip('"').lower() in (expected or ())
    separator = declared[1] if declared else "\x1f" if is_single else choose_separator(lines)
    if separator not in RUNS:
        _join_records(name, lines, separator)
    comments = _remove_comments(lines, separator)
    if separator in RUNS:
        lines[:], separator = as_tabs(lines, separator), "\t"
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

    decimal = layout.decimal or ("." if separator == "," else None)
    # With semicolons and no sign of either mark, 1.234 stays text until its column is looked at as a whole.
    mark = "," if decimal == "," or (decimal is None and separator == ";") else "."
    read = partial(_parse, name, lines, separator, len(names), mark)
    numeric = {at for at, seen in layout.numeric.items() if mark != separator and not _respells(seen)}
    found = read(numeric, list(range(len(names))), places)
    if mixed := [at for at in range(len(names)) if at not in found]:
        found |= read(set(), mixed, places)  # As typed, not half parsed.
    columns = [replace(found[at], name=title) for at, title in enumerate(names)]
    if expected is None:  # For other rows the Schema settles the mark, whatever their neighbours show.
        columns = [each if each.words is None else replace(each, decimal=decimal) for each in columns]
    for at in (layout.numeric.keys() - numeric) & found.keys():  # In quotes, 1.1 and 1.10 are two words.
        if f'"{min(layout.numeric[at])}"' in "".join(records[:60]):
            columns[at] = replace(columns[at], kind="text")
    gaps = {at: np.flatnonzero(np.isnan(column.values))[:3] for at, column in enumerate(columns[:200])}
    markers = frozenset(cells(lines[number - 1])[at] for at, rows in gaps.items() for number in places[rows])
    table = RawTable.of(name, columns, places, named=bool(layout.names), markers=markers)
    notes = skipped_note("line", comments) + layout.notes
    return tidy(replace(table, notes=notes, reread=partial(read, set())), expected)


def _remove_comments(lines: list[str], separator: str) -> dict[int, str]:
    """Blank the comments and return them by line. The last may be a header, and a cell may start with #."""
    marked = [at for at, line in enumerate(lines) if line.startswith(("#", "%", "//", "```"))]
    plain = [at for at, line in enumerate(lines[: len(marked) + 100]) if line.strip()]
    if not marked or len(plain := [at for at in plain if not _COMMENT.match(lines[at])]) < 2:
        return {}

    def cells(line: str) -> list[str]:
        return RUNS[separator].findall(line) if separator in RUNS else split(line, separator)

    rows, comments = [cells(lines[at]) for at in plain], {}
    width = Counter(map(len, rows)).most_common(1)[0][0]
    firsts = [row[0] for row in rows[1:]]
    # Before a measurement, the mark takes a row out. Before a name or a serial number, it is part of it.
    is_measured = all(map(is_number, firsts[-5:])) and len(set(filter(str.isdigit, firsts))) < len(firsts)
    for at in marked:
        line, bare = lines[at], _COMMENT.sub("", lines[at], 1)
        is_spaced = line.removesuffix(bare).endswith(" ")
        is_cell = len(cells(line)) == width and (bare[:1].isdigit() or not is_spaced or at > plain[0])
        if is_spaced and not is_cell and at == plain[0] - 1 and len(cells(bare)) == width:
            lines[at] = line if line[0] == "%" and separator not in RUNS else bare  # As in "% fat".
        elif not is_cell or (is_measured and at != plain[0] - 1):
            comments[at + 1], lines[at] = clean(line), ""
    return comments


def _join_records(name: str, lines: list[str], separator: str) -> None:
    """Join the lines of a cell with line breaks onto its first, and blank the others."""
    odd = [at for at, line in enumerate(lines) if '"' in line and line.count('"') % 2 and line[0] != "#"]
    if odd and separator == "\t" and len({line.count("\t") for line in lines if line}) == 1:
        for at in odd:  # Each line is a whole row, so the marks are part of its text.
            lines[at] = '"' + lines[at].replace('"', '""').replace("\t", '"\t"') + '"'
    for at in odd:
        rest = chain((lines[index] for index in range(at, len(lines))), ["", ""])
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
        next(reader)
        parts = lines[at : at + reader.line_num]
        if len(parts) < reader.line_num or (len(parts) > 1 and _are_separate_rows(parts, separator)):
            raise InputError(
                f"{name}, line {at + 1}: a quotation mark opens a cell and does not close it. "
                "Close it or remove it."
            )
        lines[at : at + len(parts)] = ["\n".join(parts), *[""] * (len(parts) - 1)]


def _are_separate_rows(lines: list[str], separator: str) -> bool:
    """Tell whether what passes for one record is several, joined by stray quotation marks."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    counts = {line.count(separator) for line in lines}
    return len(lines) > 2 and counts != {0} and len(counts) == 1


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


def _parse(
    name: str,
    lines: list[str],
    separator: str,
    width: int,
    mark: str,
    numeric: set[int],
    wanted: list[int],
    places: np.ndarray,
) -> dict[int, Column]:
    """Parse columns of the lines at `places`. A numeric one is left out if pandas cannot hold it exactly."""

    def read(block: np.ndarray) -> pd.DataFrame:
        rows = [separator.join(["x"] * width), *(lines[number - 1] for number in block.tolist()), ""]
        frame = pd.read_csv(
            io.BytesIO(f"{separator}{_END}\n".join(rows).encode().replace(b"\0", b"")),
            sep=separator,
            header=0,
            names=range(width + 1),
            usecols=[*wanted, width],
            index_col=False,
            dtype={at: object for at in wanted if at not in numeric},
            na_values=dict.fromkeys(numeric, FAST_GAPS),
            keep_default_na=False,
            decimal=mark,
            skipinitialspace=True,
            low_memory=False,
        )
        if len(frame) != len(block):
            raise InputError(f"{name} has quotation marks that do not pair up. Export it again.")
        for number in block[frame[width].to_numpy() != _END].tolist():
            if len(cells := split(lines[number - 1], separator)) < width or any(cells[width:]):
                advice = "Add the missing cells" if len(cells) < width else "Quote any cell with a separator"
                raise InputError(
                    f"{name}, line {number}: {counted(len(cells), 'cell')} where {width} are expected, "
                    f"in {quote(clean(lines[number - 1][:80]))}. {advice}, or remove the line."
                )
        return frame

    try:
        with ThreadPoolExecutor(4) as pool:  # pandas' parser lets other threads run.
            frames = list(pool.map(read, np.split(places, range(BLOCK_ROWS, len(places), BLOCK_ROWS))))
    except (pd.errors.ParserError, OverflowError) as error:
        raise InputError(f"{name} is not a table ({quote(clean(str(error)))}). Export it again.") from None
    columns, usual = {}, None if separator == ";" else "."
    for at in wanted:
        parts = [frame[at].to_numpy() for frame in frames]
        if at not in numeric:
            columns[at] = word_column("", *pd.factorize(np.concatenate(parts)), decimal=usual)
        elif all(part.dtype.kind in "iuf" and not (np.abs(part) >= 2**53).any() for part in parts):
            has_mark = any(part.dtype.kind == "f" for part in parts)
            columns[at] = Column("", np.concatenate(parts, dtype=float), decimal=mark if has_mark else None)
    return columns
