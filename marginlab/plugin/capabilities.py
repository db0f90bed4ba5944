"""What a learner may have beside `fit` and `predict`, as types. Each is found by `offers` alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeGuard, TypeVar

if TYPE_CHECKING:
    from numpy import ndarray as Array

    from marginlab.analysis.claims import Bound

T = TypeVar("T")
Candidates = Sequence[Mapping[str, Any]]


class ClassMargins(Protocol):
    def class_margins(self, X: "Array") -> "Array": ...


class DecisionFunction(Protocol):
    def decision_function(self, X: "Array") -> "Array": ...


class Probabilities(Protocol):
    def predict_proba(self, X: "Array") -> "Array": ...


class PredictsLargestMargin(Protocol):
    predicts_largest_margin: bool


class AcceptsSparse(Protocol):
    """Sparse data reaches such a learner as a SciPy CSR array."""

    accepts_sparse: bool


class TakesText(Protocol):
    """Such a learner's X is the data's text as it stands, one string a row."""

    takes_text: bool


class TuningGrid(Protocol):
    tuning_grid: Any


class PredictPath(Protocol):
    """Shape (candidates, new rows): what a fit with each candidate's parameters predicts."""

    def predict_path(self, X: "Array", y: "Array", X_new: "Array", candidates: Candidates) -> "Array": ...


class MarginsPath(Protocol):
    """Shape (candidates, new rows, classes): the class margins of a fit with each candidate's parameters."""

    def margins_path(self, X: "Array", y: "Array", X_new: "Array", candidates: Candidates) -> "Array": ...


class FitFacts(Protocol):
    def fit_facts(self) -> Mapping[str, Any]: ...


class Settle(Protocol):
    def settle(self, X: "Array") -> None: ...


class Bounds(Protocol):
    def bounds(self, X: "Array", y: "Array", delta: float) -> Iterable["Bound"]: ...


class TrainingBounds(Protocol):
    def training_bounds(self, X: "Array", y: "Array") -> Iterable["Bound"]: ...


class StagedMargins(Protocol):
    def staged_class_margins(self, X: "Array") -> Iterable["Array"]: ...


class LargestMargin(Protocol):
    def largest_margin(self, X: "Array", y: "Array") -> float | None: ...


class Support(Protocol):
    support_: "Array"


class MarginBand(Protocol):
    margin_band_: float


class Step(Protocol):
    """A transformer that goes in front of a learner. It is fitted on training rows, after preprocessing.

    It may set `accepts_sparse` as a learner does.
    """

    def fit(self, X: "Array", y: "Array") -> Any: ...
    def transform(self, X: "Array") -> "Array": ...


class Resamples(Protocol):
    """A step that changes the training rows and leaves others alone. It needs no `fit` or `transform`."""

    def fit_resample(self, X: "Array", y: "Array") -> tuple["Array", "Array"]: ...


class IgnoresLabels(Protocol):
    """A step that is fitted once and shared by the inner folds. Any other is fitted again in each."""

    ignores_labels: bool


def member(capability: Any) -> str:
    """Name the one method or attribute that a capability consists of."""
    names = [*vars(capability).get("__annotations__", ()), *getattr(capability, "__protocol_attrs__", ())]
    return next(name for name in [*names, *vars(capability)] if not name.startswith("_"))


def offers(model: object, capability: Callable[..., T]) -> TypeGuard[T]:
    """Tell whether a model has an optional member. One that is None or False counts as absent."""
    found = getattr(model, member(capability), None)
    return found is not None and found is not False
