"""What one student is told, as text and as Gradescope's results.json.

A submission can put anything that it saw into a message, a fact or its output. So only the checks, which run
on made-up rows, are quoted. From the real data come marks, and comments in our own words.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

from marginlab.report.document import Block, Document, Heading, Notes, Table, Text
from marginlab.toolkit import Finding, findings_blocks, plain_text
from marginlab.words import listed
from marginlab_course.grading import Graded, Grading

_WITHHELD = (
    "Messages from the grading data are left out, since they could reveal it. "
    "Run `marginlab grade` on the public data to see yours."
)


def shown(points: float) -> str:
    """Write points with no needless zeros."""
    return f"{points:.2f}".rstrip("0").rstrip(".")


def feedback_blocks(grading: Grading, each: Graded) -> Iterator[Block]:
    """Show a submission's marks, and then each thing that went wrong, once."""
    faults: dict[str, list[Finding]] = {}
    for finding in each.checks:
        if finding.failed:
            faults.setdefault(finding.message, []).append(finding)
    total = grading.assignment.rubric.total
    yield Text(f"{each.name}: {shown(each.points)} of {shown(total)} points", "strong")
    rows = []
    for mark in each.marks:
        why = "see below" if mark.comment in faults else mark.comment
        rows.append([mark.name, f"{shown(mark.points)}/{shown(mark.out_of)}", why])
    yield Table(["for", "points", "why"], "lrl", rows)
    for same in faults.values():
        yield from findings_blocks([replace(same[0], check=listed(one.check for one in same), notes=[])])
    if any(finding.status == "blocked" for finding in each.checks):
        yield Text("The later checks cannot run until that is fixed.", "faint")
    if notes := list(dict.fromkeys(note for finding in each.checks for note in finding.notes)):
        yield Notes(notes)


def feedback_text(grading: Grading, each: Graded) -> str:
    """Write one student's feedback."""
    blocks = [Heading(grading.assignment.name), *feedback_blocks(grading, each)]
    if any(attempt.message for attempt in each.attempts):
        blocks.append(Text(_WITHHELD))
    blocks.append(Text(f"On a leaderboard with pseudonyms you are {each.pseudonym}."))
    return plain_text(Document(each.name, blocks)) + "\n"


def gradescope_results(grading: Grading, each: Graded) -> str:
    """Write Gradescope's results.json. Only a submission that ran on all the data is on its leaderboard."""
    tests = [
        {
            "name": mark.name,
            "score": round(mark.points, 2),
            "max_score": round(mark.out_of, 2),
            "status": "passed" if mark.points >= mark.out_of else "failed",
            "output": mark.comment,
        }
        for mark in each.marks
    ]
    leaderboard = []
    for standard, attempt in zip(grading.standards, each.attempts, strict=True):
        if each.tier and attempt.score is not None:
            name = f"{standard.title[0].upper()}{standard.title[1:]} on {attempt.dataset}"
            value, order = round(attempt.score, 3), "asc" if standard.metric.lower_is_better else "desc"
            if standard.metric.percent:
                name, value = f"{name} (%)", round(100 * attempt.score, 1)
            leaderboard.append({"name": name, "value": value, "order": order})
    results = {
        "score": each.points,
        "output": feedback_text(grading, each),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "leaderboard": leaderboard,
    }
    return json.dumps(results, indent=2) + "\n"
