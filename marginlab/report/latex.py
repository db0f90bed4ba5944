"""A Document's tables as booktabs floats, to be read into a paper with \\input."""

import re
import unicodedata

from marginlab.report.document import Document, Table, Text, printable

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
_WIDEST_CELL = 40
_WIDEST_TABLE = 70


def to_latex(document: Document) -> str:
    tables = [_table(block) for block in document.blocks if isinstance(block, Table)]
    return "\n\n".join(["% Needs \\usepackage{booktabs}.", *tables]) + "\n"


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


def _cell(cell: Text) -> str:
    text = re.sub(r"(?<=\d) - +(?=\d)", "--", escape(cell.text))
    return rf"\textbf{{{text}}}" if cell.style == "strong" else text


def _table(table: Table) -> str:
    count = len(table.columns)
    rows = [[Text(title) for title in table.columns], *table.cells]
    widths = [max(len(row[column].text) for row in rows if len(row) == count) for column in range(count)]
    layout = "".join(
        "p{0.4\\linewidth}" if w > _WIDEST_CELL else a for w, a in zip(widths, table.align, strict=True)
    )
    header, *body = [_row(row, count) for row in rows]
    lines = [r"\begin{table}[htbp]", r"\centering\setlength{\belowcaptionskip}{6pt}"]
    if sum(widths) + 2 * count > _WIDEST_TABLE:
        lines.append(r"\footnotesize\setlength{\tabcolsep}{3pt}")
    if table.caption:
        lines.append(rf"\caption{{{escape(table.caption)}}}")
    lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}"])


def _row(row: list[Text], count: int) -> str:
    cells = list(map(_cell, row))
    if len(row) < count:
        cells[-1] = rf"\multicolumn{{{count - len(row) + 1}}}{{p{{0.55\linewidth}}}}{{{cells[-1]}}}"
    return " & ".join(cells) + r" \\"
