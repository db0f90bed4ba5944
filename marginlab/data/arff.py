"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import clean, quote
from marginlab.data.layout import LABEL_NAMES
from marginlab.data.table import Column, Table, counted, with_names, word_column
from marginlab.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.I)
_VALUE = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*)\s*(?:,|$)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,}}])%)*")
_TYPES = re.compile(r"(numeric|real|integer)|(string)|(date)", re.I)


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str
    levels: tuple[str, ...] = ()


def is_arff(lines: Sequence[str]) -> bool:
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("%")), "")
    return first.lstrip().lower().startswith(("@relation", "@attribute"))


def read_arff(name: str, lines: Sequence[str]) -> Table:
    content = _content(lines)
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    for number, line in content:
        keyword, *rest = line.split(None, 1)
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            attributes.append(_attribute(f"{name}, line {number}", line))
        elif keyword.lower().rstrip("s") in ("@input", "@output"):
            roles[keyword.lower().rstrip("s")] = [_unquote(value) for value in _values("".join(rest))]
        elif keyword.lower() != "@relation":
            raise InputError(
                f"{name}, line {number}: {quote(clean(line))} comes before @data. Is @data missing?"
            )
    body = list(content)
    if not body or not attributes:
        raise InputError(f"{name} has no rows of data. It needs @attribute lines, @data, then the rows.")
    limits.check_shape(name, len(body), len(attributes))

    # Cells are numbered as they are met, so that a sparse file costs four bytes for each one it omits.
    # An omitted cell is 0, which for a nominal attribute means its first value.
    texts = {"": 0}
    codes = np.zeros((len(body), len(attributes)), dtype=np.int32)
    for row, (number, line) in enumerate(body):
        places, values = _row(f"{name}, line {number}", line, len(attributes))
        codes[row, places] = [texts.setdefault(value or "?", len(texts)) for value in values]
    table = Table(name, (), np.array([number for number, _ in body]))
    words = list(texts)
    columns = [_column(table, attribute, codes[:, at], words) for at, attribute in enumerate(attributes)]
    if "@input" in roles and "@output" in roles:
        used = {*roles["@input"], *roles["@output"]}
        if used <= {column.name for column in columns}:
            columns = [column for column in columns if column.name in used]
    return replace(table, columns=with_names(columns), target=_target(columns, roles.get("@output", [])))


def _content(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if "%" in line and (match := _BEFORE_COMMENT.match(line)):
            line = match[0]
        if line := line.strip():
            yield number, line


def _attribute(place: str, line: str) -> _Attribute:
    if match := _ATTRIBUTE.fullmatch(line):
        name, declared = _unquote(match[1]), match[2]
        if declared.startswith("{") and "}" in declared:
            values = _values(declared[1 : declared.rindex("}")])
            return _Attribute(name, "nominal", tuple(_unquote(value) for value in values))
        if kind := _TYPES.match(declared):
            return _Attribute(name, "number" if kind[1] else kind[0].lower())
    raise InputError(
        f"{place}: cannot read {quote(clean(line))}. An attribute is numeric, string, date or {{a, b}}."
    )


def _values(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return text.split(",")
    values = _VALUE.findall(text)
    return values if text.endswith(",") else values[:-1]


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = re.sub(r"\\(.)", lambda match: " " if match[1] in "nrt" else match[1], value[1:-1])
    return clean(value)


def _row(place: str, line: str, width: int) -> tuple[slice | list[int], list[str]]:
    """Which cells a line gives, and their text."""
    if re.search(r",\s*\{[\d.]+\}$", line[-40:]):
        raise InputError(f"{place}: the row has a weight, and weights are not supported. Remove them.")
    if not line.startswith("{"):
        values = _values(line)
        if len(values) == width + 1 and not values[-1].strip():
            values.pop()
        elif len(values) == 1:
            values = _WORD.findall(line)
        if len(values) != width:
            raise InputError(
                f"{place}: {counted(len(values), 'value')} for {counted(width, 'attribute')}. "
                "Write ? for a missing one, and quote any that holds a comma."
            )
        return slice(None), values
    pairs = [value.split(None, 1) for value in _values(line[1:-1]) if value.strip()]
    places = [int(pair[0]) for pair in pairs if len(pair) == 2 and re.fullmatch(r"[0-9]{1,9}", pair[0])]
    if not line.endswith("}") or len(set(places)) != len(pairs) or max(places, default=0) >= width:
        raise InputError(
            f"{place}: a sparse row reads {{index value, ...}}, with each index once, from 0 to {width - 1}."
        )
    return places, [pair[1] for pair in pairs]


def _column(table: Table, attribute: _Attribute, cells: np.ndarray, texts: list[str]) -> Column:
    codes, used = pd.factorize(cells)
    omitted = attribute.levels[0] if attribute.levels else "0" if attribute.type == "number" else ""
    words = [_unquote(texts[code]) if code else omitted for code in used]
    column = word_column(attribute.name, codes, ("" if word in ("?", "<null>") else word for word in words))
    if attribute.type != "nominal":
        return replace(
            column,
            kind="number" if attribute.type == "number" else "date" if attribute.type == "date" else None,
        )
    allowed = {"", *attribute.levels}
    for code, word in enumerate(column.words or ()):
        if word not in allowed:
            raise InputError(
                f"{table.place(int(np.argmax(column.values == code)), column)}: {quote(word)} is not among "
                "the declared values. Correct it, or add it to the @attribute line."
            )
    return replace(column, kind="category")


def _target(columns: list[Column], outputs: list[str]) -> int | None:
    """KEEL names it. Weka takes the last attribute, but many files have one called class elsewhere."""
    names = [column.name for column in columns]
    if outputs:
        return names.index(outputs[0]) if len(outputs) == 1 and outputs[0] in names else None
    named = [at for at, c in enumerate(columns) if c.name.lower() in LABEL_NAMES and c.kind == "category"]
    if named:
        return named[-1]
    return len(columns) - 1 if columns[-1].kind in ("category", "number") else None
