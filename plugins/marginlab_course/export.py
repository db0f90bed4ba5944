"""The files that go back to students and gradebooks. Their places are checked before any work is done."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from marginlab.cli.console import say
from marginlab.errors import InputError
from marginlab.toolkit import check_writable, write_whole
from marginlab.words import distinct_names
from marginlab_course.feedback import feedback_text, gradescope_results
from marginlab_course.gradebook import Gradebook, check_class, fill
from marginlab_course.grading import Grading
from marginlab_course.submissions import Download


@dataclass(frozen=True)
class Export:
    """Where results go. `feedback` and `gradescope` are folders."""

    download: Download
    feedback: Path | None
    gradescope: Path | None
    gradebook: Gradebook | None

    def check(self, inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
        """Refuse another class's gradebook, and any place that cannot or must not be written."""
        paths = [*self._feedback_files(), *self._results_files()]
        if self.gradebook:
            check_class(self.gradebook, self.download.submissions)
            paths.append(self.gradebook.copy)
        for folder in filter(None, [self.feedback, self.gradescope]):
            if not self.download.single and folder.resolve().is_relative_to(self.download.folder.resolve()):
                raise InputError(f"{folder} is among the submissions. Choose a folder outside them.")
        for path in paths:
            first_missing = next(p for p in [path, *path.parents] if os.path.lexists(p.parent))
            check_writable(first_missing, inputs)
        if {path.resolve() for path in paths} & {path.resolve() for path in outputs}:
            raise InputError("Two outputs are the same file. Give each its own name.")

    def write(self, grading: Grading) -> None:
        """Write everything, saying what was written and who was not matched."""
        everyone = grading.submissions
        if self.feedback:
            for path, each in zip(self._feedback_files(), everyone, strict=True):
                _write(path, feedback_text(grading, each))
            say(f"Wrote feedback in {self.feedback}", "dim")
        if self.gradescope:
            for path, each in zip(self._results_files(), everyone, strict=True):
                _write(path, gradescope_results(grading, each))
            say(f"Wrote results.json in {self.gradescope}", "dim")
        if book := self.gradebook:
            points, total = [each.points for each in everyone], grading.assignment.rubric.total
            content, notes = fill(book, self.download.submissions, points, total)
            write_whole(book.copy, content)
            say(f"Wrote {book.copy}, filling '{book.rows[0][book.column]}'", "dim")
            for note in notes:
                say(note, "yellow")

    def _feedback_files(self) -> list[Path]:
        names = file_names([each.label for each in self.download.submissions])
        return [self.feedback / f"{name}.txt" for name in names] if self.feedback else []

    def _results_files(self) -> list[Path]:
        names = [""] if self.download.single else file_names([s.label for s in self.download.submissions])
        return [self.gradescope / name / "results.json" for name in names] if self.gradescope else []


def file_names(labels: Sequence[str]) -> list[str]:
    """Make a name for each student's file that is safe and distinct on any file system."""
    stems = (re.sub(r"[^\w-]+", "_", label).strip("_-")[:60] or "student" for label in labels)
    return distinct_names(stems, "{}_{}", str.casefold)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    write_whole(path, text.encode())
