"""Saving anything that can be reported. The file's ending picks the format."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

from marginlab.errors import InputError, suggest
from marginlab.report.document import Block, Document, Notes, Text, flatten
from marginlab.storage import check_writable, write_whole
from marginlab.words import counted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

TEXTS = (".json", ".html", ".md", ".tex", ".csv", ".xlsx")
PICTURES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Provenance:
    """Where a result came from.

    Attributes:
        files: The names of the data files that were read.
        unreadable: Why each of a folder's files that could not be read was left out, by its name.
        jobs, reused: How many jobs it took, and how many of those came from the cache.
    """

    files: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    jobs: int = 0
    reused: int = 0


class NotSaved(InputError):
    """Some outputs could not be written. The `result` is whole, and the others were `written`."""

    def __init__(self, message: str, result: "Reportable", written: list[Path]) -> None:
        super().__init__(message)
        self.result, self.written = result, written


class Reportable:
    """A result that has a document, JSON and a tidy table, and so has every format."""

    endings: ClassVar[tuple[str, ...]] = (*TEXTS, *PICTURES)
    command: ClassVar[str]
    inputs: Sequence[Path] = ()
    input_names: Sequence[str] = ()  # A saved run knows its data only by name.
    provenance = Provenance()
    # The commands that it suggests, each with the whole paths that only the user's own terminal gets.
    typed: Mapping[str, str] = MappingProxyType({})

    def document(self, details: bool = False) -> Document:
        """Give the report's content, with each learner's details if they are asked for."""
        raise NotImplementedError

    def members(self) -> dict[str, Any]:
        """Give the members of its JSON."""
        raise NotImplementedError

    def records(self) -> Iterable[dict[str, Any]]:
        """Give the rows of its tidy table."""
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        """Give the tidy table that a .csv file holds."""
        import pandas as pd

        return pd.DataFrame(self.records())

    @property
    def succeeded(self) -> bool:
        """Whether the command's exit status is 0."""
        return True

    def report(self, details: bool = False) -> Document:
        """Give the document, and after it what was left out or reused."""
        document, done = self.document(details), self.provenance
        blocks = list(document.blocks)
        if unread := [why if name in why else f"{name}: {why}" for name, why in done.unreadable.items()]:
            blocks.append(Notes([f"Left out: {why}" for why in unread]))
        if done.reused:
            reused = f"Reused {done.reused:,} of {counted(done.jobs, 'job')} from the cache"
            blocks.append(Text(f"{reused}; --no-cache runs them all.", "faint"))
        return replace(document, blocks=blocks)

    def to_json(self) -> str:
        """Give the text that `--json` prints."""
        from marginlab.report.formats.saved import to_json

        return to_json(command=self.command, provenance=self.provenance, **self.members())

    def sheet(self, kind: str) -> "pd.DataFrame":
        """Give the table for a file whose name has this word before its ending."""
        return self.to_frame()

    def screen(self, details: bool = False) -> Document:
        """Give as much of the report as a terminal shows."""
        return self.report(details)

    def show(self, details: bool = False) -> None:
        """Print the report."""
        from marginlab.report.formats.terminal import show

        show(self._for_terminal(details))

    def figure(self, *names: str) -> "Figure":
        """Draw the report's pictures as one matplotlib figure, or the one chart that these words name."""
        from marginlab.report.formats import figures

        return figures.figure(self.report(details=True), names)

    def save(self, *paths: str | Path) -> None:
        """Write the result to each file, whose ending picks the format. One that fails stops no other.

        Raises:
            InputError: If an ending is unknown, or a file is an input or cannot be written.
        """
        written, problems = [], []
        for path in (Path(each).expanduser() for each in paths):
            try:
                self.check_outputs([path], [*self.inputs, *([path] if path.name in self.input_names else [])])
                write_whole(path, self.render(path.name.lower()))
                written.append(path)
            except InputError as error:
                problems.append(str(error))
        if problems:
            raise NotSaved(" ".join(problems), self, written)

    def render(self, name: str) -> bytes:
        """Give the content of a file with this name. A format's libraries are imported only when needed."""
        if name.endswith(PICTURES):
            from marginlab.report.formats import figures

            *words, ending = name.split(".")
            document = self.report(details=True)
            chart = [word for word in words[1:] if word in figures.CHARTS or figures.named(document, word)]
            return figures.to_bytes(figures.figure(document, chart), ending)
        if name.endswith(".html"):
            from marginlab.report.formats.page import to_html

            return to_html(self.report(details=True)).encode()
        if name.endswith(".md"):
            from marginlab.report.formats.markdown import to_markdown

            return to_markdown(self.report(details=True)).encode()
        if name.endswith(".tex"):
            from marginlab.report.formats.latex import to_latex

            return to_latex(self.report()).encode()
        if name.endswith((".csv", ".xlsx")):
            from marginlab.report.formats.spreadsheet import to_csv, to_workbook

            return (to_csv if name.endswith(".csv") else to_workbook)(self.sheet(name.split(".")[-2]))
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

        document = self.screen(details)
        return replace(document, blocks=[as_typed(block) for block in flatten(document.blocks)])

    def __str__(self) -> str:
        from marginlab.report.formats.terminal import plain_text

        return plain_text(self._for_terminal(False))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from marginlab.report.formats.page import to_html

        return to_html(self.report(), whole_page=False)
