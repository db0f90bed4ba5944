"""A Document in a terminal of any width, with or without colour. Nothing goes through rich's markup."""

from collections.abc import Iterator, Sequence

import rich.table
import rich.text
from rich.cells import cell_len
from rich.console import Console

from marginlab.report.document import (
    Bars,
    Block,
    Chart,
    Document,
    Heading,
    Intervals,
    Notes,
    Ranks,
    Table,
    Text,
    Verbatim,
    Verdict,
    breakable,
    column_parts,
    flatten,
    printable,
)

Line = rich.text.Text

WIDEST = 110
COLOURS = ("cyan", "red", "green", "magenta", "yellow", "blue")
_STYLES = {"": "", "strong": "bold", "faint": "dim", "bad": "red", "command": ""}
_TO_ASCII = str.maketrans("┌┐└┘├┤┬┴┼─│━█·•∘", "+++++++++-|=#.*o")
_NARROWEST_WORDS = 14


def show(document: Document, console: Console | None = None) -> None:
    """Print a document, in characters that the console can encode."""
    console = console or Console(force_jupyter=False)
    for line in lines(document, console):
        if not console.encoding.startswith("utf"):
            line.plain = _shown(line.plain.translate(_TO_ASCII), console)
        console.print(line, soft_wrap=True)


def plain_text(document: Document, width: int = 80) -> str:
    """Give a document as it would be printed, without colour."""
    return "\n".join(line.plain for line in lines(document, Console(width=width, force_jupyter=False)))


def lines(document: Document, console: Console) -> Iterator[Line]:
    """Lay a document out for the console's width."""
    before: Block | None = None
    for block in flatten(document.blocks):
        if isinstance(block, Intervals):
            continue
        subtitle = isinstance(before, Heading) and (
            isinstance(block, Notes) or getattr(block, "style", "") == "faint"
        )
        if before is not None and not subtitle and not isinstance(block, Verbatim):
            yield from [Line(), Line()][: 2 if isinstance(block, Heading) and block.level == 1 else 1]
        for line in _block(block, document.learners, console, max(20, min(console.width, WIDEST))):
            line.rstrip()
            yield line
        before = block


def _block(block: Block, learners: Sequence[str], console: Console, width: int) -> Iterator[Line]:
    match block:
        case Heading(text, level):
            yield from wrap(Text(text), console, width, style="bold cyan" if level == 1 else "bold underline")
        case Text(text, "command"):
            yield Line(_shown(text, console))  # The terminal wraps it, so that it is copied as one line.
        case Text():
            yield from wrap(block, console, width)
        case Verdict(text, caveats):
            yield from wrap(Text(text, "strong"), console, width)
            yield from _block(Notes(caveats), learners, console, width)
        case Notes(items):
            for item in items:
                for number, line in enumerate(wrap(Text(item), console, width - 2)):
                    yield Line("  " if number else "- ") + line
        case Verbatim(text):
            for row in text.splitlines():
                yield from (Line("  | ") + line for line in wrap(Text(row, "faint"), console, width - 4))
        case Table():
            yield from _table(block, console, width)
        case Bars():
            yield from wrap(Text(block.x_label, "faint"), console, width)
            yield from _bars(block, learners, console, width)
            if block.caption:
                yield from wrap(Text(block.caption, "faint"), console, width)
        case Chart() | Ranks():
            from marginlab.report.formats.terminal_charts import draw

            yield from _rendered(draw(block, learners, width), console, width)
            if block.caption:
                yield from wrap(Text(block.caption, "faint"), console, width)


def wrap(text: Text, console: Console, width: int, style: str = "") -> list[Line]:
    line = Line(breakable(_shown(text.text, console), width))
    line.stylize(style or _STYLES[text.style])
    wrapped = list(line.wrap(console, width, overflow="fold"))
    for each in wrapped:
        each.rstrip()
    return wrapped


def _shown(text: str, console: Console) -> str:
    return printable(text).encode(console.encoding, "backslashreplace").decode(console.encoding)


def _table(table: Table, console: Console, width: int) -> Iterator[Line]:
    """Lay out a table. The rows in which a cell spans the rest come last."""

    def drawn(cell: Text) -> Line:
        return Line.styled(breakable(_shown(cell.text, console), width // 2), _STYLES[cell.style])

    rows = [[*map(drawn, row)] for row in [[Text(each, "faint") for each in table.columns], *table.cells]]
    yield from _grid([row for row in rows if len(row) == len(table.columns)], table.align, console, width)
    for row in (row for row in rows if len(row) < len(table.columns)):
        if len(row) > 1:
            row[0].pad_right(
                min(width // 3, max(each[0].cell_len for each in rows if each[1:])) - row[0].cell_len
            )
        yield from _grid([row], "l" * len(row), console, width)


def _grid(rows: list[list[Line]], align: str, console: Console, width: int) -> Iterator[Line]:
    """Set cells in columns. Words wrap, but numbers are never cut: the table goes on below instead."""
    least = [
        max(
            min(cell.cell_len, _NARROWEST_WORDS) if side == "l" or not row else cell.cell_len
            for row, cell in enumerate(column)
        )
        for side, column in zip(align, zip(*rows, strict=True), strict=True)
    ]
    whole_titles = [
        max([size, *map(cell_len, title.plain.split())]) for size, title in zip(least, rows[0], strict=True)
    ]
    if sum(size + 2 for size in whole_titles) <= width + 1:
        least = whole_titles
    for number, part in enumerate(column_parts([size + 2 for size in least], width + 1)):
        table = rich.table.Table.grid(padding=(0, 2, 0, 0))
        for at in part:
            if align[at] == "r":
                table.add_column(justify="right", width=max(1, least[at]), overflow="fold")
            else:
                table.add_column(overflow="fold")
        for row in rows:
            table.add_row(*(row[at] for at in part))
        if number:
            yield Line()
        yield from (Line(" ") + line for line in _rendered(table, console, width - 1))


def _rendered(table: rich.table.Table, console: Console, width: int) -> Iterator[Line]:
    for segments in console.render_lines(table, console.options.update_width(width), pad=False):
        yield Line.assemble(*((each.text, each.style or "") for each in segments))


def _bars(bars: Bars, learners: Sequence[str], console: Console, width: int) -> Iterator[Line]:
    """Draw a column of bars for each learner, all on one scale."""
    order, table = list(dict.fromkeys([*learners, *bars.values])), bars.table
    largest = max([1e-300, *(value for values in bars.values.values() for value in values)])
    size = min(25, max(4, (2 * width // 3) // len(bars.values) - 9))
    rows = [[Line.styled(_shown(title, console), "dim") for title in table.columns]]
    for at, (name, *cells) in enumerate(table.cells):
        rows.append([Line(_shown(name.text, console))])
        for cell, (learner, values) in zip(cells, bars.values.items(), strict=True):
            bar = "█" * round(max(0, values[at]) / largest * size)
            rows[-1].append(
                Line.assemble(f"{cell.text:>5} ", (bar, COLOURS[order.index(learner) % len(COLOURS)]))
            )
    return _grid(rows, "l" * len(table.columns), console, width)
