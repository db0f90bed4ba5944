"""What `explain` finds on one dataset. These classes are the public shape of its JSON."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from marginlab.analysis.scoring import score
from marginlab.analysis.statistics import ALPHA
from marginlab.analysis.verdict import contrast
from marginlab.explanation.causes import Cause
from marginlab.explanation.probe import unpack
from marginlab.explanation.slices import Slice
from marginlab.report.conclusion import best_first
from marginlab.results.record import DatasetRecord, LearnerRecord
from marginlab.results.summary import DatasetSummary, Result, scored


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
    """

    causes: list[Cause]
    slices: list[Slice]
    importance: dict[str, dict[str, float]]
    more_rows: dict[str, Growth]
    next_command: str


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


def importance(learner: LearnerRecord) -> dict[str, float]:
    """Average each column's importance over the folds. Where it was not shortlisted, it counts as zero."""
    folds = [fold for fold in learner.folds if fold and "importance" in (fold.probed or ())]
    rows, total = sum(len(fold.predictions) for fold in folds), Counter[str]()
    for fold in folds:
        total.update({name: len(fold.predictions) * rise for name, rise in fold.probed["importance"].items()})
    return {name: round(rise / rows, 6) for name, rise in total.most_common()}


def growth(data: DatasetRecord, learner: LearnerRecord) -> Growth | None:
    """Compare a learner with its fits on half the rows, or give None if one of those failed."""
    halves = [(fold.probed or {}).get("halved") if fold else None for fold in learner.folds]
    if None in halves:
        return None
    whole = scored(data, learner)
    repeats = data.by_repeat([unpack(np.array(each)) for each in halves])
    half = score(whole.held, whole.metric, repeats)
    if np.isnan(half.value):
        return None
    pair = contrast(half, whole)
    helping = pair.loss > 0 and pair.p < ALPHA and whole.held.is_calibrated(whole.metric)
    return Growth(half.value, whole.value, pair.p, helping)
