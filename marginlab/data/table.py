"""What every reader returns: named columns of numbers or words, with no role decided yet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from marginlab.data.cells import clean, number_text, quote
from marginlab.errors import InputError, suggest


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, with NaN for a gap; or, if there are `words`, positions among them, with "" for a gap.

    kind: what the format declares it to be, if it does.
    decimal: the decimal mark for words that could be read either way, such as 1,234.
    markers: words that stood for a gap among the numbers, such as NA.
    unnamed: the name was made up, for want of one.
    """

    name: str
    values: np.ndarray
    words: tuple[str, ...] | None = None
    kind: Literal["category", "number", "date"] | None = None
    decimal: str | None = "."
    markers: frozenset[str] = frozenset()
    unnamed: bool = False

    def as_words(self) -> tuple[tuple[str, ...], np.ndarray]:
        """The distinct cells as text, and each row's position among them."""
        if self.words is not None:
            return self.words, self.values
        numbers, codes = np.unique(self.values, return_inverse=True)
        return tuple(number_text(number) for number in numbers.tolist()), codes

    def take(self, rows: np.ndarray | slice) -> "Column":
        if self.words is None:
            return replace(self, values=self.values[rows])
        used, codes = np.unique(self.values[rows], return_inverse=True)
        return replace(self, values=codes, words=tuple(self.words[code] for code in used))


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length.

    lines: where each row stands in its source, counted from 1 in `unit`s.
    named: the source gave the columns their names.
    target: the position of the label, where the format fixes it.
    first_index: in a LIBSVM file, the index of the first column.
    """

    name: str
    columns: tuple[Column, ...]
    lines: np.ndarray
    unit: str = "line"
    named: bool = True
    target: int | None = None
    first_index: int | None = None
    notes: tuple[str, ...] = ()
    path: Path | None = None

    def take(self, rows: np.ndarray | slice) -> "Table":
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows])

    def place(self, row: int, column: Column) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}, column {quote(column.name)}"

    def find(self, key: str | int, option: str) -> int:
        """A column's position, from its name, its name in another case, or its number."""
        wanted = clean(str(key))
        names = [column.name for column in self.columns]
        if wanted in names:
            return names.index(wanted)
        alike = [index for index, name in enumerate(names) if name.casefold() == wanted.casefold()]
        if len(alike) == 1:
            return alike[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        hint = suggest(wanted, names) or f" Give a number from 1 to {len(names)}, or one of {listed(names)}."
        if all(part.strip() in names for part in wanted.split(",")):
            hint = f" Give each column its own {option}."
        raise InputError(f"{option}: {self.name} has no column {quote(wanted)}.{hint}")


def word_column(name: str, codes: np.ndarray, texts: Iterable[str]) -> Column:
    """A column from codes into raw texts. Texts that clean to the same word merge; code -1 is a gap."""
    positions: dict[str, int] = {}
    merged = [positions.setdefault(clean(text), len(positions)) for text in texts]
    if (codes < 0).any():
        merged.append(positions.setdefault("", len(positions)))
    return Column(name, np.array(merged, dtype=np.intp)[codes], tuple(positions))


def with_names(columns: Sequence[Column]) -> tuple[Column, ...]:
    """The same columns, each with a name of its own: "column 3" for none, "age (2)" for a second "age"."""
    given = {column.name for column in columns}
    last_copy: dict[str, int] = {}
    result = []
    for number, column in enumerate(columns, 1):
        name = stem = column.name or f"column {number}"
        if stem in last_copy or (not column.name and stem in given):
            copy = last_copy.get(stem, 1) + 1
            while (name := f"{stem} ({copy})") in given:
                copy += 1
            last_copy[stem] = copy
        else:
            last_copy[stem] = 1
        result.append(column if name == column.name else replace(column, name=name, unnamed=not column.name))
    return tuple(result)


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(quote(name) for name in names[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
