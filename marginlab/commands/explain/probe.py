"""What `explain` measures inside each job: predictions with a column shuffled, and from half the rows.

A job has no held-out labels, so it sends back predictions, and they are scored outside.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from marginlab.analysis.metric import Metric
from marginlab.analysis.predictions import Predictions
from marginlab.analysis.screening import strongest_columns
from marginlab.arrays import subsample
from marginlab.engine.trials import Case, Trial
from marginlab.evaluation.decision import needs_decision
from marginlab.evaluation.fitting import fit_model, prepare
from marginlab.evaluation.folds import assign_folds
from marginlab.evaluation.job import Fit
from marginlab.evaluation.model import Model
from marginlab.evaluation.training import Problem, Training
from marginlab.plugin.contract import Fact, Plain, plain
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner

MOST_COLUMNS = 100  # Of more columns than this, only a shortlist is shuffled.
SHORTLIST = 40
_FEWEST_ROWS, _MOST_ROWS = 100, 1000  # To shuffle in one fold.
_ENOUGH_ROWS = 800  # In all the folds together.
_FEW_PREDICTIONS = 10_000
_BATCH_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Shuffled:
    """New predictions for the rows whose value changed, when a column, or one word of it, was shuffled."""

    column: int
    word: str
    changed: np.ndarray
    answers: np.ndarray


@dataclass(frozen=True, eq=False)
class Probed:
    """A job's measurements, with predictions in the form that `pack` gives. One that failed is None.

    Attributes:
        halved: For all held-out rows, by a fit on half of the training rows.
        rows: The held-out rows that were shuffled, some perhaps several times.
        plain: For those rows as they are.
    """

    halved: np.ndarray | None = None
    rows: np.ndarray | None = None
    plain: np.ndarray | None = None
    shuffled: list[Shuffled] = field(default_factory=list)


def probe_trials(learner: Learner, cases: Sequence[Case], fits: Sequence[Fit]) -> Iterator[Trial]:
    """Make the trials that probe a learner's fits. Columns are shuffled only until enough rows have been."""
    tested = 0
    for case, fit in zip(cases, fits, strict=True):
        rows, classes = case.shape
        most_bytes = 2**20 + 16 * (classes + 2) * (rows + 2 * MOST_COLUMNS * _MOST_ROWS)
        # Half of more rows than a learner can use might be the same to it.
        halves = Fact.TRAINED_ON not in fit.facts
        work = partial(probe, chosen=fit.params, shuffles=tested < _ENOUGH_ROWS, halves=halves)
        yield Trial(learner, case, work, Probed, most_bytes)
        tested += rows


def pack(predictions: Predictions, metric: Metric) -> np.ndarray:
    """Put the labels in one matrix with whatever else the metric reads."""
    more = {"scores": predictions.margins, "probabilities": predictions.probabilities}.get(metric.needs)
    return np.column_stack([predictions.labels, *([] if more is None else [more])]).astype(float)


def unpack(packed: np.ndarray) -> Predictions:
    """Undo `pack`. The metric finds what it reads both as margins and as probabilities."""
    more = packed[:, 1:] if packed.shape[1] > 1 else None
    return Predictions(packed[:, 0].astype(int), more, more)


def probe(
    learner: Learner, problem: Problem, chosen: Mapping[str, Plain], shuffles: bool, halves: bool
) -> Probed:
    """Make the measurements with the chosen parameters. A learner that cannot stand one loses only that."""
    training, X_test, settings = problem.training, problem.X_test, problem.settings
    rng, probed = np.random.default_rng(problem.seed), Probed()
    if len(np.unique(training.y)) < 2:
        return probed
    make = load_learner(learner, problem.seed)
    if chosen:  # They were recorded as plain data, so the grid gives the values themselves.
        grid = prepare(make, training, settings).grid()
        params = {name: _recorded_as(chosen[name], grid[name]) for name in grid.keys() & chosen.keys()}
        make = replace(make, learner=replace(make.learner, params={**params, **make.learner.params}))
    untuned = replace(settings, tune=False)
    if shuffles:
        with contextlib.suppress(Exception):
            probed = _shuffle(fit_model(make, training, untuned), training, X_test, rng)
    if halves:
        with contextlib.suppress(Exception):
            later = training.units > np.median(training.units)
            half = later if training.in_time else assign_folds(training.y, training.units, 2, rng) == 0
            smaller = fit_model(make, training.take(np.flatnonzero(half)), untuned)
            probed = replace(probed, halved=pack(smaller.predict(X_test), training.metric))
    return probed


def _recorded_as(record: Plain, values: Sequence[Any]) -> Any:
    return next((each for each in values if plain(each) == record), values[0])


def _shuffle(model: Model, training: Training, X_test: Any, rng: np.random.Generator) -> Probed:
    """Give held-out rows the values of random training rows, in one column at a time.

    That is done after preprocessing, where a word is a column too, unless the learner reads raw text.
    """
    preprocess = model.preprocess if model.preprocessor else np.asarray
    sample = subsample(training.y, 5 * _MOST_ROWS, rng)
    donors, count = preprocess(training.X[sample]), X_test.shape[0]
    parts = list(_parts(model, donors, training.y[sample]))
    rows = np.resize(rng.permutation(count), _rows_to_shuffle(count, training.X.shape[1], donors))
    X, donors = preprocess(X_test[rows]), donors[rng.integers(len(sample), size=len(rows))]
    differs = sparse.csc_array(donors != X) if sparse.issparse(X) else donors != X
    changed = [np.flatnonzero(differs[:, outputs].sum(axis=1)) for _, _, outputs in parts]
    # A fit predicts its training rows once. This asks for only a few times as many again.
    kept = max(10, len(rows) * max(_FEW_PREDICTIONS, 2 * len(training.y)) // max(1, sum(map(len, changed))))
    tried = [
        (*part, each[each < kept]) for part, each in zip(parts, changed, strict=True) if (each < kept).any()
    ]

    def mixed(outputs: np.ndarray, changed: np.ndarray) -> Any:
        taken = np.isin(np.arange(X.shape[1]), outputs)
        return X[changed] * ~taken + donors[changed] * taken

    predict = _predictor(model, training.metric)
    answers = _in_batches(predict, (mixed(outputs, changed) for _, _, outputs, changed in tried))
    shuffled = [Shuffled(column, word, changed, next(answers)) for column, word, _, changed in tried]
    return Probed(None, rows[:kept], predict(X[:kept]), shuffled)


def _rows_to_shuffle(held_out: int, columns: int, prepared: Any) -> int:
    """Take the held-out rows: several times over if they are few, and a third if they are wide and dense."""
    if columns > MOST_COLUMNS and not sparse.issparse(prepared):
        return min(held_out, max(30, held_out // 3), _MOST_ROWS)
    return min(max(held_out, min(5 * held_out, _FEWEST_ROWS)), _MOST_ROWS)


def _in_batches(predict: Callable[[Any], np.ndarray], blocks: Iterator[Any]) -> Iterator[np.ndarray]:
    """Predict each block of rows. Small ones go together, since a call can cost more than its rows."""
    for first in blocks:
        batch, size = [first], first.size
        while size < _BATCH_CELLS and (block := next(blocks, None)) is not None:
            batch.append(block)
            size += block.size
        joined = sparse.vstack(batch) if sparse.issparse(first) else np.vstack(batch)
        yield from np.split(predict(joined), np.cumsum([each.shape[0] for each in batch])[:-1])


def _predictor(model: Model, metric: Metric) -> Callable[[Any], np.ndarray]:
    def predict(X: Any) -> np.ndarray:
        if sparse.issparse(X):
            X = sparse.csr_array(X).sorted_indices()
            X.eliminate_zeros()
        X = model.through_steps(X) if model.preprocessor else model.transform(X)
        if metric.needs == "labels" and not needs_decision(metric):
            return pack(Predictions(model.predictor.labels(X)), metric)
        return pack(model.decide(model.predictor(X)), metric)

    return predict


def _parts(model: Model, X: Any, y: np.ndarray) -> Iterator[tuple[int, str, np.ndarray]]:
    """List what to shuffle: a column of the data, a word of it or "", and the columns of X that hold it."""
    if model.preprocessor is None:
        yield from [(column, "", np.array([column])) for column in model.texts]
        return
    source = model.preprocessor.columns.source
    columns, start = np.unique(source), len(source)
    if len(columns) > MOST_COLUMNS:
        columns = np.unique(source[strongest_columns(X[:, :start], y, SHORTLIST)])
    yield from [(column, "", np.flatnonzero(source == column)) for column in columns.tolist()]
    for column, words in model.preprocessor.words.items():
        terms = words.terms
        outputs = start + np.arange(len(terms) or 1)
        yield column, "", outputs
        most = SHORTLIST // len(model.preprocessor.words) if terms else 0
        yield from [(column, terms[at], outputs[[at]]) for at in strongest_columns(X[:, outputs], y, most)]
        start += len(outputs)
