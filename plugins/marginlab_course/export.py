"""The files that go back to students and gradebooks. Their places are checked before any work is done."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from marginlab.errors import InputError
from marginlab.toolkit import check_writable, write_whole
from marginlab_course.feedback import feedback_text, file_names, gradescope_results
from marginlab_course.gradebook import Gradebook, check_class, fill
from marginlab_course.grading import Grading
from marginlab_course.submissions import Download


@dataclass(frozen=True)
class Export:
    """Where results go. `feedback` and `gradescope` are folders, and `filled` is the copy of `gradebook`."""

    download: Download
    single: bool
    feedback: Path | None
    gradescope: Path | None
    gradebook: Gradebook | None
    filled: Path | None

    def check(self, inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
        """Refuse another class's gradebook, and any place that cannot or must not be written."""
        if self.gradebook:
            check_class(self.gradebook, self.download.submissions)
        for folder in filter(None, [self.feedback, self.gradescope]):
            if not self.single and folder.resolve().is_relative_to(self.download.folder.resolve()):
                raise InputError(f"{folder} is among the submissions. Choose a folder outside them.")
        paths = [*self._feedback_files(), *self._results_files(), *filter(None, [self.filled])]
        for path in paths:
            first_missing = next(p for p in [path, *path.parents] if os.path.lexists(p.parent))
            check_writable(first_missing, inputs)
        if {path.resolve() for path in paths} & {path.resolve() for path in outputs}:
            raise InputError("Two outputs are the same file. Give each its own name.")

    def write(self, grading: Grading) -> Iterator[str]:
        """Write everything, saying what was written and who was not matched."""
        everyone = grading.submissions
        if self.feedback:
            for path, each in zip(self._feedback_files(), everyone, strict=True):
                _write(path, feedback_text(grading, each))
            yield f"Wrote feedback in {self.feedback}"
        if self.gradescope:
            for path, each in zip(self._results_files(), everyone, strict=True):
                _write(path, gradescope_results(grading, each))
            yield f"Wrote results.json in {self.gradescope}"
        if self.gradebook and self.filled:
            points, total = [each.points for each in everyone], grading.assignment.rubric.total
            filled = fill(self.gradebook, self.download.submissions, points, total)
            write_whole(self.filled, filled.content)
            yield f"Wrote {self.filled}, filling '{self.gradebook.rows[0][self.gradebook.column]}'"
            yield from filled.notes

    def _names(self) -> list[str]:
        return file_names([each.label for each in self.download.submissions])

    def _feedback_files(self) -> list[Path]:
        return [self.feedback / f"{name}.txt" for name in self._names()] if self.feedback else []

    def _results_files(self) -> list[Path]:
        folders = [""] if self.single else self._names()
        return [self.gradescope / name / "results.json" for name in folders] if self.gradescope else []


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    write_whole(path, text.encode())
