"""Comparing learners across datasets by their ranks, after Demšar (2006)."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy  # It loads `special` on first use.

from marginlab.analysis.statistics import ALPHA, holm


@dataclass(frozen=True)
class Friedman:
    """The result of Friedman's test. `f`, Iman and Davenport's statistic, is None where it is infinite."""

    mean_ranks: list[float]
    chi2: float
    f: float | None
    p: float


def ranks(scores: Sequence[float]) -> list[Fraction]:
    """Rank scores from 1 for the lowest. Ties share the mean of their places."""
    return [
        sum(other < score for other in scores) + Fraction(sum(other == score for other in scores) + 1, 2)
        for score in scores
    ]


def friedman(table: Sequence[Sequence[float]]) -> Friedman:
    """Test whether learners' mean ranks differ, allowing for ties. `table` has a row for each dataset."""
    n, k = len(table), len(table[0])
    ranked = [ranks(row) for row in table]
    means = [sum(column, Fraction()) / n for column in zip(*ranked, strict=True)]
    middle = Fraction(k + 1, 2)
    spread = sum((rank - middle) ** 2 for row in ranked for rank in row)
    chi2 = (k - 1) * n**2 * sum((mean - middle) ** 2 for mean in means) / (spread or 1)
    f = None if chi2 == n * (k - 1) else float((n - 1) * chi2 / (n * (k - 1) - chi2))
    p = 0.0 if f is None else float(scipy.special.fdtrc(k - 1, (k - 1) * (n - 1), f))
    # The F approximation can promise more than the data can give: no result is rarer than full agreement.
    log_orders = [
        math.lgamma(k + 1) - sum(math.lgamma(t + 1) for t in Counter(row).values()) for row in ranked
    ]
    least = math.exp(max(log_orders) - sum(log_orders))
    return Friedman([float(mean) for mean in means], float(chi2), f, max(p, least))


def critical_difference(learners: int, datasets: int) -> float:
    """Give Nemenyi's least difference in mean rank."""
    from scipy.stats import studentized_range

    q = studentized_range.ppf(1 - ALPHA, learners, np.inf) / math.sqrt(2)
    return float(q * math.sqrt(learners * (learners + 1) / (6 * datasets)))


def wilcoxon_p(differences: Sequence[float]) -> float:
    """Run the exact two-sided signed-rank test, ties included. Zeros are dropped."""
    differences = [rounded for each in differences if (rounded := round(each, 10))]
    doubled = [int(2 * rank) for rank in ranks([max(each, -each) for each in differences])]
    chance = np.zeros(sum(doubled) + 1)  # Of each sum of doubled ranks, when signs are tossed by a coin.
    chance[0] = 1
    for rank in doubled:
        chance = (chance + np.roll(chance, rank)) / 2
    positive = sum(rank for rank, difference in zip(doubled, differences, strict=True) if difference > 0)
    return min(1.0, 2 * float(chance[: min(positive, sum(doubled) - positive) + 1].sum()))


def pairwise_p(
    table: Sequence[Sequence[float]], pairs: Sequence[tuple[int, int]] = ()
) -> dict[tuple[int, int], float]:
    """Run Wilcoxon's test for these pairs of learners, or for all, adjusted by Holm's method."""
    pairs = pairs or list(itertools.combinations(range(len(table[0])), 2))
    p_values = [wilcoxon_p([row[i] - row[j] for row in table]) for i, j in pairs]
    return dict(zip(pairs, holm(p_values), strict=True))


def datasets_needed(pairs: int) -> int:
    """Count the fewest datasets on which one of so many pairs could differ, were one side always ahead."""
    return math.floor(math.log2(2 * pairs / ALPHA)) + 1
