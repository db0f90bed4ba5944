"""Grading a download: the references run, then each submission's checks, then each submission on the data."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from marginlab.errors import InputError
from marginlab.toolkit import (
    ADAPTER,
    ALGORITHM,
    CHECK_MODULES,
    CHECK_SECONDS,
    CHECKS,
    Dataset,
    Finding,
    Job,
    Learner,
    Pool,
    Resources,
    Session,
    Settings,
    judge_algorithms,
    make_splits,
    modules_to_preload,
    open_pool,
    run_checks,
    run_comparison,
    scored,
    split_cases,
    unregistered,
)
from marginlab.words import distinct_names
from marginlab_course.assignment import Assignment, answer_modules, plugin_packages
from marginlab_course.confinement import bare_environment, package_places, plan_confinement
from marginlab_course.guard import Guard, try_guard
from marginlab_course.marks import Attempt, Mark, Standard, attempt, for_student, marks, set_standard
from marginlab_course.submissions import Download, Student, Submission
from marginlab_course.testing import run_tests
from marginlab_course.tiers import tiers

# The fork server is not confined, so a submission does not choose freely what it imports ahead of time.
_PRELOADED = {
    "sklearn": "base cluster decomposition discriminant_analysis ensemble linear_model metrics "
    "model_selection multiclass naive_bayes neighbors neural_network pipeline preprocessing svm tree utils",
    "scipy": "linalg optimize sparse spatial special stats",
    "numba": "",
    "pandas": "",
}
# These are about members that only `bounds` and the studies use.
_NOT_GRADED = ("bounds", "studies")
_OR_TRUST = "or pass --trust if you would run every submission as your own code."


@dataclass(frozen=True)
class Graded:
    """One submission's results. `tier` is None unless it has a score on every dataset."""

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
    """A reference's row. `errors` has its score on each dataset, by the assignment's metric."""

    name: str
    baseline: bool
    tier: int
    errors: list[float]


@dataclass(frozen=True)
class Grading:
    """A class's results. `ignored` names what lay in the folder and is nobody's."""

    assignment: Assignment
    settings: Settings
    standards: list[Standard]
    references: list[Reference]
    submissions: list[Graded]
    ignored: list[str]
    confined: bool


def grade(
    session: Session,
    download: Download,
    assignment: Assignment,
    trust: bool = False,
    private: Iterable[Path] = (),
) -> Grading:
    """Grade every submission, confined unless `trust` is set. None may read the `private` paths."""
    experiment, settings = session.experiment, session.experiment.settings
    if settings.metric == "auto" and not settings.costs:  # A rubric's numbers must not change their meaning.
        settings = replace(settings, metric="error")
    resources = replace(experiment.resources, processor_time=True)
    _check_executor(resources, trust)
    hidden = [download.folder, *experiment.inputs(), *assignment.files, *private]
    guard = Guard(assignment.imports, None) if trust else _confining_guard(assignment, hidden)
    learners = [_learner(each, guard, assignment) for each in download.submissions if each.code]
    data = [_named_by_test_file(each) for each in session.datasets]
    cases = [split_cases(each, make_splits(each, settings), settings) for each in data]
    has_many = any(len(each.classes) > 2 for each in data)
    checks = [name for name in CHECKS if name not in _NOT_GRADED and (has_many or name != "many classes")]

    modules, environment = _to_preload(learners, assignment), None if trust else bare_environment()
    with open_pool(resources, modules, environment=environment) as pool:
        if not trust:
            _require_guard(guard, pool)
        # The references have workers of their own, so that their code is not in a submission's memory.
        apart = replace(session, pool=replace(session.pool, resources=resources))
        references = run_comparison(apart, experiment.learners, cases, "References").datasets
        standards = [set_standard(each, assignment.rubric) for each in references]
        seconds = min(resources.time_limit, CHECK_SECONDS)
        brief = replace(pool, resources=replace(resources, time_limit=seconds))
        findings = _check(learners, brief, checks, assignment)
        # Tests may be of parts that work, in a file whose learner does not.
        tested = run_tests(learners, brief, assignment.tests) if assignment.tests else {}
        runnable = [each for each in learners if _worth_running(findings[each.label])]
        results = run_comparison(replace(session, pool=pool), runnable, cases, "Grading").datasets

    ran = {each.label: [result.learners[at] for result in results] for at, each in enumerate(runnable)}
    reference_runs = list(zip(*(each.learners for each in references), strict=True))
    attempts = {label: list(map(attempt, standards, runs)) for label, runs in ran.items()}
    sound = {label: ran[label] for label in ran if all(each.score is not None for each in attempts[label])}
    places = tiers([list(map(scored, references, runs)) for runs in [*sound.values(), *reference_runs]])
    tier_of = dict(zip(sound, places, strict=False))
    graded = []
    for each, pseudonym in zip(download.submissions, _pseudonyms(download, standards), strict=True):
        found = findings.get(each.label) or _unloadable(each, checks)
        found = [replace(one, message=for_student(one.message, one.kind)) for one in found]
        if assignment.judge and found[-1].check != ALGORITHM:
            found.append(Finding(ALGORITHM, "blocked"))
        tried = attempts.get(each.label) or [attempt(standard, None) for standard in standards]
        given = marks(
            assignment, found, tested.get(each.label, {}), standards, tried, ran.get(each.label, [])
        )
        points, tier = round(sum(mark.points for mark in given), 2), tier_of.get(each.label)
        graded.append(Graded(each.label, pseudonym, each.student, points, tier, given, found, tried))
    rows = [
        Reference(first.label, first.baseline, tier, [each.scores[first.label] for each in standards])
        for first, tier in zip(references[0].learners, places[len(sound) :], strict=True)
    ]
    return Grading(assignment, settings, standards, rows, graded, download.ignored, not trust)


def _check(
    learners: list[Learner], pool: Pool, checks: list[str], assignment: Assignment
) -> dict[str, list[Finding]]:
    """Run the contract's checks, and then judge the algorithm. Give each learner's findings by its label."""
    findings = dict(zip([each.label for each in learners], run_checks(learners, pool, checks), strict=True))
    if assignment.judge:
        runnable = [each for each in learners if _worth_running(findings[each.label])]
        for each, finding in zip(runnable, judge_algorithms(runnable, pool, assignment.judge), strict=True):
            findings[each.label].append(finding)
    return findings


def _check_executor(resources: Resources, trust: bool) -> None:
    """Refuse an executor that cannot confine submissions, unless they are trusted."""
    if resources.executor == "inline":
        raise InputError("grade gives each job a process of its own. Leave out --executor inline.")
    if resources.scheduler and not trust:
        raise InputError(
            "Submissions cannot be confined on a cluster, where private files may lie at other paths. "
            f"Leave out --scheduler, {_OR_TRUST}"
        )
    if resources.executor != "fork" and not trust:
        raise _unconfined("that takes Linux and its fork executor")


def _require_guard(guard: Guard, pool: Pool) -> None:
    [outcome] = replace(pool, title="Starting").map([Job(partial(try_guard, guard), str)])
    if reason := outcome.value or outcome.message:
        raise _unconfined(reason)


def _unconfined(reason: str) -> InputError:
    return InputError(f"Submissions cannot be confined here: {reason}. Grade on another machine, {_OR_TRUST}")


def _named_by_test_file(data: Dataset) -> Dataset:
    """Name a dataset by its test file. An error "on train.csv" sounds like one that students can compute."""
    is_unnamed = data.name in [source.name for source in data.sources]
    return replace(data, name=data.test_name) if data.test_name and is_unnamed else data


def _confining_guard(assignment: Assignment, private: list[Path]) -> Guard:
    """Make a guard that hides the private paths, the plugins that are not allowed, and their answers."""
    allowed = {name.partition(".")[0] for name in assignment.imports.allowed}
    plugins = {name for name in plugin_packages() if "." not in name} - allowed
    hidden = [place for name in plugins for place in package_places(name)]
    for top, *folders, name in (module.split(".") for module in answer_modules() if "." in module):
        for folder in (place.joinpath(*folders) for place in package_places(top)):
            hidden += [*folder.glob(f"{name}.py"), *folder.glob(f"__pycache__/{name}.*")]
    return Guard(assignment.imports, plan_confinement([*private, *hidden], allowed))


def _learner(submission: Submission, guard: Guard, assignment: Assignment) -> Learner:
    """Make a submission's learner, with the assignment's parameters, and no adapter but the assignment's."""
    assert submission.code
    sources = {name: source for name, source in submission.code.sources.items() if name != ADAPTER}
    if assignment.adapter:
        sources[ADAPTER] = assignment.adapter
    learner = unregistered(submission.label, replace(submission.code, sources=sources))
    asked = assignment.judge.family.spellings(assignment.judge.given) if assignment.judge else {}
    return replace(learner, guard=guard, offered={**asked, **assignment.params})


def _to_preload(learners: list[Learner], assignment: Assignment) -> list[str]:
    """List the modules that the submissions' fork server imports ahead of time."""
    modules = []
    for module in modules_to_preload(learners):
        top, _, part = module.partition(".")
        is_known = top not in _PRELOADED or part in ["", *_PRELOADED[top].split()]
        if is_known and not assignment.imports.broken_by(module):
            modules.append(module)
    modules += [*CHECK_MODULES, Guard.__module__]
    return [*modules, run_tests.__module__, "pytest"] if assignment.tests else modules


def _worth_running(findings: Sequence[Finding]) -> bool:
    """Tell whether it loads, and ends on 60 easy rows. Any other would only use up the time limit."""
    loads, two_classes, *_ = findings
    return not loads.failed and two_classes.status != "timeout"


def _unloadable(submission: Submission, checks: Sequence[str]) -> list[Finding]:
    """Make the findings for an upload that has no code to run."""
    mend = "Hand in a .py file or a notebook that defines a class with fit and predict."
    blocked = [Finding(name, "blocked") for name in checks[1:]]
    return [Finding(checks[0], "failed", submission.problem, mend), *blocked]


def _pseudonyms(download: Download, standards: Sequence[Standard]) -> list[str]:
    """Make names that repeat on a second run, and cannot be worked out without the code and the data."""
    digests = [standard.data.digest for standard in standards]
    secrets = [(each.label, each.code and each.code.sources, digests) for each in download.submissions]
    return distinct_names(f"entry-{hashlib.sha256(repr(each).encode()).hexdigest()[:5]}" for each in secrets)
