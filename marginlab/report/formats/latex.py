"""A Document's tables as booktabs floats, to be read into a paper with \\input."""

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Iterator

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
    "•": r"$\bullet$",
    "∘": r"$\circ$",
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
_LONG_WORD, _LONG_CELL = 16, 30
# A float holds this many lines, and this many columns. A larger table is continued.
_MOST_LINES, _MOST_COLUMNS = 36, 8
# TeX measures each table, and sets it in the largest type that fits the line.
_FIT = r"""\providecommand{\fittable}[1]{\begingroup\sbox0{#1}%
  \ifdim\wd0>\linewidth\sbox0{\footnotesize\setlength{\tabcolsep}{3.5pt}#1}\fi
  \ifdim\wd0>\linewidth\sbox0{\scriptsize\setlength{\tabcolsep}{2pt}#1}\fi
  \ifdim\wd0>\linewidth\sbox0{\tiny\setlength{\tabcolsep}{2pt}#1}\fi
  \usebox0\endgroup}"""


def to_latex(document: Document) -> str:
    """Write the tables outside folded sections as floats, and the verdict and notes as comments.

    A table with no caption of its own is given the heading above it.
    """
    parts, heading = ["% Needs \\usepackage{booktabs}.", _FIT], document.title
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


def _floats(table: Table, caption: str, label: str) -> Iterator[str]:
    """Set a table in as many floats as it needs. One that is too wide goes on with its first column again."""
    each = _MOST_LINES // (1 + any(cell.detail for row in table.cells for cell in row)) + table.footer
    parts = column_parts([1] * len(table.columns), _MOST_COLUMNS)
    for number, (columns, start) in enumerate(itertools.product(parts, range(0, len(table.rows), each))):
        first = rf"\caption{{{_words(caption)}}}\label{{{label}}}"
        # The starred float spans both columns of a two-column paper, and is an ordinary one elsewhere.
        lines = [
            r"\begin{table*}[htbp]\centering\setlength{\belowcaptionskip}{6pt}",
            r"\addtocounter{table}{-1}\caption[]{Continued.}" if number else first,
            rf"\fittable{{{_tabular(table, columns, range(start, start + each))}}}",
            r"\end{table*}",
        ]
        yield "\n".join(lines)


def _tabular(table: Table, columns: list[int], rows: range) -> str:
    """Set these rows and columns. Long words wrap in a box, and so do titles over numbers."""

    def boxed(cell: Text, share: float = 0.3) -> str:
        is_long = len(cell.text) > _LONG_CELL
        return rf"\parbox[t]{{{share}\linewidth}}{{\raggedright {_cell(cell)}}}" if is_long else _cell(cell)

    def title(at: int) -> str:
        parts = textwrap.wrap(breakable(printable(table.columns[at]), 14), 14, break_long_words=False)
        if table.align[at] == "l" or len(parts) < 2:
            return _words(table.columns[at])
        return r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(map(escape, parts)) + r"\end{tabular}"

    layout = "".join(table.align[at] for at in columns)
    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", " & ".join(map(title, columns)) + r" \\"]
    for number, row in list(enumerate(table.cells))[rows.start : rows.stop]:
        if number in (rows.start, len(table.rows) - table.footer):
            lines.append(r"\midrule")
        spans = len(row) < len(table.columns)
        shown = [row[at] for at in columns if at < len(row) - spans]
        cells = list(map(boxed, shown))
        if spans and len(shown) < len(columns):
            cells.append(rf"\multicolumn{{{len(columns) - len(shown)}}}{{l}}{{{boxed(row[-1], 0.55)}}}")
        lines.append(" & ".join(cells) + r" \\")
        if any(cell.detail for cell in shown):
            details = " & ".join(rf"\scriptsize {_cell(Text(cell.detail))}" for cell in shown)
            lines[-1:] = [lines[-1] + "[-2pt]", details + r" \\[2pt]"]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
