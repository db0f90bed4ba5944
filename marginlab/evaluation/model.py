"""A fitted model: from a dataset's rows, through preprocessing, steps and an estimator, to predictions."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from marginlab.analysis.odds import Odds, evidence_of
from marginlab.analysis.predictions import Predictions
from marginlab.errors import LearnerFault, NoMargins, UsageError, describe
from marginlab.evaluation.decision import Decision
from marginlab.evaluation.preprocessing import Preprocessor
from marginlab.evaluation.text import Texts, raw_text
from marginlab.plugin import contract
from marginlab.plugin.capabilities import PredictsLargestMargin, Probabilities, offers
from marginlab.plugin.contract import Plain, Scorer

Transform = Callable[[Any], Any]


def apply_steps(steps: Iterable[Transform], X: Any) -> Any:
    """Take rows through fitted steps, in order."""
    for step in steps:
        X = step(X)
    return X


@dataclass(frozen=True, eq=False)
class Predictor:
    """Asks a fitted estimator for predictions, and numbers the classes as the dataset does.

    Attributes:
        estimator: The learner's own object. It was given labels 0..K-1, which index `present`.
        present: The dataset's classes that its training rows held.
        classes: How many the dataset has.
        scorer: The source of its margins. Where that is None, `no_margins` says why.
    """

    estimator: Any
    present: np.ndarray
    classes: int
    scorer: Scorer | None = None
    no_margins: str = ""

    def __call__(self, X: Any) -> Predictions:
        margins = probabilities = None
        if offers(self.estimator, Probabilities):
            with contextlib.suppress(Exception):  # If margins rest on them, `no_margins` gives the fault.
                probabilities = contract.probabilities(self.estimator, X, len(self.present))
        if self.scorer:
            with contextlib.suppress(Exception):  # Trouble with margins never costs the error.
                margins = self.scorer.of(X)
        return Predictions(self.labels(X), self.widen(margins), self.widen(probabilities, 0.0))

    def labels(self, X: Any) -> np.ndarray:
        """Predict labels alone."""
        return self.present[contract.predict(self.estimator, X, len(self.present))]

    def on_training(self, X: Any) -> Predictions:
        """Predict the rows that the scorer was made with, whose margins are known already."""
        margins = self.scorer.train if self.scorer else None
        if margins is not None and offers(self.estimator, PredictsLargestMargin):
            return Predictions(self.present[margins.argmax(axis=1)], self.widen(margins))
        return Predictions(self.labels(X), self.widen(margins))

    def widen(self, values: np.ndarray | None, absent: float = np.nan) -> np.ndarray | None:
        """Add a column for each class that the training rows lacked."""
        if values is None or len(self.present) == self.classes:
            return values
        wide = np.full((len(values), self.classes), absent)
        wide[:, self.present] = values
        return wide


def with_margins(estimator: Any, X_train: Any, present: np.ndarray, classes: int) -> Predictor:
    """Make the Predictor of a fitted estimator, with margins if it can give sound ones."""
    try:
        scorer = contract.scorer(estimator, X_train, len(present))
        if scorer.unit in ("vote", "probability") and abs(scorer.train).max() > 1.001:
            raise NoMargins(f"it gives {scorer.unit} margins outside -1 to 1")
        if not np.ptp(scorer.train, axis=0).any():
            raise NoMargins("it always predicts one class")
    except (UsageError, MemoryError):
        raise
    except Exception as error:
        why = str(error) if isinstance(error, NoMargins | LearnerFault) else describe(error)
        return Predictor(estimator, present, classes, no_margins=why)
    return Predictor(estimator, present, classes, scorer)


@dataclass(frozen=True, eq=False)
class Confidence:
    """Says how likely each of a model's labels is to be right.

    Attributes:
        unit, size: Of the model's margins: their unit, and their typical size on its training rows.
        cutoffs, errors: Among rows of at least each confidence, an upper limit on the error.
    """

    odds: Odds
    unit: str
    size: float
    cutoffs: list[float]
    errors: list[float]

    def __call__(self, unmoved: Predictions, labels: np.ndarray) -> np.ndarray:
        """Give each label's chance, from the learner's predictions before any threshold."""
        return self.odds.confidence(evidence_of(unmoved, self.unit) / self.size, labels)


@dataclass(frozen=True, eq=False)
class Model:
    """All that `fit_model` learnt from the training rows.

    Attributes:
        preprocessor: None for a learner that takes raw text.
        steps: What is done to preprocessed rows, in order, before the estimator sees them.
        decide: Applies the threshold and the calibration that the metric asks for.
        params: The tuned parameters. `edges` names those whose value is at an end of its grid.
        trained: The labels of the training rows, or of a sample of many, and the predictions for them.
        notes: What a user should know of how the learner was run.
        confidence: How far its labels can be trusted, where that was measured.
    """

    preprocessor: Preprocessor | None
    texts: Texts
    steps: tuple[Transform, ...]
    predictor: Predictor
    decide: Decision
    trained: tuple[np.ndarray, Predictions]
    params: dict[str, Any] = field(default_factory=dict)
    edges: list[str] = field(default_factory=list)
    facts: dict[str, Plain] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    confidence: Confidence | None = None

    @property
    def estimator(self) -> Any:
        return self.predictor.estimator

    def preprocess(self, X: Any, texts: Texts | None = None) -> Any:
        """Impute, encode and scale rows. `texts` is for rows that are not from the training file."""
        texts = texts or self.texts
        return self.preprocessor(X, texts) if self.preprocessor else raw_text(X, texts)

    def through_steps(self, X: Any) -> Any:
        """Take preprocessed rows through the steps."""
        return apply_steps(self.steps, X)

    def transform(self, X: Any, texts: Texts | None = None) -> Any:
        """Give rows as the estimator takes them."""
        return self.through_steps(self.preprocess(X, texts))

    def predict(self, X: Any, texts: Texts | None = None) -> Predictions:
        """Predict rows that are coded as in `Dataset.X`."""
        return self.decide(self.predictor(self.transform(X, texts)))
