"""New rows for a model of text, written one to a line with no header."""

import re
from collections.abc import Collection

import numpy as np

from marginlab.data.readers.records import split
from marginlab.data.table import RawTable, word_column


def are_sentences(lines: list[str], names: Collection[str], labels: Collection[str]) -> bool:
    """Tell whether the first lines lack both a header with one of these names, and a label at either end."""
    rows = [[cell.strip(' "') for cell in re.split("[,;|\t]", line)] for line in lines[:20] if line.strip()]
    has_header = any(cell.lower() in names for row in rows[:5] for cell in row)
    return not has_header and 2 * sum(row[0] in labels or row[-1] in labels for row in rows) < len(rows)


def read_sentences(name: str, lines: list[str]) -> RawTable:
    """Make a table of one column."""
    texts = {number: split(line, "\x1f")[0] for number, line in enumerate(lines, 1) if line.strip()}
    column = word_column("", np.arange(len(texts)), texts.values())
    return RawTable.of(name, [column], np.array(list(texts)), named=False)
