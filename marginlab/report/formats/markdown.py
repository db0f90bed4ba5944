"""A Document as GitHub-flavoured Markdown. Charts are drawn in characters, so the file stands alone."""

import re
import textwrap
from collections.abc import Sequence

from marginlab.report.document import (
    Bars,
    Block,
    Chart,
    Document,
    Heading,
    Notes,
    Ranks,
    Table,
    Text,
    Verbatim,
    Verdict,
    flatten,
    printable,
)
from marginlab.report.formats.terminal import plain_text

# Markup anywhere; the colons of emoji codes and bare links; and what would start a list or a rule.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=\S)|(?<=www)\.|^[-+=](?![\d.])|(?<=^\d)[.)](?= )")


def to_markdown(document: Document) -> str:
    """Write a document as Markdown."""
    blocks = [_block(block, document.learners) for block in flatten(document.below_title)]
    parts = [f"# {_escape(document.title)}", *blocks]
    return "\n\n".join(part for part in parts if part) + "\n"


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: "\\" + match[0], printable(text).strip())


def _text(text: Text) -> str:
    main = f"**{_escape(text.text)}**" if text.style == "strong" and text.text else _escape(text.text)
    return f"{main} ({_escape(text.detail)})" if text.detail else main


def _block(block: Block, learners: Sequence[str]) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * (level + 1)} {_escape(text)}"
        case Text():
            return _text(block)
        case Verdict(text, caveats):
            return f"{_text(Text(text, 'strong'))}\n\n{_block(Notes(caveats), learners)}".strip()
        case Notes(items):
            return "\n".join(f"- {_escape(item)}" for item in items)
        case Verbatim(text):
            return _fenced("\n".join(map(printable, text.splitlines())))
        case Table(full=Table() as full):
            return f"{_block(full, learners)}\n\n{_escape(full.caption)}"
        case Table(columns, align):
            rule = ["---:" if side == "r" else ":---" for side in align]
            body = [[*map(_text, row), *[""] * (len(columns) - len(row))] for row in block.cells]
            return "\n".join(f"| {' | '.join(row)} |" for row in [list(map(_escape, columns)), rule, *body])
        case Chart() | Bars() | Ranks():
            return _fenced(plain_text(Document("", [block], learners)))
    return ""


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{textwrap.dedent(text)}\n{fence}"
