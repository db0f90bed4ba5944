"""Measuring how far a model's labels can be trusted, on folds of its own training rows."""

from dataclasses import replace

import numpy as np

from marginlab.analysis.metric import Metric
from marginlab.analysis.odds import evidence_of, fit_floored_odds, typical_size
from marginlab.analysis.predictions import Predictions
from marginlab.analysis.scoring import HeldOut, score
from marginlab.evaluation.fitting import fit_model
from marginlab.evaluation.folds import cut_periods
from marginlab.evaluation.model import Confidence, Model
from marginlab.evaluation.training import CALIBRATING_FOLDS, Training
from marginlab.plugin.contract import Scorer
from marginlab.plugin.models import Maker
from marginlab.settings import Settings

_SAMPLE, _ENOUGH = 25_000, 4_000  # The most rows to split, and the tested rows after which no fold is fitted.
_SHARES = np.arange(1, 41) / 40


def fit_confident_model(make: Maker, training: Training, settings: Settings, error: Metric) -> Model:
    """Fit a model, and then its confidence, from further fits with the parameters that it chose.

    Their folds are not those of tuning, which flatter the choice. Each fit's margins are measured against
    its own training rows, so that a row's confidence does not depend on the rows that come with it.
    """
    model = fit_model(make, training, settings)
    if (scorer := model.predictor.scorer) is None:
        return model
    settled = replace(make, learner=replace(make.learner, params={**model.params, **make.learner.params}))
    plain, rng = replace(training, decider=None), np.random.default_rng(make.seed + 1)
    rows, evidence, labels = [], [], []
    for train, test in training.splits(CALIBRATING_FOLDS, _SAMPLE, rng):
        inner = fit_model(settled, plain.take(train), replace(settings, tune=False))
        said = inner.predict(training.X[test])
        if inner.predictor.scorer and said.margins is not None:
            rows.append(test)
            evidence.append(evidence_of(said, scorer.unit) / _training_size(inner.predictor.scorer))
            labels.append(model.decide(said).labels)
        if sum(map(len, rows)) >= _ENOUGH:
            break
    if not rows:
        return model
    tested, scores, given = np.concatenate(rows), np.concatenate(evidence), np.concatenate(labels)
    y, units = training.y[tested], training.units[tested]
    units = cut_periods(units, 10, 0) + 1 if training.in_time else units
    odds = fit_floored_odds(scores, y)
    chances = odds.confidence(scores, given)
    cutoffs = np.unique(np.quantile(chances, 1 - _SHARES, method="lower")).tolist()
    errors = []
    for kept in (chances >= cutoff for cutoff in cutoffs):
        held = HeldOut(y[kept], np.zeros((1, kept.sum()), int), units[kept])
        errors.append((score(held, error, [Predictions(given[kept])]).interval or (0.0, 1.0))[1])
    cutoffs[0] = 0.0
    return replace(model, confidence=Confidence(odds, scorer.unit, _training_size(scorer), cutoffs, errors))


def _training_size(scorer: Scorer) -> float:
    return typical_size(evidence_of(Predictions(scorer.train.argmax(axis=1), scorer.train), scorer.unit))
