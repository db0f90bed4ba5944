"""The job of one learner on one split. It gets the held-out rows without their labels."""

from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, UNITS, own
from marginlab.analysis.predictions import Predictions
from marginlab.errors import LearnerFault
from marginlab.evaluation.fitting import fit_model
from marginlab.evaluation.model import Model
from marginlab.evaluation.training import Problem
from marginlab.plugin import contract
from marginlab.plugin.contract import Plain
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner

CLASS_LEVELS = (np.arange(9) + 0.5) / 9  # Each stands for a ninth of the rows, so fits can be pooled.

T = TypeVar("T")


@dataclass(frozen=True)
class Fit:
    """What is known of a fit without the held-out labels. Of another program's fit, that is little.

    train_margins: their values at QUANTILE_LEVELS.
    by_class: the same at CLASS_LEVELS, or none for a class absent from training.
    offsets: what a tuned threshold added to each class's score.
    no_margins: the reason, where there are none.
    notes: what a user should know of how the learner was run.
    """

    train_error: float | None = 0.0
    params: dict[str, Plain] = field(default_factory=dict)
    edges: list[str] = field(default_factory=list)
    facts: dict[str, Plain] = field(default_factory=dict)
    margin_unit: str | None = None
    no_margins: str = ""
    train_margins: list[float] = field(default_factory=list)
    by_class: list[list[float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    offsets: list[float] = field(default_factory=list)

    def fits(self, classes: int) -> bool:
        """Tell whether its margins have a known unit, and the shape for so many classes."""
        lengths = len(self.train_margins), len(self.by_class)
        if self.margin_unit is None:
            return lengths == (0, 0) and not self.offsets
        is_sound = self.margin_unit in UNITS and len(self.offsets) in (0, classes)
        return is_sound and lengths in ((0, 0), (len(QUANTILE_LEVELS), classes))


@dataclass(frozen=True, eq=False)
class Answer(Generic[T]):
    """What a job sends back: the parts of its `Predictions`, and whatever else it was asked to measure."""

    fit: Fit
    predictions: list[int]
    class_margins: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    extra: T | None = None

    def as_predictions(self) -> Predictions:
        return Predictions(np.array(self.predictions, dtype=int), self.class_margins, self.probabilities)

    def fits(self, rows: int, classes: int) -> bool:
        """Tell whether it is a sound answer for so many held-out rows and classes."""
        said, fit = self.as_predictions(), self.fit
        if len(said) != rows or not np.isin(said.labels, range(classes)).all():
            return False
        if any(
            each is not None and each.shape != (rows, classes) for each in (said.margins, said.probabilities)
        ):
            return False
        if said.probabilities is not None and not np.isfinite(said.probabilities).all():
            return False
        if said.margins is None:
            return not fit.margin_unit and fit.fits(classes)
        return (
            bool(fit.margin_unit) and fit.fits(classes) and np.isfinite(own(said.margins, said.labels)).all()
        )


def run_fold(learner: Learner, problem: Problem) -> Answer:
    """Train a learner and predict the held-out rows."""
    make, y = load_learner(learner, problem.seed), problem.training.y
    if (y == y[0]).all():
        fit = Fit(no_margins="the training rows hold one class")
        return Answer(fit, [int(y[0])] * problem.X_test.shape[0])
    return measure(fit_model(make, problem.training, problem.settings, problem.aside), problem.X_test)


def train(learner: Learner, problem: Problem) -> Model:
    """Load a learner and fit it, for a job that measures more than predictions."""
    if len(np.unique(problem.training.y)) < 2:
        raise LearnerFault("the training rows hold only one class")
    return fit_model(load_learner(learner, problem.seed), problem.training, problem.settings, problem.aside)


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
        offsets=[] if model.decide.offsets is None else model.decide.offsets.tolist(),
        train_margins=rounded(np.quantile(margins, QUANTILE_LEVELS)),
        by_class=[rounded(np.quantile(each, CLASS_LEVELS)) if len(each) else [] for each in by_class],
    )
    return Answer(fit, predicted.labels.tolist(), predicted.margins, predicted.probabilities)


def rounded(values: np.ndarray) -> list[float]:
    """Round to seven significant digits: more than a solver gives, and half the size in a file."""
    return [float(f"{value:.7g}") for value in np.ravel(values).tolist()]
