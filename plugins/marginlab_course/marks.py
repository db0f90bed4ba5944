"""Points. A mark depends on the submission and the references alone, never on the rest of the class."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.analysis.metric import Metric
from marginlab.errors import FailureKind, InputError
from marginlab.report import numbers
from marginlab.toolkit import ALGORITHM, DatasetRecord, Finding, LearnerRecord, make_metric, scored, tally
from marginlab.words import listed
from marginlab_course.assignment import Assignment, ErrorRule, MarginRule, Rubric
from marginlab_course.testing import Tested

# A vote among duels and the worst duel may differ on a few rows.
MOST_DISAGREEING = 0.1

# A failure on the real data is told in these words alone. Even a line number could carry labels.
_CAUSES: dict[FailureKind | None, str] = {
    "exception": "raised an exception",
    "timeout": "ran past the time limit",
    "memory": "ran out of memory",
    "crash": "crashed",
    "exit": "exited before it answered",
    "permission": "tried something that is not allowed",
    "forbidden import": "used an import that is forbidden",
    "missing module": "used an import that is missing",
    "contract": "gave an answer that breaks the contract",
}


@dataclass(frozen=True)
class Mark:
    """One line of the rubric. `comment` holds nothing said on the real data, so a student may see it."""

    name: str
    points: float
    out_of: float
    comment: str


@dataclass(frozen=True)
class Attempt:
    """A learner on one dataset.

    Attributes:
        score: By the assignment's metric. None if it failed, or lacks the scores that the metric needs.
        error: The same, where that metric is the error or the balanced error.
        message, output: What its job said. They can hold anything that it saw, private labels included.
        cause: The failure in our own words, which can hold none.
    """

    dataset: str
    status: str
    error: float | None = None
    message: str = ""
    output: str = ""
    cause: str = ""
    score: float | None = None


@dataclass(frozen=True)
class Standard:
    """What the references did on one dataset: their `scores` by its metric, the `baseline`'s among them."""

    data: DatasetRecord
    metric: Metric
    scores: dict[str, float]
    baseline: float

    @property
    def title(self) -> str:
        """The metric's name, as in a mark."""
        return "error" if self.is_error else self.metric.title

    @property
    def is_error(self) -> bool:
        return self.data.metric in ("error", "balanced")

    def shown(self, score: float | None) -> str:
        return "" if score is None or math.isnan(score) else numbers.score(score, self.metric.percent)


def set_standard(data: DatasetRecord, rubric: Rubric) -> Standard:
    """Score the references. One that cannot do its part stops the grading, before any submission runs."""
    metric, scores, baseline = make_metric(data.metric, data.task), {}, math.nan
    for learner in data.learners:
        label = learner.label
        if learner.failure:
            raise InputError(f"The reference {label} failed on {data.name}: {learner.failure.message}")
        scores[label] = scored(data, learner).value
        if learner.baseline:
            baseline = scores[label]
        elif math.isnan(scores[label]):
            raise InputError(f"The reference {label} has no {metric.title} on {data.name}. Choose another.")
        if rubric.margins and rubric.margins.reference == label:
            _require_margins(learner, data.name)
    return Standard(data, metric, scores, baseline)


def _require_margins(reference: LearnerRecord, dataset: str) -> None:
    folds = [fold for fold in reference.folds if fold]
    if tuned := list(folds[0].fit.params):
        raise InputError(
            f"The reference {reference.label} is tuned, so a correct submission would not match "
            f"its margins. Set its {listed(tuned)}, or put tune = false in the assignment."
        )
    if not any(fold.class_margins for fold in folds):
        raise InputError(
            f"The reference {reference.label} has no margins on {dataset}: "
            f"{folds[0].fit.no_margins}. Choose another for the rubric's margins."
        )


def for_student(message: str, kind: FailureKind | None) -> str:
    """Cut from a failure's message the advice to change a limit, which only the instructor can do."""
    return message.partition("; ")[0] if kind in ("timeout", "memory", "crash") else message


def attempt(standard: Standard, learner: LearnerRecord | None) -> Attempt:
    """Describe how a learner did on a dataset. It is None if it was not run."""
    name = standard.data.name
    if learner is None:
        return Attempt(name, "not run", cause="not run")
    if fold := learner.failure:
        message = for_student(fold.message, fold.kind)
        return Attempt(name, fold.status, None, message, fold.output, _CAUSES.get(fold.kind, "failed"))
    output = next((fold.output for fold in learner.folds if fold and fold.output), "")
    if math.isnan(score := scored(standard.data, learner).value):
        cause = f"has no {standard.title}, which takes decision_function or predict_proba"
        return Attempt(name, "ok", None, cause, output, cause)
    return Attempt(name, "ok", score if standard.is_error else None, output=output, score=score)


def marks(
    assignment: Assignment,
    findings: Sequence[Finding],
    tested: Mapping[str, Tested],
    standards: Sequence[Standard],
    attempts: Sequence[Attempt],
    records: Sequence[LearnerRecord],
) -> list[Mark]:
    """Give a submission's marks. It has an attempt for each dataset, and a record too if it was run."""
    rubric, given = assignment.rubric, []

    def give(name: str, out_of: float, share: float, comment: str) -> None:
        given.append(Mark(name, share * out_of, out_of, comment))

    if rubric.checks:
        passed, applicable = tally([each for each in findings if each.check != ALGORITHM])
        give("checks", rubric.checks, passed / applicable, f"passed {passed} of {applicable}")
    if rubric.algorithm:
        found = next(each for each in findings if each.check == ALGORITHM)
        share = 1.0 if found.status == "passed" else rubric.algorithm.partial * found.nearness
        give(ALGORITHM, rubric.algorithm.points, share, found.message or "not run")
    if assignment.tests:
        for name, points in assignment.tests.points.items():
            result = tested.get(name, Tested(0.0, "not run"))
            share = min(1.0, max(0.0, result.share))  # It comes from the submission's process.
            give(name, points, share, for_student(result.failure, result.kind) or "passed")
    if rubric.error:
        for standard, tried in zip(standards, attempts, strict=True):
            earned = _for_score(rubric.error, standard, tried)
            give(f"{standard.title} on {tried.dataset}", rubric.error.points / len(standards), *earned)
    if rubric.margins:
        for at, tried in enumerate(attempts):
            earned = 0.0, tried.cause
            if tried.status == "ok":
                earned = _for_margins(rubric.margins, standards[at], records[at])
            give(f"margins on {tried.dataset}", rubric.margins.points / len(standards), *earned)
    return given


def _for_score(rule: ErrorRule, standard: Standard, tried: Attempt) -> tuple[float, str]:
    """Give full points within reach of the reference, falling in a straight line to none at the baseline."""
    if (score := tried.score) is None:
        return 0.0, tried.cause
    loss, shown = standard.metric.loss, standard.shown
    rivals = [standard.scores[rule.reference]] if rule.reference else standard.scores.values()
    reach = float(np.nanmin(list(map(loss, rivals)))) + rule.within
    worst = float(np.fmax(loss(standard.baseline), reach))
    way = "up" if standard.metric.lower_is_better else "down"
    comment = f"{shown(score)}; full points {way} to {shown(loss(reach))}"
    if loss(score) <= reach + 1e-12:
        return 1.0, comment
    share = (worst - loss(score)) / (worst - reach) if loss(score) < worst else 0.0
    return share, f"{comment}, none from {shown(loss(worst))}"


def _for_margins(rule: MarginRule, standard: Standard, record: LearnerRecord) -> tuple[float, str]:
    """Give all the points or none, for margins that are near the reference's and agree with the labels."""
    reference = next(each for each in standard.data.learners if each.label == rule.reference)
    distance = margin_distance(reference, record)
    if distance is None:
        return 0.0, "gave no margins: that takes decision_function, and a fit that predicts both classes"
    folds = [fold for fold in record.folds if fold]
    rows = sum(len(fold.predictions) for fold in folds)
    if sum(fold.disagreements for fold in folds) > MOST_DISAGREEING * rows:
        return 0.0, "its predictions do not follow its margins"
    size = "over 100%" if distance > 1 else f"{distance:.1%}"
    return distance <= rule.within, f"{size} from the reference's; full points up to {rule.within:.1%}"


def margin_distance(reference: LearnerRecord, record: LearnerRecord) -> float | None:
    """Measure norm(theirs - ours) / norm(ours) over the held-out rows. None if a fit gave no margins.

    Margins in another unit, such as a bare f(x), are first brought to the reference's size, fit by fit.
    """
    apart = size = 0.0
    for our_fold, their_fold in zip(reference.folds, record.folds, strict=True):
        assert our_fold and their_fold
        if not our_fold.class_margins:
            continue
        if not their_fold.class_margins:
            return None
        ours, theirs = (np.array(fold.class_margins, dtype=float) for fold in (our_fold, their_fold))
        known = ~np.isnan(ours)
        ours, theirs = ours[known], np.nan_to_num(theirs[known]).clip(-1e100, 1e100)
        if their_fold.fit.margin_unit != our_fold.fit.margin_unit and (norm := np.linalg.norm(theirs)):
            theirs = theirs / norm * np.linalg.norm(ours)
        apart += float(np.sum((theirs - ours) ** 2))
        size += float(np.sum(ours**2))
    return float(np.sqrt(apart / size))
