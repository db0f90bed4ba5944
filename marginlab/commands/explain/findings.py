"""What `explain` finds on one dataset. These classes are the public shape of its JSON."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from marginlab.analysis.scoring import score
from marginlab.analysis.statistics import ALPHA
from marginlab.analysis.verdict import contrast
from marginlab.commands.compare.conclusion import best_first
from marginlab.commands.explain.causes import Cause
from marginlab.commands.explain.probe import Probed, unpack
from marginlab.commands.explain.slices import Slice
from marginlab.commands.explain.symptoms import Symptom
from marginlab.engine.record import DatasetRecord, LearnerRecord
from marginlab.engine.results import DatasetSummary, Result
from marginlab.engine.summary import scored
from marginlab.engine.trials import Case
from marginlab.plugin.metrics import make_metric


@dataclass(frozen=True)
class Growth:
    """A learner's score from half of the training rows and from all. `helping` is the verdict on it."""

    half: float
    whole: float
    p: float
    helping: bool


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Why the learners differ on one dataset.

    Attributes:
        causes: Each step on each learner that trails, the likeliest first.
        slices: The confirmed rules for where one learner beats another.
        importance: For each learner, how much worse it scores with each column shuffled, the largest first.
            A word of a text column is named as in `review: good`.
        more_rows: Whether more rows are still helping each learner.
        next_command: What to try next, or "" if the data or the learners have no names to type.
        symptoms: What the margins show of each learner that trails for no confirmed cause.
    """

    causes: list[Cause]
    slices: list[Slice]
    importance: dict[str, dict[str, float]]
    more_rows: dict[str, Growth]
    next_command: str
    symptoms: list[Symptom] = field(default_factory=list)


@dataclass(frozen=True)
class ExplainedDataset(Evidence, DatasetSummary):
    """A dataset's comparison together with its findings."""


def ranking(summary: DatasetSummary) -> list[Result]:
    """List the learners that have a score, the best first, without the baseline."""
    return [each for each in best_first(summary) if each.score is not None and not each.baseline]


def trailing(summary: DatasetSummary) -> list[Result]:
    """List the learners that the verdict finds worse than the best one, the nearest first."""
    ranked = ranking(summary)
    return [each for each in ranked if each.verdict == "worse" and ranked[0].verdict == "lowest"]


def importance(data: DatasetRecord, cases: Sequence[Case], probes: Sequence[Probed]) -> dict[str, float]:
    """Average each column's importance over the folds. Where it was not shortlisted, it counts as zero."""
    metric, rows, total = make_metric(data.metric, data.task), 0, defaultdict[str, float](float)
    for case, probed in zip(cases, probes, strict=True):
        if probed.rows is None or probed.plain is None:
            continue
        y = case.data.y[case.test[probed.rows.astype(int)]]
        if np.isnan(before := metric.value(y, unpack(probed.plain))):
            continue
        rows += len(case.test)
        for each in probed.shuffled:
            answers = probed.plain.copy()
            answers[each.changed.astype(int)] = each.answers
            name = data.features[each.column] + (f": {each.word}" if each.word else "")
            total[name] += len(case.test) * float(metric.loss(metric.value(y, unpack(answers)) - before))
    return {name: round(total[name] / rows, 6) for name in sorted(total, key=lambda name: -total[name])}


def growth(
    data: DatasetRecord, learner: LearnerRecord, cases: Sequence[Case], probes: Sequence[Probed]
) -> Growth | None:
    """Compare a learner with its fits on half the rows, or give None if one of those failed."""
    halves = [
        unpack(each.halved[np.argsort(case.test)])
        for case, each in zip(cases, probes, strict=True)
        if each.halved is not None
    ]
    if len(halves) < len(cases):
        return None
    whole = scored(data, learner)
    half = score(whole.held, whole.metric, data.by_repeat(halves))
    if np.isnan(half.value):
        return None
    pair = contrast(half, whole)
    helping = pair.loss > 0 and pair.p < ALPHA and whole.held.is_calibrated(whole.metric)
    return Growth(half.value, whole.value, pair.p, helping)
