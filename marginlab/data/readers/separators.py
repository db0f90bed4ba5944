"""Choosing the separator that makes a table of a text's lines."""

import csv
import re
from collections import Counter

from marginlab.data.cells import clean, is_number

csv.field_size_limit(2**31 - 1)  # The default would refuse a long cell of free text.

# Separators that may be repeated, each as a pattern for one cell. They are rewritten as single tabs.
RUNS = {
    "tabs": re.compile(r'"[^"]*"(?![^\t])|[^\t]+'),
    "spaces": re.compile(r'"[^"]*"|\S+'),
    "aligned": re.compile(r'"[^"]*"(?! ?\S)|\S+(?: \S+)*'),
}


def as_tabs(lines: list[str], run: str) -> list[str]:
    cells = RUNS[run].findall
    return ["\t".join(line.split() if run == "spaces" and '"' not in line else cells(line)) for line in lines]


def split(record: str, separator: str) -> list[str]:
    return [clean(cell) for cell in next(csv.reader([record], delimiter=separator, skipinitialspace=True))]


def choose_separator(lines: list[str]) -> str:
    """Choose a character or a key of RUNS: the one that gives rows of one length, then the most numbers."""
    size = max(6, 100_000 // (len(lines[len(lines) // 2]) + 1))
    sample = [line for line in lines[:60] + lines[60 :: 1 + len(lines) // 60] if line.strip()]
    sample = [line for line in sample if line.count('"') % 2 == 0 and line[0] != "#"][:size] or sample[:size]
    scores = {separator: _score(sample, separator) for separator in ("\t", ";", "|", ",")}
    scores |= {run: _score(as_tabs(sample, run), "\t") for run in RUNS}
    # Cutting at spaces finds a few numbers in any text, so tabs start ahead.
    spacing = max(
        ("\t", *RUNS), key=lambda key: (scores[key][0], scores[key][1] + 2 * ("tab" in key or key == "\t"))
    )
    rivals = [spacing, ";", "|", ","] if spacing in ("\t", "tabs") else [";", "|", ",", spacing]
    best = max(scores[separator][0] for separator in rivals)
    close = [separator for separator in rivals if scores[separator][0] >= 0.75 * best]
    # A comma that is in the header and every row, and not inside a number, is a separator: "5.8 kg,heavy".
    outside = [re.search(r"[;|]|\D,|,\D", re.sub(r'"[^"]*"', "q", line)) for line in sample[-8:]]
    if spacing in ("spaces", "aligned") and len(close) > 1 and all(outside):
        close = [separator for separator in close if separator != spacing]
    return max(close, key=lambda separator: scores[separator][::-1])


def _score(lines: list[str], separator: str) -> tuple[int, int]:
    """Count the lines of the commonest length, and the numbers in some of them."""
    rows = [row for line in lines if separator in line and len(row := split(line, separator)) > 1]
    if not rows:
        return 0, 0
    width = Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]
    fitting = [row for row in rows if len(row) >= width - (not rows[-1][-1]) and not any(row[width:])]
    return len(fitting), max(sum(map(is_number, row)) for row in fitting[-8:])
