"""Training inside a job: preprocess, tune on inner folds, then fit. Only training rows come here."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.evaluation.preprocessing import Preprocessor, fit_preprocessor
from marginlab.evaluation.splits import assign_folds, subsample
from marginlab.plugin import contract
from marginlab.plugin.models import Maker
from marginlab.plugin.specs import Grid
from marginlab.settings import Settings

INNER_FOLDS = 5
TUNING_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Training:
    """Raw training rows. `units` marks those that must share an inner fold."""

    X: np.ndarray
    y: np.ndarray
    units: np.ndarray
    categorical: np.ndarray

    def take(self, rows: np.ndarray) -> "Training":
        return replace(self, X=self.X[rows], y=self.y[rows], units=self.units[rows])


def training_rows(data: Dataset, units: np.ndarray, rows: np.ndarray) -> Training:
    """Units are numbered afresh, so that they say nothing of the rows that were left out."""
    categorical = np.array([feature.levels is not None for feature in data.features])
    return Training(data.X[rows], data.y[rows], np.unique(units[rows], return_inverse=True)[1], categorical)


@dataclass(frozen=True, eq=False)
class Prepared:
    """Training rows as a learner gets them: a float matrix, and labels 0..K-1 that index `classes`."""

    X: np.ndarray
    y: np.ndarray
    classes: np.ndarray
    preprocess: Preprocessor


def prepare(training: Training, settings: Settings) -> Prepared:
    preprocess = fit_preprocessor(training.X, training.categorical, settings.scale)
    classes, y = np.unique(training.y, return_inverse=True)
    return Prepared(preprocess(training.X), y, classes, preprocess)


@dataclass(frozen=True)
class Choice:
    """Tuned parameters, and the names of those whose value is at an end of its grid."""

    params: dict[str, Any] = field(default_factory=dict)
    edges: list[str] = field(default_factory=list)


def tune(make: Maker, training: Training, prepared: Prepared, settings: Settings) -> Choice:
    """The lowest inner error wins. On a tie the candidate nearest the middle of the grid does."""
    grid = make.grid(prepared.X) if settings.tune else {}
    if not grid:
        return Choice()
    folds = list(inner_folds(training, settings, np.random.default_rng(make.seed)))
    best: tuple[float, dict[str, Any]] = (np.inf, {})
    for candidates in _stages(grid, make.learner.climb):
        errors = inner_errors(make, candidates, folds)
        if errors.min() >= best[0]:
            break
        tied = [
            candidate for candidate, error in zip(candidates, errors, strict=True) if error == errors.min()
        ]
        best = errors.min(), min(tied, key=lambda candidate: _off_centre(candidate, grid))
    edges = [
        name
        for name, values in grid.items()
        if len(values) > 2 and values.index(best[1][name]) in (0, len(values) - 1)
    ]
    return Choice(best[1], edges)


@dataclass(frozen=True, eq=False)
class InnerFold:
    train: Prepared
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray


def inner_folds(training: Training, settings: Settings, rng: np.random.Generator) -> Iterator[InnerFold]:
    """Each is preprocessed on its own training rows. Large data is tuned on a subsample."""
    training = training.take(subsample(training.y, TUNING_ROWS, rng))
    count = min(INNER_FOLDS, len(np.unique(training.units)))
    fold_of = assign_folds(training.y, training.units, count, rng)
    weights = (
        1 / np.bincount(training.y)[training.y] if settings.metric == "balanced" else np.ones(len(fold_of))
    )
    weights /= weights.sum()
    for fold in range(count):
        held = fold_of == fold
        if len(np.unique(training.y[~held])) > 1:
            train = prepare(training.take(np.flatnonzero(~held)), settings)
            yield InnerFold(train, train.preprocess(training.X[held]), training.y[held], weights[held])


def inner_errors(make: Maker, candidates: list[dict[str, Any]], folds: list[InnerFold]) -> np.ndarray:
    """Each candidate's cross-validated error, by the learner's tuning path if it has one."""
    errors = np.zeros(len(candidates))
    for fold in folds:
        X, y, classes = fold.train.X, fold.train.y, fold.train.classes
        model = make(**candidates[0])
        if hasattr(model, "predict_path"):
            predictions = contract.predict_path(model, X, y, fold.X, candidates)
        else:
            models = (contract.fit(make(**candidate), X, y) for candidate in candidates)
            predictions = np.array([contract.predict(model, fold.X, len(classes)) for model in models])
        errors += (classes[predictions] != fold.y) @ fold.weights
    return errors.round(12)


def _stages(grid: Grid, climb: str | None) -> Iterator[list[dict[str, Any]]]:
    """All the candidates at once, or one list for each value of the climbing parameter."""
    stages = [{**grid, climb: [value]} for value in grid[climb]] if climb and climb in grid else [grid]
    for stage in stages:
        yield [dict(zip(stage, values, strict=True)) for values in itertools.product(*stage.values())]


def _off_centre(candidate: dict[str, Any], grid: Grid) -> float:
    return sum((values.index(candidate[name]) - (len(values) - 1) / 2) ** 2 for name, values in grid.items())
