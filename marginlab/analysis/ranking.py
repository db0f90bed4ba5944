"""Comparing learners across datasets by their ranks, after Demšar (2006)."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy  # It loads `special` on first use.

from marginlab.analysis.statistics import ALPHA, holm

Score = Fraction | float


@dataclass(frozen=True)
class Friedman:
    """`f` is Iman and Davenport's statistic. It is None, for infinite, when every dataset ranks alike."""

    mean_ranks: list[float]
    chi2: float
    f: float | None
    p: float


def ranks(scores: Sequence[Score]) -> list[Fraction]:
    """1 for the lowest. Ties share the mean of their places."""
    return [
        sum(other < score for other in scores) + Fraction(sum(other == score for other in scores) + 1, 2)
        for score in scores
    ]


def friedman(table: Sequence[Sequence[Score]]) -> Friedman:
    """`table` has a row a dataset and a column a learner."""
    n, k = len(table), len(table[0])
    means = [sum(column, Fraction()) / n for column in zip(*map(ranks, table), strict=True)]
    chi2 = Fraction(12 * n, k * (k + 1)) * (sum(mean**2 for mean in means) - Fraction(k * (k + 1) ** 2, 4))
    f = None if chi2 == n * (k - 1) else float((n - 1) * chi2 / (n * (k - 1) - chi2))
    p = 0.0 if f is None else float(scipy.special.fdtrc(k - 1, (k - 1) * (n - 1), f))
    # The F approximation can promise more than the data can give: no result is rarer than full agreement.
    return Friedman(
        [float(mean) for mean in means], float(chi2), f, max(p, math.exp((1 - n) * math.lgamma(k + 1)))
    )


def critical_difference(learners: int, datasets: int) -> float:
    """Nemenyi's least difference in mean rank."""
    from scipy.stats import studentized_range

    q = studentized_range.ppf(1 - ALPHA, learners, np.inf) / math.sqrt(2)
    return float(q * math.sqrt(learners * (learners + 1) / (6 * datasets)))


def wilcoxon_p(differences: Sequence[Score]) -> float:
    """The exact two-sided signed-rank test, ties included. Zeros are dropped."""
    differences = [difference for difference in differences if difference]
    doubled = [int(2 * rank) for rank in ranks([max(each, -each) for each in differences])]
    chance = np.zeros(sum(doubled) + 1)  # Of each sum of doubled ranks, when signs are tossed by a coin.
    chance[0] = 1
    for rank in doubled:
        chance = (chance + np.roll(chance, rank)) / 2
    positive = sum(rank for rank, difference in zip(doubled, differences, strict=True) if difference > 0)
    return min(1.0, 2 * float(chance[: min(positive, sum(doubled) - positive) + 1].sum()))


def pairwise_p(table: Sequence[Sequence[Score]]) -> dict[tuple[int, int], float]:
    """Wilcoxon's test for each pair of learners, adjusted by Holm's method."""
    pairs = list(itertools.combinations(range(len(table[0])), 2))
    p_values = [wilcoxon_p([row[i] - row[j] for row in table]) for i, j in pairs]
    return dict(zip(pairs, holm(p_values), strict=True))


def datasets_needed(learners: int) -> int:
    """The fewest datasets on which a pair could differ, were one of the two ahead on every dataset."""
    return math.floor(math.log2(learners * (learners - 1) / ALPHA)) + 1
