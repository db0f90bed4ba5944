"""A Document as one HTML page that needs no other file and runs no script."""

import base64
from importlib.resources import files

import jinja2

from marginlab.report import figures
from marginlab.report.document import Document, Intervals, Picture, Ranks, printable


def to_html(document: Document, whole_page: bool = True) -> str:
    """Without `whole_page`, a fragment for a notebook."""
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) else value,
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    blocks = [
        (type(block).__name__, block) for block in (document.below_title if whole_page else document.blocks)
    ]
    return template.render(title=document.title, blocks=blocks, images=_images, whole_page=whole_page)


def _images(picture: Picture) -> list[tuple[str, str]]:
    """An image for each panel, with its description, so that they can stack on a phone."""
    return [
        (_describe(piece), base64.b64encode(figures.to_bytes([piece], "svg")).decode())
        for piece in figures.pieces([picture])
    ]


def _describe(piece: figures.Piece) -> str:
    if isinstance(piece, Ranks):
        return "Critical-difference diagram: " + ", ".join(f"{name} {rank:.2f}" for name, rank in piece.ranks)
    if isinstance(piece, Intervals):
        return f"{piece.title}: {piece.x_label}"
    panel = piece[0]
    return f"{panel.title}: {panel.y_label} by {panel.x_label}, for {', '.join(s.name for s in panel.series)}"
