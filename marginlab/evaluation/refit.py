"""A learner trained on all the rows, as a scikit-learn pipeline from raw columns to the data's own labels."""

import copy
import random
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from marginlab.data.dataset import Dataset, Schema
from marginlab.data.load import read_rows
from marginlab.evaluation.fitting import fit_model
from marginlab.evaluation.preprocessing import fit_preprocessor
from marginlab.evaluation.splits import make_splits
from marginlab.evaluation.training import texts_of, training_rows
from marginlab.plugin import contract
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner
from marginlab.settings import Scale, Settings


class Prepare(TransformerMixin, BaseEstimator):
    """The engine's preprocessing. It takes a DataFrame by column name, and an array by position."""

    def __init__(self, schema: Schema, scale: Scale = "standard") -> None:
        self.schema = schema
        self.scale = scale

    def fit(self, X: Any, y: Any = None) -> Self:
        rows = read_rows(self.schema, X)
        categorical = np.array([feature.levels is not None for feature in rows.features])
        self.preprocess_ = fit_preprocessor(rows.X, categorical, self.scale, texts_of(rows.features))
        return self

    def transform(self, X: Any) -> np.ndarray:
        rows = read_rows(self.schema, X)
        return self.preprocess_(rows.X, texts_of(rows.features))


class Labelled(ClassifierMixin, BaseEstimator):
    """Gives a learner labels 0..K-1, and its user the real ones. The fitted learner is `model_`."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: np.ndarray, y: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.model_ = contract.fit(copy.deepcopy(self.model), X, codes)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[contract.predict(self.model_, X, len(self.classes_))]

    @available_if(lambda self: hasattr(self.model, "decision_function"))
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.model_.decision_function(X)

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(X)


def refit(learner: Learner, data: Dataset, settings: Settings) -> Pipeline:
    """Tuned as in the comparison, but in this process, since the model has to end up here."""
    training = training_rows(data, make_splits(data, settings), np.arange(len(data.y)), settings)
    first = Prepare(data.schema, settings.scale)
    states = random.getstate(), np.random.get_state()
    try:
        make = load_learner(learner, settings.seed)
        model = fit_model(make, training, settings)
        first.preprocess_ = model.preprocessor  # type: ignore[assignment]
        last = Labelled(make(**model.params)).fit(model.transform(data.X), _typed(data.classes)[data.y])
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
    return Pipeline([("prepare", first), ("learner", last)])


def _typed(classes: tuple[str, ...]) -> np.ndarray:
    """Labels that are numbers or booleans come back as such, as pandas would read them."""
    if {name.lower() for name in classes} == {"false", "true"}:
        return np.array([name.lower() == "true" for name in classes])
    for kind in (int, float):
        try:
            labels = np.array([kind(name) for name in classes])
        except ValueError:
            continue
        if len(set(labels)) == len(classes):
            return labels
    return np.array(classes, dtype=object)
