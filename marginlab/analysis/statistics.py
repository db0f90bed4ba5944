"""The textbook tests and intervals, each on plain numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # It loads `special` on first use.

ALPHA = 0.05
Z = 1.959963984540054  # The normal distribution's two-sided critical value at ALPHA.


@dataclass(frozen=True)
class StandardError:
    """An estimate's standard error, with the degrees of freedom of the t distribution that goes with it."""

    size: float
    degrees: float = 1e9

    @property
    def half_width(self) -> float:
        """How far the 95% interval reaches on each side."""
        return self.size * float(scipy.special.stdtrit(self.degrees, 1 - ALPHA / 2))

    def below(self, deviation: float) -> float:
        """Give the chance that the estimate's error is below `deviation`."""
        return float(scipy.special.stdtr(self.degrees, deviation / max(self.size, 1e-300)))

    def p(self, estimate: float) -> float:
        """Test that the truth is zero, on both sides."""
        return 2 * self.below(-abs(estimate))


def from_influences(influences: np.ndarray, factor: float, floor: float = 0.0) -> StandardError:
    """Estimate a standard error from rows' influences, of shape (repeats, rows).

    The variance is `factor` times the sum of their squares and `floor`. Satterthwaite's degrees of freedom
    are few where a few rows dominate.
    """
    squares = influences**2
    variance, fourth = float(squares.sum()) / len(squares) + floor, float(np.sum(squares**2)) / len(squares)
    return StandardError(math.sqrt(factor * variance), min(1e9, variance**2 / fourth) if fourth else 1e9)


def binomial_interval(errors: float, rows: float, alpha: float = ALPHA) -> tuple[float, float]:
    """Give the exact two-sided interval of Clopper and Pearson."""
    low = scipy.special.betaincinv(errors, rows - errors + 1, alpha / 2) if errors > 0 else 0.0
    high = scipy.special.betaincinv(errors + 1, rows - errors, 1 - alpha / 2) if errors < rows else 1.0
    return float(low), float(high)


def mcnemar_p(wins: float, losses: float) -> float:
    """Give a fair coin's chance of so uneven a split, either way, of the rows where two learners differ."""
    if wins == losses:
        return 1.0
    return min(1.0, float(2 * scipy.special.betainc(max(wins, losses), min(wins, losses) + 1, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false difference stays within the level."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def posterior(estimate: float, error: StandardError, region: float) -> tuple[float, float, float]:
    """Give the chances, under a flat prior, that the truth is below, within and above +-region."""
    below, above = error.below(-region - estimate), error.below(estimate - region)
    return below, max(0.0, 1 - below - above), above
