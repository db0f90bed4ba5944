"""The formulas of learning theory, each on plain numbers.

A bound on true error holds with probability 1 - delta over m independent rows, if its own conditions hold.
Nothing here can check those; `marginlab.analysis.claims` does. Mohri is Mohri, Rostamizadeh and Talwalkar's
Foundations of Machine Learning, second edition.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy

DELTA = 0.05
# The margins at which a Rademacher bound is tried. They are fixed beforehand, and share delta.
RHOS = 2.0 ** (-np.arange(40) / 4)


def held_out_bound(errors: int, rows: int, delta: float = DELTA) -> float:
    """Give the test-set bound: Clopper and Pearson's upper limit, for rows that played no part in a fit."""
    return float(scipy.special.betaincinv(errors + 1, rows - errors, 1 - delta)) if errors < rows else 1.0


def realisable_bound(d: int, m: int, delta: float = DELTA) -> float:
    """Bound the error of a classifier with no training error, from a class of VC dimension d <= m."""
    return 2 / m * (d * math.log2(2 * math.e * m / d) + math.log2(2 / delta))


def vapnik_bound(train_error: float, d: int, m: int, delta: float = DELTA) -> float:
    """Bound the error of any classifier from a class of VC dimension d <= m."""
    return train_error + math.sqrt((d * (math.log(2 * m / d) + 1) + math.log(4 / delta)) / m)


def finite_class_bound(train_error: float, log_size: float, m: int, delta: float = DELTA) -> float:
    """Bound the error of one of exp(log_size) classifiers, listed before the rows were seen."""
    a = (log_size - math.log(delta)) / m
    return train_error + a * (1 + math.sqrt(1 + 2 * train_error / a))


def ramp_loss(margins: np.ndarray, rho: float) -> float:
    """Average a cost that is 1 for an error, and falls evenly to 0 at a margin of rho."""
    return float(np.clip(1 - margins / rho, 0, 1).mean())


def grid_margin_bound(loss: float, complexity: float, rho: float, m: int, delta: float = DELTA) -> float:
    """Bound the error for every rho in RHOS at once, by a union over Mohri's Theorem 5.8."""
    return loss + 2 * complexity / rho + math.sqrt(math.log(len(RHOS) / delta) / (2 * m))


def rademacher_bound(margins: np.ndarray, complexity: float, delta: float = DELTA) -> tuple[float, float]:
    """Find the least `grid_margin_bound` for training margins in [-1, 1], and the rho that gives it."""
    return min(
        (grid_margin_bound(ramp_loss(margins, rho), complexity, rho, len(margins), delta), rho)
        for rho in RHOS.tolist()
    )


def massart_complexity(log_labellings: float, m: int) -> float:
    """Bound the Rademacher complexity of a class, or of any vote over it, by its growth function."""
    return math.sqrt(2 * log_labellings / m)


def gibbs_bound(margins: np.ndarray, mu: float, delta: float = DELTA) -> float:
    """Bound the error of weights drawn from a unit normal round mu w / norm(w) (Langford and Shawe-Taylor).

    A margin here is the cosine between the weights and the row, in the kernel's space.
    """
    m = len(margins)
    q = float(scipy.special.ndtr(-mu * margins).mean())
    budget = (mu**2 / 2 + math.log((m + 1) / delta)) / m
    return _last(
        lambda risk: scipy.special.rel_entr(q, risk) + scipy.special.rel_entr(1 - q, 1 - risk) <= budget, q
    )


def pac_bayes_bound(margins: np.ndarray, delta: float = DELTA) -> float:
    """Bound the trained classifier's error by twice the Gibbs bound: where it errs, so do half the draws."""
    mus = np.geomspace(0.1, 2 * math.sqrt(len(margins)), 80)
    return 2 * min(gibbs_bound(margins, mu, delta) for mu in mus.tolist())


def compression_bound(kept: int, errors: int, m: int, delta: float = DELTA) -> float:
    """Bound the error of a classifier that `kept` rows determine, and that makes `errors` on the others.

    It is the test-set bound with delta shared among all subsets, which is too small for a float to hold.
    """
    others, wrong = m - kept, np.arange(errors + 1)
    if errors >= others:
        return 1.0
    log_delta = math.log(delta / m) - _log_choose(m, kept)
    ways = _log_choose(others, wrong)

    def plausible(risk: float) -> bool:
        terms = ways + scipy.special.xlogy(wrong, risk) + scipy.special.xlog1py(others - wrong, -risk)
        return bool(np.logaddexp.reduce(terms) >= log_delta)

    return _last(plausible, errors / others)


def xi_alpha_estimate(alpha: np.ndarray, outputs: np.ndarray, spread: float) -> float:
    """Give Joachims's limit on an SVM's leave-one-out error, if some alpha is strictly between 0 and C.

    outputs: y f(x) for each row. spread: the largest K(x, x) less the least K(x, x').
    """
    return float(np.mean(2 * alpha * spread + np.maximum(0, 1 - outputs) >= 1))


def radius_margin_estimate(squared_radius: float, squared_norm: float, m: int) -> float:
    """Bound a hard-margin SVM's leave-one-out error. With a bias, it fails without the 4."""
    return 4 * squared_radius * squared_norm / m


def novikoff_bound(squared_radius: float, squared_norm: float) -> float:
    """Bound a perceptron's updates, if weights of this length give every row y f(x) >= 1.

    The bias counts in both: the radius is that of K + 1, and the norm includes b.
    """
    return squared_radius * squared_norm


def freund_schapire_bound(radius: float, shortfall: float, margin: float, passes: int = 1) -> float:
    """Bound its updates on any rows. `shortfall` is the norm of how far unit weights miss `margin`."""
    return ((radius + math.sqrt(passes) * shortfall) / margin) ** 2


def boosting_bound(errors: np.ndarray, theta: float = 0.0, steps: np.ndarray | None = None) -> np.ndarray:
    """Bound, after each round, the share of training rows with a margin of theta or less (Mohri, 7.7).

    With AdaBoost's own steps, ln((1 - e) / e) / 2, a round's factor at theta = 0 is 2 sqrt(e (1 - e)).
    """
    steps = np.log((1 - errors) / errors) / 2 if steps is None else steps
    with np.errstate(divide="ignore", over="ignore"):
        factors = np.logaddexp(np.log1p(-errors) - steps, np.log(errors) + steps) + theta * steps
        return np.exp(np.cumsum(factors))


def _log_choose(n: int, k: int | np.ndarray) -> np.ndarray:
    return scipy.special.gammaln(n + 1) - scipy.special.gammaln(k + 1) - scipy.special.gammaln(n - k + 1)


def _last(holds: Callable[[float], bool], low: float) -> float:
    """Find where a condition stops holding between `low` and 1, by bisection, erring upwards."""
    high = 1.0
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return high
