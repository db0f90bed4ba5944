"""The parts that any report is made of. All their text is plain: a format escapes it, and never parses it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Style = Literal["", "strong", "faint", "bad"]


@dataclass(frozen=True)
class Text:
    """A paragraph, or a cell. Strong is kept for what a test backs, and for verdicts."""

    text: str
    style: Style = ""


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1


@dataclass(frozen=True)
class Notes:
    items: Sequence[str]


@dataclass(frozen=True)
class Verbatim:
    """Somebody else's output, shown line for line."""

    text: str


@dataclass(frozen=True)
class Table:
    """`align` has a letter a column: l for words, which may wrap, and r for numbers, which are never cut.

    In a row with fewer cells than columns, the last cell spans the rest.
    """

    columns: Sequence[str]
    align: str
    rows: Sequence[Sequence[str | Text]]
    caption: str = ""

    @property
    def cells(self) -> list[list[Text]]:
        return [[cell if isinstance(cell, Text) else Text(cell) for cell in row] for row in self.rows]

    @property
    def by_column(self) -> list[list[str]]:
        """Each column's title and texts, which settle its width. A cell that spans belongs to none."""
        rows = [row if len(row) == len(self.columns) else row[:-1] for row in self.cells]
        return [
            [title, *(row[at].text for row in rows if at < len(row))] for at, title in enumerate(self.columns)
        ]


@dataclass(frozen=True)
class Series:
    """A name keeps its look in every panel of a chart. `rings` circle points that are drawn already."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    kind: Literal["line", "points", "rings"] = "line"


@dataclass(frozen=True)
class Field:
    """A classifier on a grid: `regions[row][column]` is the class that it predicts at `(x[column], y[row])`.

    `margins`, if it has any, are those of that class. The margin band is where they are below `band`.
    """

    x: Sequence[float]
    y: Sequence[float]
    regions: Sequence[Sequence[int]]
    margins: Sequence[Sequence[float]] | None = None
    band: float | None = None


@dataclass(frozen=True)
class Panel:
    """`percent` shows y, a fraction, as a percentage. `zero` marks x = 0."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    percent: bool = False
    zero: bool = False
    field: Field | None = None


@dataclass(frozen=True)
class Chart:
    caption: str
    panels: Sequence[Panel]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(series.name for panel in self.panels for series in panel.series))


@dataclass(frozen=True)
class Intervals:
    """A picture of what a table beside it says, so formats without pictures leave it out."""

    title: str
    x_label: str
    rows: Sequence[tuple[str, float, float, float]]


@dataclass(frozen=True)
class Ranks:
    """A critical-difference diagram. `ranks` runs from best to worst, and a tie joins two places in it."""

    caption: str
    ranks: Sequence[tuple[str, float]]
    ties: Sequence[tuple[int, int]]
    critical_difference: float


Picture = Chart | Intervals | Ranks
Block = Text | Heading | Notes | Verbatim | Table | Picture


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]

    @property
    def below_title(self) -> list[Block]:
        """For formats that show the title, and so need no heading that repeats it."""
        return [block for block in self.blocks if block != Heading(self.title)]


def column_parts(widths: Sequence[int], room: int, gap: int) -> list[list[int]]:
    """A table's columns in runs that each fit, and that each start with the first column."""
    parts = [[0]]
    for column in range(1, len(widths)):
        if len(parts[-1]) > 1 and sum(widths[at] + gap for at in parts[-1]) + widths[column] > room:
            parts.append([0])
        parts[-1].append(column)
    return parts


def printable(text: str) -> str:
    """One line that cannot drive a terminal or reorder its neighbours: control characters are spelt out."""
    if text.isprintable():
        return text
    return "".join(" " if c.isspace() else ascii(c)[1:-1] if _is_control(c) else c for c in text)


def name_pieces(word: str) -> list[str]:
    """A long name such as svm:kernel=poly,degree=2, cut where a reader would break it."""
    return re.split(r"(?<=[:,])(?=\w)|(?<=\.)(?=[A-Za-z])|(?<=[a-z]{4})(?=[A-Z][a-z])", word)


def breakable(text: str, width: int) -> str:
    """With a space wherever a word that is wider than `width` should break."""

    def broken(word: re.Match[str]) -> str:
        lines = [""]
        for piece in name_pieces(word[0]):
            fits = len(lines[-1]) + len(piece) <= width
            lines[-1:] = [lines[-1] + piece] if fits or not lines[-1] else [lines[-1], piece]
        return " ".join(lines)

    return re.sub(rf"\S{{{width + 1},}}", broken, text)


def _is_control(character: str) -> bool:
    joiner = character in "\u200c\u200d"  # Persian and emoji need these, and they are harmless.
    return unicodedata.category(character) in ("Cc", "Cf", "Cs") and not joiner
