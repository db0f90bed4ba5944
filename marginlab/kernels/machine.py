"""The estimator that the SVM and the perceptron share. Each adds only its way to solve one duel."""

import copy
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from marginlab.errors import InputError, NoMargins, UsageError, suggest
from marginlab.kernels.duels import Duel, DuelFit, Expansion, class_pairs
from marginlab.kernels.functions import Kernel, make_kernel
from marginlab.kernels.gram import Gram, grams
from marginlab.kernels.parallel import single_threaded_blas, spans, spread
from marginlab.parameters import check_number

# Duels of these sizes run side by side. Smaller ones are mostly Python, and larger ones use threads within.
THREADED_DUEL_ROWS = range(300, 2500)


class KernelMachine(ClassifierMixin, BaseEstimator):
    """A classifier of the form f(x) = sum(alpha_i y_i K(x_i, x)) + b, one against one for more classes.

    A subclass has the parameters annotated below, and writes `check_parameters` and `solve_duel`.
    """

    kernel: Any
    gamma: Any
    degree: int
    coef0: float
    cache_size: float

    margin_unit = "kernel"
    predicts_largest_margin = True
    ignores_origin: ClassVar[bool] = False  # Shifting all rows changes only b, so they may be centred.
    checks_rounding: ClassVar[bool] = False  # The solver can take a rough `CachedGram`.

    def check_parameters(self) -> None:
        """Raise `UsageError` for a bad value of the subclass's own parameters."""
        raise NotImplementedError

    @classmethod
    def solve_duel(cls, models: Sequence[Self], duel: Duel, gram: Gram) -> Sequence[DuelFit]:
        """A fit for each model. They share the Gram matrix, and may start from each other's solutions."""
        raise NotImplementedError

    def row_weights(self, y: np.ndarray, sample_weight: Any) -> np.ndarray:
        """A weight for each row. Rows of weight 0 take no part, nor does a class that has no others."""
        return np.ones(len(y))

    def fit(self, X: Any, y: Any) -> Self:
        return self.fit_weighted(X, y, None)

    def fit_weighted(self, X: Any, y: Any, sample_weight: Any) -> Self:
        """`fit`, for a subclass whose `row_weights` takes sample weights."""
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
        self.check_parameters()
        weights = self.row_weights(y, sample_weight)
        with single_threaded_blas():
            kernel = self._make_kernel(X, None if sample_weight is None else np.asarray(sample_weight, float))
            kept = np.flatnonzero(weights)
            rows = X if len(kept) == len(X) else X[kept]
            self.classes_, labels = _encode(y[kept])
            self._origin = self._choose_origin(rows)
            [(self._expansion, fits)] = self._train({kernel: [self]}, rows, labels, weights[kept])
            self.kernel_ = kernel
            self.duels_ = [fit for [fit] in fits]
            self.support_ = kept[self._expansion.support]
            self.support_vectors_ = X[self.support_]
            self.radius_ = _radius(kernel, rows)
            self.is_indefinite_ = bool(np.isnan(self.weight_norm_).any()) or kernel.is_indefinite(rows)
            self._why_no_margins = self._find_why_no_margins(rows, labels)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """f(x) for two classes. For more, the class margins."""
        X = self._checked(X)
        if len(self.classes_) > 2:
            return self._margins(X)
        with single_threaded_blas():
            return self._expansion.worst_duels(X - self._origin, np.ones((1, 1)))[:, 0, 1]

    def predict(self, X: Any) -> np.ndarray:
        """The class with the largest margin, the first on a tie."""
        best = self._margins(self._checked(X)).argmax(axis=1)
        return self.classes_[best]

    def class_margins(self, X: Any) -> np.ndarray:
        """[row, class]: y f(x) / (norm(w) R) in the class's worst duel, where R is `radius_`."""
        X = self._checked(X)
        if self._why_no_margins:
            raise NoMargins(self._why_no_margins)
        return self._margins(X)

    def predict_path(self, X: Any, y: Any, X_new: Any, candidates: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """[candidate, row]: what a fit with each candidate's parameters predicts, for far less work."""
        X, X_new = (np.ascontiguousarray(rows, dtype=np.float64) for rows in (X, X_new))
        y = np.asarray(y)
        predictions = np.empty((len(candidates), len(X_new)), dtype=y.dtype)
        models = self._variants(candidates)
        places = {id(model): place for place, model in enumerate(models)}
        with single_threaded_blas():
            # Models with the same weights and form of kernel share duels and distances.
            families: dict[Any, dict[Kernel, list[Self]]] = defaultdict(lambda: defaultdict(list))
            for model in models:
                kernel = model._make_kernel(X, None)
                form = id(kernel.form) if callable(kernel.form) else kernel.form
                families[form, model.row_weights(y, None).tobytes()][kernel].append(model)
            for (_, weight_bytes), family in families.items():
                weights = np.frombuffer(weight_bytes)
                kept = np.flatnonzero(weights)
                classes, labels = _encode(y[kept])
                rows = X[kept]
                leader = next(iter(family.values()))[0]
                leader._origin = leader._choose_origin(rows)
                trained = leader._train(family, rows, labels, weights[kept])
                for (kernel, members), (expansion, _) in zip(family.items(), trained, strict=True):
                    best = expansion.margins(X_new - leader._origin, _radius(kernel, rows)).argmax(axis=2)
                    predictions[[places[id(model)] for model in members]] = classes[best.T]
        return predictions

    def settle(self, X: np.ndarray) -> None:
        """Fix gamma from rows that will not be trained on, as the margin bounds need."""
        self.gamma = make_kernel(self.kernel, self.gamma, self.degree, self.coef0, X).gamma

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        facts: dict[str, bool | int | float | str] = {"support vectors": len(self.support_)}
        if len(self.duels_) == 1 and not self.is_indefinite_:
            facts["norm(w)"] = float(self.weight_norm_[0])
        return facts | {"converged": all(duel.converged for duel in self.duels_)}

    @property
    def n_support_(self) -> np.ndarray:
        return np.diff(self._expansion.starts)

    @property
    def dual_coef_(self) -> np.ndarray:
        """[rival, support vector]: alpha y, where y is +1 for the later class of a duel."""
        return self._expansion.coef[:, 0].T

    @property
    def coef_(self) -> np.ndarray:
        """[duel, feature]: w, for the linear kernel."""
        if self.kernel_.form != "linear":
            raise AttributeError("coef_ exists only for the linear kernel")
        shares = self._expansion.class_weights()
        return np.array([shares[a, :, b - 1] + shares[b, :, a] for a, b in class_pairs(len(shares))])

    @property
    def intercept_(self) -> np.ndarray:
        """b of each duel."""
        shift = self.coef_ @ self._origin if self._origin.any() else 0.0
        return self._expansion.intercepts[0] - shift

    @property
    def weight_norm_(self) -> np.ndarray:
        """norm(w) of each duel, without b. It is NaN where an indefinite kernel makes its square negative."""
        squares = self._expansion.squared_norms[0]
        return np.sqrt(np.where(squares >= 0, squares, np.nan))

    def _train(
        self, family: Mapping[Kernel, list[Self]], X: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> list[tuple[Expansion, list[Sequence[DuelFit]]]]:
        """For each kernel, its models' expansion and their fits as [duel][model]."""
        X = X - self._origin if self._origin.any() else X
        kernels, classes = list(family), int(labels.max()) + 1

        def solve(pair: tuple[int, int]) -> list[Sequence[DuelFit]]:
            rows = np.flatnonzero((labels == pair[0]) | (labels == pair[1]))
            duel = Duel(X[rows], np.where(labels[rows] == pair[1], 1.0, -1.0), weights[rows])
            matrices = grams(kernels, duel.X, self.cache_size, self.checks_rounding)
            return [self.solve_duel(family[kernel], duel, next(matrices)) for kernel in kernels]

        largest_duel = int(np.sort(np.bincount(labels))[-2:].sum())
        solved = spread(solve, class_pairs(classes), largest_duel in THREADED_DUEL_ROWS)
        by_kernel = [list(fits) for fits in zip(*solved, strict=True)]
        return [
            (Expansion.collect(k, X, labels, fits), fits) for k, fits in zip(kernels, by_kernel, strict=True)
        ]

    def _variants(self, candidates: Sequence[Mapping[str, Any]]) -> list[Self]:
        known = self.get_params(deep=False)
        models = []
        for candidate in candidates:
            for name in candidate.keys() - known.keys():
                raise UsageError(f"{type(self).__name__} has no parameter '{name}'.{suggest(name, known)}")
            model = copy.copy(self)
            for name, value in candidate.items():  # `set_params` would take longer than a small fit.
                setattr(model, name, value)
            model.check_parameters()
            models.append(model)
        return models

    def _make_kernel(self, X: np.ndarray, sample_weight: np.ndarray | None) -> Kernel:
        check_number("cache_size", self.cache_size)
        return make_kernel(self.kernel, self.gamma, self.degree, self.coef0, X, sample_weight)

    def _choose_origin(self, X: np.ndarray) -> np.ndarray:
        """Inner products of rows far from the origin lose their differences to rounding."""
        return X.mean(axis=0) if self.ignores_origin and self.kernel == "linear" else np.zeros(X.shape[1])

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "duels_")
        return validate_data(self, X, dtype=np.float64, order="C", reset=False)

    def _margins(self, X: np.ndarray) -> np.ndarray:
        with single_threaded_blas():
            return self._expansion.margins(X - self._origin, self.radius_)[:, 0]

    def _find_why_no_margins(self, X: np.ndarray, labels: np.ndarray) -> str:
        if self.is_indefinite_:
            return "the kernel is indefinite"
        if not (self._expansion.squared_norms > 0).all():
            return "norm(w) vanishes"
        # A few rows of each class nearly always show two different predictions.
        probe = np.concatenate([np.flatnonzero(labels == label)[:4] for label in range(2)])
        seen = set()
        for rows in [X[probe], *(X[span] for span in spans(len(X), 2048))]:
            seen.update(self._margins(rows).argmax(axis=1).tolist())
            if len(seen) > 1:
                return ""
        return "it predicts one class for every training row"


def _encode(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("The training rows hold only one class, and at least two are needed.")
    return classes, labels


def _radius(kernel: Kernel, X: np.ndarray) -> float:
    return math.sqrt(max(kernel.diagonal(X).max(), 0.0))
