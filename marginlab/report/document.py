"""The parts that any report is made of. All their text is plain: a format escapes it, and never parses it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Style = Literal["", "strong", "faint", "bad", "command"]


@dataclass(frozen=True)
class Text:
    """A paragraph, or a table's cell. A strong cell is one that a test backs.

    A cell's `detail`, such as its interval, is set in small type in pages and papers.
    """

    text: str
    style: Style = ""
    detail: str = ""


@dataclass(frozen=True)
class Verdict:
    """A report's answer, with whatever limits it. Every format keeps the two together.

    A page opens with the `advice`, if there is any: what to use, and what that would find and miss.
    """

    text: str
    caveats: Sequence[str] = ()
    advice: str = ""


@dataclass(frozen=True)
class Heading:
    """A title for the blocks that follow."""

    text: str
    level: Literal[1, 2] = 1


@dataclass(frozen=True)
class Notes:
    """A bulleted list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Verbatim:
    """Somebody else's output, shown line for line."""

    text: str


@dataclass(frozen=True)
class Table:
    """Rows of cells under column titles. In a row with too few cells, the last one spans the rest.

    Attributes:
        align: A letter a column: l for words, which may wrap, and r for numbers, which are never cut.
        caption: For LaTeX, where a table stands apart from the text that explains it.
        footer: How many of the last rows sum up the others, below a rule.
        full: A version with more in it, which pages and papers show in place of this one.
    """

    columns: Sequence[str]
    align: str
    rows: Sequence[Sequence[str | Text]]
    caption: str = ""
    footer: int = 0
    full: "Table | None" = None

    @property
    def cells(self) -> list[list[Text]]:
        """The rows, with every cell as a Text."""
        return [[cell if isinstance(cell, Text) else Text(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Series:
    """A curve, or a set of points. A name keeps its look in every panel of a chart.

    Attributes:
        kind: `rings` circle points that are drawn already. A `guide` is a grey line, such as chance.
        colour_of: The learner whose colour it takes, if that is not its name.
        sizes: The area of a disc that a figure puts round each point. A ring's is about 1.
    """

    name: str
    x: Sequence[float]
    y: Sequence[float]
    kind: Literal["line", "points", "rings", "guide"] = "line"
    colour_of: str = ""
    sizes: Sequence[float] = ()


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
    """One pair of axes. `percent` and `percent_x` show fractions as percentages. `zero` marks x = 0.

    `equal` makes a unit as long on both axes, for a field that is square.
    """

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    percent: bool = False
    zero: bool = False
    field: Field | None = None
    percent_x: bool = False
    equal: bool = False


@dataclass(frozen=True)
class Chart:
    """Panels side by side, as far as there is room, above one caption. By its `name` it is saved alone."""

    caption: str
    panels: Sequence[Panel]
    name: str = ""

    def looks(self, learners: Sequence[str]) -> dict[str, tuple[int, int]]:
        """Number each series' colour and pattern, by its name. A learner's are the same in every chart."""
        owners, looks = list(learners), {}
        for panel in self.panels:
            drawn = [each for each in panel.series if each.kind in ("line", "points")]
            own = [each.colour_of or each.name for each in drawn]
            owners = list(dict.fromkeys([*owners, *own]))
            for at, (series, owner) in enumerate(zip(drawn, own, strict=True)):
                looks[series.name] = owners.index(owner), owners.index(owner) + own[:at].count(owner)
        return looks


@dataclass(frozen=True)
class Intervals:
    """A dot and a bar for each row, which is a name, a value, and the ends of its interval.

    It pictures what a table beside it says, so formats without pictures leave it out. `colours_of` names
    the learner whose colour each row takes, if that is not the row's name.
    """

    title: str
    x_label: str
    rows: Sequence[tuple[str, float, float, float]]
    percent: bool = True
    colours_of: Sequence[str] = ()


@dataclass(frozen=True)
class Bars:
    """Horizontal bars on one scale: a group for each of `names`, and in it a bar for each learner.

    Attributes:
        values: For each learner, a value for each name. NaN draws nothing.
        number: The format in which a value is written, such as ".1%".
    """

    title: str
    x_label: str
    names: Sequence[str]
    values: Mapping[str, Sequence[float]]
    caption: str = ""
    number: str = ".2f"

    @property
    def table(self) -> Table:
        """The same values as numbers."""
        rows = [
            [name, *("" if v != v else format(v, f"z{self.number}") for v in values)]
            for name, *values in zip(self.names, *self.values.values(), strict=True)
        ]
        caption = f"{self.title}: {self.x_label}. {self.caption}".strip()
        return Table(["", *self.values], "l" + "r" * len(self.values), rows, caption)


@dataclass(frozen=True)
class Ranks:
    """A critical-difference diagram. `ranks` runs from best to worst, and a tie joins two places in it."""

    caption: str
    ranks: Sequence[tuple[str, float]]
    ties: Sequence[tuple[int, int]]
    critical_difference: float


@dataclass(frozen=True)
class Section:
    """Blocks under a heading. A wide page sets neighbouring sections side by side.

    Attributes:
        folded: Whether these are details. A page hides them behind the title and `summary` until they are
            asked for, and LaTeX and saved figures leave them out.
    """

    title: str
    blocks: "Sequence[Block]"
    folded: bool = False
    summary: str = ""
    level: Literal[1, 2] = 2


Picture = Chart | Intervals | Bars | Ranks
Block = Text | Verdict | Heading | Notes | Verbatim | Table | Picture | Section


@dataclass(frozen=True)
class Document:
    """A whole report. The order of `learners` gives each its colour."""

    title: str
    blocks: Sequence[Block]
    learners: Sequence[str] = ()

    @property
    def pictures(self) -> list[Picture]:
        """The pictures outside folded sections."""
        return [block for block in flatten(self.blocks, folded=False) if isinstance(block, Picture)]

    @property
    def below_title(self) -> list[Block]:
        """The blocks, less any heading that repeats the title."""
        return [block for block in self.blocks if block != Heading(self.title)]


def flatten(blocks: Iterable[Block], folded: bool = True) -> Iterator[Block]:
    """Replace each section by a heading and its blocks. Without `folded`, leave folded sections out."""
    for block in blocks:
        if not isinstance(block, Section):
            yield block
        elif folded or not block.folded:
            yield Heading(block.title, block.level)
            yield from flatten(block.blocks, folded)


def column_parts(widths: Sequence[int], room: int) -> list[list[int]]:
    """Divide a table's columns into runs that each fit, and that each start with the first column."""
    parts = [[0]]
    for column in range(1, len(widths)):
        if len(parts[-1]) > 1 and sum(widths[at] for at in parts[-1]) + widths[column] > room:
            parts.append([0])
        parts[-1].append(column)
    return parts


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot drive a terminal or reorder its neighbours."""
    if text.isprintable():
        return text
    return "".join(" " if c.isspace() else ascii(c)[1:-1] if _is_control(c) else c for c in text)


def name_pieces(word: str) -> list[str]:
    """Cut a long name, such as svm:kernel=poly,degree=2, where a reader would break it."""
    return re.split(
        r"(?<=[:,+])(?=\w)|(?<=[A-Za-z]{4}[_-])|(?<=\.)(?=[A-Za-z])|(?<=[a-z]{4})(?=[A-Z][a-z])", word
    )


def breakable(text: str, width: int) -> str:
    """Start a new line wherever a word that is wider than `width` should break."""

    def broken(word: re.Match[str]) -> str:
        lines = [""]
        for piece in name_pieces(word[0]):
            fits = len(lines[-1]) + len(piece) <= width
            lines[-1:] = [lines[-1] + piece] if fits or not lines[-1] else [lines[-1], piece]
        return "\n".join(lines)

    return re.sub(rf"\S{{{width + 1},}}", broken, text)


def _is_control(character: str) -> bool:
    joiner = character in "\u200c\u200d"  # Persian and emoji need these, and they are harmless.
    return unicodedata.category(character) in ("Cc", "Cf", "Cs") and not joiner
