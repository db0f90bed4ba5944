"""Delimited text. We find the table and check its rows; pandas parses them."""

import io
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from marginlab.data import limits, separators
from marginlab.data.blocks import map_blocks
from marginlab.data.cells import quote
from marginlab.data.layout import Layout, find_table, tidy
from marginlab.data.lines import Lines
from marginlab.data.table import Column, Table, counted, with_names, word_column
from marginlab.errors import InputError

# Common gaps, so that a column of numbers with some stays on pandas' fast path.
FAST_GAPS = ["", "?", "NA", "N/A", "NaN", "nan", "null", "NULL", "#N/A"]
BLOCK_ROWS = 12_500
_COMMENT = re.compile(r"(?:#+|%+|//) *")


def read_delimited(name: str, lines: Lines) -> Table:
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0].strip(" "), re.I):
        lines.clear(0)
    longest = lines[lines.sizes.argmax()]
    marks = max(longest.count(mark) for mark in ",;|\t")
    limits.check_shape(name, 1, marks + 1 if marks else len(longest.split()))
    separator = declared[1] if declared and declared[1] in ",;|\t:" else separators.choose(lines)
    _remove_comments(lines, separator)
    if separator in separators.RUNS:
        lines, separator = Lines.of("\n".join(separators.as_tabs(lines, separator))), "\t"
    numbers, records, fields, is_plain = separators.records(name, lines, separator)
    limits.check_shape(name, len(records), int(fields.max(initial=0)))
    if records and fields.max() < 2:
        raise InputError(
            f"{name} has only one column. Separate the features and the label by commas, semicolons, "
            "tabs or spaces, and put no quotation marks round whole lines."
        )

    layout = find_table(
        name, records, partial(separators.split, separator=separator), numbers.tolist(), "line"
    )
    places = np.array(layout.body)
    body, counts, at_lines = records.take(places), fields[places], numbers[places]
    names = _names(layout, body, counts, separator)
    for row in np.flatnonzero(counts != len(names)):
        if counts[row] < len(names) or any(separators.split(body[row], separator)[len(names) :]):
            advice = (
                "Add the missing cells"
                if counts[row] < len(names)
                else "Quote any cell that holds the separator"
            )
            raise InputError(
                f"{name}, line {at_lines[row]}: {counted(counts[row], 'cell')} where {len(names)} are "
                f"expected, in {quote(' '.join(body[row][:80].split()))}. {advice}, or remove the line."
            )
    # Skipping spaces slows the parser, and matters only before a quotation mark or a common gap.
    is_spaced = not is_plain or body[0].count(f"{separator} ") > body[0].count(separator) / 2
    columns = _parse(name, body, names, separator, layout, is_spaced)
    return tidy(Table(name, with_names(columns), at_lines, named=bool(layout.names), notes=layout.notes))


def _remove_comments(lines: Lines, separator: str) -> None:
    """Blank them. A header may be written as the last comment, and a cell may start with #."""
    marked = np.flatnonzero(lines.has_byte(lines.starts, "#%/`")).tolist()
    marked = [at for at in marked if lines[at].startswith(("#", "%", "//", "```"))]
    if not marked:
        return

    def width(line: str) -> int:
        if separator in separators.RUNS:
            return len(separators.RUNS[separator].findall(line))
        return re.sub(r'"[^"]*"', "", line).count(separator) + 1

    is_marked = set(marked)
    plain = list(islice((at for at, line in enumerate(lines) if at not in is_marked and line.strip()), 100))
    if len(plain) < 2:
        return
    widths = Counter(width(lines[at]) for at in plain)
    usual = widths.most_common(1)[0][0]
    for at in marked:
        line, mark = lines[at], _COMMENT.match(lines[at])
        bare = line[mark.end() :] if mark else ""
        is_last_above = at < plain[0] and at + 1 not in is_marked
        if is_last_above and mark and mark[0].endswith(" ") and width(bare) == usual:
            is_percent = line.startswith("% ") and separator not in separators.RUNS  # As in "% fat".
            lines.starts[at] += 0 if is_percent else mark.end()
        elif line.count('"') % 2 and at > plain[0]:
            continue  # The end of a quoted cell.
        elif width(line) != usual or (mark and mark[0].endswith(" ") and not is_last_above):
            lines.clear(at)


def _names(layout: Layout, body: Lines, counts: np.ndarray, separator: str) -> list[str]:
    """One name a column, "" for none. Either the header or the rows may end in a spare separator."""
    usual = int(np.bincount(counts).argmax())
    if layout.names is None:
        return [""] * usual
    names = list(layout.names)
    while len(names) > usual and not names[-1]:
        names.pop()
    if usual == len(names) + 1 and (separator != "," or body[0].startswith('"')):
        rows = [separators.split(record, separator) for record in body[:50]]
        if any(row[-1] for row in rows) and len({row[0] for row in rows}) == len(rows):
            return ["", *names]  # R's write.table gives its row names no heading.
    return names


def _parse(
    name: str, body: Lines, names: list[str], separator: str, layout: Layout, is_spaced: bool
) -> list[Column]:
    decimal = layout.decimal or ("." if separator == "," else None)
    # With semicolons and no sign of either mark, 1.234 stays text until its column is looked at as a whole.
    mark = "," if decimal == "," or (decimal is None and separator == ";") else "."
    numeric = [at for at, is_numeric in enumerate(layout.numeric[: len(names)]) if is_numeric]
    numeric = numeric if mark != separator else []
    read = partial(_read_cells, name, body, separator, mark, is_spaced)
    cells = read(numeric, sorted(set(range(len(names))) - set(numeric)))
    if mixed := [at for at in numeric if at not in cells]:
        cells |= read([], mixed)  # As typed, not half parsed.
    columns = []
    for at, title in enumerate(names):
        gaps = np.flatnonzero(np.isnan(cells[at].values))[:3] if len(names) < 500 else ()
        markers = frozenset(separators.split(body[row], separator)[at] for row in gaps)
        columns.append(replace(cells[at], name=title, decimal=decimal, markers=markers))
    return columns


def _read_cells(
    name: str, body: Lines, separator: str, mark: str, is_spaced: bool, numeric: list[int], worded: list[int]
) -> dict[int, Column]:
    """The columns by position, but without any numeric one in which pandas met a cell it could not parse."""
    numbers = dict(zip(numeric, np.empty((len(numeric), len(body))), strict=True))
    unparsed = set()

    def read(rows: slice) -> list[np.ndarray]:
        try:
            frame = pd.read_csv(
                io.BytesIO(body.take(rows).joined().replace(b"\0", b"")),
                sep=separator,
                header=None,
                usecols=[*numeric, *worded],
                dtype=dict.fromkeys(worded, object),
                na_values=dict.fromkeys(numeric, FAST_GAPS),
                keep_default_na=False,
                decimal=mark,
                skipinitialspace=is_spaced,
                skip_blank_lines=False,
                low_memory=False,
            )
        except (ValueError, OverflowError) as error:
            cause = quote(" ".join(str(error).split()))
            raise InputError(f"{name} cannot be read as a table ({cause}). Export it again.") from None
        if len(frame) != rows.stop - rows.start:
            raise InputError(f"{name} has quotation marks that do not pair up. Export it again.")
        for at, column in numbers.items():
            if (cells := frame[at]).dtype.kind in "iuf":
                column[rows] = cells.to_numpy()
            else:
                unparsed.add(at)
        return [frame[at].to_numpy() for at in worded]

    blocks = map_blocks(read, len(body), BLOCK_ROWS)
    columns = {at: Column("", column) for at, column in numbers.items() if at not in unparsed}
    for at, parts in zip(worded, zip(*blocks, strict=True), strict=True):
        columns[at] = word_column("", *pd.factorize(np.concatenate(parts)))
    return columns
