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
    LearnerRecord,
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
from marginlab_course.limits import for_student
from marginlab_course.marks import Attempt, Mark, Standard, attempt, marks, set_standard
from marginlab_course.submissions import Download, Student, Submission
from marginlab_course.testing import Tested, run_tests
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
    """A class's results. `public` names the datasets from plugins, whose labels anyone can look up."""

    assignment: Assignment
    settings: Settings
    standards: list[Standard]
    references: list[Reference]
    submissions: list[Graded]
    ignored: list[str]
    public: list[str]
    confined: bool


def grade(
    session: Session,
    download: Download,
    assignment: Assignment,
    trust: bool = False,
    private: Iterable[Path] = (),
) -> Grading:
    """Grade every submission.

    Args:
        trust: Whether to run the submissions unconfined.
        private: More paths that no submission may read, wherever they lie.
    """
    experiment, data = session.experiment, [_named_by_test_file(each) for each in session.datasets]
    resources, settings = replace(experiment.resources, processor_time=True), experiment.settings
    if settings.metric == "auto" and not settings.costs:  # A rubric's numbers must not change their meaning.
        settings = replace(settings, metric="error")
    confined = _can_confine(resources, trust)
    guard = _guard(assignment, confined, [download.folder, *experiment.inputs(), *assignment.files, *private])
    learners = [_learner(each, guard, assignment) for each in download.submissions if each.code]
    modules = [*CHECK_MODULES, Guard.__module__, *[Tested.__module__, "pytest"] * bool(assignment.tests)]
    # The references have workers of their own, so that their code is not in a submission's memory.
    safe = [name for name in modules_to_preload(learners) if _is_safe_to_preload(name, guard)]
    cases = [split_cases(each, make_splits(each, settings), settings) for each in data]
    with open_pool(
        resources, [*safe, *modules], environment=bare_environment() if confined else None
    ) as pool:
        if confined:
            _require_guard(guard, replace(pool, title="Starting"))
        references_session = replace(session, pool=replace(session.pool, resources=resources))
        record = run_comparison(references_session, experiment.learners, cases, "References")
        standards = [set_standard(each, assignment.rubric) for each in record.datasets]
        left_out = [*_NOT_GRADED, *["many classes"] * all(len(each.classes) == 2 for each in data)]
        names = [name for name in CHECKS if name not in left_out]
        brief = replace(
            pool, resources=replace(resources, time_limit=min(resources.time_limit, CHECK_SECONDS))
        )
        labels = [learner.label for learner in learners]
        findings = dict(zip(labels, run_checks(learners, brief, names), strict=True))
        runnable = [learner for learner in learners if _worth_running(findings[learner.label])]
        if assignment.judge:
            for learner, finding in zip(
                runnable, judge_algorithms(runnable, brief, assignment.judge), strict=True
            ):
                findings[learner.label].append(finding)
        # Tests may be of parts that work, in a file whose learner does not.
        tested = (
            dict(zip(labels, run_tests(learners, brief, assignment.tests), strict=True))
            if assignment.tests
            else {}
        )
        results = run_comparison(replace(session, pool=pool), runnable, cases, "Grading").datasets

    ran = {each.label: [result.learners[at] for result in results] for at, each in enumerate(runnable)}
    references = [list(each) for each in zip(*(s.data.learners for s in standards), strict=True)]
    attempts = {label: list(map(attempt, standards, records)) for label, records in ran.items()}
    sound = [ran[label] for label in ran if all(each.score is not None for each in attempts[label])]
    places = _tiers(standards, [*sound, *references])
    tier_of = {records[0].label: tier for records, tier in zip(sound, places, strict=False)}
    graded = []
    for each, pseudonym in zip(download.submissions, _pseudonyms(download, standards), strict=True):
        found = findings.get(each.label) or _unloadable(each, names)
        found = [replace(one, message=for_student(one.message, one.kind)) for one in found]
        if assignment.judge and found[-1].check != ALGORITHM:
            found.append(Finding(ALGORITHM, "blocked"))
        records: Sequence[LearnerRecord | None] = ran.get(each.label) or [None] * len(standards)
        given = marks(assignment, found, tested.get(each.label, {}), standards, records)
        points = round(sum(mark.points for mark in given), 2)
        tried = attempts.get(each.label) or list(map(attempt, standards, records))
        tier = tier_of.get(each.label)
        graded.append(Graded(each.label, pseudonym, each.student, points, tier, given, found, tried))
    rows = [
        Reference(first.label, first.baseline, tier, [s.scores[first.label] for s in standards])
        for (first, *_), tier in zip(references, places[len(sound) :], strict=True)
    ]
    public = [standard.data.name for standard in standards if not standard.data.files]
    return Grading(assignment, settings, standards, rows, graded, download.ignored, public, confined)


def _can_confine(resources: Resources, trust: bool) -> bool:
    """Tell whether submissions will be confined. Where they cannot be, they must be trusted."""
    if resources.executor == "inline":
        raise InputError("grade gives each job a process of its own. Leave out --executor inline.")
    if resources.scheduler and not trust:
        raise InputError(
            "Submissions cannot be confined on a cluster, where private files may lie at other paths. "
            f"Leave out --scheduler, {_OR_TRUST}"
        )
    if resources.executor != "fork" and not trust:
        raise InputError(
            "Submissions cannot be confined here: that takes Linux and its fork executor. "
            f"Grade there, {_OR_TRUST}"
        )
    return resources.executor == "fork" and not trust


def _named_by_test_file(data: Dataset) -> Dataset:
    """Name a dataset by its test file. An error "on train.csv" sounds like one that students can compute."""
    is_unnamed = data.name in [source.name for source in data.sources]
    return replace(data, name=data.test_name) if data.test_name and is_unnamed else data


def _guard(assignment: Assignment, confined: bool, private: list[Path]) -> Guard:
    rules = assignment.imports
    if not confined:
        return Guard(rules, None)
    allowed = {name.partition(".")[0] for name in rules.allowed}
    plugins = {name for name in plugin_packages() if "." not in name} - allowed
    hidden = [place for name in plugins for place in package_places(name)]
    for top, *folders, name in (module.split(".") for module in answer_modules() if "." in module):
        for folder in (place.joinpath(*folders) for place in package_places(top)):
            hidden += [*folder.glob(f"{name}.py"), *folder.glob(f"__pycache__/{name}.*")]
    return Guard(rules, plan_confinement([*private, *hidden], allowed))


def _require_guard(guard: Guard, pool: Pool) -> None:
    [outcome] = pool.map([Job(partial(try_guard, guard), str)])
    if reason := outcome.value or outcome.message:
        raise InputError(
            f"Submissions cannot be confined here: {reason}. Grade on another machine, {_OR_TRUST}"
        )


def _learner(submission: Submission, guard: Guard, assignment: Assignment) -> Learner:
    assert submission.code
    sources = {name: source for name, source in submission.code.sources.items() if name != ADAPTER}
    sources |= {ADAPTER: assignment.adapter} if assignment.adapter else {}
    learner, judge = (
        unregistered(submission.label, replace(submission.code, sources=sources)),
        assignment.judge,
    )
    offered = {**(judge.family.spellings(judge.given) if judge else {}), **assignment.params}
    return replace(learner, guard=guard, offered=offered)


def _is_safe_to_preload(module: str, guard: Guard) -> bool:
    top, _, part = module.partition(".")
    is_known = part in ["", *_PRELOADED[top].split()] if top in _PRELOADED else True
    return is_known and not guard.imports.broken_by(module)


def _worth_running(findings: Sequence[Finding]) -> bool:
    """Tell whether it loads, and ends on 60 easy rows. Any other would only use up the time limit."""
    loads, two_classes, *_ = findings
    return not loads.failed and two_classes.status != "timeout"


def _unloadable(submission: Submission, names: Sequence[str]) -> list[Finding]:
    mend = "Hand in a .py file or a notebook that defines a class with fit and predict."
    return [
        Finding(names[0], "failed", submission.problem, mend),
        *(Finding(n, "blocked") for n in names[1:]),
    ]


def _tiers(standards: Sequence[Standard], learners: Sequence[Sequence[LearnerRecord]]) -> list[int]:
    return tiers([list(map(scored, (standard.data for standard in standards), each)) for each in learners])


def _pseudonyms(download: Download, standards: Sequence[Standard]) -> list[str]:
    """Make names that repeat on a second run, and cannot be worked out without the code and the data."""
    digests = [standard.data.digest for standard in standards]
    secrets = [(each.label, each.code and each.code.sources, digests) for each in download.submissions]
    return distinct_names(f"entry-{hashlib.sha256(repr(each).encode()).hexdigest()[:5]}" for each in secrets)
