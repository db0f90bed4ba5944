"""Grading a download: the references run, then each submission's checks, then each submission on the data."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from marginlab.authoring.checking import CHECK_MODULES, CHECK_SECONDS, Finding, run_checks
from marginlab.course.assignment import Assignment, plugin_packages
from marginlab.course.confinement import bare_environment, package_places, plan_confinement
from marginlab.course.guard import Guard, try_guard
from marginlab.course.marks import Attempt, Mark, Standard, attempt, marks, set_standard
from marginlab.course.submissions import Download, Student, Submission
from marginlab.course.tiers import tiers
from marginlab.data.dataset import Dataset
from marginlab.errors import InputError
from marginlab.evaluation.comparison import run_comparison
from marginlab.evaluation.experiment import Experiment
from marginlab.execution.jobs import Job
from marginlab.execution.pool import Pool, open_pool
from marginlab.plugin.checks import CHECKS
from marginlab.plugin.learners import Learner, distinct_names, from_file, modules_to_preload
from marginlab.results.record import LearnerRecord
from marginlab.results.summary import scored
from marginlab.settings import Settings

# The fork server is not confined, so a submission does not choose freely what it imports ahead of time.
_PRELOADED = {
    "sklearn": "base cluster decomposition discriminant_analysis ensemble linear_model metrics "
    "model_selection multiclass naive_bayes neighbors neural_network pipeline preprocessing svm tree utils",
    "scipy": "linalg optimize sparse spatial special stats",
    "numba": "",
    "pandas": "",
}
_OR_TRUST = "or pass --trust if you would run every submission as your own code."


@dataclass(frozen=True)
class Graded:
    """One submission. `tier` is None unless it ran on every dataset."""

    name: str
    pseudonym: str
    student: Student
    points: float
    tier: int | None
    marks: list[Mark]
    checks: list[Finding]
    attempts: list[Attempt]


@dataclass(frozen=True)
class Reference:
    name: str
    baseline: bool
    tier: int
    errors: list[float]


@dataclass(frozen=True)
class Grading:
    """`public` names the datasets that came from a plugin and no file, whose labels anyone can look up."""

    assignment: Assignment
    settings: Settings
    standards: list[Standard]
    references: list[Reference]
    submissions: list[Graded]
    ignored: list[str]
    public: list[str]
    confined: bool


def grade(
    download: Download,
    experiment: Experiment,
    assignment: Assignment,
    trust: bool = False,
    private: Iterable[Path] = (),
) -> Grading:
    """`private` adds to the paths that no submission may read, wherever they lie."""
    resources, settings = experiment.resources, experiment.settings
    if resources.scheduler and not trust:
        raise InputError(
            "Submissions cannot be confined on a cluster, where private files may lie at other paths. "
            f"Leave out --scheduler, {_OR_TRUST}"
        )
    guard = _guard(assignment, trust, [download.folder, *experiment.inputs(), *private])
    learners = [_learner(each, guard) for each in download.submissions if each.code]
    modules = [*CHECK_MODULES, Guard.__module__]
    # The references have workers of their own, so that their code is not in a submission's memory.
    with open_pool(
        resources, modules_to_preload(learners, *modules), environment=None if trust else bare_environment()
    ) as pool:
        with open_pool(resources, modules_to_preload(experiment.learners)) as reference_pool:
            data = [_named_by_test_file(each) for each in experiment.load()]
            _require_guard(guard, pool)
            record = run_comparison(data, experiment.learners, settings, reference_pool)
        standards = [set_standard(each, assignment.rubric) for each in record.datasets]
        many = any(len(each.classes) > 2 for each in data)
        names = [name for name in CHECKS if many or name != "many classes"]
        brief = replace(
            pool, resources=replace(resources, time_limit=min(resources.time_limit, CHECK_SECONDS))
        )
        checked = run_checks(learners, brief, names)
        findings = {learner.label: found for learner, found in zip(learners, checked, strict=True)}
        runnable = [learner for learner in learners if _worth_running(findings[learner.label])]
        results = run_comparison(data, runnable, settings, pool).datasets

    ran = {each.label: [result.learners[at] for result in results] for at, each in enumerate(runnable)}
    references = [list(each) for each in zip(*(s.data.learners for s in standards), strict=True)]
    sound = [records for records in ran.values() if not any(each.failure for each in records)]
    places = _tiers(standards, [*sound, *references])
    tier_of = {records[0].label: tier for records, tier in zip(sound, places, strict=False)}
    graded = []
    for each, pseudonym in zip(download.submissions, _pseudonyms(download, standards), strict=True):
        found = findings.get(each.label) or _unloadable(each, names)
        records: Sequence[LearnerRecord | None] = ran.get(each.label) or [None] * len(standards)
        given = marks(assignment.rubric, found, standards, records)
        points = round(sum(mark.points for mark in given), 2)
        attempts = list(map(attempt, standards, records))
        tier = tier_of.get(each.label)
        graded.append(Graded(each.label, pseudonym, each.student, points, tier, given, found, attempts))
    rows = [
        Reference(first.label, first.baseline, tier, [s.errors[first.label] for s in standards])
        for (first, *_), tier in zip(references, places[len(sound) :], strict=True)
    ]
    public = [standard.data.name for standard in standards if not standard.data.files]
    return Grading(assignment, settings, standards, rows, graded, download.ignored, public, not trust)


def _named_by_test_file(data: Dataset) -> Dataset:
    """Students would take an error "on train.csv" for one that they can work out themselves."""
    names = [source.name for source in data.sources]
    return replace(data, name=names[1]) if len(names) == 2 and data.name == names[0] else data


def _guard(assignment: Assignment, trust: bool, private: list[Path]) -> Guard:
    rules = assignment.imports
    if trust:
        return Guard(rules, None)
    allowed = {name.partition(".")[0] for name in rules.allowed}
    plugins = {name for name in plugin_packages() if "." not in name} - allowed
    hidden = [place for name in plugins for place in package_places(name)]
    return Guard(rules, plan_confinement([*private, *hidden], allowed))


def _require_guard(guard: Guard, pool: Pool) -> None:
    [outcome] = pool.map([Job(partial(try_guard, guard), str)])
    if reason := outcome.value or outcome.message:
        raise InputError(
            f"Submissions cannot be confined here: {reason}. Grade on another machine, {_OR_TRUST}"
        )


def _learner(submission: Submission, guard: Guard) -> Learner:
    assert submission.code
    learner = from_file(submission.code)

    def is_safe(module: str) -> bool:
        top, _, part = module.partition(".")
        listed = part in ["", *_PRELOADED[top].split()] if top in _PRELOADED else True
        return listed and not guard.imports.broken_by(module)

    return replace(
        learner, label=submission.label, guard=guard, preload=tuple(filter(is_safe, learner.preload))
    )


def _worth_running(findings: Sequence[Finding]) -> bool:
    """What does not load, or hangs on 60 easy rows, would only use up the time limit again and again."""
    loads, two_classes, *_ = findings
    return not loads.failed and two_classes.status != "timeout"


def _unloadable(submission: Submission, names: Sequence[str]) -> list[Finding]:
    mend = "Hand in a .py file that defines a class with fit and predict."
    return [
        Finding(names[0], "failed", submission.problem, mend),
        *(Finding(n, "blocked") for n in names[1:]),
    ]


def _tiers(standards: Sequence[Standard], learners: Sequence[Sequence[LearnerRecord]]) -> list[int]:
    return tiers([list(map(scored, (standard.data for standard in standards), each)) for each in learners])


def _pseudonyms(download: Download, standards: Sequence[Standard]) -> list[str]:
    """The same on a second run, and not to be worked out without both the student's code and the data."""
    digests = [standard.data.digest for standard in standards]
    secrets = [(each.label, each.code and each.code.sources, digests) for each in download.submissions]
    return distinct_names(f"entry-{hashlib.sha256(repr(each).encode()).hexdigest()[:5]}" for each in secrets)
