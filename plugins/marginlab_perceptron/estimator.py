"""The perceptron as a scikit-learn classifier."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from marginlab import UsageError
from marginlab.analysis.claims import Bound
from marginlab.kernels import Duel, Gram, KernelMachine
from marginlab.parameters import check_choice, check_number
from marginlab_perceptron.bounds import error_bounds, update_bounds
from marginlab_perceptron.orders import visiting_orders
from marginlab_perceptron.training import Training, train


class Perceptron(KernelMachine):
    """Updates on every row with y f(x) <= 0, until a pass has none. One against one for more classes.

    kernel, gamma, degree, coef0: see `marginlab.kernels.Kernel`. The default gamma suits the data's spread.
    max_iter: the most passes. By default 1000 for a small duel, falling to 5 for a very large one.
    shuffle: visit the rows in a new order each pass, drawn from the whole number `random_state`.
    average: use the mean of all the hypotheses along the way, which is steadier on noisy data.
    dual: False keeps w itself, and needs the linear kernel. The updates are the same.
    cache_size: megabytes of kernel rows to keep. Tuning may use as much again.
    """

    duels_: list[Training]  # type: ignore[assignment]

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
    def solve_duel(cls, models: Sequence[Self], duel: Duel, gram: Gram) -> list[Training]:
        return [model._train_duel(duel, gram) for model in models]

    def _train_duel(self, duel: Duel, gram: Gram) -> Training:
        rows = len(duel.y)
        # On noisy data a pass costs about rows^2, so this gives all but very large duels the same work.
        passes = self.max_iter or min(max(400_000_000 // rows**2, 5), 1000)
        orders = visiting_orders(rows, passes, int(self.random_state or 0) if self.shuffle else None)
        return train(duel, gram, orders, self.dual, self.average)

    @property
    def n_updates_(self) -> int:
        """Updates, summed over duels."""
        return sum(duel.updates for duel in self.duels_)

    @property
    def n_iter_(self) -> int:
        """Passes of the longest duel, a last clean one included."""
        return max(duel.passes for duel in self.duels_)

    def bounds(self, X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
        return error_bounds(self, X, y, delta)

    def training_bounds(self, X: np.ndarray, y: np.ndarray) -> list[Bound]:
        return update_bounds(self, X, y)

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        return {"updates": self.n_updates_, "passes": self.n_iter_} | super().fit_facts()
