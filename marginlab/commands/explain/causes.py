"""Finding the cause of a gap: try each step on each learner that trails, and see whether it closes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from marginlab.analysis.scoring import Scored
from marginlab.analysis.statistics import ALPHA, holm
from marginlab.analysis.verdict import contrast
from marginlab.engine.record import DatasetRecord, LearnerRecord
from marginlab.engine.summary import scored
from marginlab.evaluation.folds import TRAIN_ONLY
from marginlab.plugin.learners import Learner, with_step
from marginlab.plugin.registry import installed

# Steps are first tried on a few folds that hold this many rows, which is enough to show which are hopeless.
_FIRST_ROWS = 240


@dataclass(frozen=True)
class Cause:
    """One step, tried on one learner.

    Attributes:
        before, after: The learner's score without the step and with it.
        p: Of an improvement, so one-sided, and adjusted for everything that was tried on this dataset.
        confirmed: Whether the change is an improvement that the verdict backs.
        gap_closed: The improvement, as a share of the learner's gap to the leader.
        summary, cause: What the step does, and what it stands for.
        interval: The 95% interval of `after`.
        stopped_after: For a step that showed no promise, the number of folds that these scores are from.
        failure: Why the learner did not run with the step.
    """

    step: str
    learner: str
    before: float
    after: float | None
    p: float
    confirmed: bool
    gap_closed: float
    summary: str
    cause: str
    interval: tuple[float, float] | None = None
    stopped_after: int | None = None
    failure: str | None = None


def find_causes(
    data: DatasetRecord,
    leader: str,
    is_noisy: bool,
    trailing: Sequence[Learner],
    run: Callable[[list[Learner], int | None], list[LearnerRecord]],
) -> list[Cause]:
    """Try every step that stands for a cause, and list the likeliest causes first.

    Args:
        data: The finished comparison.
        leader: The label of its best learner.
        is_noisy: Whether the margins show that some labels are wrong.
        trailing: The learners that are worse.
        run: Runs learners on the comparison's splits, or on only so many of the first.
    """
    steps = [step for step in installed().steps.values() if step.cause]
    trials = [(step, each) for each in trailing for step in steps if step not in each.steps]
    if not trials:
        return []
    records = {each.label: each for each in data.learners}
    best = scored(data, records[leader])
    plain = {each.label: scored(data, records[each.label]) for each in trailing}
    learners, first = [with_step(*trial) for trial in trials], _first_folds(data)

    def judge(at: int, result: LearnerRecord, folds: int | None) -> Cause:
        step, label = trials[at][0], trials[at][1].label
        why = (is_noisy and step.cause_if_noisy) or step.cause
        cause = Cause(step.name, label, plain[label].value, None, 1.0, False, 0.0, step.summary, why)
        if result.failure:
            return replace(cause, failure=result.failure.message)
        before, after = (_scored_on(data, each, folds) for each in (records[label], result))
        if math.isnan(before.value - after.value):
            return replace(cause, failure=f"its {best.metric.title} is undefined")
        gap, change = best.metric.loss(plain[label].value - best.value), contrast(before, after)
        cause = replace(cause, before=before.value, after=after.value, gap_closed=change.loss / gap)
        if folds:
            return replace(cause, stopped_after=folds)
        p = change.p / 2 if change.loss > 0 else 1.0
        return replace(cause, p=p, confirmed=p < ALPHA / 2, interval=after.interval)

    causes = [judge(at, result, first) for at, result in enumerate(run(learners, first))]
    if first and (going := [at for at, cause in enumerate(causes) if _is_promising(cause, causes)]):
        for at, result in zip(going, run([learners[at] for at in going], None), strict=True):
            causes[at] = judge(at, result, None)
    causes = [
        replace(cause, p=p, confirmed=cause.confirmed and p < ALPHA)
        for cause, p in zip(causes, holm([cause.p for cause in causes]), strict=True)
    ]
    # The step that gains most in all comes first, and its learners in the order given.
    gained = {step.name: 0.0 for step in steps}
    for cause in causes:
        gained[cause.step] += abs(cause.before - (cause.after or 0)) * cause.confirmed
    confirmed = sorted((cause for cause in causes if cause.confirmed), key=lambda cause: -gained[cause.step])
    rest = [cause for cause in causes if not cause.confirmed]
    return confirmed + sorted(rest, key=lambda c: (bool(c.failure), bool(c.stopped_after), -c.gap_closed))


def _is_promising(cause: Cause, causes: Sequence[Cause]) -> bool:
    """Tell whether a step is one of the best two, closes a tenth of the gap, and 80% of what any does."""
    closed = sorted(each.gap_closed for each in causes if each.learner == cause.learner)
    return cause.gap_closed >= max(closed[-2:][0], 0.1, 0.8 * closed[-1])


def _scored_on(data: DatasetRecord, learner: LearnerRecord, first: int | None) -> Scored:
    """Score a learner by the metric that judges, on all the splits or on only the first few."""
    if first:
        folds = [fold if fold < first else TRAIN_ONLY for fold in data.folds[0]]
        data = replace(data, folds=[folds], learners=[], training_sizes=data.training_sizes[:first])
        learner = replace(learner, folds=learner.folds[:first])
    return scored(data, learner)


def _first_folds(data: DatasetRecord) -> int | None:
    """Count the folds on which to try every step, or give None for all of them."""
    sizes = np.bincount(data.held.folds[0])
    first = max(2, 1 + int(np.searchsorted(sizes.cumsum(), _FIRST_ROWS)))
    return first if len(sizes) >= 2 * first else None
