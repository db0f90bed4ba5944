"""Asking a model for predictions, margins and facts, and refusing answers that break the contract."""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from marginlab.analysis.margins import UNITS, gaps, two_sided
from marginlab.errors import LearnerFault, NoMargins
from marginlab.plugin.foreign import scikit_learn_margins, unwrap

Plain = bool | int | float | str | None


@dataclass(frozen=True)
class Margins:
    """Class margins, (rows, classes), on the training rows and on new ones."""

    unit: str
    train: np.ndarray
    test: np.ndarray


def fit(model: Any, X: np.ndarray, y: np.ndarray) -> Any:
    """Every call hands over copies, since a learner may write on what it is given."""
    model.fit(X.copy(), y.copy())
    return model


def predict(model: Any, X: np.ndarray, classes: int) -> np.ndarray:
    return _labels(model, "predict", model.predict(X.copy()), (len(X),), classes)


def predict_path(
    model: Any, X: np.ndarray, y: np.ndarray, X_new: np.ndarray, candidates: Sequence[Mapping[str, Any]]
) -> np.ndarray:
    answer = model.predict_path(X.copy(), y.copy(), X_new.copy(), [dict(each) for each in candidates])
    return _labels(model, "predict_path", answer, (len(candidates), len(X_new)), int(y.max()) + 1)


def margins(model: Any, X_train: np.ndarray, X_test: np.ndarray, classes: int) -> Margins:
    """The best margins that the model can give. Raises NoMargins, with the reason, if it has none."""
    model, (X_train, X_test) = unwrap(model, X_train, X_test)

    def ask(method: str, X: np.ndarray) -> np.ndarray:
        answer = getattr(model, method)(X.copy())
        if method == "decision_function" and classes == 2 and np.shape(answer) != (len(X), 2):
            return two_sided(_numbers(model, method, answer, (len(X),)))
        values = _numbers(model, method, answer, (len(X), classes))
        if method == "predict_proba" and not (
            values.min() > -1e-6 and np.allclose(values.sum(1), 1, atol=1e-3)
        ):
            raise fault(model, method, "returned rows that are not probabilities summing to 1")
        return values if method == "class_margins" else gaps(values)

    if hasattr(model, "class_margins"):
        unit = getattr(model, "margin_unit", None)
        if not isinstance(unit, str) or unit not in UNITS:
            raise fault(model, "class_margins", f"needs a margin_unit, one of {', '.join(UNITS)}")
        return Margins(unit, ask("class_margins", X_train), ask("class_margins", X_test))
    if known := scikit_learn_margins(model, X_train):
        unit, class_margins = known
        return Margins(unit, class_margins(X_train), class_margins(X_test))
    if hasattr(model, "decision_function"):
        train = ask("decision_function", X_train)
        largest = np.abs(train).max()
        if largest == 0:
            raise NoMargins("its scores are all equal")
        return Margins("score", train / largest, ask("decision_function", X_test) / largest)
    if hasattr(model, "predict_proba"):
        return Margins("probability", ask("predict_proba", X_train), ask("predict_proba", X_test))
    raise NoMargins("it has no class_margins, decision_function or predict_proba")


def facts(model: Any) -> dict[str, Plain]:
    model, _ = unwrap(model)
    if not hasattr(model, "fit_facts"):
        return {}
    answer = model.fit_facts()
    if not isinstance(answer, Mapping):
        raise fault(model, "fit_facts", f"returned a {type(answer).__name__}, not a dict")
    return {str(name): plain(value) for name, value in answer.items()}


def plain(value: Any) -> Plain:
    """A parameter or a fact as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(getattr(value, "__name__", value))[:200]


def _numbers(model: Any, method: str, answer: Any, shape: tuple[int, ...]) -> np.ndarray:
    if answer is None:
        raise fault(model, method, "returned None")
    try:
        values = np.asarray(answer)
        if values.dtype.kind in "US":
            raise TypeError
        values = values.astype(float)
    except (TypeError, ValueError):
        raise fault(model, method, "returned something other than an array of numbers") from None
    if values.shape != shape:
        raise fault(model, method, f"returned shape {values.shape}, not {shape}")
    if not np.isfinite(values).all():
        raise fault(model, method, f"returned {'NaN' if np.isnan(values).any() else 'infinite'} values")
    return values


def _labels(model: Any, method: str, answer: Any, shape: tuple[int, ...], classes: int) -> np.ndarray:
    values = _numbers(model, method, answer, shape)
    strange = values[~np.isin(values, np.arange(classes))]
    if strange.size:
        given = "-1/+1" if (strange == -1).all() and classes == 2 else f"{strange[0]:g}"
        labels = "0/1" if classes == 2 else f"0 to {classes - 1}"
        raise fault(model, method, f"returned {given} for labels {labels}")
    return values.astype(np.int64)


def location(model: Any, method: str) -> str:
    """Where a method is defined, as `mine.py line 31`, or nothing if it has no source."""
    code = getattr(inspect.unwrap(getattr(model, method, location)), "__code__", None)
    if code is None or code is location.__code__:
        return ""
    return f"{Path(code.co_filename).name} line {code.co_firstlineno}"


def fault(model: Any, method: str, what: str) -> LearnerFault:
    where = location(model, method)
    return LearnerFault(f"{method} {what} ({where})" if where else f"{method} {what}")
