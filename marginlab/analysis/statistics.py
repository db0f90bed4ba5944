"""The textbook tests and intervals, each on plain numbers."""

import math
from collections.abc import Sequence

import numpy as np
import scipy  # It loads `special` on first use.

ALPHA = 0.05


def binomial_interval(errors: float, rows: float, alpha: float = ALPHA) -> tuple[float, float]:
    """The exact two-sided interval of Clopper and Pearson."""
    low = scipy.special.betaincinv(errors, rows - errors + 1, alpha / 2) if errors > 0 else 0.0
    high = scipy.special.betaincinv(errors + 1, rows - errors, 1 - alpha / 2) if errors < rows else 1.0
    return float(low), float(high)


def corrected_standard_error(
    scores: Sequence[float], test_to_train: float, count: int | None = None
) -> float:
    """Nadeau and Bengio's allowance for training sets that overlap.

    `count` is how many of the scores are taken to be fresh evidence: by default, all.
    """
    return math.sqrt((1 / (count or len(scores)) + test_to_train) * float(np.var(scores, ddof=1)))


def student_p(t: float, degrees: int) -> float:
    """Two-sided."""
    return float(2 * scipy.special.stdtr(degrees, -abs(t)))


def student_reach(degrees: int) -> float:
    """How many standard errors a 95% interval reaches on each side."""
    return float(scipy.special.stdtrit(degrees, 1 - ALPHA / 2))


def mcnemar_p(wins: float, losses: float) -> float:
    """Exact, two-sided: a fair coin's chance of so uneven a split of the rows where learners differ."""
    if wins == losses:
        return 1.0
    return min(1.0, float(2 * scipy.special.betainc(max(wins, losses), min(wins, losses) + 1, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values adjusted so that the chance of any false difference stays within the level."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def posterior(mean: float, standard_error: float, degrees: int, region: float) -> tuple[float, float, float]:
    """The Bayesian correlated t-test: the chances that a difference is below, within and above +-region."""
    below = float(scipy.special.stdtr(degrees, (-region - mean) / standard_error))
    above = float(scipy.special.stdtr(degrees, (mean - region) / standard_error))
    return below, max(0.0, 1 - below - above), above
