"""Which differences between learners on one dataset are real. docs/verdict.md gives the method.

A pair is tested on the rows, on any units such as groups, and on the folds. The most doubtful test counts.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from marginlab.analysis import statistics
from marginlab.analysis.metric import Metric
from marginlab.analysis.predictions import Predictions
from marginlab.analysis.scoring import HeldOut, Scored, score
from marginlab.analysis.statistics import ALPHA, StandardError

ONE_POINT = 0.01
Standing = Literal["lowest", "worse", "equivalent", "undecided"]


@dataclass(frozen=True)
class Pair:
    """One learner against another.

    Attributes:
        difference: The first's score less the second's.
        loss: The same, signed so that it is positive if the first is worse.
        standard_error: That of the most doubtful test.
        p: Two-sided, and not adjusted for other pairs.
        identical: Whether the two score alike on every row.
    """

    difference: float
    loss: float
    standard_error: StandardError
    p: float
    identical: bool = False

    @property
    def interval(self) -> tuple[float, float]:
        reach = self.standard_error.half_width
        return self.difference - reach, self.difference + reach

    @property
    def equivalent(self) -> bool:
        return max(map(abs, self.interval)) <= ONE_POINT

    @property
    def chances(self) -> tuple[float, float, float]:
        """The posterior chances that the first is better by over a point, within one, or worse."""
        return (
            (0, 1, 0) if self.identical else statistics.posterior(self.loss, self.standard_error, ONE_POINT)
        )


@dataclass(frozen=True)
class Judgement:
    """The verdict on several learners. Each list has an item for each, in the order given.

    Attributes:
        best: The position of the best score, or of the first such.
        against_best: Each learner compared with that one.
    """

    best: int
    winner: int | None
    against_best: list[Pair]
    verdicts: list[Standing]
    beats_baseline: list[bool]


def contrast(first: Scored, second: Scored) -> Pair:
    """Test whether two learners differ, given their scores on the same rows by the same metric.

    The p-value is to be trusted only where `first.held.is_calibrated(first.metric)`.
    """
    difference = round(first.value - second.value, 12)
    influences = first.influences - second.influences
    if not difference and not influences.any() and np.array_equal(first.labels, second.labels):
        return Pair(0.0, 0.0, StandardError(0.0), 1.0, identical=True)
    factor = 1 + max(first.overlap, second.overlap)
    errors = first.between_clusters(influences, factor)
    p_values = [error.p(difference) for error in errors]
    if (weights := first.mistake_weights) is None:
        # The variance is taken as if there were no difference, so that a few rows can never prove one.
        rows = statistics.from_influences(
            influences, factor, (difference**2 + 2 / len(first.shares)) / len(first.shares)
        )
        p_values.append(rows.p(difference))
    else:
        extra = weights * ((first.labels != first.held.y).astype(float) - (second.labels != first.held.y))
        # Two more rows of the largest weight keep the test honest when few rows differ.
        rows = StandardError(math.sqrt(factor * (np.sum(extra**2) / len(extra) + 2 * weights.max() ** 2)))
        p_values.append(rows.p(difference) if first.held.fold_count > 1 else _mcnemar(extra))
    widest = max([rows, *errors], key=lambda error: error.half_width)
    return Pair(difference, first.metric.loss(difference), widest, max(p_values))


def worse_than_best(p_values: Sequence[float]) -> list[bool]:
    """Say which rivals are worse than the best learner, given the p-value of each against it.

    To claim that it beats them all takes no adjustment, since every test must pass. To rule out only some
    does, for all the pairs among those still standing, because the best was picked after looking.
    """
    if all(p < ALPHA for p in p_values):
        return [True] * len(p_values)
    worse = [False] * len(p_values)
    for out, rival in enumerate(np.argsort(p_values, kind="stable")):
        if p_values[rival] * math.comb(len(p_values) + 1 - out, 2) >= ALPHA:
            break
        worse[rival] = True
    return worse


def judge(scores: Sequence[Scored], baseline: int | None = None) -> Judgement:
    """Give the verdict on learners scored on the same rows. `baseline` is the position of the baseline."""
    everyone = range(len(scores))
    best = min(everyone, key=lambda k: scores[k].metric.loss(scores[k].value))
    pairs = [contrast(each, scores[best]) for each in scores]
    learners = [k for k in everyone if k != baseline]
    rivals = [k for k in learners if k != best]
    beats = [False] * len(scores)
    if baseline is not None:
        constant = _best_constant(scores[baseline])
        for k in learners:
            pair, guard = contrast(scores[k], scores[baseline]), contrast(scores[k], constant)
            p = max(pair.p, guard.p) if max(pair.loss, guard.loss) < 0 else 1.0
            beats[k] = p * len(learners) < ALPHA
            if k == best and pair.loss < 0:
                pairs[baseline] = replace(pairs[baseline], p=p)
    if best == baseline:
        worse = {k: pairs[k].p * len(learners) < ALPHA for k in rivals}
    else:
        worse = dict(zip(rivals, worse_than_best([pairs[k].p for k in rivals]), strict=True))
        worse |= {} if baseline is None else {baseline: beats[best]}
    verdicts: list[Standing] = [
        "lowest" if k == best else "worse" if worse[k] else "equivalent" if pair.equivalent else "undecided"
        for k, pair in enumerate(pairs)
    ]
    wins = best != baseline and bool(worse) and all(worse.values())
    return Judgement(best, best if wins else None, pairs, verdicts, beats)


def _best_constant(baseline: Scored) -> Scored:
    """Score the best of the baseline's answers as if it had given that one in every fold.

    A baseline that changes its answer can do worse than chance, because holding out a group of one class
    makes another the commonest. To beat that proves nothing.
    """
    held, metric, answers = baseline.held, baseline.metric, np.unique(baseline.labels)
    if metric.needs != "labels" or len(answers) == 1:
        return baseline
    always = ([Predictions(np.full(len(held.y), label))] * len(held.folds) for label in answers)
    return min((score(held, metric, each) for each in always), key=lambda each: metric.loss(each.value))


def _mcnemar(extra: np.ndarray) -> float:
    """McNemar's exact test, on effective counts of rows where they are weighted."""
    wins, losses = -float(extra[extra < 0].sum()), float(extra[extra > 0].sum())
    per_row = float(np.sum(extra**2)) / (wins + losses) if wins + losses else 1.0
    return statistics.mcnemar_p(round(wins / per_row, 9), round(losses / per_row, 9))


def contrast_on(held: HeldOut, rows: np.ndarray, metric: Metric, labels: Sequence[np.ndarray]) -> Pair:
    """Test whether two learners' labels differ on some of the held-out rows, in the first repeat."""
    folds = np.unique(held.folds[0, rows], return_inverse=True)[1]
    part = HeldOut(held.y[rows], folds[None], None if held.units is None else held.units[rows])
    return contrast(*(score(part, metric, [Predictions(each[rows])]) for each in labels))
