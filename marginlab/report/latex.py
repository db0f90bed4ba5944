"""A Document's tables as booktabs floats, to be read into a paper with \\input."""

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

from marginlab.report.document import (
    Bars,
    Document,
    Heading,
    Notes,
    Table,
    Text,
    Verdict,
    breakable,
    column_parts,
    flatten,
    name_pieces,
    printable,
)

_SPECIAL = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
)
_SPECIAL |= {
    unicodedata.lookup(f"GREEK SMALL LETTER {name.upper().replace('LAMBDA', 'LAMDA')}"): f"$\\{name}$"
    for name in _GREEK.split()
}
# What pdfLaTeX can set with no package: these signs, and Latin letters under these accents.
_SIGNS = "£§©°±²³µ×÷ßÆæØøŁłŒœ€"  # noqa: RUF001
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
# In characters, on the text width of the article class.
_LONG_WORD, _WIDEST_CELL, _WIDEST_TABLE, _WIDEST_SMALL_TABLE = 16, 20, 70, 84
# The lines that a float may have, and still fit a page with its caption.
_MOST_LINES = 40


def to_latex(document: Document) -> str:
    """Write the tables outside folded sections as floats, and the verdict and notes as comments.

    A table with no caption of its own is given the heading above it.
    """
    parts, heading = ["% Needs \\usepackage{booktabs}."], document.title
    name = "-".join(re.findall("[a-z0-9]+", document.title.lower()))
    labels = (f"tab:{name}-{number}" for number in itertools.count(1))
    for block in flatten(document.blocks, folded=False):
        if isinstance(block, Heading):
            heading = block.text if block.level == 1 else f"{document.title}; {block.text}"
        elif isinstance(block, Table | Bars):
            table = block.table if isinstance(block, Bars) else block.full or block
            parts += _floats(table, table.caption or heading, next(labels))
        elif isinstance(block, Notes | Verdict):
            items = block.items if isinstance(block, Notes) else [block.text, *block.caveats]
            parts.append("\n".join(f"% {escape(item)}" for item in items))
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
    """Write text so that LaTeX prints it, and runs none of it."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"-(?=-)", "-{}", escaped)


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    parts = unicodedata.normalize("NFD", character)
    accented = len(parts) == 2 and parts[0].isascii() and parts[1] in _ACCENTS and ord(character) < 0x180
    if character.isascii() or character in _SIGNS or accented:
        return character
    # XeLaTeX and LuaLaTeX can set any character. pdfLaTeX would stop, so it shows the code instead.
    return rf"\ifdefined\Umathchar {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


def _words(text: str) -> str:
    """Escape text, and let its long names break."""
    words = (name_pieces(word) if len(word) > _LONG_WORD else [word] for word in text.split(" "))
    return " ".join(r"\allowbreak{}".join(map(escape, pieces)) for pieces in words)


def _cell(cell: Text) -> str:
    text = re.sub(r"(?<=\d) - +(?=\d)", "--", _words(cell.text))
    text = re.sub(r"(?<![^ ])-(?=\d)", "$-$", text)
    return rf"\textbf{{{text}}}" if cell.style == "strong" else text


def _widths(table: Table) -> list[int]:
    """Measure each column in characters. Small type counts for less, and a title over numbers may wrap."""
    whole = [row for row in table.cells if len(row) == len(table.columns)]
    widths = []
    for at, (title, *texts) in enumerate(table.by_column):
        titles = _title_lines(title) if table.align[at] == "r" else [title]
        small = [len(row[at].detail) * 2 // 3 for row in whole]
        widest = max([0, *map(len, [*titles, *texts]), *small])
        widths.append(widest if table.align[at] == "r" else min(widest, _WIDEST_CELL))
    return widths


def _title_lines(title: str) -> list[str]:
    return textwrap.wrap(breakable(printable(title), _LONG_WORD), _LONG_WORD, break_on_hyphens=False)


def _floats(table: Table, caption: str, label: str) -> Iterator[str]:
    """Set a table in as many floats as it needs. One that is too wide goes on with its first column again."""
    widths = _widths(table)
    small = sum(widths) + 2 * len(widths) > _WIDEST_TABLE
    parts = column_parts(widths, _WIDEST_SMALL_TABLE, gap=2)
    each = _MOST_LINES // (1 + any(cell.detail for row in table.cells for cell in row)) + table.footer
    together = len(parts) * (len(table.rows) + 2) <= each
    pages = itertools.product([parts] if together else [[p] for p in parts], range(0, len(table.rows), each))
    for number, (shown, start) in enumerate(pages):
        # The starred float spans both columns of a two-column paper, and is an ordinary one elsewhere.
        lines = [r"\begin{table*}[htbp]", r"\centering\setlength{\belowcaptionskip}{6pt}"]
        lines += [r"\footnotesize\setlength{\tabcolsep}{3pt}"] * small
        first = rf"\caption{{{_words(caption)}}}\label{{{label}}}"
        lines.append(r"\addtocounter{table}{-1}\caption[]{Continued.}" if number else first)
        tabulars = (_tabular(table, columns, widths, range(start, start + each)) for columns in shown)
        yield "\n".join([*lines, "\n\\par\\medskip\n".join(tabulars), r"\end{table*}"])


def _tabular(table: Table, columns: list[int], widths: list[int], rows: range) -> str:
    wrapped = [at for at in columns if widths[at] == _WIDEST_CELL and table.align[at] == "l"]
    spare = max(0, _WIDEST_TABLE - sum(widths[at] + 2 for at in columns)) / max(1, len(wrapped))
    paragraph = rf"p{{{(_WIDEST_CELL + spare) / _WIDEST_SMALL_TABLE:.2f}\linewidth}}"
    layout = "".join(paragraph if at in wrapped else table.align[at] for at in columns)
    # \raggedright takes over \\ in its cell.
    end = r" \tabularnewline" if columns[-1] in wrapped else r" \\"

    def line(cells: Iterable[tuple[int, str]]) -> str:
        return " & ".join(r"\raggedright " * (at in wrapped) + text for at, text in cells) + end

    def title(at: int) -> str:
        parts = _title_lines(table.columns[at])
        if table.align[at] == "l" or len(parts) < 2:
            return _words(table.columns[at])
        return r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(map(escape, parts)) + r"\end{tabular}"

    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", line((at, title(at)) for at in columns)]
    for number, row in list(enumerate(table.cells))[rows.start : rows.stop]:
        lines += [r"\midrule"] * (number in (rows.start, len(table.rows) - table.footer))
        spans = len(row) < len(table.columns)
        shown = [at for at in columns if at < len(row) - spans]
        cells = [(at, _cell(row[at])) for at in shown]
        if spans and len(shown) < len(columns):
            rest = rf"\multicolumn{{{len(columns) - len(shown)}}}{{p{{0.55\linewidth}}}}{{{_cell(row[-1])}}}"
            cells.append((-1, rest))
        lines.append(line(cells))
        if any(row[at].detail for at in shown):
            details = ((at, rf"{{\scriptsize {_cell(Text(row[at].detail))}}}") for at in shown)
            lines[-1:] = [lines[-1] + "[-3pt]", line(details) + "[1pt]"]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
