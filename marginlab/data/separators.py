"""Cutting text into records, and choosing the separator that makes a table of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from marginlab.data.cells import clean, is_number
from marginlab.errors import InputError

# Separators that may be repeated, each as a pattern for one field. They are rewritten as single tabs.
RUNS = {
    "tabs": re.compile(r'"[^"]*"|[^\t]+'),
    "spaces": re.compile(r'"[^"]*"|\S+'),
    "aligned": re.compile(r'"[^"]*"|\S+(?: \S+)*'),
}


def as_tabs(lines: list[str], run: str) -> list[str]:
    if run == "spaces":
        return ["\t".join(RUNS[run].findall(line) if '"' in line else line.split()) for line in lines]
    return ["\t".join(RUNS[run].findall(line)) for line in lines]


def split(record: str, separator: str) -> list[str]:
    if '"' not in record:
        return [clean(cell) for cell in record.split(separator)]
    return [clean(cell) for cell in next(csv.reader([record], delimiter=separator, skipinitialspace=True))]


def records(name: str, lines: list[str], separator: str) -> Iterator[tuple[int, str, int]]:
    """Each record that is not blank: its line number, its text and its count of fields."""
    blank = separator + ' \t"\xa0\x00\x1a'
    at = 0
    while at < len(lines):
        text, length = lines[at], 1
        if '"' in text:
            # A quoted field may run over several lines. One that takes the added last line is never closed.
            rest = chain((lines[index] for index in range(at, len(lines))), [""])
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
            try:
                fields, length = len(next(reader)), reader.line_num
            except csv.Error:
                length = len(lines) + 1
            if at + length > len(lines) or (
                length > 1 and _swallows_rows(lines[at : at + length], separator)
            ):
                raise InputError(
                    f"{name}, line {at + 1}: a quotation mark opens a cell and does not close it. "
                    "Close it or remove it."
                )
            text = "\n".join(lines[at : at + length])
        else:
            fields = text.count(separator) + 1
        if text.lstrip(blank):
            yield at + 1, text, fields
        at += length


def _swallows_rows(lines: list[str], separator: str) -> bool:
    """Whether what passes for one record is several, joined by stray quotation marks."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    counts = {line.count(separator) for line in lines}
    return len(lines) > 2 and counts != {0} and len(counts) == 1


def choose(lines: list[str]) -> str:
    """A character or a key of RUNS: the one that gives rows of one length, and then the most numbers."""
    step = max(1, len(lines) // 60)
    size = max(6, 200_000 // (len(lines[len(lines) // 2]) + 1))
    sample = [line for line in lines[:60] + lines[60::step] if line.strip() and not line.startswith("#")]
    sample = [line for line in sample if line.count('"') % 2 == 0][:size] or lines[:size]
    scores = {separator: _score(sample, separator) for separator in ("\t", ";", "|", ",")}
    scores |= {run: _score(as_tabs(sample, run), "\t") for run in RUNS}
    spacing = max(("\t", *RUNS), key=lambda separator: scores[separator])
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
