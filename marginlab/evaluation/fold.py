"""The job of one learner on one split. It gets the held-out rows without their labels."""

from dataclasses import dataclass, replace

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, own
from marginlab.errors import NoMargins
from marginlab.evaluation.fitting import Choice, Prepared, Training, prepare, tune
from marginlab.plugin import contract
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner
from marginlab.results.record import Fit, rounded
from marginlab.settings import Settings

CLASS_LEVELS = (np.arange(9) + 0.5) / 9  # Each stands for a ninth of the rows, so fits can be pooled.


@dataclass(frozen=True, eq=False)
class Answer:
    """`class_margins` has a column for every class of the dataset, NaN for one absent from training."""

    fit: Fit
    predictions: list[int]
    class_margins: np.ndarray


def run_fold(
    learner: Learner, training: Training, X_test: np.ndarray, classes: int, settings: Settings, seed: int
) -> Answer:
    make = load_learner(learner, seed)
    train = prepare(training, settings)
    if len(train.classes) == 1:
        only = [int(train.classes[0])] * len(X_test)
        return Answer(Fit(no_margins="the training rows hold one class"), only, np.empty(0))
    choice = tune(make, training, train, settings)
    model = contract.fit(make(**choice.params), train.X, train.y)
    return measure(model, choice, train, X_test, classes)


def measure(model: object, choice: Choice, train: Prepared, X_test: np.ndarray, classes: int) -> Answer:
    """A fitted model's predictions, margins and facts, in the dataset's own numbering of classes."""
    present, X_test = len(train.classes), train.preprocess(X_test)
    predictions = train.classes[contract.predict(model, X_test, present)].tolist()
    no_margins = "it always predicts one class"
    try:
        margins = contract.margins(model, train.X, X_test, present)
        if margins.unit in ("vote", "probability") and abs(margins.train).max() > 1.001:
            raise NoMargins(f"it gives {margins.unit} margins outside -1 to 1")
    except NoMargins as reason:
        margins, no_margins = None, str(reason)
    if margins and getattr(model, "predicts_largest_margin", False):
        on_training = margins.train.argmax(axis=1)
    else:
        on_training = contract.predict(model, train.X, present)
    params = {name: contract.plain(value) for name, value in choice.params.items()}
    fit = Fit(float(np.mean(on_training != train.y)), params, choice.edges, contract.facts(model))
    if margins is None or (on_training == on_training[0]).all():
        return Answer(replace(fit, no_margins=no_margins), predictions, np.empty(0))
    class_margins = np.full((len(X_test), classes), np.nan)
    class_margins[:, train.classes] = margins.test
    trained = own(margins.train, train.y)
    by_class = {label: trained[train.y == k] for k, label in enumerate(train.classes)}
    fit = replace(
        fit,
        margin_unit=margins.unit,
        train_margins=rounded(np.quantile(trained, QUANTILE_LEVELS)),
        by_class=[
            rounded(np.quantile(by_class[k], CLASS_LEVELS)) if k in by_class else [] for k in range(classes)
        ],
    )
    return Answer(fit, predictions, class_margins)
