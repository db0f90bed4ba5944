"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from array import array
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import LABEL_NAMES, clean
from marginlab.data.table import Column, RawTable, word_column
from marginlab.errors import InputError
from marginlab.words import counted, quote

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(numeric|real|integer|string|date)).*", re.I
)
_VALUE = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})\s*|[^,]*),")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
# A percent sign starts a comment, but for one in a value such as 5% or in an attribute's name.
_BEFORE_COMMENT = re.compile(rf"(?i:@attribute\s+[^\s'\"]+)?(?:{_QUOTED}|[^%]|(?<=\d)%(?=\s*(?:[,}}]|$)))*")
_KINDS = {"string": "text", "date": "date", "nominal": "category"}
_Attribute = tuple[str, str, list[str]]  # Its name, its type, and its values if it is nominal.


def is_arff(lines: list[str]) -> bool:
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("%")), "")
    return first.lstrip().lower().startswith(("@relation", "@attribute"))


def read_arff(name: str, lines: list[str]) -> RawTable:
    attributes, roles, body = _sections(name, lines)
    cells, words = _cells(name, body, len(attributes))
    numbers = pd.to_numeric(np.array(["0", *words[1:]], dtype=object), errors="coerce").astype(float)
    is_stray = np.isnan(numbers) & np.array([bool(word) for word in words])
    target = _target(attributes, roles.get("@output"))
    is_sparse = 2 * cells.nnz <= len(body) * len(attributes)
    table = RawTable(name, [], {}, np.array(list(body)))
    columns: list[Column | str] = []
    indicators: list[Column] = []
    for at, (title, kind, levels) in enumerate(attributes):
        span = slice(*cells.indptr[at : at + 2])
        is_number = kind not in _KINDS or (is_sparse and levels == ["0", "1"])
        is_number = is_number and at != target and not is_stray[cells.data[span]].any()
        if is_number and is_sparse:
            columns.append(title)
            continue
        # The column moves out of the matrix, and word 0 becomes what an omitted cell means in it.
        codes = np.zeros(len(body), dtype=int)
        codes[cells.indices[span]], cells.data[span] = cells.data[span], 0
        words[0] = levels[0] if levels else "" if kind in _KINDS else "0"
        column = Column(title, numbers[codes], kind="number")
        column = column if is_number else _worded(table, attributes[at], codes, words)
        if is_sparse and len(attributes) > limits.WIDE and len(levels) > 1 and at != target:
            # A category would make the whole table dense, so each value but the first gets an indicator.
            values = np.array(column.words)[column.values]
            column, *more = (Column(f"{title}={v}", (values == v) * 1.0, kind="number") for v in levels[1:])
            indicators += more
        columns.append(column)
    cells.data = numbers[cells.data]
    sparse = cells.tocsr() if is_sparse else None
    table = RawTable.of(name, [*columns, *indicators], table.lines, target=target, sparse=sparse)
    used = {*roles.get("@input", table.names), *roles.get("@output", table.names)}
    if is_sparse or not used < set(table.names):
        return table
    kept = [column for column in table.columns.values() if column.name in used]
    return RawTable.of(name, kept, table.lines, target=target and kept.index(table[target]))


def _sections(name: str, lines: list[str]) -> tuple[list[_Attribute], dict[str, list[str]], dict[int, str]]:
    """Return the attributes, KEEL's inputs and outputs, and the rows of data by line."""
    bare = ((_BEFORE_COMMENT.match(line) or [""])[0] if "%" in line else line for line in lines)
    content = ((number, line.strip()) for number, line in enumerate(bare, 1) if line.strip())
    attributes, roles, body = [], {}, {}
    for number, line in content:
        keyword, rest = (*line.split(None, 1), "")[:2]
        if (keyword := keyword.lower().rstrip("s")) == "@data":
            body = dict(chain([(number, rest)] if rest else [], content))
        elif match := _ATTRIBUTE.fullmatch(line):
            # Weka ends a value at a space too, and KEEL only at a comma.
            listing = match[2] or ""
            levels = [*(_values(listing) if "," in listing else ()), *_TOKEN.findall(listing)]
            levels = list(dict.fromkeys(map(_unquote, levels)))
            attributes.append((_unquote(match[1]), (match[3] or "nominal").lower(), levels))
        elif keyword in ("@input", "@output"):
            roles[keyword] = [_unquote(value) for value in _values(rest)]
        elif keyword != "@relation":
            advice = "An attribute is numeric, string, date or {a, b}." if "@" in line else "Add @data."
            raise InputError(f"{name}, line {number}: cannot read {quote(clean(line))}. {advice}")
    if not body or not attributes:
        raise InputError(f"{name} has no rows of data. It needs @attribute lines, @data, then the rows.")
    return attributes, roles, body


def _cells(name: str, body: dict[int, str], width: int) -> tuple[Any, list[str]]:
    """Return a sparse matrix of positions among the distinct words. Position 0 is an omitted cell."""
    from scipy.sparse import csr_array

    texts, codes, places, ends = {"": 0}, array("i"), array("i"), [0]
    for number, line in body.items():
        given, values = _row(f"{name}, line {number}", line, width)
        places.extend(given)
        codes.extend([texts.setdefault(value.strip() or "?", len(texts)) for value in values])
        ends.append(len(codes))
    limits.check_shape(name, len(body), width, len(codes))
    words = ["" if text in ("?", "<null>") else _unquote(text) for text in texts]
    return csr_array((codes, places, ends), shape=(len(body), width)).tocsc(), words


def _values(text: str) -> list[str]:
    return _VALUE.findall(text + ",") if "'" in text or '"' in text else text.split(",")


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = re.sub(r"\\(.)", lambda match: " " if match[1] in "nrt" else match[1], value[1:-1])
    return clean(value)


def _row(place: str, line: str, width: int) -> tuple[range | list[int], list[str]]:
    """Return which cells a line gives, and their text."""
    if re.search(r",\s*\{[\d.]+\}$", line[-40:]):
        raise InputError(f"{place}: the row has a weight, and weights are not supported. Remove them.")
    if not line.startswith("{"):
        values = _values(line)
        if len(values) == width + 1 and not values[-1].strip():
            values.pop()
        if len(values) != width and len(values := _TOKEN.findall(line)) != width:
            raise InputError(
                f"{place}: {counted(len(values), 'value')} for {counted(width, 'attribute')}. "
                "Write ? for a missing one, and quote any that holds a comma."
            )
        return range(width), values
    pairs = [value.split(None, 1) for value in _values(line[1:-1]) if value.strip()]
    places = [int(pair[0]) for pair in pairs if len(pair) == 2 and re.fullmatch(r"[0-9]{1,9}", pair[0])]
    if not line.endswith("}") or len(set(places)) != len(pairs) or max(places, default=0) >= width:
        raise InputError(
            f"{place}: a sparse row reads {{index value, ...}}, with each index once, from 0 to {width - 1}."
        )
    return places, [pair[1] for pair in pairs]


def _worded(table: RawTable, attribute: _Attribute, cells: np.ndarray, words: list[str]) -> Column:
    (title, kind, levels), (codes, used) = attribute, pd.factorize(cells)
    column = word_column(title, codes, (words[code] for code in used), kind=_KINDS.get(kind, "number"))
    allowed = {"", *levels}
    for code, word in enumerate(column.words or () if levels else ()):
        if word not in allowed:
            raise InputError(
                f"{table.place(int(np.argmax(column.values == code)), column)}: {quote(word)} is not among "
                "the declared values. Correct it, or add it to the @attribute line."
            )
    return column


def _target(attributes: list[_Attribute], outputs: list[str] | None) -> int | None:
    """Find the target. KEEL names it. Weka takes the last, but many files have one called class elsewhere."""
    names = [title for title, _, _ in attributes]
    if outputs:
        return names.index(outputs[0]) if len(outputs) == 1 and outputs[0] in names else None
    nominal = [at for at, (_, _, levels) in enumerate(attributes) if levels]
    if named := [at for at in nominal if names[at].lower().strip("@_") in LABEL_NAMES]:
        return named[-1]
    if nominal == [0] and len(names) > 100:  # Weka's text filter puts the class before the words.
        return 0
    return None if attributes[-1][1] in ("string", "date") else len(names) - 1
