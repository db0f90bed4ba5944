"""The jobs of `predict`: training a model, labelling rows with one, and unpacking a saved pipeline."""

import io
import pickle
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from marginlab.analysis.metric import Metric
from marginlab.analysis.predictions import concatenate
from marginlab.evaluation.confidence import fit_confident_model
from marginlab.evaluation.job import Answer, Fit
from marginlab.evaluation.model import Model
from marginlab.evaluation.saved import Card, pack_model, write_model
from marginlab.evaluation.text import Texts
from marginlab.evaluation.training import Problem
from marginlab.plugin.contract import plain
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner

_BATCH = 50_000


@dataclass(frozen=True, eq=False)
class Sureness:
    """What comes back beside the predictions. `cutoffs` and `errors` are those of the model's Confidence."""

    confidence: np.ndarray | None = None
    cutoffs: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    packed: bytes = b""


def train_and_label(learner: Learner, problem: Problem, error: Metric, packs: bool) -> Answer[Sureness]:
    """Train a model and label the problem's rows. If it `packs` the model, that comes back too."""
    model = fit_confident_model(
        load_learner(learner, problem.seed), problem.training, problem.settings, error
    )
    answer = _label(model, problem.X_test, model.texts)
    assert answer.extra
    return (
        replace(answer, extra=replace(answer.extra, packed=pack_model(model, learner))) if packs else answer
    )


def load_and_label(packed: bytes, X: Any, texts: Texts) -> Answer[Sureness]:
    """Label rows with a saved model. This runs whatever code the file holds."""
    return _label(pickle.loads(packed)[0], X, texts)


def repack(content: bytes) -> bytes:
    """Make a model file of a pipeline from `run.refit` that `joblib.dump` saved."""
    import joblib

    first, last = (step for _, step in joblib.load(io.BytesIO(content)).steps)
    model, labels = last.whole_model(first)
    card = Card(
        last.learner.label, first.schema, labels, last.settings, positive=1 if len(labels) == 2 else None
    )
    return write_model(card, pack_model(model, last.learner))


def _label(model: Model, X: Any, texts: Texts) -> Answer[Sureness]:
    params, scorer = {name: plain(value) for name, value in model.params.items()}, model.predictor.scorer
    fit = Fit(None, params, model.edges, model.facts, notes=model.notes)
    if not X.shape[0]:
        return Answer(fit, [], extra=Sureness())
    batches = (model.transform(X[at : at + _BATCH], texts) for at in range(0, X.shape[0], _BATCH))
    unmoved = concatenate(list(map(model.predictor, batches)))
    said, trust, sureness = model.decide(unmoved), model.confidence, Sureness()
    if scorer and said.margins is not None:
        fit = replace(fit, margin_unit=scorer.unit)
        sureness = Sureness(trust(unmoved, said.labels), trust.cutoffs, trust.errors) if trust else sureness
    return Answer(fit, said.labels.tolist(), said.margins, said.probabilities, sureness)
