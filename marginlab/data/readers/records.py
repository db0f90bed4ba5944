"""From the lines of a text to its records: the separator, the comments, and cells with line breaks."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from itertools import chain

from marginlab.data.cells import SHEET_ERRORS, clean, is_number
from marginlab.errors import InputError

csv.field_size_limit(2**31 - 1)  # The default would refuse a long cell of free text.

# Separators that may be repeated, each as a pattern for one cell. They are rewritten as single tabs.
RUNS = {
    "tabs": re.compile(r'"[^"]*"(?![^\t])|[^\t]+'),
    "spaces": re.compile(r'"[^"]*"|\S+'),
    "aligned": re.compile(r'"[^"]*"(?! ?\S)|\S+(?: \S+)*'),
}
_COMMENT = re.compile(rf"(?!{'|'.join(map(re.escape, SHEET_ERRORS))})(?:#+|%+|//|```) *", re.I)


def make_records(name: str, lines: list[str], known: Collection[str]) -> tuple[str, dict[int, str]]:
    """Make each line a whole record, or blank. Return the separator, and the comments by line.

    A first line that is one of the `known` column names heads a table of that column alone.
    """
    if declared := re.fullmatch(r'"?sep=([,;|\t:])"?[,;\t]*', lines[0].strip(" "), re.I):
        separator, lines[0] = declared[1], ""
    else:
        separator = "\x1f" if clean(lines[0]).strip('"').lower() in known else _choose_separator(lines)
    if separator not in RUNS:
        _join_records(name, lines, separator)
    comments = _remove_comments(lines, separator)
    if separator in RUNS:
        lines[:], separator = _as_tabs(lines, separator), "\t"
    return separator, comments


def split(record: str, separator: str) -> list[str]:
    """Give the clean cells of one record."""
    cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True))
    return cells if re.fullmatch("[!-~]*", "".join(cells)) else [clean(cell) for cell in cells]


def _as_tabs(lines: list[str], run: str) -> list[str]:
    cells = RUNS[run].findall
    return ["\t".join(line.split() if run == "spaces" and '"' not in line else cells(line)) for line in lines]


def _choose_separator(lines: list[str]) -> str:
    """Choose a character or a key of RUNS: the one that gives rows of one length, then the most numbers."""
    size = max(6, 100_000 // (len(lines[len(lines) // 2]) + 1))
    sample = [line for line in lines[:60] + lines[60 :: 1 + len(lines) // 60] if line.strip()]
    sample = [line for line in sample if line.count('"') % 2 == 0 and line[0] != "#"][:size] or sample[:size]
    scores = {separator: _score(sample, separator) for separator in ("\t", ";", "|", ",")}
    scores |= {run: _score(_as_tabs(sample, run), "\t") for run in RUNS}
    # Cutting at spaces finds a few numbers in any text, so tabs start ahead.
    tabs = "\t", "tabs"
    spacing = max(("\t", *RUNS), key=lambda key: (scores[key][0], scores[key][1] + 2 * (key in tabs)))
    rivals = [spacing, ";", "|", ","] if spacing in tabs else [";", "|", ",", spacing]
    best = max(scores[separator][0] for separator in rivals)
    close = [separator for separator in rivals if scores[separator][0] >= 0.75 * best]
    # A comma that is in the header and every row, and not inside a number, is a separator: "5.8 kg,heavy".
    outside = [re.search(r"[;|]|\D,|,\D", re.sub(r'"[^"]*"', "q", line)) for line in sample[-8:]]
    if spacing not in tabs and len(close) > 1 and all(outside):
        close = [separator for separator in close if separator != spacing]
    return max(close, key=lambda separator: scores[separator][::-1])


def _score(lines: list[str], separator: str) -> tuple[int, int]:
    """Count the lines of the commonest length, and the numbers in some of them."""
    rows = [row for line in lines if separator in line and len(row := split(line, separator)) > 1]
    if not rows:
        return 0, 0
    width = Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]
    fitting = [row for row in rows if len(row) >= width - (not rows[-1][-1]) and not any(row[width:])]
    return len(fitting), max(sum(map(is_number, row[:500])) for row in fitting[-8:])


def _remove_comments(lines: list[str], separator: str) -> dict[int, str]:
    """Blank the comments and return them by line. The last may be a header, and a cell may start with #."""
    marked = [at for at, line in enumerate(lines) if line[:1] in "#%/`" and _COMMENT.match(line)]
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
