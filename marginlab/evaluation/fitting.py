"""`fit_model`, by which every command trains a learner: preprocess, steps, tune, fit, then the threshold."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.analysis.predictions import concatenate
from marginlab.arrays import subsample
from marginlab.errors import LearnerFault
from marginlab.evaluation.decision import Decision, aligned, fit_decision
from marginlab.evaluation.model import Model, Transform, apply_steps, with_margins
from marginlab.evaluation.preprocessing import Preprocessor, as_dense, fit_preprocessor
from marginlab.evaluation.pretrained import refuse_trained
from marginlab.evaluation.text import raw_text
from marginlab.evaluation.training import CALIBRATING_FOLDS, RANKING_FOLDS, Training
from marginlab.evaluation.tuning import InnerFold, InnerLoop, tune
from marginlab.lazy import resolve
from marginlab.plugin import contract
from marginlab.plugin.capabilities import IgnoresLabels, Resamples, Settle, offers
from marginlab.plugin.contract import Fact
from marginlab.plugin.foreign import input_kind, needs_non_negative
from marginlab.plugin.models import Maker
from marginlab.plugin.specs import Grid, StepSpec
from marginlab.settings import Settings

# Of more training rows than this, a sample serves for tuning, and for the training error and margins.
SAMPLED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Prepared:
    """Training rows on their way to an estimator, and the steps that they have been through."""

    X: Any
    y: np.ndarray
    steps: tuple[Transform, ...] = ()


@dataclass(frozen=True, eq=False)
class Preparation:
    """How one learner's rows are prepared. `shared` has been through all that does not look at labels."""

    make: Maker
    training: Training
    preprocessor: Preprocessor | None
    shared: Prepared
    remaining: Sequence[StepSpec]
    is_dense: bool
    notes: tuple[str, ...]

    def finish(self, rows: Prepared) -> Prepared:
        """Fit the remaining steps on these rows."""
        for spec in self.remaining:
            rows = _fit_step(_make_step(spec, self.make.seed), rows)
        return Prepared(as_dense(rows.X), rows.y, (*rows.steps, as_dense)) if self.is_dense else rows

    def grid(self) -> Grid:
        """Give the values among which tuning would choose."""
        return self.make.grid(self.finish(self.shared).X)

    def inner_folds(self) -> Iterator[InnerFold]:
        """Split the training rows, or a sample of many, as the dataset was split."""
        y, count = self.training.y, CALIBRATING_FOLDS if self.training.decider else RANKING_FOLDS
        most = min(max(SAMPLED_ROWS, len(y) // 5), 2 * SAMPLED_ROWS)  # Beside a long fit, more cost little.
        for train, test in self.training.splits(count, most, np.random.default_rng(self.make.seed)):
            rows = self.finish(Prepared(self.shared.X[train], y[train]))
            yield InnerFold(rows.X, rows.y, apply_steps(rows.steps, self.shared.X[test]), y[test])


def prepare(make: Maker, training: Training, settings: Settings) -> Preparation:
    """Learn the preprocessing, and those leading steps that ignore labels. Inner folds share them."""
    if training.task.finds_rare:
        spec = make.learner.spec
        make = replace(make, learner=make.learner.with_spec(params={**spec.params, **spec.rare_params}))
    make = replace(make, classes=training.task.classes, present=range(len(training.task.classes)))
    steps, estimator = list(make.learner.steps), make()
    kind, notes = input_kind(estimator), []
    if kind == "text":
        if steps or not training.texts:
            raise LearnerFault(
                f"it takes raw text, {'which no step gives' if steps else 'and no column is text'}"
            )
        preprocessor, rows = None, Prepared(raw_text(training.X, training.texts), training.y)
    else:
        if is_unscaled := settings.scale != "none" and needs_non_negative(estimator):
            notes.append("It takes no negative values, so its columns were not scaled.")
        scale = "none" if is_unscaled else settings.scale
        preprocessor = fit_preprocessor(training.X, training.categorical, scale, training.texts)
        rows = Prepared(preprocessor(training.X, training.texts), training.y)
    while steps and offers(step := _make_step(steps[0], make.seed), IgnoresLabels):
        rows, steps = _fit_step(step, rows), steps[1:]
    return Preparation(make, training, preprocessor, rows, steps, kind == "dense", tuple(notes))


def fit_model(make: Maker, training: Training, settings: Settings, aside: Training | None = None) -> Model:
    """Train a learner on rows of two or more classes.

    Args:
        make: The learner, from `load_learner`.
        training: The rows that the estimator is fitted on.
        settings: Says how to scale, and whether to tune.
        aside: If given, these rows settle everything else: preprocessing, steps, parameters and threshold.
            The conditions of a generalisation bound ask for that.
    """
    preparation = prepare(make, aside or training, settings)
    make, preprocessor = preparation.make, preparation.preprocessor
    inner = InnerLoop(make, preparation.inner_folds(), preparation.training)
    rows = preparation.finish(preparation.shared)
    if make.is_ready_model:
        refuse_trained(make, *_at_most(SAMPLED_ROWS, rows.X, rows.y, make.seed))
    grid = make.grid(rows.X) if settings.tune else {}
    params, edges = tune(inner, grid, make.learner.spec.climb)
    held_out = inner.by_fold(params) if training.decider else []
    del inner

    present, y = np.unique(training.y if aside else rows.y, return_inverse=True)
    estimator, X = replace(make, present=present)(**params), rows.X
    if aside:
        if offers(estimator, Settle):
            estimator.settle(rows.X.copy())
        X = preprocessor(training.X, training.texts) if preprocessor else raw_text(training.X, training.texts)
        X = apply_steps(rows.steps, X)
    given, limit = len(y), make.learner.spec.max_rows
    if callable(limit):
        limit = limit(X, {**make.learner.spec.params, **params, **make.learner.params})
    X, y = _at_most(limit or given, X, y, make.seed)
    sampled = {Fact.TRAINED_ON: f"{len(y):,} of {given:,} rows"} if len(y) < given else {}
    converged = contract.fit_converges(estimator, X, y)

    X, y = _at_most(SAMPLED_ROWS, X, y, make.seed)
    predictor = with_margins(estimator, X, present, len(training.task.classes))
    said, decide = predictor.on_training(X), Decision()
    if training.decider and held_out:
        if training.task.finds_rare and predictor.scorer and predictor.scorer.unit in ("kernel", "score"):
            held_out = [(labels, aligned(each, labels, said, present[y])) for labels, each in held_out]
        labels, parts = zip(*held_out, strict=True)
        decide = fit_decision(training.decider, training.task, np.concatenate(labels), concatenate(parts))
    trained = present[y], decide(said)
    facts = (
        contract.facts(estimator) | decide.facts | sampled | ({} if converged else {Fact.CONVERGED: False})
    )
    notes = [*preparation.make.notes, *preparation.notes]
    return Model(
        preprocessor, training.texts, rows.steps, predictor, decide, trained, params, edges, facts, notes
    )


def _at_most(size: int, X: Any, y: np.ndarray, seed: int) -> tuple[Any, np.ndarray]:
    rows = subsample(y, size, np.random.default_rng(seed))
    return (X, y) if len(rows) == len(y) else (X[rows], y[rows])


def _make_step(spec: StepSpec, seed: int) -> Any:
    factory = resolve(spec.factory)
    seeded = {"random_state": seed} if "random_state" in inspect.signature(factory).parameters else {}
    return factory(**(seeded | dict(spec.params)))


def _fit_step(step: Any, rows: Prepared) -> Prepared:
    """Fit a step as a learner is fitted, on labels 0..K-1, and take the rows through it."""
    before = () if input_kind(step) == "sparse" else (as_dense,)
    X = as_dense(rows.X) if before else rows.X
    present, y = np.unique(rows.y, return_inverse=True)
    if offers(step, Resamples):
        X, y = step.fit_resample(X.copy(), y)
        return Prepared(X, present[y], rows.steps)
    contract.fit(step, X, y)
    transform = contract.Transformer(step)
    return Prepared(transform(X), rows.y, (*rows.steps, *before, transform))
