"""LIBSVM's sparse format: a label, then index:value pairs."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import clean, quote
from marginlab.data.table import Column, Table, word_column
from marginlab.errors import InputError

_PAIR = r"[0-9]{1,18}:(?:[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|nan|[-+]?inf)"
_LINE = re.compile(rf"([^\s:,;]++)(?:\s++qid:\d++)?((?:\s++{_PAIR}(?!\S))*+)", re.I | re.A)
_LOOKS_LIKE = re.compile(r"(?:[^\s;]+\s+)?(?:qid:\d+\s+)?\d+:[-+.\de]+(?:\s+\d+:\S*|$)", re.I)


def _content(line: str) -> str:
    return line.partition("#")[0].strip()


def is_libsvm(lines: Sequence[str]) -> bool:
    sample = [line for line in map(_content, lines[:500]) if ":" in line or len(line.split(None, 1)) > 1]
    return 2 * sum(_LOOKS_LIKE.match(line) is not None for line in sample) > len(sample)


def read_libsvm(name: str, lines: Sequence[str]) -> Table:
    numbers, labels, pairs = [], [], []
    for number, line in enumerate(map(_content, lines), 1):
        if not line or line.startswith("```"):
            continue
        if not (match := _LINE.fullmatch(line)):
            raise InputError(f"{name}, line {number}: {_fault(line)}")
        numbers.append(number)
        labels.append(match[1])
        pairs.append(match[2])
    rows = np.repeat(np.arange(len(pairs)), [text.count(":") for text in pairs])
    flat = np.fromstring("".join(pairs).replace(":", " "), sep=" ") if len(rows) else np.empty(0)
    indices, values = flat[::2].astype(np.int64), flat[1::2]
    first = int(indices.min(initial=1))
    width = int(indices.max(initial=0)) + 1 - first
    limits.check_shape(name, len(numbers), width)
    cells = np.sort(rows * width + indices - first)
    for cell in cells[1:][cells[1:] == cells[:-1]][:1]:
        raise InputError(
            f"{name}, line {numbers[cell // width]}: index {cell % width + first} is given twice. Remove one."
        )
    X = np.zeros((width, len(numbers)))
    X[indices - first, rows] = values
    columns = [Column(f"feature {index}", values, kind="number") for index, values in enumerate(X, first)]
    label = word_column("label", *pd.factorize(np.array(labels, dtype=object)))
    return Table(name, (*columns, label), np.array(numbers), target=width, first_index=first)


def widen(table: Table, other: Table) -> Table:
    """`table` with a column of zeros for each index that only the other LIBSVM file reaches."""
    if table.first_index is None or other.first_index is None:
        return table
    first = min(table.first_index, other.first_index)
    stop = max(
        each.first_index + len(each.columns) - 1 for each in (table, other) if each.first_index is not None
    )
    limits.check_shape(f"{table.name} with {other.name}", len(table.lines) + len(other.lines), stop - first)
    own, zeros = dict(enumerate(table.columns[:-1], table.first_index)), np.zeros(len(table.lines))
    columns = [own.get(at) or Column(f"feature {at}", zeros, kind="number") for at in range(first, stop)]
    return replace(table, columns=(*columns, table.columns[-1]), target=len(columns), first_index=first)


def _fault(line: str) -> str:
    label, *rest = line.split()
    if ":" in label:
        return "there is no label before the index:value pairs. Start each line with its class."
    if "," in label:
        return f"{quote(clean(label))} is more than one label. Give each row one class."
    wrong = next((pair for pair in rest if not re.fullmatch(rf"qid:\d+|{_PAIR}", pair, re.I)), line)
    return f"{quote(clean(wrong))} is not index:value, as in 3:0.5. Correct it or remove the line."
