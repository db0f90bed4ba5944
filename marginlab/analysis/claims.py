"""What a learner's `bounds` returns, and the bounds that whole families share, each with its conditions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from marginlab.analysis import bounds, capacity

Kind = Literal["guarantee", "estimate", "training"]

FLOAT_BITS = 64
# A bound on two-class error says something only below the error of a coin.
COIN = 0.5


@dataclass(frozen=True)
class Bound:
    """One limit that a learner claims, or the reason why it cannot.

    Attributes:
        name: What the report calls it.
        value: A fraction, or None where it does not apply.
        reason: Why it does not apply, or else what it rests on, in a few words.
        kind: A guarantee limits true error with a stated confidence, an estimate has no confidence level, and
            a training bound is a certainty about the training itself.
        measured, unit: For a training bound, what really happened, and what it counts if that is not error.
        curve, measured_curve: The bound and what happened after each round, if there are rounds.
    """

    name: str
    value: float | None
    reason: str = ""
    kind: Kind = "guarantee"
    measured: float | None = None
    unit: str = "error"
    curve: list[float] = field(default_factory=list)
    measured_curve: list[float] = field(default_factory=list)


def is_vacuous(claim: Bound) -> bool:
    """Tell whether a bound on error promises no more than a coin would."""
    return claim.unit == "error" and claim.value is not None and claim.value >= COIN


def as_estimates(claims: Iterable[Bound], why: str) -> list[Bound]:
    """Turn guarantees into estimates of the same value, because a condition fails."""
    return [
        replace(claim, kind="estimate", reason=f"no guarantee, since {why}")
        if claim.kind == "guarantee" and claim.value is not None
        else claim
        for claim in claims
    ]


def vc_bounds(margins: np.ndarray, d: int | None, delta: float, why_none: str = "") -> list[Bound]:
    """Make the VC bounds from training margins, and a VC dimension or a limit on it. None is infinity."""
    m, error = len(margins), float(np.mean(margins <= 0))
    if d is None or d > m:
        why = f"VC dimension up to {d:,}, above the {m:,} rows" if d else "the VC dimension is infinite"
        return [Bound(name, None, why_none or why) for name in ("realisable VC", "Vapnik")]
    growth = f"VC dimension {d:,}, up to 10^{math.ceil(capacity.log_growth(m, d) / math.log(10))} labellings"
    return [
        Bound("realisable VC", None, "it needs no training error")
        if error
        else Bound("realisable VC", bounds.realisable_bound(d, m, delta), f"VC dimension {d:,}"),
        Bound("Vapnik", bounds.vapnik_bound(error, d, m, delta), growth),
    ]


def finite_class(margins: np.ndarray, bits: int, delta: float) -> Bound:
    """Make the bound for a classifier that fits in so many bits, and so is one of a finite class."""
    value = bounds.finite_class_bound(float(np.mean(margins <= 0)), bits * math.log(2), len(margins), delta)
    return Bound("finite class", value, f"it fits in {bits:,} bits")


def rademacher(margins: np.ndarray, complexity: float, delta: float) -> Bound:
    """Make the bound from training margins in [-1, 1], and the complexity of the functions behind them."""
    value, rho = bounds.rademacher_bound(margins, complexity, delta)
    return Bound("Rademacher margin", value, f"at margin {rho:.2g}")


def compression(margins: np.ndarray, kept: np.ndarray, delta: float) -> Bound:
    """Make the compression bound. `kept` lists the rows that would give the same classifier on their own."""
    m = len(margins)
    if len(kept) == m:
        return Bound("compression", None, "it depends on every training row")
    errors = int((np.delete(margins, kept) <= 0).sum())
    value = bounds.compression_bound(len(kept), errors, m, delta)
    return Bound("compression", value, f"{len(kept):,} of {m:,} rows determine it")


def kernel_bounds(machine: Any, X: np.ndarray, outputs: np.ndarray, delta: float, own: Bound) -> list[Bound]:
    """List the guarantees of a fitted two-class `KernelMachine`. `outputs` is y f(x) on its training rows X.

    `own` is its compression bound, which like the margin bounds needs a kernel that was fixed beforehand.
    """
    kernel, p = machine.kernel_, X.shape[1]
    if callable(kernel.form):
        claims = vc_bounds(outputs, None, delta, "this kernel's VC dimension is unknown")
    else:
        d = capacity.kernel_dimension(kernel.form, p, kernel.degree, kernel.coef0)
        claims = vc_bounds(outputs, d, delta)
    if kernel.form == "linear":
        claims.append(finite_class(outputs, FLOAT_BITS * (p + 1), delta))
    else:
        claims.append(Bound("finite class", None, "it is made of training rows"))
    by_kernel = [*_kernel_margin_bounds(machine, X, outputs, delta), own]
    if kernel.form in ("rbf", "poly") and not (isinstance(machine.gamma, Real) or machine.gamma == "auto"):
        by_kernel = as_estimates(by_kernel, "gamma came from the training rows")
    return claims + by_kernel


def _kernel_margin_bounds(machine: Any, X: np.ndarray, outputs: np.ndarray, delta: float) -> list[Bound]:
    """Make the margin bounds. The theorems know no bias, so they get the kernel K + 1, whose weights hold b.

    A margin is the cosine between the weights and the row. Both then have unit length, so the Rademacher
    complexity is at most 1 / sqrt(m) for any positive semidefinite kernel.
    """
    kernel = machine.kernel_
    norm = math.hypot(machine.weight_norm_[0], machine.intercept_[0])
    if kernel.is_indefinite(X) or not norm > 0:
        why = "norm(w) vanishes" if norm == 0 else "the kernel is indefinite"
        return [Bound(name, None, why) for name in ("Rademacher margin", "PAC-Bayes")]
    cosines = outputs / (norm * np.sqrt(kernel.diagonal(X) + 1))
    value = bounds.pac_bayes_bound(cosines, delta)
    return [
        rademacher(cosines, 1 / math.sqrt(len(outputs)), delta),
        Bound("PAC-Bayes", value, f"twice the Gibbs classifier's {value / 2:.1%}"),
    ]
