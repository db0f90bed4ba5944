"""The kernel functions, and the scale of gamma that suits a given dataset."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from marginlab.arrays import dense
from marginlab.errors import InputError, UsageError
from marginlab.kernels.exponential import gaussian
from marginlab.kernels.sparse import Matrix, SplitRows, split_columns, squared_lengths
from marginlab.parameters import check_choice, check_number

# Distances by matrix product put an error of about eps * gamma * radius^2 into the Gaussian's exponent.
# These are the largest gamma * radius^2 that each precision is trusted with.
REACH_32, REACH_64 = 2e3, 1e5
TILE_ROWS, TILE_COLUMNS = 128, 1024  # A tile stays in the processor's cache between its product and its use.


@dataclass(frozen=True)
class Kernel:
    """`kernel(A, B)` is the matrix of K(a, b) over the rows of A and B, dense or sparse, in float64.

    form: "linear" for a.b, "poly" for (gamma a.b + coef0)^degree, "rbf" for exp(-gamma |a - b|^2), or a
        function of A and B.
    """

    form: str | Callable[[np.ndarray, np.ndarray], np.ndarray] = field(hash=False)  # Not all functions hash.
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __call__(self, A: Matrix, B: Matrix) -> np.ndarray:
        A, B = (csr_array(X, dtype=float) if issparse(X) else np.asarray(X, dtype=float) for X in (A, B))
        pairs = Pairs(self, B)
        return pairs.values(pairs.lift(A))

    def diagonal(self, X: Matrix) -> np.ndarray:
        """Return K(x, x) for each row."""
        if self.form == "rbf":
            return np.ones(X.shape[0])
        if callable(self.form):
            parts = (X[start : start + 64] for start in range(0, X.shape[0], 64))
            return np.concatenate([self(part, part).diagonal() for part in parts])
        return self.finish(squared_lengths(X))

    def finish(self, measures: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Turn `Pairs.measures` into kernel values. They are overwritten unless there is an `out`."""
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

    @property
    def is_inner_product(self) -> bool:
        """Whether its form alone guarantees that no squared norm is negative."""
        return not callable(self.form) and (self.form != "poly" or self.coef0 >= 0)

    def is_indefinite(self, X: Matrix) -> bool:
        """Tell whether a sample of these rows proves that the kernel is no inner product."""
        if self.is_inner_product:
            return False
        sample = X[:: math.ceil(X.shape[0] / 400)]
        eigenvalues = np.linalg.eigvalsh(self(sample, sample))
        return bool(eigenvalues[0] < -1e-6 * abs(eigenvalues[-1]))


class Pairs:
    """Fixed rows B, laid out so that a block of kernel values against them costs one matrix product."""

    def __init__(self, kernel: Kernel, B: Matrix) -> None:
        self.kernel = kernel
        self.dtype: np.dtype[Any] = np.dtype(np.float64)
        self.centre: np.ndarray | None = None
        self.columns = None if callable(kernel.form) else split_columns(B)
        self._tiles: dict[tuple[int, int], SplitRows] = {}
        common = self._common(B)
        if kernel.form != "rbf":
            self.right = self._joined(common, B, 1)
            return
        # |a - b|^2 = [a, |a|^2, 1] . [-2b, 1, |b|^2], which cancels badly far from the centre.
        self.centre = common.mean(axis=0)
        centred, lengths = self._centred(B)
        self.reach = kernel.gamma * lengths.max()
        if self.reach <= REACH_64 or issparse(B):
            self.right = self._joined(_widen(-2 * centred, 1.0, lengths), B, -2)
        else:
            self.centre, self.columns, self.right = None, None, B

    def as_float32(self) -> "Pairs":
        """Return a float32 copy if the kernel and the data allow one, and otherwise these same pairs."""
        if self.centre is None or self.reach > REACH_32 or not 1e-20 < self.kernel.gamma < 1e20:
            return self
        single = copy.copy(self)
        single.dtype, single.right, single._tiles = np.dtype(np.float32), self.right.astype(np.float32), {}
        return single

    def tile_shape(self, rows: int) -> tuple[int, int]:
        """Return the height and width of the tiles in which to compute values for so many rows."""
        if self.columns is None:
            return TILE_ROWS, TILE_COLUMNS * max(1, TILE_ROWS // rows)
        stretch = 8 if len(self.columns[0]) < 8 else 1  # Wide tiles suit an inverted index, but not BLAS.
        return TILE_ROWS // stretch, TILE_COLUMNS * stretch

    def lift(self, A: Matrix) -> Any:
        """Put rows in the form that `measures` and `values` take."""
        common = self._common(A) if self.centre is None else _widen(*self._centred(A), 1.0)
        return self._joined(common.astype(self.dtype, copy=False), A, 1)

    def measures(self, left: Any, columns: Any = slice(None)) -> np.ndarray:
        """Compute what does not depend on gamma: squared distances, inner products or a function's values."""
        right = self.right[columns]
        if self.columns is not None and isinstance(columns, slice):
            # A tile is kept, so that its inverted index serves again.
            right = self._tiles.setdefault((columns.start, columns.stop), right)
        if callable(self.kernel.form):
            block = np.array(self.kernel.form(left, right), dtype=float, order="C")
            if block.shape != (len(left), len(right)):
                raise InputError(
                    f"The kernel function returned shape {block.shape} for {len(left)} and {len(right)} "
                    "rows. It must take two matrices and return a value for each pair of rows."
                )
            return block
        if self.kernel.form == "rbf" and self.centre is None:
            from scipy.spatial.distance import cdist  # Slow to import, and seldom needed.

            return cdist(left, right, "sqeuclidean")
        return left @ right.T if self.columns is None else left.products(right)

    def values(self, left: Any, columns: Any = slice(None)) -> np.ndarray:
        """Compute K between lifted rows and `B[columns]`."""
        return self.kernel.finish(self.measures(left, columns))

    def _common(self, X: Matrix) -> np.ndarray:
        return dense(X if self.columns is None else X[:, self.columns[0]])

    def _centred(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Return the common columns less their centre, and the squared lengths of the rows so shifted."""
        centred = self._common(X) - self.centre
        lengths = squared_lengths(centred)
        if self.columns is not None:
            is_rare = np.ones(X.shape[1])
            is_rare[self.columns[0]] = 0
            lengths += (X * X) @ is_rare
        return centred, lengths

    def _joined(self, common: np.ndarray, X: Matrix, factor: float) -> Any:
        if self.columns is None:
            return common
        return SplitRows(common, factor * csr_array(X[:, self.columns[1]]), np.arange(len(common)))


def make_kernel(
    form: Any, gamma: Any, degree: Any, coef0: Any, X: Matrix, weights: np.ndarray | None = None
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
        gamma = _natural_gamma("rbf", X, weights, pooled=True)
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    check_number("gamma", gamma)
    if form == "poly":
        return Kernel(form, float(gamma), int(degree), float(coef0))
    return Kernel(form, float(gamma)) if form == "rbf" else Kernel(form)


def gamma_grid(form: str, X: Matrix, factors: Sequence[float]) -> list[float]:
    """Return multiples of the default gamma for these rows, to two significant digits."""
    natural = _natural_gamma(form, X, None)
    return [float(f"{factor * natural:.2g}") for factor in factors]


def _natural_gamma(form: Any, X: Matrix, weights: np.ndarray | None, pooled: bool = False) -> float:
    """Return one over the total variance or, for a polynomial, over the mean of |x|^2; 1 for constant data.

    With `pooled`, variance is taken about the mean of all the values, not each column's own.
    """
    shares = np.full(X.shape[0], 1 / X.shape[0]) if weights is None else weights / weights.sum()
    if form != "poly" and not issparse(X):
        X = X - (X[0, 0] if pooled else X[0])  # Makes constant data exactly zero, free of rounding.
    spread = square = float(shares @ squared_lengths(X))
    if not math.isfinite(square):
        raise InputError("The features are too large to square. Scale them.")
    if form != "poly":
        mean = shares @ X
        spread -= mean.sum() ** 2 / len(mean) if pooled else mean @ mean
    return 1 / float(spread) if spread > max(1e-13 * square, 1e-300) else 1.0


def _widen(X: np.ndarray, first: Any, second: Any) -> np.ndarray:
    wide = np.empty((len(X), X.shape[1] + 2))
    wide[:, :-2], wide[:, -2], wide[:, -1] = X, first, second
    return wide


def _power(base: np.ndarray, degree: int) -> np.ndarray:
    """Raise to a power by repeated squaring, which is many times faster than numpy's general power."""
    if degree == 1:
        return base
    half = _power(base * base, degree // 2)
    return half * base if degree % 2 else half
