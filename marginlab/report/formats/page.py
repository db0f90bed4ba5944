"""A Document as one HTML page that needs no other file and runs no script."""

import base64
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.resources import files

import jinja2

from marginlab.report.document import (
    Block,
    Document,
    Heading,
    Notes,
    Picture,
    Ranks,
    Section,
    Table,
    Text,
    Verdict,
    printable,
)
from marginlab.report.formats import figures

_SENTENCES = re.compile(r"(?<=[^. ]{3}\.) ")  # Not after an abbreviation.
_OPTION = re.compile(r"(?<!\S)--[a-z]")


def to_html(document: Document, whole_page: bool = True) -> str:
    """Write a document as a page, or without `whole_page` as a fragment for a notebook."""
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return template.render(
        title=document.title,
        blocks=_verdict_first(document.below_title if whole_page else document.blocks),
        rows=_rows,
        split_sentences=_SENTENCES.split,
        images=partial(_images, document.learners),
        whole_page=whole_page,
    )


def _verdict_first(blocks: Sequence[Block]) -> list[Block]:
    """Move a lone verdict up to follow the heading. A terminal is read from its end, a page from its top."""
    verdicts = [block for block in blocks if isinstance(block, Verdict)]
    if len(verdicts) != 1:
        return list(blocks)
    rest = [block for block in blocks if block is not verdicts[0]]
    at = next((i for i, block in enumerate(rest) if not isinstance(block, Heading | Text)), len(rest))
    if not verdicts[0].advice:
        return [*rest[:at], *verdicts, *rest[at:]]

    # Under advice, whatever is for those who run the command is folded away.
    sentences = _SENTENCES.split(verdicts[0].text)
    hints: list[Block] = [Text(each) for each in sentences if _OPTION.search(each)]
    verdict = replace(verdicts[0], text=" ".join(each for each in sentences if not _OPTION.search(each)))
    shown: list[Block] = []
    for place, block in enumerate(rest):
        if isinstance(block, Notes) or (isinstance(block, Text) and (place < at or block.style)):
            hints.append(block)
        else:
            shown.append(replace(block, folded=True) if isinstance(block, Section) else block)
    return [*shown[:1], verdict, *shown[1:], Section("Notes and commands", hints, folded=True)]


def _rows(blocks: Sequence[Block]) -> Iterator[tuple[str, list[tuple[str, Block]]]]:
    """Group neighbours that may stand side by side. Each group has a CSS class, and each block its kind."""

    def layout(block: Block) -> str:
        if isinstance(block, Section):
            return "folds" if block.folded else "row sections"
        return "row" if isinstance(block, Table | Picture) else "prose"

    for name, group in itertools.groupby(blocks, layout):
        yield name, [(type(block).__name__, block) for block in group]


def _images(learners: Sequence[str], picture: Picture) -> list[tuple[str, str]]:
    """Draw each panel as an image of its own, with a description, so that they can stack on a phone."""
    return [
        (_describe(piece), base64.b64encode(figures.page_image(piece, learners)).decode())
        for piece in figures.pieces(Document("", [picture]))
    ]


def _describe(piece: figures.Piece) -> str:
    if isinstance(piece, Ranks):
        return "Critical-difference diagram: " + ", ".join(f"{name} {rank:.2f}" for name, rank in piece.ranks)
    if not isinstance(piece, tuple):
        return f"{piece.title}: {piece.x_label}"
    panel = piece[0]
    return f"{panel.title}: {panel.y_label} by {panel.x_label}, for {', '.join(s.name for s in panel.series)}"
