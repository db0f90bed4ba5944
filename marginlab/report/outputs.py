"""Saving anything that can be reported. The file's ending picks the format."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar

from marginlab.errors import InputError, suggest
from marginlab.report.document import Block, Document, Text, flatten
from marginlab.storage import check_writable, write_whole

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")


class Reportable:
    """A result that has a document, JSON and a tidy table, and so has every format."""

    endings: ClassVar[tuple[str, ...]] = (".json", ".html", ".md", ".tex", ".csv", *PICTURES)
    inputs: Sequence[Path] = ()
    # The commands that it suggests, each with the whole paths that only the user's own terminal gets.
    typed: Mapping[str, str] = MappingProxyType({})

    def document(self, details: bool = False) -> Document:
        """Give the report's content, with each learner's details if they are asked for."""
        raise NotImplementedError

    def to_json(self) -> str:
        """Give the text that `--json` prints."""
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        """Give the tidy table that a .csv file holds."""
        raise NotImplementedError

    def show(self, details: bool = False) -> None:
        """Print the report."""
        from marginlab.report.terminal import show

        show(self._for_terminal(details))

    def figure(self) -> "Figure":
        """Draw the report's pictures as one matplotlib figure."""
        from marginlab.report import figures

        return figures.figure(self.document(details=True))

    def save(self, path: str | Path) -> None:
        """Write the result to a file, whose ending picks the format.

        Raises:
            InputError: If the ending is unknown, or the file is an input or cannot be written.
        """
        path = Path(path).expanduser()
        self.check_outputs([path], self.inputs)
        write_whole(path, self.render(path.name.lower()))

    def render(self, name: str) -> bytes:
        """Give the content of a file with this name. A format's libraries are imported only when needed."""
        if name.endswith(PICTURES):
            from marginlab.report import figures

            return figures.to_bytes(self.figure(), name.rpartition(".")[2])
        if name.endswith(".html"):
            from marginlab.report.page import to_html

            return to_html(self.document(details=True)).encode()
        if name.endswith(".md"):
            from marginlab.report.markdown import to_markdown

            return to_markdown(self.document(details=True)).encode()
        if name.endswith(".tex"):
            from marginlab.report.latex import to_latex

            return to_latex(self.document()).encode()
        if name.endswith(".csv"):
            from marginlab.report.spreadsheet import to_csv

            return to_csv(self.to_frame())
        return self.to_json().encode()

    @classmethod
    def check_outputs(cls, paths: Sequence[Path], inputs: Iterable[Path]) -> None:
        """Refuse, before any work is done, outputs that could not be saved."""
        inputs = list(inputs)
        for path in paths:
            check_writable(path, inputs)
            if path.suffix.lower() not in cls.endings:
                hint = suggest(path.suffix, cls.endings) or f" End it in one of {', '.join(cls.endings)}."
                raise InputError(f"Cannot tell a format from the name {path}.{hint}")
        if len({os.path.realpath(path) for path in paths}) < len(paths):
            raise InputError("Two outputs are the same file. Give each its own name.")

    def _for_terminal(self, details: bool) -> Document:
        def as_typed(block: Block) -> Block:
            if not (isinstance(block, Text) and block.style == "command"):
                return block
            lead, _, command = block.text.partition(": ")
            return replace(block, text=f"{lead}: {self.typed.get(command, command)}")

        document = self.document(details)
        return replace(document, blocks=[as_typed(block) for block in flatten(document.blocks)])

    def __str__(self) -> str:
        from marginlab.report.terminal import plain_text

        return plain_text(self._for_terminal(False))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from marginlab.report.page import to_html

        return to_html(self.document(), whole_page=False)
