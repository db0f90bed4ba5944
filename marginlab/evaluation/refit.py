"""A learner trained on all the rows, as a scikit-learn pipeline from raw columns to the data's own labels."""

import pickle
import random
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from marginlab.analysis.predictions import Predictions
from marginlab.data.dataset import Dataset, Schema
from marginlab.data.load import read_rows
from marginlab.errors import NoMargins
from marginlab.evaluation.confidence import fit_confident_model
from marginlab.evaluation.model import Model
from marginlab.evaluation.preprocessing import fit_preprocessor
from marginlab.evaluation.saved import pickled
from marginlab.evaluation.text import raw_text
from marginlab.evaluation.training import Training, texts_of
from marginlab.plugin.capabilities import Probabilities, offers
from marginlab.plugin.learners import Learner
from marginlab.plugin.metrics import choose_metric, make_metric, make_metrics
from marginlab.plugin.models import load_learner
from marginlab.settings import Scale, Settings


class Prepare(TransformerMixin, BaseEstimator):
    """Reads and preprocesses rows as the comparison did: a DataFrame by column name, an array by position.

    Args:
        schema: The dataset's columns.
        scale: As `--scale` takes it, or None to give a text learner its raw text.

    Attributes:
        feature_names_in_: The columns that it needs.
    """

    def __init__(self, schema: Schema, scale: Scale | None = "standard") -> None:
        self.schema = schema
        self.scale = scale

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array([feature.name for feature in self.schema.features], dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema.features)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the preprocessing from these rows."""
        rows = read_rows(self.schema, X)
        categorical = np.array([feature.levels is not None for feature in rows.features])
        texts = texts_of(rows.features)
        self.preprocessor_ = fit_preprocessor(rows.X, categorical, self.scale, texts) if self.scale else None
        return self

    def transform(self, X: Any) -> Any:
        """Give rows as the learner's first step takes them."""
        rows = read_rows(self.schema, X)
        if rows.oddities:
            warnings.warn(f"Unlike the training rows: {'; '.join(rows.oddities)}.", stacklevel=2)
        return (self.preprocessor_ or raw_text)(rows.X, texts_of(rows.features))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns that `transform` gives."""
        names = self.preprocessor_.names(self.schema.features) if self.preprocessor_ else ["text"]
        return np.array(names, dtype=object)


class Classify(ClassifierMixin, BaseEstimator):
    """Runs a learner, with its steps and threshold, on prepared rows, and answers in the user's labels.

    Attributes:
        classes_: The labels, sorted. Columns of margins and probabilities follow them.
        model_: The fitted learner. It knows the classes as 0..K-1.
        margin_unit: The unit of its margins, or None if it has none.
    """

    def __init__(self, learner: Learner, settings: Settings) -> None:
        self.learner = learner
        self.settings = settings

    def fit(self, X: Any, y: Any) -> Self:
        """Train again, with the parameters that were tuned before."""
        labels, y = np.unique(y, return_inverse=True)
        name, task = choose_metric(self.settings, [str(label) for label in labels], y)
        rows, texts = np.arange(len(y)), {0: X.tolist()} if X.ndim == 1 else {}
        X = rows[:, None].astype(float) if texts else X
        training = Training(X, y, rows, np.zeros(X.shape[1], bool), task, *make_metrics(name, task), texts)
        shuffled = training.take(np.random.default_rng(self.settings.seed).permutation(rows))
        return self.adopt(_fit_here(self.learner, shuffled, replace(self.settings, scale="none")), labels)

    def adopt(self, model: Model, labels: np.ndarray) -> Self:
        """Take over a fitted Model, whose classes have these labels."""
        self._model, self._labels = replace(model, preprocessor=None, texts={}), labels
        self.classes_, self.model_ = np.sort(labels), model.estimator
        self.margin_unit = model.predictor.scorer.unit if model.predictor.scorer else None
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Give each row's label."""
        return self._labels[self._predictions(X).labels]

    def class_margins(self, X: Any) -> np.ndarray:
        """Give the margin that each row would have in each class, in `margin_unit`."""
        if (margins := self._predictions(X).margins) is None:
            raise NoMargins(self._model.predictor.no_margins)
        return margins[:, np.argsort(self._labels)]

    @available_if(lambda self: getattr(self, "margin_unit", True))
    def decision_function(self, X: Any) -> np.ndarray:
        """Give the class margins, or with two classes, those of the second."""
        margins = self.class_margins(X)
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def confidence(self, X: Any) -> np.ndarray:
        """Give the chance that each row's label is right."""
        if self._model.confidence is None:
            raise NoMargins(self._model.predictor.no_margins or "its confidence was not measured")
        unmoved = self._model.predictor(self._model.through_steps(X))
        return self._model.confidence(unmoved, self._model.decide(unmoved).labels)

    def whole_model(self, first: Prepare) -> tuple[Model, list[Any]]:
        """Give the Model again, with its preprocessing, and the labels of its classes."""
        return replace(self._model, preprocessor=first.preprocessor_), self._labels.tolist()

    def _has_probabilities(self) -> bool:
        model = getattr(self, "_model", None)
        return not model or offers(model.estimator, Probabilities) or model.decide.calibration is not None

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each row's probability of each class."""
        probabilities: Any = self._predictions(X).probabilities
        return probabilities[:, np.argsort(self._labels)]

    def _predictions(self, X: Any) -> Predictions:
        return self._model.decide(self._model.predictor(self._model.through_steps(X)))

    def __getstate__(self) -> bytes:
        return pickled(vars(self), self.learner)

    def __setstate__(self, state: bytes) -> None:
        self.__dict__.update(pickle.loads(state))


class MarginPipeline(Pipeline):
    """A scikit-learn pipeline that also gives its last step's margins."""

    @property
    def margin_unit(self) -> str | None:
        return self[-1].margin_unit

    def class_margins(self, X: Any) -> np.ndarray:
        """Give the margin that each row would have in each of `classes_`."""
        return self[-1].class_margins(self[:-1].transform(X))

    def confidence(self, X: Any) -> np.ndarray:
        """Give the chance that each row's label is right."""
        return self[-1].confidence(self[:-1].transform(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns that preprocessing makes."""
        return self[0].get_feature_names_out()


def refit(learner: Learner, data: Dataset, training: Training, settings: Settings) -> MarginPipeline:
    """Tune and train as in the comparison, but in this process, since the model has to end up here."""
    return pipeline_of(
        _fit_here(learner, training, settings), learner, settings, data.schema, data.own_labels()
    )


def pipeline_of(
    model: Model, learner: Learner, settings: Settings, schema: Schema, labels: Any
) -> MarginPipeline:
    """Wrap a fitted model, whose classes have these labels."""
    first = Prepare(schema, settings.scale if model.preprocessor else None)
    first.preprocessor_ = model.preprocessor
    tuned = replace(learner, params={**model.params, **learner.params})
    last = Classify(tuned, replace(settings, tune=False)).adopt(model, np.asarray(labels))
    return MarginPipeline([("prepare", first), ("learner", last)])


def _fit_here(learner: Learner, training: Training, settings: Settings) -> Model:
    """Fit a model, and leave the caller's random generators as they were."""
    states, error = (random.getstate(), np.random.get_state()), make_metric("error", training.task)
    try:
        return fit_confident_model(load_learner(learner, settings.seed), training, settings, error)
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
