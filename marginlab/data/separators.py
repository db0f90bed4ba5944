"""Cutting text into records, and choosing the separator that makes a table of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from marginlab.data.blocks import map_blocks
from marginlab.data.cells import clean, is_number
from marginlab.data.lines import Lines
from marginlab.errors import InputError

csv.field_size_limit(2**31 - 1)  # The default would refuse a long cell of free text.

# Separators that may be repeated, each as a pattern for one field. They are rewritten as single tabs.
RUNS = {
    "tabs": re.compile(r'"[^"]*"(?![^\t])|[^\t]+'),
    "spaces": re.compile(r'"[^"]*"|\S+'),
    "aligned": re.compile(r'"[^"]*"(?! ?\S)|\S+(?: \S+)*'),
}


def as_tabs(lines: Iterable[str], run: str) -> list[str]:
    if run == "spaces":
        return ["\t".join(RUNS[run].findall(line) if '"' in line else line.split()) for line in lines]
    return ["\t".join(RUNS[run].findall(line)) for line in lines]


def split(record: str, separator: str) -> list[str]:
    if '"' not in record:
        return [clean(cell) for cell in record.split(separator)]
    return [clean(cell) for cell in next(csv.reader([record], delimiter=separator, skipinitialspace=True))]


class Records(NamedTuple):
    """Each has a line number, a text and a count of fields. `is_plain`: all quotes are round whole cells."""

    numbers: np.ndarray
    texts: Lines
    fields: np.ndarray
    is_plain: bool


def records(name: str, lines: Lines, separator: str) -> Records:
    """The records that are not blank. The lines of one record are joined in place, onto its first."""
    step = max(1, 1_000_000 * len(lines) // (len(lines.data) + 50 * len(lines)))
    fields = np.concatenate(map_blocks(lambda rows: _count(lines.take(rows), separator), len(lines), step))
    is_plain = bool(fields.all())
    for at in np.flatnonzero(fields == 0).tolist():
        if not lines[at]:
            continue
        # A cell that takes in the added last line is never closed.
        rest = chain((lines[index] for index in range(at, len(lines))), [""])
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
        try:
            fields[at], stop = len(next(reader)), at + reader.line_num
        except csv.Error:
            stop = len(lines) + 1
        if stop > len(lines) or (stop > at + 1 and _swallows_rows(lines[at:stop], separator)):
            raise InputError(
                f"{name}, line {at + 1}: a quotation mark opens a cell and does not close it. "
                "Close it or remove it."
            )
        lines.ends[at] = lines.ends[stop - 1]
        lines.clear(slice(at + 1, stop))
    blank = separator + ' \t"\xa0\x00\x1a'
    is_kept = lines.sizes > 0
    doubtful = lines.has_byte(lines.starts, blank) & lines.has_byte(lines.starts + (lines.sizes > 1), blank)
    is_kept[doubtful] = [bool(line.lstrip(blank)) for line in lines.take(doubtful)]
    return Records(np.flatnonzero(is_kept) + 1, lines.take(is_kept), fields[is_kept], is_plain)


def _count(lines: Lines, separator: str) -> np.ndarray:
    """The fields in each line, or 0 unless its quotation marks come in pairs that each open a cell."""
    text = np.frombuffer(lines.joined() + b"\n", np.uint8)
    ends, quotes = np.cumsum(lines.sizes + 1) - 1, np.flatnonzero(text == ord('"'))
    marks = _count_before(text == ord(separator), np.concatenate([ends, quotes]))
    fields, marks_before = np.diff(marks[: len(ends)], prepend=0) + 1, marks[len(ends) :]
    line = np.searchsorted(ends, quotes)
    per_line = np.bincount(line, minlength=len(lines))
    opens = (np.arange(len(quotes)) - (per_line.cumsum() - per_line)[line]) % 2 == 0
    fields -= np.bincount(line, np.where(opens, -marks_before, marks_before), len(lines)).astype(int)
    before = text[quotes - 1]
    fields[line[opens & (before != ord(separator)) & (before != ord("\n"))]] = 0
    fields[per_line % 2 == 1] = 0
    return fields


def _count_before(flags: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`flags[:place].sum()` for each place, from running totals over words of 64 flags."""
    words = np.pad(np.packbits(flags, bitorder="little"), (0, -((len(flags) + 7) // 8) % 8)).view("<u8")
    from_place_on = np.bitwise_count(words[places // 64] >> (places % 64).astype(np.uint64))
    return np.cumsum(np.bitwise_count(words), dtype=np.int64)[places // 64] - from_place_on


def _swallows_rows(lines: list[str], separator: str) -> bool:
    """Whether what passes for one record is several, joined by stray quotation marks."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    counts = {line.count(separator) for line in lines}
    return len(lines) > 2 and counts != {0} and len(counts) == 1


def choose(lines: Lines) -> str:
    """A character or a key of RUNS: the one that gives rows of one length, and then the most numbers."""
    step = max(1, len(lines) // 60)
    size = max(6, 200_000 // (len(lines[len(lines) // 2]) + 1))
    sample = [line for line in lines[:60] + lines[60::step] if line.strip() and not line.startswith("#")]
    sample = [line for line in sample if line.count('"') % 2 == 0][:size] or lines[:size]
    scores = {separator: _score(sample, separator) for separator in ("\t", ";", "|", ",")}
    scores |= {run: _score(as_tabs(sample, run), "\t") for run in RUNS}
    # Cutting at spaces finds a few numbers in any text, so tabs start ahead.
    spacing = max(
        ("\t", *RUNS), key=lambda key: (scores[key][0], scores[key][1] + 2 * (key in ("\t", "tabs")))
    )
    rivals = [spacing, ";", "|", ","] if spacing in ("\t", "tabs") else [";", "|", ",", spacing]
    best = max(scores[separator][0] for separator in rivals)
    close = [separator for separator in rivals if scores[separator][0] >= 0.75 * best]
    return max(close, key=lambda separator: scores[separator][::-1])


def _score(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines have the commonest length, and how many numbers some of those hold."""
    try:
        rows = [split(line, separator) for line in lines if separator in line]
    except csv.Error:
        return 0, 0
    rows = [row for row in rows if len(row) > 1]
    if not rows:
        return 0, 0
    width = Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]
    fitting = [row for row in rows if len(row) >= width - (not rows[-1][-1]) and not any(row[width:])]
    return len(fitting), max(sum(map(is_number, row)) for row in fitting[-8:])
