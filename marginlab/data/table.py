"""What every reader returns: named columns of numbers or words, with no role decided yet."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from marginlab.data.cells import clean, number_text
from marginlab.errors import InputError, suggest
from marginlab.words import distinct_names, quote, quoted


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, with NaN where one is missing; or positions among `words`, with "" for a missing one.

    Attributes:
        kind: What the format declares it to be. A "formula" column has no saved values.
        decimal: The decimal mark of the file that it came from, if that shows one.
        unnamed: The name was made up, for want of one.
        other: Where codes have labels, the reading that was not chosen.
    """

    name: str
    values: np.ndarray
    words: tuple[str, ...] | None = None
    kind: Literal["category", "number", "text", "date", "formula"] | None = None
    decimal: str | None = "."
    unnamed: bool = False
    other: "Column | None" = None

    @cached_property
    def plain_name(self) -> str:
        """The name as lower-case words: PassengerId and passenger_id both give "passenger id"."""
        spaced = "" if self.unnamed else re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)
        return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))

    def counts(self) -> dict[str, int]:
        """Count the rows that hold each distinct cell."""
        words, codes = self.as_words()
        return {word: n for word, n in zip(words, np.bincount(codes).tolist(), strict=False) if n}

    def as_words(self) -> tuple[tuple[str, ...], np.ndarray]:
        """Return the distinct cells as text, and each row's position among them."""
        if self.words is not None:
            return self.words, self.values
        numbers, codes = np.unique(self.values, return_inverse=True)
        return tuple(map(number_text, numbers.tolist())), codes

    def as_numbers(self) -> "Column":
        """Give its codes, if it has both codes and labels."""
        return replace(self.other, name=self.name) if self.other and self.words else self

    def as_labels(self) -> "Column":
        """Give its labels, if it has both codes and labels."""
        return replace(self.other, name=self.name) if self.other and not self.words else self

    def take(self, rows: np.ndarray | slice) -> "Column":
        other = self.other and self.other.take(rows)
        if self.words is None:
            return replace(self, values=self.values[rows], other=other)
        used, codes = np.unique(self.values[rows], return_inverse=True)
        return replace(self, values=codes, words=tuple(self.words[code] for code in used), other=other)


@dataclass(frozen=True, eq=False)
class RawTable:
    """Columns of equal length. `table[position]` is one of them.

    Attributes:
        columns: By position. Any that is not here holds numbers, and is that column of `sparse`.
        lines: Where each row stands in its source, counted from 1 in `unit`s.
        named: The source gave the columns their names.
        target: The position of the label, where the format fixes it.
        first_index: In a LIBSVM file, the index of the first column.
        markers: Words that were read as missing numbers, such as NA.
        reread: Gives columns of a text file again, as they were typed.
    """

    name: str
    names: list[str]
    columns: dict[int, Column]
    lines: np.ndarray
    unit: str = "line"
    named: bool = True
    target: int | None = None
    sparse: Any = None
    first_index: int | None = None
    markers: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()
    reread: Callable[[list[int], np.ndarray], dict[int, Column]] | None = None

    @classmethod
    def of(cls, name: str, columns: Sequence[Column | str], lines: np.ndarray, **rest: Any) -> "RawTable":
        """Make a table in which each column has a name of its own. A bare name is a sparse column."""
        titles = (each if isinstance(each, str) else each.name for each in columns)
        names = distinct_names(title or f"column {number}" for number, title in enumerate(titles, 1))
        dense = {
            at: replace(each, name=names[at], unnamed=each.unnamed or not each.name)
            for at, each in enumerate(columns)
            if isinstance(each, Column)
        }
        return cls(name, names, dense, lines, **rest)

    def __getitem__(self, at: int) -> Column:
        return self.columns.get(at) or Column(
            self.names[at], self.sparse[:, [at]].toarray().ravel(), kind="number"
        )

    def take(self, rows: np.ndarray | slice) -> "RawTable":
        columns = {at: column.take(rows) for at, column in self.columns.items()}
        sparse = None if self.sparse is None else self.sparse[rows]
        return replace(self, columns=columns, lines=self.lines[rows], sparse=sparse)

    def as_typed(self, positions: Iterable[int]) -> "RawTable":
        """Return the table with these columns as the file spells them, and let go of the file's text."""
        parsed = sorted(at for at in positions if self.reread and self[at].words is None)
        typed = self.reread(parsed, self.lines) if self.reread and parsed else {}
        changed = {at: replace(each, name=self.names[at]) for at, each in typed.items()}
        return replace(self, columns=self.columns | changed, reread=None)

    def place(self, row: int, column: Column) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}, column {quote(column.name)}"

    def find(self, key: str | int, option: str) -> int:
        """Find a column by its name, its name in another case, or its number from either end."""
        wanted, names = clean(str(key)), self.names
        if wanted in names:
            return names.index(wanted)
        if len(alike := [at for at, name in enumerate(names) if name.casefold() == wanted.casefold()]) == 1:
            return alike[0]
        if wanted.removeprefix("-").isdecimal() and 1 <= abs(number := int(wanted)) <= len(names):
            return (number - (number > 0)) % len(names)
        hint = suggest(wanted, names) or f" Give a number from 1 to {len(names)}, or one of {quoted(names)}."
        if all(part.strip() in names for part in wanted.split(",")):
            hint = f" Give each column its own {option}."
        raise InputError(f"{option}: {self.name} has no column {quote(wanted)}.{hint}")


def word_column(name: str, codes: np.ndarray, texts: Iterable[str], **rest: Any) -> Column:
    """Make a column from codes into raw texts. Texts that clean to one word merge; code -1 is missing."""
    positions: dict[str, int] = {}
    merged = [positions.setdefault(clean(text), len(positions)) for text in texts]
    if (codes < 0).any():
        merged.append(positions.setdefault("", len(positions)))
    return Column(name, np.array(merged, dtype=np.intp)[codes], tuple(positions), **rest)
