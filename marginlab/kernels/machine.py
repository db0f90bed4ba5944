"""What the SVM and the perceptron share, in plain NumPy. Each adds only its way to solve one duel."""

import copy
import inspect
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from marginlab.errors import InputError, NoMargins, UsageError, suggest
from marginlab.kernels.duels import Duel, DuelFit, Duels, Expansion, field_of
from marginlab.kernels.functions import Kernel, make_kernel
from marginlab.kernels.gram import DENSE_ROWS, DenseGram, Gram, dense_grams, grams
from marginlab.kernels.parallel import single_threaded_blas, spread
from marginlab.kernels.sparse import Matrix
from marginlab.parameters import check_number

# Duels of these sizes run side by side. Smaller ones are mostly Python, and larger ones use threads within.
THREADED_DUEL_ROWS = range(300, 2500)
EXACT_PATH_ROWS = 500  # On so few rows, cutting tuning's fits short would save next to nothing.
TINY_DUEL_ROWS = 100  # Duels this small cost less to solve than to set up, so they share one Gram matrix.


class KernelCore:
    """A classifier of the form f(x) = sum(alpha_i y_i K(x_i, x)) + b, one against one for more classes.

    A subclass has the parameters annotated below, and writes `check_parameters` and `solve_duel`.
    `KernelMachine` makes it a scikit-learn estimator, which takes a second longer to import.

    Attributes:
        classes_: The labels, sorted. In every duel y is +1 for the later class.
        support_, support_vectors_, n_support_: The support vectors' row numbers, rows and counts, by class.
        dual_coef_: alpha y, of shape (classes - 1, support vectors), in scikit-learn's layout.
        intercept_, weight_norm_, coef_: b, norm(w) and, for the linear kernel, w of each duel.
        kernel_, radius_: The `Kernel` with its gamma settled, and the largest sqrt(K(x, x)) in training.
        duels_: What `solve_duel` gave for each pair of classes.
        is_indefinite_: Whether the kernel proved not to be an inner product.
    """

    kernel: Any
    gamma: Any
    degree: int
    coef0: float
    cache_size: float

    margin_unit = "kernel"
    predicts_largest_margin = True
    accepts_sparse: ClassVar[bool] = False  # The solver can take a duel whose X is a CSR array.
    ignores_origin: ClassVar[bool] = False  # Shifting all rows changes only b, so they may be centred.
    is_trial_fit = False  # It only ranks candidates in `margins_path`, and so may be less exact.

    def check_parameters(self) -> None:
        """Raise `UsageError` for a bad value of the subclass's own parameters."""
        raise NotImplementedError

    @classmethod
    def solve_duel(cls, models: Sequence[Self], duel: Duel, gram: Gram) -> Sequence[DuelFit]:
        """Return a fit for each model. They share the Gram matrix, and may start from each other."""
        raise NotImplementedError

    def solve_tiny_duels(self, duels: Duels, gram: DenseGram) -> Sequence[DuelFit]:
        """Return a fit for each duel, given the Gram matrix of all the rows. Override it to be faster."""
        return [self.solve_duel([self], duels.duel(s), gram.subset(duels.rows[s]))[0] for s in duels.spans()]

    def allows_float32(self, weights: np.ndarray) -> bool:
        """Tell whether kernel values may be float32 on training rows that have these weights."""
        return False

    def row_weights(self, y: np.ndarray, sample_weight: Any) -> np.ndarray:
        """Weigh each row. Rows of weight 0 take no part, nor does a class that has no others."""
        return np.ones(len(y))

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the rows X, dense or sparse, and their labels y."""
        return self.fit_weighted(X, y, None)

    def fit_weighted(self, X: Any, y: Any, sample_weight: Any) -> Self:
        """Train as `fit` does, for a subclass whose `row_weights` takes sample weights."""
        X, y = self._training_rows(X, y)
        self.check_parameters()
        weights = self.row_weights(y, sample_weight)
        with single_threaded_blas():
            kernel = self._make_kernel(X, None if sample_weight is None else np.asarray(sample_weight, float))
            kept = np.flatnonzero(weights)
            rows = X if len(kept) == len(y) else X[kept]
            self.classes_, labels = _encode(y[kept])
            self._origin = self._choose_origin(rows)
            duels = Duels(_shifted(rows, self._origin), labels, weights[kept])
            [[fits]] = self._train({kernel: [self]}, duels)
            self._expansion = Expansion.collect(kernel, duels, [fits])
            self.kernel_, self.duels_, self.radius_ = kernel, fits, _radius(kernel, rows)
            self.support_ = kept[self._expansion.support]
            self.support_vectors_ = self._expansion.vectors if self._origin is None else X[self.support_]
            self.is_indefinite_ = bool(np.isnan(self.weight_norm_).any()) or kernel.is_indefinite(rows)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return f(x) for two classes, and the class margins for more."""
        X = self._checked(X)
        if len(self.classes_) > 2:
            return self._margins(X)
        with single_threaded_blas():
            return self._expansion.worst_duels(X, np.ones((1, 1)))[:, 0, 1]

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the largest margin, the first on a tie."""
        best = self._margins(self._checked(X)).argmax(axis=1)
        return self.classes_[best]

    def class_margins(self, X: Any) -> np.ndarray:
        """Return [row, class]: y f(x) / (norm(w) R) in the class's worst duel, where R is `radius_`."""
        X = self._checked(X)
        if self.is_indefinite_:
            raise NoMargins("the kernel is indefinite")
        if not (self._expansion.squared_norms > 0).all():
            raise NoMargins("norm(w) vanishes")
        return self._margins(X)

    def margins_path(self, X: Any, y: Any, X_new: Any, candidates: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """Return [candidate, row, class]: X_new's class margins after a fit with each candidate.

        The fits share their work. Above 500 rows they also stop early, so a row on a boundary may move.
        """
        X, X_new, y = _compact(X), _compact(X_new), np.asarray(y)
        every_class, models = np.unique(y), self._variants(candidates, len(y) > EXACT_PATH_ROWS)
        margins = np.full((len(models), X_new.shape[0], len(every_class)), np.nan)
        places = {id(model): place for place, model in enumerate(models)}
        with single_threaded_blas():
            for family in _families(models, X, y):
                leader = next(iter(family.values()))[0]
                weights = leader.row_weights(y, None)
                kept = np.flatnonzero(weights)
                rows, (classes, labels) = X[kept], _encode(y[kept])
                origin, columns = leader._choose_origin(rows), np.searchsorted(every_class, classes)
                duels = Duels(_shifted(rows, origin), labels, weights[kept])
                float32 = leader.is_trial_fit and _allow_float32(family, weights[kept])
                for (kernel, members), fits in zip(family.items(), leader._train(family, duels), strict=True):
                    expansion = Expansion.collect(kernel, duels, fits)
                    found = expansion.margins(_shifted(X_new, origin), _radius(kernel, rows), float32)
                    for model, own in zip(members, found.swapaxes(0, 1), strict=True):
                        margins[places[id(model)]] = own.min() - 1  # A class of weight 0 loses to any other.
                        margins[places[id(model)]][:, columns] = own
        return margins

    def predict_path(self, X: Any, y: Any, X_new: Any, candidates: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """Return [candidate, row]: the label with the largest margin in `margins_path`."""
        return np.unique(y)[self.margins_path(X, y, X_new, candidates).argmax(axis=2)]

    def settle(self, X: Matrix) -> None:
        """Fix gamma from rows that will not be trained on, as the margin bounds need."""
        self.gamma = make_kernel(self.kernel, self.gamma, self.degree, self.coef0, X).gamma

    def fit_facts(self) -> dict[str, bool | int | float | str]:
        """Describe the fit, for the report."""
        facts: dict[str, bool | int | float | str] = {"support vectors": len(self.support_)}
        if len(self.duels_) == 1 and not self.is_indefinite_:
            facts["norm(w)"] = float(self.weight_norm_[0])
        return facts | {"converged": bool(field_of(self.duels_, "converged").all())}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters and their values."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    @property
    def n_support_(self) -> np.ndarray:
        return np.diff(self._expansion.starts)

    @property
    def dual_coef_(self) -> np.ndarray:
        return self._expansion.coef[:, 0].T

    @property
    def coef_(self) -> np.ndarray:
        if self.kernel_.form != "linear":
            raise AttributeError("coef_ exists only for the linear kernel")
        shares = self._expansion.class_weights
        pairs = itertools.combinations(range(len(shares)), 2)
        return np.array([shares[a][:, b - 1] + shares[b][:, a] for a, b in pairs])

    @property
    def intercept_(self) -> np.ndarray:
        shift = 0.0 if self._origin is None else self.coef_ @ self._origin
        return self._expansion.intercepts[0] - shift

    @property
    def weight_norm_(self) -> np.ndarray:
        squares = self._expansion.squared_norms[0]  # An indefinite kernel can make one negative.
        return np.sqrt(np.where(squares >= 0, squares, np.nan))

    def _train(self, family: Mapping[Kernel, list[Self]], duels: Duels) -> Iterator[list[Any]]:
        """Yield, for each kernel, its models' fits as [model][duel]."""
        kernels, sizes = list(family), np.diff(duels.starts)
        is_tiny = sizes.mean() <= TINY_DUEL_ROWS and sizes.max() <= DENSE_ROWS
        if len(sizes) > 1 and is_tiny and len(duels.labels) ** 2 * 8 <= self.cache_size * 2**20:
            for models, gram in zip(family.values(), dense_grams(kernels, duels.X), strict=True):
                yield [model.solve_tiny_duels(duels, gram) for model in models]
            return

        def solve(span: slice) -> list[Sequence[DuelFit]]:
            duel = duels.duel(span)
            matrices = grams(kernels, duel.X, self.cache_size, _allow_float32(family, duel.weights))
            return [self.solve_duel(family[kernel], duel, next(matrices)) for kernel in kernels]

        solved = spread(solve, list(duels.spans()), int(sizes.max()) in THREADED_DUEL_ROWS)
        yield from (
            [list(fits) for fits in zip(*by_duel, strict=True)] for by_duel in zip(*solved, strict=True)
        )

    def _variants(self, candidates: Sequence[Mapping[str, Any]], is_trial_fit: bool) -> list[Self]:
        known = self.get_params(deep=False)
        models = []
        for candidate in candidates:
            if unknown := candidate.keys() - known.keys():
                name = min(unknown)
                raise UsageError(f"{type(self).__name__} has no parameter '{name}'.{suggest(name, known)}")
            model = copy.copy(self)
            model.__dict__.update(candidate, is_trial_fit=is_trial_fit)  # `set_params` would be slow.
            model.check_parameters()
            models.append(model)
        return models

    def _make_kernel(self, X: Matrix, sample_weight: np.ndarray | None) -> Kernel:
        check_number("cache_size", self.cache_size)
        return make_kernel(self.kernel, self.gamma, self.degree, self.coef0, X, sample_weight)

    def _choose_origin(self, X: Matrix) -> np.ndarray | None:
        """Return a centre for the rows, since inner products far from the origin lose digits to rounding."""
        return X.mean(axis=0) if self.ignores_origin and self.kernel == "linear" and not issparse(X) else None

    def _training_rows(self, X: Any, y: Any) -> tuple[Matrix, np.ndarray]:
        X, y = _finite_rows(X), np.asarray(y)
        if y.shape != X.shape[:1]:
            raise InputError(f"There are {X.shape[0]} rows, but the labels have shape {y.shape}.")
        self.n_features_in_ = X.shape[1]
        return X, y

    def _new_rows(self, X: Any) -> Matrix:
        X = _finite_rows(X)
        if X.shape[1] != self.n_features_in_:
            raise InputError(f"X has {X.shape[1]} features, but the model has {self.n_features_in_}.")
        return X

    def _checked(self, X: Any) -> Matrix:
        return _shifted(self._new_rows(X), self._origin)

    def _margins(self, X: Matrix) -> np.ndarray:
        with single_threaded_blas():
            return self._expansion.margins(X, self.radius_)[:, 0]


def _families(models: Sequence[Any], X: Matrix, y: np.ndarray) -> list[dict[Kernel, list[Any]]]:
    """Group models that can share duels and distances, and within each group those that share a kernel."""
    families: dict[Any, dict[Kernel, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for model in models:
        kernel = model._make_kernel(X, None)
        form = id(kernel.form) if callable(kernel.form) else kernel.form
        families[form, model.row_weights(y, None).tobytes()][kernel].append(model)
    return list(families.values())


def _allow_float32(family: Mapping[Kernel, Sequence[KernelCore]], weights: np.ndarray) -> bool:
    return all(model.allows_float32(weights) for models in family.values() for model in models)


def _compact(X: Any) -> Matrix:
    """Return X in float64: as a CSR array if it is sparse and mostly zeros, and otherwise dense."""
    if not issparse(X):
        return np.ascontiguousarray(X, dtype=np.float64)
    X = csr_array(X, dtype=np.float64)
    if X.nnz > X.shape[0] * X.shape[1] / 4:
        return X.toarray()
    return X if X.has_canonical_format else X.tocoo().tocsr()


def _finite_rows(X: Any) -> Matrix:
    X = _compact(X)
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"X must have rows and columns, but its shape is {X.shape}.")
    if not np.isfinite(X.data if issparse(X) else X).all():
        raise InputError("X holds NaN or infinity.")
    return X


def _shifted(X: Matrix, origin: np.ndarray | None) -> Matrix:
    return X if origin is None else X - origin


def _encode(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("The training rows hold only one class, and at least two are needed.")
    return classes, labels


def _radius(kernel: Kernel, X: Matrix) -> float:
    return math.sqrt(max(kernel.diagonal(X).max(), 0.0))
