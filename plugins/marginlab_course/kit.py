"""A starter kit for an assignment, and a trial of its rubric on correct versions and on known slips."""

import json
import re
import shutil
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import Template

from marginlab.cli.console import say
from marginlab.errors import InputError
from marginlab.report.document import Document, Heading, Table, Text, Verdict
from marginlab.toolkit import Experiment, Judge, Session, conduct, installed, parse, write_whole
from marginlab.words import listed
from marginlab_course.assignment import READY_MADE, Assignment
from marginlab_course.feedback import shown
from marginlab_course.grading import Grading, grade
from marginlab_course.leaderboard import Leaderboard
from marginlab_course.rules import model_settings, rules_page
from marginlab_course.submissions import Download, Student, Submission, loose_file

CORRECT_VERSIONS = 4
# Any submission is also tried with labels 0 and 1, on which a reference may run to its last iteration.
_SIGNED_LABELS = """
class Signed({reference}):
    def fit(self, X, y):
        return super().fit(X, 2 * (y > 0) - 1)

learner = Signed
"""


def write_assignment(path: Path, judge: Judge) -> None:
    """Write a first assignment file, for the instructor to edit."""
    name, fixed = parse(judge.like)[0].lower(), model_settings(judge)
    reference = f"{name}:{','.join(f'{key}={value}' for key, value in fixed.items())}".rstrip(":")
    forbidden = json.dumps([*READY_MADE, "scipy.optimize"])
    _fill("assignment", path, name=name, reference=reference, forbidden=forbidden, title=path.stem)


def judge_for(experiment: Experiment, assignment: Assignment, like: str | None) -> Judge:
    """Find the algorithm that an assignment asks for: `like`, the rubric's, or else its first reference's."""
    if assignment.judge and like in (None, assignment.judge.like):
        return assignment.judge
    families = [name for name, spec in installed().learners.items() if spec.family]
    references = [each.written for each in experiment.learners if parse(each.written)[0] in families]
    if not like and not references:
        choices = " or ".join(families)
        raise InputError(f"Say which algorithm {experiment.file} asks for, with --as {choices}.")
    return Judge(like or references[0], experiment.settings.seed)


def write_kit(folder: Path, experiment: Experiment, assignment: Assignment, judge: Judge) -> None:
    """Write what students need, and say what. A starter file or a README that is there already is kept."""
    assert experiment.file
    file, home = _file_name(assignment, judge), experiment.file.parent.resolve()
    copied = [experiment.file, *assignment.files]
    if folder.resolve() == home or not all(each.resolve().is_relative_to(home) for each in copied):
        raise InputError(
            f"The kit needs a folder of its own, and the assignment's files beside {experiment.file}."
        )
    for each in copied:
        copy = folder / each.resolve().relative_to(home)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(each, copy)
    given = {**model_settings(judge), **assignment.params}
    arguments = "".join(f", {name}={value!r}" for name, value in given.items())
    words = {
        "title": assignment.name,
        "algorithm": judge.family.name,
        "like": judge.like,
        "file": file,
        "assignment": experiment.file.name,
        "Class": judge.family.reference.__name__,
        "arguments": arguments.replace("=inf", "=np.inf"),
        "settings": "\n        ".join(f"self.{name} = {name}" for name in given) or "pass",
    }
    for template, name in ("starter", file), ("instructions", "README.md"):
        if not (folder / name).exists():
            _fill(template, folder / name, **words)
    write_whole(folder / "RULES.md", rules_page(experiment, assignment).encode())
    written = [file, "README.md", "RULES.md", *(each.name for each in copied)]
    say(f"The kit is in {folder}: {listed(written)}.")
    if left := [each.name for each in experiment.inputs() if each.is_file() and each != experiment.file]:
        say(f"The assignment also names {listed(left)}. Add to the kit what students may see.")


def try_rubric(experiment: Experiment, assignment: Assignment, judge: Judge) -> Grading:
    """Grade the family's correct versions, and then its slips, as if students had handed them in."""
    family, file = judge.family, _file_name(assignment, judge)
    submissions = []
    for each in [*family.conventions[:CORRECT_VERSIONS], *family.slips]:
        code = loose_file(file, {file: each.source(family.reference).encode()})
        submissions.append(Submission(each.description, Student(""), code))
    download = Download(Path(file), submissions, ignored=[], single=False)
    adapter = _SIGNED_LABELS.format(reference=family.reference.__name__).encode()
    ours = replace(assignment, adapter=adapter, params={**family.params, **assignment.params})

    def work(session: Session) -> Leaderboard:
        return Leaderboard(grade(session, download, ours, trust=True))

    return conduct(experiment, Leaderboard, work).grading


def trial_report(trial: Grading, judge: Judge) -> tuple[Document, bool]:
    """Show each version's points, and tell whether every slip earns fewer than any correct version."""
    split, total = len(trial.submissions) - len(judge.family.slips), trial.assignment.rubric.total
    correct, slips = trial.submissions[:split], trial.submissions[split:]
    least = min(each.points for each in correct)
    unnoticed = [each for each in slips if each.points >= least]
    lost = dict.fromkeys(mark.name for each in correct for mark in each.marks if mark.points < mark.out_of)
    verdict = f"All {len(slips)} known slips lose marks."
    if unnoticed:
        verdict = f"{len(unnoticed)} of {len(slips)} known slips lose no marks beside a correct version."
    caveats = [f"A correct version loses marks for {listed(lost)}."] if lost else []
    if unnoticed and not trial.assignment.judge:
        line = f'algorithm = {{ points = 50, like = "{judge.like}" }}'
        caveats.append(f"To catch them, add to the rubric: {line}")
    rows = [[Text(f"correct: {each.name}"), Text(shown(each.points))] for each in correct]
    for each in sorted(slips, key=lambda each: -each.points):
        name = re.sub(f"^(an? )?{re.escape(judge.family.name)} ", "one ", each.name)
        if each in unnoticed:
            rows.append([Text(f"LOSES NO MARKS: {name}", "bad"), Text(shown(each.points), "bad")])
        else:
            rows.append([Text(name), Text(shown(each.points))])
    title = f"{trial.assignment.name}: the rubric, tried on versions of {judge.like}"
    table = Table(["version", f"of {shown(total)}"], "lr", rows)
    return Document(title, [Heading(title), Verdict(verdict, caveats), table]), not unnoticed


def _file_name(assignment: Assignment, judge: Judge) -> str:
    return Path(assignment.file or parse(judge.like)[0].lower()).stem + ".py"


def _fill(template: str, path: Path, **words: str) -> None:
    text = (files(__package__) / "template" / f"{template}.txt").read_text(encoding="utf-8")
    write_whole(path, Template(text).substitute(words).encode())
