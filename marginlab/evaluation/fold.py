"""The job of one learner on one split. It gets the held-out rows without their labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, own
from marginlab.evaluation.fitting import fit_model
from marginlab.evaluation.model import Model
from marginlab.evaluation.training import Training
from marginlab.plugin import contract
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import Maker, load_learner
from marginlab.results.record import Fit, rounded
from marginlab.settings import Settings

CLASS_LEVELS = (np.arange(9) + 0.5) / 9  # Each stands for a ninth of the rows, so fits can be pooled.

T = TypeVar("T")
# Is given the fitted model, what it was made from, and the held-out rows.
Measurement = Callable[[Model, Maker, Training, Settings, Any], Any]


@dataclass(frozen=True, eq=False)
class Answer(Generic[T]):
    """What a job sends back: the parts of its `Predictions`, and whatever else it was asked to measure."""

    fit: Fit
    predictions: list[int]
    class_margins: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    extra: T | None = None


def run_fold(
    learner: Learner,
    training: Training,
    X_test: Any,
    settings: Settings,
    seed: int,
    extra: Measurement | None = None,
) -> Answer:
    """Train a learner and predict the held-out rows. `extra` measures anything more."""
    make = load_learner(learner, seed)
    if (training.y == training.y[0]).all():
        return Answer(
            Fit(no_margins="the training rows hold one class"), [int(training.y[0])] * X_test.shape[0]
        )
    model = fit_model(make, training, settings)
    answer = measure(model, X_test)
    return replace(answer, extra=extra(model, make, training, settings, X_test)) if extra else answer


def measure(model: Model, X_test: Any) -> Answer:
    """Predict these rows, and describe the fit."""
    predicted, (y, trained), scorer = model.predict(X_test), model.trained, model.predictor.scorer
    params = {name: contract.plain(value) for name, value in model.params.items()}
    fit = Fit(float(np.mean(trained.labels != y)), params, model.edges, model.facts, notes=model.notes)
    if scorer is None or trained.margins is None or predicted.margins is None:
        fit = replace(fit, no_margins=model.predictor.no_margins or "its scores failed on held-out rows")
        return Answer(fit, predicted.labels.tolist(), None, predicted.probabilities)
    margins = own(trained.margins, y)
    by_class = [margins[y == label] for label in range(model.predictor.classes)]
    fit = replace(
        fit,
        margin_unit=scorer.unit,
        train_margins=rounded(np.quantile(margins, QUANTILE_LEVELS)),
        by_class=[rounded(np.quantile(each, CLASS_LEVELS)) if len(each) else [] for each in by_class],
    )
    return Answer(fit, predicted.labels.tolist(), predicted.margins, predicted.probabilities)
