"""The perceptron as a classifier in plain NumPy, which is what a comparison runs."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from marginlab import UsageError
from marginlab.analysis.claims import Bound
from marginlab.kernels import DenseGram, Duel, Gram, KernelCore, field_of
from marginlab.parameters import check_choice, check_number
from marginlab_perceptron.bounds import error_bounds, update_bounds
from marginlab_perceptron.orders import visiting_orders
from marginlab_perceptron.training import PerceptronFit, train

WORK, TRIAL_WORK = 20_000**2, 10_000**2
FLOAT32_ROWS = 10_000  # Larger duels compute their kernel rows in float32, which is twice as fast.


class PerceptronCore(KernelCore):
    """A kernel perceptron, which updates on every row with y f(x) <= 0 until a pass has none.

    Args:
        kernel: "rbf", "poly", "linear", or a function of two matrices. See `marginlab.kernels.Kernel`.
        gamma: The scale of "rbf" and "poly": a number, "scale" or "auto". None suits the rows' spread.
        degree, coef0: The power and the constant term of "poly".
        max_iter: The most passes. By default 1000 for a small duel, falling to 5 for a very large one.
        shuffle: Whether to visit the rows in a new order each pass.
        average: Whether to use the mean of all the hypotheses along the way, which is steadier on noisy data.
        dual: False keeps w itself, and needs the linear kernel. The updates are the same.
        random_state: The whole number that seeds the shuffle. None means 0.
        cache_size: Megabytes of kernel rows to keep.

    Attributes:
        classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, weight_norm_,
            kernel_, radius_, is_indefinite_: See `marginlab.kernels.KernelCore`.
        duels_: A `PerceptronFit` for each pair of classes, with its `coef`, `updates` and `passes`.
        n_updates_: The updates, summed over duels.
        n_iter_: The passes of the longest duel, a last clean one included.
    """

    accepts_sparse = True
    _float32_rows_if_averaged = 2000  # An average hardly feels one update more or less.

    def __init__(
        self,
        kernel: Any = "rbf",
        gamma: float | str | None = None,
        degree: int = 3,
        coef0: float = 0.0,
        max_iter: int | None = None,
        shuffle: bool = True,
        *,
        average: bool = False,
        dual: bool = True,
        random_state: int | None = 0,
        cache_size: float = 200,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.average = average
        self.dual = dual
        self.random_state = random_state
        self.cache_size = cache_size

    def check_parameters(self) -> None:
        if self.max_iter is not None:
            check_number("max_iter", self.max_iter, whole=True)
        for name in ("shuffle", "average", "dual"):
            check_choice(name, getattr(self, name), (True, False))
        if not self.dual and self.kernel != "linear":
            raise UsageError("The primal form (dual=False) needs kernel=linear.")
        seed = self.random_state
        if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
            raise UsageError(f"random_state must be a whole number from 0 up, not {seed!r}.")

    @classmethod
    def solve_duel(cls, models: Sequence[Self], duel: Duel, gram: Gram) -> list[PerceptronFit]:
        return [model._train_duel(duel, gram) for model in models]

    def allows_float32(self, weights: np.ndarray) -> bool:
        most_rows = self._float32_rows_if_averaged if self.average else FLOAT32_ROWS
        return self.is_trial_fit or len(weights) > most_rows

    def _train_duel(self, duel: Duel, gram: Gram) -> PerceptronFit:
        rows = len(duel.y)
        # On noisy data a pass costs about rows^2, so this gives all but very large duels the same work.
        work = TRIAL_WORK if self.is_trial_fit else WORK
        passes = self.max_iter or min(max(work // rows**2, 5), 1000)
        seed = int(self.random_state or 0) if self.shuffle else None
        orders = visiting_orders(rows, passes, seed, batched=isinstance(gram, DenseGram))
        return train(duel, gram, orders, self.dual, self.average)

    @property
    def n_updates_(self) -> int:
        return int(field_of(self.duels_, "updates").sum())

    @property
    def n_iter_(self) -> int:
        return int(field_of(self.duels_, "passes").max())

    def bounds(self, X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
        """Return the bounds on true error of a two-class fit to X and y, at confidence 1 - delta."""
        return error_bounds(self, X, y, delta)

    def training_bounds(self, X: np.ndarray, y: np.ndarray) -> list[Bound]:
        """Return the bounds on the updates of a two-class fit to X and y."""
        return update_bounds(self, X, y)

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        """Describe the fit. An average is useful with no clean pass, so it has no convergence to report."""
        facts = {"updates": self.n_updates_, "passes": self.n_iter_} | super().fit_facts()
        if self.average:
            del facts["converged"]
        return facts
