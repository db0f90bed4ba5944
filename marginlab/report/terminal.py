"""A Document in a terminal of any width, with or without colour. Nothing goes through rich's markup."""

from collections.abc import Iterator, Sequence
from typing import Any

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
_STYLES = {"": "", "strong": "bold", "faint": "dim", "bad": "red", "command": ""}
_TO_ASCII = str.maketrans("┌┐└┘├┤┬┴┼─│━█·", "+++++++++-|=#.")
_GAP = 2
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
        case Text(text, "command") if console.is_terminal:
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
        case Chart() | Bars() | Ranks():
            from marginlab.report.terminal_charts import draw

            yield from draw(block, learners, width)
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
    """Lay out a table. Words wrap to make room, and then it goes on below, with its first column again."""
    rows = [[Text(title, "faint") for title in table.columns], *table.cells]
    count = len(table.columns)
    texts = [[_shown(text, console) for text in column] for column in table.by_column]
    natural = [max(1, *map(cell_len, column)) for column in texts]
    least = [
        min(size, _NARROWEST_WORDS)
        if align == "l"
        else max(min(size, _NARROWEST_WORDS), *map(cell_len, column[1:]), 1)
        for size, align, column in zip(natural, table.align, texts, strict=True)
    ]
    for part, columns in enumerate(column_parts(least, width - 1, _GAP)):
        widths = {column: natural[column] for column in columns}
        while 1 + sum(widths.values()) + _GAP * (len(widths) - 1) > width:
            loose = [column for column in columns if widths[column] > least[column]]
            if not loose:
                break
            widths[max(loose, key=widths.__getitem__)] -= 1
        if part:
            yield Line()
        for row in rows:
            if len(row) == count:
                yield from _row([(row[c], widths[c], table.align[c]) for c in columns], console)
            elif not part:
                kept = [(row[c], widths[c], table.align[c]) for c in columns if c < len(row) - 1]
                room = width - 1 - sum(size + _GAP for _, size, _ in kept)
                yield from _row([*kept, (row[-1], max(room, 8), "l")], console)


def _row(cells: list[tuple[Text, int, str]], console: Console) -> Iterator[Line]:
    wrapped = [wrap(text, console, width) for text, width, _ in cells]
    for depth in range(max(map(len, wrapped))):
        pieces = [each[depth] if depth < len(each) else Line() for each in wrapped]
        for piece, (_, width, align) in zip(pieces, cells, strict=True):
            side: Any = "right" if align == "r" else "left"
            piece.align(side, width)
        yield Line(" ") + Line(" " * _GAP).join(pieces)
