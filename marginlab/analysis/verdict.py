"""Errors, intervals and the verdict on one dataset, from which held-out rows each learner got wrong.

Two sources of doubt are measured, and the larger is always used: how scores vary between folds, and how
few rows there are. Either alone names false differences, the first when folds happen to agree.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from marginlab.analysis import statistics
from marginlab.analysis.statistics import ALPHA

ONE_POINT = 0.01
Verdict = Literal["lowest", "worse", "equivalent", "undecided"]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows on which learners are scored.

    y: their labels. folds: (repeats, rows), each row's fold; all zero for a single test set.
    groups: for a single test set, rows that are not independent of each other.
    balanced: give every class present the same weight.
    """

    y: np.ndarray
    folds: np.ndarray
    groups: np.ndarray | None = None
    balanced: bool = False

    @cached_property
    def weights(self) -> np.ndarray:
        """Each row's share of the score."""
        weights = 1 / np.bincount(self.y)[self.y] if self.balanced else np.ones(len(self.y))
        return weights / weights.sum()

    @cached_property
    def blocks(self) -> np.ndarray:
        """The parts between which scores vary: folds, or else the groups of a single test set."""
        if self.folds.max() == 0 and self.groups is not None:
            return np.unique(self.groups, return_inverse=True)[1][None]
        return self.folds

    @cached_property
    def count(self) -> int:
        return int(self.blocks.max()) + 1


@dataclass(frozen=True)
class Pair:
    """The first learner's score less the second's. `p` is adjusted for all the pairs looked at.

    chances: that the first is better by over a point, that they are within one, and that it is worse.
    """

    first: int
    second: int
    difference: float
    interval: tuple[float, float]
    p: float
    identical: bool
    chances: tuple[float, float, float]

    @property
    def differs(self) -> bool:
        return self.p < ALPHA

    @property
    def equivalent(self) -> bool:
        return self.identical or max(map(abs, self.interval)) <= ONE_POINT


@dataclass(frozen=True)
class Judgement:
    """`order` runs from the lowest score up, the earlier learner first on a tie."""

    order: list[int]
    pairs: dict[tuple[int, int], Pair]

    def beats(self, first: int, second: int) -> bool:
        return (
            first != second and self.pairs[first, second].differs and self.pairs[first, second].difference < 0
        )

    def verdict(self, learner: int) -> Verdict:
        if learner == self.order[0]:
            return "lowest"
        pair = self.pairs[learner, self.order[0]]
        return "worse" if pair.differs else "equivalent" if pair.equivalent else "undecided"

    @property
    def winner(self) -> int | None:
        lowest, *rest = self.order
        return lowest if rest and all(self.beats(lowest, other) for other in rest) else None


def score(held: HeldOut, predictions: np.ndarray) -> Fraction:
    """The error, exactly, so that rounding breaks no tie. `predictions` is (repeats, rows)."""
    wrong = predictions != held.y
    if not held.balanced:
        return Fraction(int(wrong.sum()), wrong.size)
    rows, errors = np.bincount(held.y), np.bincount(held.y, wrong.sum(axis=0))
    rates = [Fraction(int(e), int(n) * len(wrong)) for e, n in zip(errors, rows, strict=True) if n]
    return sum(rates, Fraction()) / len(rates)


def interval(held: HeldOut, predictions: np.ndarray) -> tuple[float, float]:
    """The corrected t interval, widened wherever the exact binomial one reaches further."""
    error = float(score(held, predictions))
    rows = 1 / float(np.sum(held.weights**2))  # Kish's effective count; the plain count for equal weights.
    low, high = statistics.binomial_interval(error * rows, rows)
    if held.count > 1:
        # Repeats reshuffle the same rows, so they say no more about the error on other rows.
        spread = _between_blocks(held, predictions != held.y, _scarcity(held, predictions), held.count)
        reach = statistics.student_reach(held.count - 1) * spread
        low, high = min(low, error - reach), max(high, error + reach)
    return max(0.0, low), min(1.0, high)


def judge(held: HeldOut, predictions: Sequence[np.ndarray]) -> Judgement:
    """Every pair is tested, with Holm's correction, because the lowest is picked after looking."""
    scores = [score(held, each) for each in predictions]
    tested = [
        _compare(held, predictions, scores, first, second)
        for first, second in itertools.combinations(range(len(predictions)), 2)
    ]
    pairs = {}
    for pair, p in zip(tested, statistics.holm([pair.p for pair in tested]), strict=True):
        low, high = pair.interval
        pairs[pair.first, pair.second] = replace(pair, p=p)
        pairs[pair.second, pair.first] = Pair(
            pair.second, pair.first, -pair.difference, (-high, -low), p, pair.identical, pair.chances[::-1]
        )
    return Judgement(sorted(range(len(scores)), key=scores.__getitem__), pairs)


def _compare(
    held: HeldOut, predictions: Sequence[np.ndarray], scores: Sequence[Fraction], first: int, second: int
) -> Pair:
    if np.array_equal(predictions[first], predictions[second]):
        return Pair(first, second, 0.0, (0.0, 0.0), 1.0, True, (0.0, 1.0, 0.0))
    difference = float(scores[first] - scores[second])
    extra_errors = (predictions[first] != held.y).astype(float) - (predictions[second] != held.y)
    p, standard_error = _between_rows(held, extra_errors)
    degrees = max(1, len(held.y) - 1)
    reach = statistics.student_reach(degrees) * standard_error
    scarcity = max(_scarcity(held, predictions[first]), _scarcity(held, predictions[second]))
    if held.count > 1 and (spread := _between_blocks(held, extra_errors, scarcity)) > 1e-12:
        p = max(p, statistics.student_p(difference / spread, held.count - 1))
        if statistics.student_reach(held.count - 1) * spread > reach:
            standard_error, degrees = spread, held.count - 1
            reach = statistics.student_reach(degrees) * spread
    chances = statistics.posterior(difference, standard_error, degrees, ONE_POINT)
    return Pair(first, second, difference, (difference - reach, difference + reach), p, False, chances)


def _between_blocks(held: HeldOut, losses: np.ndarray, scarcity: float, count: int | None = None) -> float:
    """The standard error of a mean loss, from its spread over folds. One repeat's degrees go with it."""
    means = [
        np.bincount(blocks, held.weights * loss) / np.bincount(blocks, held.weights)
        for blocks, loss in zip(held.blocks, losses, strict=True)
    ]
    overlap = scarcity / (held.count - 1) if held.folds.max() > 0 else 0.0
    return statistics.corrected_standard_error(np.concatenate(means).tolist(), overlap, count)


def _scarcity(held: HeldOut, predictions: np.ndarray) -> float:
    """How many times smaller the training set effectively is, for the mistakes that this learner makes.

    How often it wrongly predicts a rare class rests on that class's few rows, which all folds share. A class
    is rare below a quarter of an even share; that constant was set by benchmarks/calibration.py.
    """
    counts = np.bincount(held.y, minlength=predictions.max() + 1)
    rarity = np.maximum(1, len(held.y) / (4 * np.count_nonzero(counts) * np.maximum(counts, 1)))
    mistakes = (predictions != held.y) * held.weights
    return float(np.average(rarity[predictions], weights=mistakes)) if mistakes.any() else 1.0


def _between_rows(held: HeldOut, extra_errors: np.ndarray) -> tuple[float, float]:
    """McNemar's p and the standard error of a difference, from the rows where only one learner errs.

    Wins and losses are plain counts with equal weights and one repeat, and effective counts otherwise.
    """
    weighted = extra_errors * held.weights
    wins, losses, squares = (
        float(part.sum()) / len(weighted)
        for part in (-weighted[weighted < 0], weighted[weighted > 0], weighted**2)
    )
    per_row = squares / (wins + losses) if squares else 1.0
    p = statistics.mcnemar_p(round(wins / per_row, 9), round(losses / per_row, 9))
    # Two more rows of the largest weight keep the interval honest when few rows, or none, differ.
    return p, math.sqrt(squares + 2 * float(held.weights.max()) ** 2)
