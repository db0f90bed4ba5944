"""Asking a model for predictions, margins and facts, and refusing answers that break the contract."""

import inspect
import math
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from marginlab.analysis.margins import UNITS, gaps, two_sided
from marginlab.errors import LearnerFault, NoMargins
from marginlab.plugin.capabilities import (
    Candidates,
    ClassMargins,
    DecisionFunction,
    FitFacts,
    Probabilities,
    offers,
)
from marginlab.plugin.foreign import scikit_learn_margins, unwrap

Plain = bool | int | float | str | None


class Fact(StrEnum):
    """The facts of a fit that reports act on. A learner's `fit_facts` may give them too."""

    CONVERGED = "converged"
    NOTE = "note"
    THRESHOLD = "tuned threshold"
    TRAINED_ON = "trained on"


@dataclass(frozen=True)
class Margins:
    """Class margins, (rows, classes), on the training rows and on new ones."""

    unit: str
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Scorer:
    """Gives a fitted model's class margins, in `unit`, on any rows. `train` has its training rows'."""

    unit: str
    of: Callable[[Any], np.ndarray]
    train: np.ndarray


@dataclass(frozen=True)
class Transformer:
    """Takes rows through a fitted step, and checks what comes back."""

    step: Any

    def __call__(self, X: Any) -> Any:
        answer = self.step.transform(X.copy())
        if hasattr(answer, "tocsr") and answer.shape[0] == X.shape[0]:
            return answer.tocsr().astype(float)
        return _numbers(self.step, "transform", answer, (X.shape[0], *(np.shape(answer)[1:2] or [1])))


def fit(model: Any, X: Any, y: np.ndarray) -> Any:
    """Fit a model. Every call here hands over copies, since a learner may write on what it is given."""
    model.fit(X.copy(), y.copy())
    return model


def fit_converges(model: Any, X: Any, y: np.ndarray) -> bool:
    """Fit a model, and tell whether it ended without scikit-learn's warning that it did not converge."""
    with warnings.catch_warnings(record=True) as caught:
        fit(model, X, y)
    for each in caught:
        print(f"{each.category.__name__}: {each.message}", file=sys.stderr)
    return not any(each.category.__name__ == "ConvergenceWarning" for each in caught)


def predict(model: Any, X: Any, classes: int) -> np.ndarray:
    """Ask for each row's label."""
    answer, rows = model.predict(X.copy()), X.shape[0]
    is_column = getattr(answer, "shape", None) == (rows, 1)
    return _labels(model, "predict", np.ravel(answer) if is_column else answer, (rows,), classes)


def probabilities(model: Any, X: Any, classes: int) -> np.ndarray:
    """Ask for each row's probability of each class."""
    values = _numbers(model, "predict_proba", model.predict_proba(X.copy()), (X.shape[0], classes))
    if not (values.min() > -1e-6 and np.allclose(values.sum(1), 1, atol=1e-3)):
        raise fault(model, "predict_proba", "returned rows that are not probabilities summing to 1")
    return values


def predict_path(model: Any, X: Any, y: np.ndarray, X_new: Any, candidates: Candidates) -> np.ndarray:
    """Ask what a fit with each candidate's parameters predicts for the new rows."""
    answer = model.predict_path(X.copy(), y.copy(), X_new.copy(), [dict(each) for each in candidates])
    return _labels(model, "predict_path", answer, (len(candidates), X_new.shape[0]), int(y.max()) + 1)


def margins_path(model: Any, X: Any, y: np.ndarray, X_new: Any, candidates: Candidates) -> np.ndarray:
    """Ask for the class margins that a fit with each candidate's parameters gives the new rows."""
    answer = model.margins_path(X.copy(), y.copy(), X_new.copy(), [dict(each) for each in candidates])
    return _numbers(model, "margins_path", answer, (len(candidates), X_new.shape[0], int(y.max()) + 1))


def scorer(model: Any, X_train: Any, classes: int) -> Scorer:
    """Find the best margins that a fitted model can give. Raises NoMargins if it has none."""
    core, transform = unwrap(model)
    X_train = transform(X_train)
    unit, ask = _margin_source(core, X_train, classes)
    train = ask(X_train)
    largest = 1.0
    if unit == "score" and not offers(core, ClassMargins) and not (largest := np.abs(train).max()):
        raise NoMargins("its scores are all equal")
    return Scorer(unit, partial(_scaled, ask, transform, largest), train / largest)


def _scaled(
    ask: Callable[[Any], np.ndarray], transform: Callable[[Any], Any], size: float, X: Any
) -> np.ndarray:
    return ask(transform(X)) / size


def margins(model: Any, X_train: Any, X_test: Any, classes: int) -> Margins:
    """Give a fitted model's margins on its training rows and on new ones."""
    found = scorer(model, X_train, classes)
    return Margins(found.unit, found.train, found.of(X_test))


def _margin_source(model: Any, X_train: Any, classes: int) -> tuple[str, Callable[[Any], np.ndarray]]:
    if offers(model, ClassMargins):
        unit = getattr(model, "margin_unit", None)
        if not isinstance(unit, str) or unit not in UNITS:
            raise fault(model, "class_margins", f"needs a margin_unit, one of {', '.join(UNITS)}")
        return unit, partial(_class_margins, model, classes)
    if known := scikit_learn_margins(model, X_train):
        return known
    if offers(model, DecisionFunction):
        return "score", partial(_score_gaps, model, classes)
    if offers(model, Probabilities):
        return "probability", partial(_probability_gaps, model, classes)
    raise NoMargins("it has no class_margins, decision_function or predict_proba")


def _class_margins(model: Any, classes: int, X: Any) -> np.ndarray:
    return _numbers(model, "class_margins", model.class_margins(X.copy()), (X.shape[0], classes))


def _probability_gaps(model: Any, classes: int, X: Any) -> np.ndarray:
    return gaps(probabilities(model, X, classes))


def _score_gaps(model: Any, classes: int, X: Any) -> np.ndarray:
    answer, rows = model.decision_function(X.copy()), X.shape[0]
    if classes == 2 and np.shape(answer) != (rows, 2):
        return two_sided(_numbers(model, "decision_function", answer, (rows,)))
    return gaps(_numbers(model, "decision_function", answer, (rows, classes)))


def facts(model: Any) -> dict[str, Plain]:
    """Ask a fitted model what it has to say of its fit."""
    model, _ = unwrap(model)
    if not offers(model, FitFacts):
        return {}
    answer = model.fit_facts()
    if not isinstance(answer, Mapping):
        raise fault(model, "fit_facts", f"returned a {type(answer).__name__}, not a dict")
    return {str(name): plain(value) for name, value in answer.items()}


def plain(value: Any) -> Plain:
    """Convert a parameter or a fact to what JSON can hold."""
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
    """Say where a method is defined, as `mine.py line 31`, or nothing if it has no source."""
    code = getattr(inspect.unwrap(getattr(model, method, location)), "__code__", None)
    if code is None or code is location.__code__:
        return ""
    return f"{Path(code.co_filename).name} line {code.co_firstlineno}"


def fault(model: Any, method: str, what: str) -> LearnerFault:
    """Make the error for a method that broke the contract."""
    where = location(model, method)
    return LearnerFault(f"{method} {what} ({where})" if where else f"{method} {what}")
