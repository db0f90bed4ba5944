"""The instructor's report on a class."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from marginlab.report.document import Block, Document, Heading, Notes, Table, Text, Verbatim
from marginlab.report.outputs import TEXTS, Reportable
from marginlab.toolkit import overview
from marginlab.words import counted, listed
from marginlab_course.export import Export
from marginlab_course.feedback import feedback_blocks, shown
from marginlab_course.grading import Graded, Grading
from marginlab_course.marks import Standard


class Leaderboard(Reportable):
    """The report on a class. With `pseudonyms` it has no name, and no word that a submission wrote.

    The JSON and the table are the instructor's own, and always hold both names.
    """

    command, endings = "grade", TEXTS

    def __init__(self, grading: Grading, pseudonyms: bool = False, export: Export | None = None) -> None:
        self.grading, self.pseudonyms, self._export = grading, pseudonyms, export

    @property
    def succeeded(self) -> bool:
        return any(attempt.status == "ok" for each in self.grading.submissions for attempt in each.attempts)

    def save(self, *paths: str | Path) -> None:
        """Write the files for students and gradebooks too, whatever becomes of the others."""
        try:
            super().save(*paths)
        finally:
            if self._export:
                self._export.write(self.grading)

    def document(self, details: bool = False) -> Document:
        grading = self.grading
        title = f"{grading.assignment.name}: {counted(len(grading.submissions), 'submission')}"
        blocks: list[Block] = [Heading(title), Text(_protocol(grading), "faint")]
        if len(grading.submissions) == 1 and not self.pseudonyms:
            [only] = grading.submissions
            blocks += [*feedback_blocks(grading, only), *_said(only)]
        else:
            blocks += [Text(self._verdict(), "strong"), self._tiers(), *self._faults()]
            if details and not self.pseudonyms:
                for each in grading.submissions:
                    blocks += [Heading(each.name, 2), *feedback_blocks(grading, each), *_said(each)]
        if notes := list(self._notes()):
            blocks.append(Notes(notes))
        return Document(title, blocks)

    def members(self) -> dict[str, Any]:
        grading = self.grading
        return {
            "assignment": grading.assignment.name,
            "out_of": grading.assignment.rubric.total,
            "confined": grading.confined,
            "metric": grading.standards[0].data.metric,
            "settings": grading.settings,
            "datasets": [overview(standard.data) for standard in grading.standards],
            "references": grading.references,
            "submissions": grading.submissions,
            "ignored": grading.ignored,
        }

    def records(self) -> Iterator[dict[str, Any]]:
        title = self.grading.standards[0].title
        for each in self.grading.submissions:
            yield {
                "submission": each.name,
                "id": each.student.id,
                "pseudonym": each.pseudonym,
                "late": each.student.late,
                "points": each.points,
                "out of": self.grading.assignment.rubric.total,
                "tier": each.tier or "",  # With None among them, pandas would write tier 1 as 1.0.
                **{f"points for {mark.name}": round(mark.points, 2) for mark in each.marks},
                **{f"{title} on {attempt.dataset}": attempt.score for attempt in each.attempts},
                "fault": fault(each),
            }

    def _name(self, each: Graded) -> str:
        return each.pseudonym if self.pseudonyms else each.name

    def _verdict(self) -> str:
        everyone, total = self.grading.submissions, self.grading.assignment.rubric.total
        full = sum(each.points >= round(total, 2) for each in everyone)
        ran = sum(each.tier is not None for each in everyone)
        return f"{ran} of {len(everyone)} ran on all the data, and {full} earned all {shown(total)} points."

    def _in_order(self) -> list[Graded]:
        """Sort the submissions by name, so that their order suggests nothing."""
        return sorted(self.grading.submissions, key=lambda each: self._name(each).casefold())

    def _tiers(self) -> Table:
        """Tabulate each tier's submissions, and then its references."""
        standards = self.grading.standards
        rows: list[tuple[int, list[Text]]] = []
        for each in self._in_order():
            if each.tier:
                scores = map(Standard.shown, standards, (attempt.score for attempt in each.attempts))
                cells = [self._name(each), str(each.tier), shown(each.points), *scores]
                rows.append((each.tier, [Text(cell) for cell in cells]))
        for other in self.grading.references:
            name = f"{other.name} ({'baseline' if other.baseline else 'reference'})"
            cells = [name, str(other.tier), "", *map(Standard.shown, standards, other.errors)]
            rows.append((other.tier, [Text(cell, "faint") for cell in cells]))
        rows.sort(key=lambda row: row[0])
        columns = ["submission", "tier", "points", *(standard.data.name for standard in standards)]
        return Table(columns, "l" + "r" * (len(columns) - 1), [row for _, row in rows])

    def _faults(self) -> list[Block]:
        rows = []
        for each in self._in_order():
            if text := fault(each, own_words=self.pseudonyms):
                rows.append([self._name(each), shown(each.points), text])
        return [Heading("Faults", 2), Table(["submission", "points", "fault"], "lrl", rows)] if rows else []

    def _notes(self) -> Iterator[str]:
        grading, is_class = self.grading, len(self.grading.submissions) > 1
        if is_class:
            yield "Nobody in a tier is clearly worse than its best, so a tier is in order of name."
        if not grading.confined:
            yield "Submissions were not confined (--trust)."
        if self.pseudonyms:
            return
        datasets = [standard.data for standard in grading.standards]
        for data in datasets:
            yield from filter(None, [data.split_note, *data.caveats])
            yield from (f"{data.name}: {note}" for note in data.notes)
        if is_class and (public := [data.name for data in datasets if not data.files]):
            yield (
                f"Anyone can look up the labels of {listed(public)}, and write them into a "
                "submission. For marks that count, use a file of your own."
            )
        if late := [each.name for each in grading.submissions if each.student.late]:
            yield f"Marked late, with no points taken off: {', '.join(late)}."
        if grading.ignored:
            yield f"In the folder, but no submission: {', '.join(grading.ignored)}."


def fault(each: Graded, own_words: bool = False) -> str:
    """Say in a line what went wrong, if anything. With `own_words`, no text comes from the submission."""
    said: dict[str, str] = {}  # By message, so that one which repeats is said once.
    for finding in each.checks:
        if finding.failed and own_words:
            said[finding.check] = f"failed the check '{finding.check}'"
        elif finding.failed:
            message = finding.message.partition(" Add these lines")[0]
            said.setdefault(finding.message, f"{finding.check}: {message}")
    blocked = any(finding.status == "blocked" for finding in each.checks)
    for attempt in each.attempts:
        if attempt.message and not blocked:
            message = attempt.cause if own_words else attempt.message
            said.setdefault(message, f"on {attempt.dataset}: {message}")
    return "; ".join(said.values())


def _said(each: Graded) -> Iterator[Block]:
    """Show what a submission said on the real data, which is kept out of feedback."""
    for attempt in each.attempts:
        if attempt.message:
            yield Text(f"On {attempt.dataset}: {attempt.message}", "bad")
        elif attempt.output:
            yield Text(f"On {attempt.dataset}, it printed:")
        if attempt.output:
            yield Verbatim("\n".join(attempt.output.splitlines()[:8]))


def _protocol(grading: Grading) -> str:
    first = grading.standards[0]
    name = "test error" if first.data.metric == "error" else first.metric.title
    datasets = listed(f"{each.data.name} ({each.data.splits.brief})" for each in grading.standards)
    return f"{name[0].upper()}{name[1:]} on {datasets}, seed {grading.settings.seed}"
