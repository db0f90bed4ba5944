"""Points. A mark depends on the submission and the references alone, never on the rest of the class."""

import builtins
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.authoring.checking import Finding, tally
from marginlab.course.assignment import ErrorRule, MarginRule, Rubric
from marginlab.errors import InputError
from marginlab.report import numbers
from marginlab.results.record import DatasetRecord, Fold, LearnerRecord
from marginlab.results.summary import scored

# A vote among duels and the worst duel may differ on a few rows.
MOST_DISAGREEING = 0.1

# By the first word of the engine's message.
_CAUSES = {
    "ran": "ran out of memory",
    "crashed": "crashed",
    **dict.fromkeys(["exited", "called"], "exited before it answered"),
    "PermissionError": "tried something that is not allowed",
    "ImportError": "used an import that is forbidden or missing",
    **dict.fromkeys(
        ["predict", "predict_path", "predict_proba", "decision_function", "class_margins", "fit_facts"],
        "gave an answer that breaks the contract",
    ),
}


@dataclass(frozen=True)
class Mark:
    """One line of the rubric. `comment` is in our own words, so a student may see it."""

    name: str
    points: float
    out_of: float
    comment: str


@dataclass(frozen=True)
class Attempt:
    """A learner on one dataset. `error` is by the assignment's metric.

    message, output: what its job said. They can hold anything that it saw, private labels included.
    cause: the failure in our own words, which can hold none.
    """

    dataset: str
    status: str
    error: float | None = None
    message: str = ""
    output: str = ""
    cause: str = ""


@dataclass(frozen=True)
class Standard:
    """What the references did on one dataset."""

    data: DatasetRecord
    errors: dict[str, float]
    baseline: float

    def reference(self, label: str) -> LearnerRecord:
        return next(learner for learner in self.data.learners if learner.label == label)


def set_standard(data: DatasetRecord, rubric: Rubric) -> Standard:
    """A reference that cannot do its part stops the grading, before any submission runs."""
    for learner in data.learners:
        if learner.failure:
            raise InputError(
                f"The reference {learner.label} failed on {data.name}: {learner.failure.message}"
            )
    errors = {learner.label: scored(data, learner).value for learner in data.learners}
    baseline = next((errors[learner.label] for learner in data.learners if learner.baseline), 1.0)
    standard = Standard(data, errors, baseline)
    if rubric.margins:
        folds = [fold for fold in standard.reference(rubric.margins.reference).folds if fold]
        if tuned := list(folds[0].fit.params):
            raise InputError(
                f"The reference {rubric.margins.reference} is tuned, so a correct submission would not match "
                f"its margins. Set its {numbers.listing(tuned)}, or put tune = false in the assignment."
            )
        if not any(fold.class_margins for fold in folds):
            raise InputError(
                f"The reference {rubric.margins.reference} has no margins on {data.name}: "
                f"{folds[0].fit.no_margins}. Choose another for the rubric's margins."
            )
    return standard


def attempt(standard: Standard, learner: LearnerRecord | None) -> Attempt:
    name = standard.data.name
    if learner is None:
        return Attempt(name, "not run", cause="not run")
    if fold := learner.failure:
        return Attempt(name, fold.status, None, fold.message, fold.output, _cause(fold))
    output = next((fold.output for fold in learner.folds if fold and fold.output), "")
    return Attempt(name, "ok", scored(standard.data, learner).value, output=output)


def _cause(fold: Fold) -> str:
    """One of a fixed list of phrases. Even a line number or an exception's name could carry labels."""
    if fold.status == "timeout":
        return "ran past the time limit"
    word = fold.message.partition(" ")[0].rstrip(":")
    is_builtin = word.endswith("Error") and hasattr(builtins, word)
    return _CAUSES.get(word) or (f"raised {word}" if is_builtin else "failed")


def marks(
    rubric: Rubric,
    findings: Sequence[Finding],
    standards: Sequence[Standard],
    records: Sequence[LearnerRecord | None],
) -> list[Mark]:
    """The points for error and for margins are shared equally among the datasets."""
    given = []

    def give(name: str, out_of: float, share: float, comment: str) -> None:
        given.append(Mark(name, share * out_of, out_of, comment))

    if rubric.checks:
        passed, applicable = tally(findings)
        give("checks", rubric.checks, passed / applicable, f"passed {passed} of {applicable}")
    for name, rule in ("error", rubric.error), ("margins", rubric.margins):
        for standard, record in zip(standards, records, strict=True):
            if rule is None:
                continue
            if record is None or record.failure:
                earned = 0.0, attempt(standard, record).cause
            elif isinstance(rule, ErrorRule):
                earned = _for_error(rule, standard, scored(standard.data, record).value)
            else:
                earned = _for_margins(rule, standard.reference(rule.reference), record)
            give(f"{name} on {standard.data.name}", rule.points / len(standards), *earned)
    return given


def _for_error(rule: ErrorRule, standard: Standard, error: float) -> tuple[float, str]:
    """Full points within reach of the reference, falling in a straight line to none at the baseline."""
    reference = rule.reference or min(standard.errors, key=standard.errors.__getitem__)
    reach = standard.errors[reference] + rule.within
    comment = f"{numbers.percent(error)}; full points up to {numbers.percent(reach)}"
    if error <= reach + 1e-12:
        return 1.0, comment
    share = (standard.baseline - error) / (standard.baseline - reach) if error < standard.baseline else 0.0
    return share, f"{comment}, none from {numbers.percent(max(standard.baseline, reach))}"


def _for_margins(rule: MarginRule, reference: LearnerRecord, record: LearnerRecord) -> tuple[float, str]:
    distance = margin_distance(reference, record)
    if distance is None:
        return 0.0, "gave no margins: that takes decision_function, and a fit that predicts both classes"
    folds = [fold for fold in record.folds if fold]
    if sum(fold.disagreements for fold in folds) > MOST_DISAGREEING * sum(
        len(fold.predictions) for fold in folds
    ):
        return 0.0, "its predictions do not follow its margins"
    size = "over 100%" if distance > 1 else f"{distance:.1%}"
    return distance <= rule.within, f"{size} from the reference's; full points up to {rule.within:.1%}"


def margin_distance(reference: LearnerRecord, record: LearnerRecord) -> float | None:
    """norm(theirs - ours) / norm(ours) over the held-out rows, or None if a fit gave no margins.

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
