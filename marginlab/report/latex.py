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
    "±": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
)
_SPECIAL |= {
    unicodedata.lookup(f"GREEK SMALL LETTER {name.upper().replace('LAMBDA', 'LAMDA')}"): f"$\\{name}$"
    for name in _GREEK.split()
}
# What pdfLaTeX can set with no package: these signs, and Latin letters under these accents.
_SIGNS = "£§©°²³µ÷ßÆæØøŁłŒœ€"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_LONG_WORD, _WIDEST_CELL = 16, 20
# Type sizes for a table and for its details, the digits that then fit the article class's text width, and
# those that the gap between two columns takes.
_SIZES = (
    ("", r"\scriptsize", 69, 3),
    (r"\footnotesize\setlength{\tabcolsep}{3.5pt}", r"\scriptsize", 81, 2),
    (r"\scriptsize\setlength{\tabcolsep}{2pt}", r"\tiny", 85, 1),
)
# The lines that a float may have, and still fit a page with its caption.
_MOST_LINES = 36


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
            parts.append("\n".join(f"% {printable(item)}" for item in items))
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
    """Write text so that LaTeX prints it, and runs none of it."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    escaped = re.sub(r"(?<=[A-Za-z])\\textquotesingle\{\}(?=s\b)", "'", escaped)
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
    """Measure each column in digits. Small type counts for less, and a title over numbers may wrap."""
    whole = [row for row in table.cells if len(row) == len(table.columns)]
    widths = []
    for at, (title, *texts) in enumerate(table.by_column):
        titles = _title_lines(title) if table.align[at] == "r" else [title]
        small = [0.92 * _length(row[at].detail.replace(" - ", "0")) for row in whole]
        widths.append(round(max([0, *map(_length, [*titles, *texts]), *small])))
    return widths


def _length(text: str) -> float:
    text = re.sub(r"-(?=\d)", "+", text)  # A minus sign is as wide as a plus.
    return sum(
        1.55 if c.isupper() or c in "mw+=%<>" else 0.65 if c in "fijlrt.,:()- " else 1.05 for c in text
    )


def _title_lines(title: str) -> list[str]:
    return textwrap.wrap(breakable(printable(title), 14), 14, break_long_words=False)


def _floats(table: Table, caption: str, label: str) -> Iterator[str]:
    """Set a table in as many floats as it needs. One that is too wide goes on with its first column again."""
    natural = _widths(table)
    widths = [
        n if side == "r" else min(n, _WIDEST_CELL) for n, side in zip(natural, table.align, strict=True)
    ]
    fitting = [size for size in _SIZES if len(column_parts(widths, *size[2:])) == 1]
    font, small, room, gap = fitting[0] if fitting else _SIZES[1]
    parts = column_parts(widths, room, gap)
    each = _MOST_LINES // (1 + any(cell.detail for row in table.cells for cell in row)) + table.footer
    together = len(parts) * (len(table.rows) + 2) <= each
    pages = itertools.product([parts] if together else [[p] for p in parts], range(0, len(table.rows), each))
    for number, (shown, start) in enumerate(pages):
        # The starred float spans both columns of a two-column paper, and is an ordinary one elsewhere.
        lines = [r"\begin{table*}[htbp]", r"\centering\setlength{\belowcaptionskip}{6pt}"]
        first = rf"\caption{{{_words(caption)}}}\label{{{label}}}"
        lines.append(r"\addtocounter{table}{-1}\caption[]{Continued.}" if number else first)
        tabulars = []
        for columns in shown:
            spare = max(0, room - sum(widths[at] + gap for at in columns))
            long = [at for at in columns if natural[at] > widths[at]]
            wrapped = [at for at in long if natural[at] - widths[at] > spare / len(long)]
            shares = {at: (widths[at] + spare / len(long)) / room for at in wrapped}
            tabulars.append(_tabular(table, columns, shares, range(start, start + each), small))
        yield "\n".join([*lines, *filter(None, [font]), "\n\\par\\medskip\n".join(tabulars), r"\end{table*}"])


def _tabular(table: Table, columns: list[int], wrapped: dict[int, float], rows: range, small: str) -> str:
    """Set these rows and columns. `wrapped` gives each column of paragraphs its share of the line."""
    layout = "".join(
        rf"p{{{wrapped[at]:.2f}\linewidth}}" if at in wrapped else table.align[at] for at in columns
    )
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
            details = ((at, f"{small} {_cell(Text(row[at].detail))}") for at in shown)
            lines[-1:] = [lines[-1] + "[-2pt]", line(details) + "[2pt]"]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
