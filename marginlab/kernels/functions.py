"""The kernel functions, and the scale of gamma that suits a given dataset."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from marginlab.errors import InputError, UsageError
from marginlab.kernels.exponential import gaussian
from marginlab.parameters import check_choice, check_number

# Distances by matrix product put an error of about eps * gamma * radius^2 into the Gaussian's exponent.
# These are the largest gamma * radius^2 that each precision is trusted with.
REACH_32, REACH_64 = 2e3, 1e5


@dataclass(frozen=True)
class Kernel:
    """`kernel(A, B)` is the matrix of K(a, b) over the rows of A and B, in float64.

    form: "linear" for a.b, "poly" for (gamma a.b + coef0)^degree, "rbf" for exp(-gamma |a - b|^2), or a
        function of A and B.
    """

    form: str | Callable[[np.ndarray, np.ndarray], np.ndarray] = field(hash=False)  # Not all functions hash.
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        pairs = Pairs(self, np.asarray(B, dtype=float))
        return pairs.values(pairs.lift(np.asarray(A, dtype=float)))

    def diagonal(self, X: np.ndarray) -> np.ndarray:
        """K(x, x) for each row."""
        if self.form == "rbf":
            return np.ones(len(X))
        if callable(self.form):
            parts = np.split(X, range(64, len(X), 64))
            return np.concatenate([self(part, part).diagonal() for part in parts])
        return self.finish(_squared_lengths(X))

    def finish(self, measures: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Kernel values from `Pairs.measures`, which are overwritten unless there is an `out`."""
        out = measures if out is None else out
        if self.form == "rbf":
            return gaussian(measures, self.gamma, out)
        if self.form == "poly":
            with np.errstate(over="ignore"):
                measures = _power(self.gamma * measures + self.coef0, self.degree)
        if not np.isfinite(measures).all():
            raise InputError("The kernel gave values that are not finite. Scale the features.")
        np.copyto(out, measures)
        return out

    def is_indefinite(self, X: np.ndarray) -> bool:
        """Whether a sample of these rows proves that the kernel is no inner product."""
        if not callable(self.form) and (self.form != "poly" or self.coef0 >= 0):
            return False
        sample = X[:: math.ceil(len(X) / 400)]
        eigenvalues = np.linalg.eigvalsh(self(sample, sample))
        return bool(eigenvalues[0] < -1e-6 * abs(eigenvalues[-1]))


class Pairs:
    """Fixed rows B, laid out so that a block of kernel values against them costs one matrix product."""

    def __init__(self, kernel: Kernel, B: np.ndarray) -> None:
        self.kernel = kernel
        self.centre: np.ndarray | None = None
        self.right = B
        if kernel.form == "rbf":
            # |a - b|^2 = [a, |a|^2, 1] . [-2b, 1, |b|^2], which cancels badly far from the centre.
            centre = B.mean(axis=0)
            centred = B - centre
            lengths = _squared_lengths(centred)
            if kernel.gamma * lengths.max() <= REACH_64:
                self.centre, self.right = centre, _widen(-2 * centred, 1.0, lengths)

    def rough(self) -> "Pairs":
        """A float32 copy if the kernel and the data allow one, and otherwise these same pairs."""
        gamma = self.kernel.gamma
        if self.centre is None or gamma * self.right[:, -1].max() > REACH_32 or not 1e-20 < gamma < 1e20:
            return self
        single = copy.copy(self)
        single.right = self.right.astype(np.float32)
        return single

    def lift(self, A: np.ndarray) -> np.ndarray:
        """Rows in the form that `measures` and `values` take."""
        if self.centre is None:
            return A
        centred = A - self.centre
        return _widen(centred, _squared_lengths(centred), 1.0)

    def measures(self, left: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
        """What does not depend on gamma: squared distances, inner products, or a function's own values."""
        right = self.right[columns]
        if callable(self.kernel.form):
            block = np.array(self.kernel.form(left, right), dtype=float, order="C")
            if block.shape != (len(left), len(right)):
                raise InputError(
                    f"The kernel function returned shape {block.shape} for {len(left)} and {len(right)} "
                    "rows. It must take two matrices and return a value for each pair of rows."
                )
            return block
        if self.kernel.form == "rbf" and self.centre is None:
            return cdist(left, right, "sqeuclidean")
        return left @ right.T

    def values(self, left: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
        return self.kernel.finish(self.measures(left, columns))


def make_kernel(
    form: Any, gamma: Any, degree: Any, coef0: Any, X: np.ndarray, weights: np.ndarray | None = None
) -> Kernel:
    """Check an estimator's kernel parameters, and settle a gamma that depends on the training rows X."""
    if not callable(form):
        check_choice("kernel", form, ("linear", "poly", "rbf"))
    check_number("degree", degree, whole=True)
    if not (isinstance(coef0, Real) and math.isfinite(coef0)):
        raise UsageError(f"coef0 must be a number, not {coef0!r}.")
    if gamma is None:
        gamma = _natural_gamma(form, X, weights)
    elif gamma == "scale":
        entry_weights = None if weights is None else np.repeat(weights, X.shape[1])
        gamma = _natural_gamma("rbf", X.reshape(-1, 1), entry_weights) / X.shape[1]
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    check_number("gamma", gamma)
    if form == "poly":
        return Kernel(form, float(gamma), int(degree), float(coef0))
    return Kernel(form, float(gamma)) if form == "rbf" else Kernel(form)


def gamma_grid(form: str, X: np.ndarray, factors: Sequence[float]) -> list[float]:
    """Multiples of the default gamma for these rows, to two significant digits."""
    natural = _natural_gamma(form, X, None)
    return [float(f"{factor * natural:.2g}") for factor in factors]


def _natural_gamma(form: Any, X: np.ndarray, weights: np.ndarray | None) -> float:
    """One over the total variance or, for a polynomial, over the mean of |x|^2; 1 for constant data."""
    if form != "poly":
        X = X - X[0]  # Makes a constant column exactly zero, where its mean alone would leave rounding.
        X -= np.average(X, axis=0, weights=weights)
    spread = float(np.average(_squared_lengths(X), weights=weights))
    if not math.isfinite(spread):
        raise InputError("The features are too large to square. Scale them.")
    return 1 / spread if spread > 1e-300 else 1.0


def _squared_lengths(X: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", X, X)


def _widen(X: np.ndarray, first: Any, second: Any) -> np.ndarray:
    wide = np.empty((len(X), X.shape[1] + 2))
    wide[:, :-2], wide[:, -2], wide[:, -1] = X, first, second
    return wide


def _power(base: np.ndarray, degree: int) -> np.ndarray:
    """By repeated squaring, which is many times faster than numpy's general power."""
    if degree == 1:
        return base
    half = _power(base * base, degree // 2)
    return half * base if degree % 2 else half
