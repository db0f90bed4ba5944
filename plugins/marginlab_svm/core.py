"""The SVM as a classifier in plain NumPy, which is what a comparison runs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from marginlab import InputError, UsageError
from marginlab.analysis.claims import Bound
from marginlab.kernels import DENSE_ROWS, DenseGram, Duel, DuelFit, Duels, Gram, KernelCore, field_of
from marginlab.parameters import check_choice, check_number
from marginlab_svm.bounds import svm_bounds
from marginlab_svm.problem import Solution, pose
from marginlab_svm.solver import solve_path
from marginlab_svm.tiny import solve_tiny

DEFAULT_TOL, TRIAL_TOL = 1e-3, 0.2
FLOAT32_ALPHA = 1e4  # Larger multipliers would magnify float32 rounding beyond repair.


class SVMCore(KernelCore):
    """A support vector machine, which minimises norm(w)^2 / 2 + C sum(slack) for each pair of classes.

    Args:
        C: The cost of a unit of slack. `inf` asks for a hard margin.
        kernel: "rbf", "poly", "linear", or a function of two matrices. See `marginlab.kernels.Kernel`.
        gamma: The scale of "rbf" and "poly": a number, "scale" or "auto". None suits the rows' spread.
        degree, coef0: The power and the constant term of "poly".
        loss: "hinge", or "squared_hinge" for squared slacks.
        class_weight: "balanced", or a factor on C for each label as it is given to `fit`.
        tol: The largest violation of the KKT conditions that may be left.
        max_iter: About the most steps in a duel. By default it grows with the rows.
        cache_size: Megabytes of kernel rows to keep. Shrinking may use as much again.

    Attributes:
        classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, weight_norm_,
            kernel_, radius_, is_indefinite_: See `marginlab.kernels.KernelCore`.
        duels_: A `Solution` for each pair of classes, with its `coef`, `slacks`, `dual` and `primal`.
        dual_objective_, n_iter_: The dual objective and the solver's steps, summed over duels.
        margin_band_: The margin of a row with y f(x) = 1, or None for more than two classes.
    """

    ignores_origin = True
    accepts_sparse = True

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
        tol: float = DEFAULT_TOL,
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
        """Train on the rows X, dense or sparse, and their labels y. A row's weight multiplies its C."""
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
        """Solve for each model, in order of C among those that can start from each other."""
        paths = defaultdict(list)
        solutions: dict[int, Solution] = {}
        for model in sorted(models, key=lambda model: model._cost):
            stands_alone = model.max_iter is not None or model._cost == math.inf
            paths[id(model) if stands_alone else (model.loss, model.tol)].append(model)
        for path in paths.values():
            problems = (pose(duel.y, duel.weights, gram.diagonal, each._cost, each.loss) for each in path)
            solved = solve_path(problems, gram, path[0]._tolerance, path[0].max_iter)
            solutions.update(zip(map(id, path), solved, strict=True))
        return [solutions[id(model)] for model in models]

    def solve_tiny_duels(self, duels: Duels, gram: DenseGram) -> Sequence[DuelFit]:
        if self.max_iter is not None:
            return super().solve_tiny_duels(duels, gram)
        problem = pose(duels.y, duels.weights, gram.diagonal, self._cost, self.loss)
        return solve_tiny(problem, duels, gram, self._tolerance)

    def allows_float32(self, weights: np.ndarray) -> bool:
        is_worthwhile = self.tol >= DEFAULT_TOL if self.is_trial_fit else len(weights) > DENSE_ROWS
        return (
            is_worthwhile and self._cost * weights.max() * (1 if self.loss == "hinge" else 2) <= FLOAT32_ALPHA
        )

    @property
    def _cost(self) -> float:
        """C as a number. On a command line, infinity arrives as a word."""
        return math.inf if self.C == "inf" else self.C

    @property
    def _tolerance(self) -> float:
        """The tolerance in force. Unless it was set, a trial fit stops early."""
        return TRIAL_TOL if self.is_trial_fit and self.tol == DEFAULT_TOL else float(self.tol)

    @property
    def dual_objective_(self) -> float:
        return float(field_of(self.duels_, "dual").sum())

    @property
    def n_iter_(self) -> int:
        return int(field_of(self.duels_, "steps").sum())

    @property
    def margin_band_(self) -> float | None:
        return float(1 / (self.weight_norm_[0] * self.radius_)) if len(self.classes_) == 2 else None

    def bounds(self, X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
        """Return the bounds on true error of a two-class fit to X and y, at confidence 1 - delta."""
        return svm_bounds(self, X, y, delta, is_exact=self.tol <= DEFAULT_TOL)

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        """Describe the fit. The duality gap is the share of the primal that more work could still gain."""
        facts = super().fit_facts()
        primal = float(field_of(self.duels_, "primal").sum())
        if 0 < primal < math.inf and not self.is_indefinite_:
            facts["dual objective"] = self.dual_objective_
            facts["duality gap"] = max(1 - self.dual_objective_ / primal, 0.0)
        facts["steps"] = self.n_iter_
        if self._cost == math.inf and field_of(self.duels_, "bounded").any():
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
