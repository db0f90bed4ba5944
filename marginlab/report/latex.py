"""A Document's tables as booktabs floats, to be read into a paper with \\input."""

import re
import unicodedata

from marginlab.report.document import (
    Document,
    Heading,
    Notes,
    Table,
    Text,
    column_parts,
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


def to_latex(document: Document) -> str:
    """A table with no caption of its own is given the heading above it. Notes become comments."""
    parts, heading = ["% Needs \\usepackage{booktabs}."], document.title
    for block in document.blocks:
        if isinstance(block, Heading):
            heading = block.text if block.level == 1 else f"{document.title}; {block.text}"
        elif isinstance(block, Table):
            parts.append(_float(block, block.caption or heading))
        elif isinstance(block, Notes):
            parts.append("\n".join(f"% {escape(item)}" for item in block.items))
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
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
    """Escaped, and with leave to break a long name."""
    words = (name_pieces(word) if len(word) > _LONG_WORD else [word] for word in text.split(" "))
    return " ".join(r"\allowbreak{}".join(map(escape, pieces)) for pieces in words)


def _cell(cell: Text) -> str:
    text = re.sub(r"(?<=\d) - +(?=\d)", "--", _words(cell.text))
    return rf"\textbf{{{text}}}" if cell.style == "strong" else text


def _float(table: Table, caption: str) -> str:
    """A table that is wider than the page goes on below, with its first column again."""
    count = len(table.columns)
    rows = [[Text(title) for title in table.columns], *table.cells]
    widths = [min(max(map(len, column)), _WIDEST_CELL) for column in table.by_column]
    lines = [r"\begin{table}[htbp]", r"\centering\setlength{\belowcaptionskip}{6pt}"]
    if sum(widths) + 2 * count > _WIDEST_TABLE:
        lines.append(r"\footnotesize\setlength{\tabcolsep}{3pt}")
    lines.append(rf"\caption{{{_words(caption)}}}")
    for part, columns in enumerate(column_parts(widths, _WIDEST_SMALL_TABLE, gap=2)):
        wrapped = [at for at in columns if widths[at] == _WIDEST_CELL]
        spare = max(0, _WIDEST_TABLE - sum(widths[at] + 2 for at in columns)) / max(1, len(wrapped))
        paragraph = rf"p{{{(_WIDEST_CELL + spare) / _WIDEST_SMALL_TABLE:.2f}\linewidth}}"
        layout = "".join(paragraph if at in wrapped else table.align[at] for at in columns)
        header, *body = [_row(row, columns, count, widths) for row in rows if len(row) == count or not part]
        lines += [r"\par\medskip"] * bool(part)
        lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", header, r"\midrule", *body]
        lines += [r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, r"\end{table}"])


def _row(row: list[Text], columns: list[int], count: int, widths: list[int]) -> str:
    shown = [at for at in columns if at < len(row) - (len(row) < count)]
    cells = [(r"\raggedright " if widths[at] == _WIDEST_CELL else "") + _cell(row[at]) for at in shown]
    if len(row) < count:
        cells.append(
            rf"\multicolumn{{{len(columns) - len(shown)}}}{{p{{0.55\linewidth}}}}{{{_cell(row[-1])}}}"
        )
    is_ragged = widths[columns[-1]] == _WIDEST_CELL  # \raggedright takes over \\ in its cell.
    return " & ".join(cells) + (r" \tabularnewline" if is_ragged else r" \\")
