"""The SVM as a scikit-learn classifier."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from marginlab import InputError, UsageError
from marginlab.analysis.claims import Bound
from marginlab.kernels import Duel, Gram, KernelMachine
from marginlab.parameters import check_choice, check_number
from marginlab_svm.bounds import svm_bounds
from marginlab_svm.problem import pose
from marginlab_svm.solver import Solution, solve


class SVM(KernelMachine):
    """Minimises norm(w)^2 / 2 + C sum(slack), one against one for more than two classes.

    C: the cost of a unit of slack. `inf` asks for a hard margin.
    kernel, gamma, degree, coef0: see `marginlab.kernels.Kernel`. The default gamma suits the data's spread.
    loss: "hinge", or "squared_hinge" for squared slacks.
    class_weight: a factor on C for each label, or "balanced".
    tol: the largest violation of the optimality conditions that is left.
    max_iter: about the most steps in a duel. By default it grows with the rows.
    cache_size: megabytes of kernel rows to keep. Shrinking may use as much again.
    """

    ignores_origin = True
    checks_rounding = True
    duels_: list[Solution]  # type: ignore[assignment]

    def __init__(
        self,
        C: float = 1.0,
        kernel: Any = "rbf",
        gamma: float | str | None = None,
        degree: int = 3,
        coef0: float = 0.0,
        *,
        loss: str = "hinge",
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-3,
        max_iter: int | None = None,
        cache_size: float = 200,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.loss = loss
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row's weight is a factor on its C."""
        return self.fit_weighted(X, y, sample_weight)

    def check_parameters(self) -> None:
        check_number("C", self._cost, infinite=True)
        check_choice("loss", self.loss, ("hinge", "squared_hinge"))
        check_number("tol", self.tol)
        if self.tol >= 1:
            raise UsageError(f"tol must be below 1, the size of the margin, not {self.tol!r}.")
        if self.max_iter is not None:
            check_number("max_iter", self.max_iter, whole=True)

    def row_weights(self, y: np.ndarray, sample_weight: Any) -> np.ndarray:
        weights = (
            np.ones(len(y)) if sample_weight is None else _checked("sample_weight", sample_weight, len(y))
        )
        if self.class_weight is None:
            return weights
        classes, labels = np.unique(y, return_inverse=True)
        if isinstance(self.class_weight, Mapping):
            unknown = self.class_weight.keys() - set(classes.tolist())
            if unknown and not self.class_weight.keys() >= set(classes.tolist()):
                raise InputError(
                    f"class_weight names {unknown.pop()!r}, but the labels are {classes.tolist()}."
                )
            factors = [self.class_weight.get(label, 1.0) for label in classes.tolist()]
            return weights * _checked("class_weight", factors, len(classes))[labels]
        if self.class_weight != "balanced":
            raise UsageError(f"class_weight must be balanced or a weight a label, not {self.class_weight!r}.")
        totals = np.bincount(labels, weights)
        share = totals.sum() / np.count_nonzero(totals)
        return weights * share / np.where(totals > 0, totals, 1.0)[labels]

    @classmethod
    def solve_duel(cls, models: Sequence[Self], duel: Duel, gram: Gram) -> list[Solution]:
        """In order of C, since a solution stays feasible as the box grows and is a good place to start."""
        solutions: dict[int, Solution] = {}
        latest: dict[tuple[str, float], Solution] = {}
        for place, model in sorted(enumerate(models), key=lambda entry: entry[1]._cost):
            C, kind = model._cost, (model.loss, model.tol)
            shares = model.max_iter is None and math.inf > C
            start = latest.get(kind) if shares else None
            if start and start.bounded == 0 and model.loss == "hinge":
                solutions[place] = start  # No multiplier felt the bound, so a larger one changes nothing.
                continue
            problem = pose(duel.y, duel.weights, gram.diagonal, C, model.loss)
            solutions[place] = solve(problem, gram, model.tol, model.max_iter, start)
            if shares and solutions[place].converged:
                latest[kind] = solutions[place]
        return [solutions[place] for place in range(len(models))]

    @property
    def _cost(self) -> float:
        """C. On a command line, infinity arrives as a word."""
        return math.inf if self.C == "inf" else self.C

    @property
    def dual_objective_(self) -> float:
        """sum(alpha) - norm(w)^2 / 2 for the hinge loss, summed over duels."""
        return sum(duel.dual for duel in self.duels_)

    @property
    def n_iter_(self) -> int:
        """SMO steps, summed over duels."""
        return sum(duel.steps for duel in self.duels_)

    @property
    def margin_band_(self) -> float | None:
        """The margin of a row with y f(x) = 1. With more classes, each duel has its own."""
        return float(1 / (self.weight_norm_[0] * self.radius_)) if len(self.classes_) == 2 else None

    def bounds(self, X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
        return svm_bounds(self, X, y, delta)

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        """The duality gap is a share of the primal objective: the most that more work could still gain."""
        facts = super().fit_facts()
        primal = sum(duel.primal for duel in self.duels_)
        if 0 < primal < math.inf and not self.is_indefinite_:
            facts["dual objective"] = self.dual_objective_
            facts["duality gap"] = max(1 - self.dual_objective_ / primal, 0.0)
        facts["steps"] = self.n_iter_
        if self._cost == math.inf and any(duel.bounded for duel in self.duels_):
            facts["converged"] = False
            facts["note"] = (
                "The training rows are not separable with this kernel, or too narrowly to compute, "
                "so there is no hard margin. Give C a finite value."
            )
        elif not facts["converged"]:
            facts["note"] = (
                "The solver stopped short of the optimum. Scale the features, lower C or raise max_iter."
            )
        return facts


def _checked(name: str, values: Any, count: int) -> np.ndarray:
    weights = np.array(values, dtype=float)
    if weights.shape != (count,):
        raise InputError(f"{name} has shape {weights.shape}, but there are {count} rows.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"{name} must be finite and not negative.")
    if not weights.any():
        raise InputError(f"Every weight in {name} is zero.")
    return weights
