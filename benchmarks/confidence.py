"""Whether `predict`'s confidence holds on fresh rows, beside scikit-learn's `CalibratedClassifierCV`.

Each draw trains our tuned learners on a sample, as `predict` does, and labels other rows of the same source.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from sklearn.calibration import CalibratedClassifierCV

from marginlab.data.dataset import Dataset
from marginlab.engine.splitting import make_splits
from marginlab.engine.trials import all_rows
from marginlab.evaluation.confidence import fit_confident_model
from marginlab.plugin.learners import resolve_learner
from marginlab.plugin.metrics import make_metric
from marginlab.plugin.models import load_learner
from marginlab.settings import Settings
from marginlab_boosting import AdaBoost
from marginlab_datasets import load
from marginlab_perceptron import Perceptron
from marginlab_svm import SVM

LEARNERS = {"svm": SVM, "adaboost": AdaBoost, "perceptron": Perceptron}
FRESH_ROWS, MAX_ERROR = 3000, 0.05

Source = Callable[[np.random.Generator], tuple[Dataset, Dataset]]


def sample_of(name: str, rows: int) -> Source:
    """Train on some rows of a shipped table, and keep others fresh."""

    def draw(rng: np.random.Generator) -> tuple[Dataset, Dataset]:
        data = load(name)
        parts = np.split(rng.permutation(len(data.y))[: rows + FRESH_ROWS], [rows])
        first, second = (Dataset(name, data.X[at], data.y[at], data.classes, data.features) for at in parts)
        return first, second

    return draw


def subjects(rng: np.random.Generator) -> tuple[Dataset, Dataset]:
    """Draw 40 subjects of 10 rows, who share a class and a shift, and then new subjects."""

    def draw(count: int) -> Dataset:
        groups = np.repeat(np.arange(count), 10)
        y = groups % 2
        X = 0.7 * (rng.normal(size=(len(y), 20)) + rng.normal(size=(count, 20))[groups]) + 0.7 * y[:, None]
        return replace(load("twonorm"), X=X, y=y, groups=groups, lines=None)

    return draw(40), draw(FRESH_ROWS // 10)


SOURCES = {
    "spam, 600 rows": sample_of("spam", 600),
    "satimage, 600 rows in 6 classes": sample_of("satimage", 600),
    "spam, 80 rows": sample_of("spam", 80),
    "40 subjects": subjects,
}


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """Measure the mean gap between confidence and accuracy, in ten bins of equal size."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), 10)
    return float(np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in bins]))


def trial(name: str, data: Dataset, fresh: Dataset) -> Iterator[list[float]]:
    """Give our figures and the peer's: rows called sure, those right, the gap, rows labelled, those wrong."""
    settings = Settings()
    training = all_rows(data, make_splits(data, settings), settings).problem().training
    make = load_learner(resolve_learner(name), 0)
    model = fit_confident_model(make, training, settings, make_metric("error", training.task))
    assert model.confidence
    X = model.transform(fresh.X)
    said = model.predictor(X)
    peer = CalibratedClassifierCV(LEARNERS[name](**model.params), cv=3, ensemble=False)
    chances = peer.fit(model.transform(training.X), training.y).predict_proba(X)
    limits = zip(model.confidence.cutoffs, model.confidence.errors, strict=True)
    ours = min((cutoff for cutoff, error in limits if error <= MAX_ERROR), default=np.inf)
    # The peer's rule: the surest rows whose mean claimed error is within the limit.
    claimed = np.sort(chances.max(axis=1))[::-1]
    theirs = claimed[np.cumsum(1 - claimed) / np.arange(1, len(claimed) + 1) <= MAX_ERROR].min(initial=np.inf)
    for confidence, labels, cutoff in (
        (model.confidence(said, said.labels), said.labels, ours),
        (chances.max(axis=1), chances.argmax(axis=1), theirs),
    ):
        right, sure, kept = labels == fresh.y, confidence >= 0.95, confidence >= cutoff
        gap = calibration_error(confidence, right)
        yield [sure.mean(), (sure & right).mean(), gap, kept.mean(), (kept & ~right).mean()]


def main(draws: int = 30) -> bool:
    """Print the rates, and say whether ours meet their targets to within two standard errors."""
    sound = True
    print(f"{draws} draws of {len(LEARNERS)} learners. Targets: 95% right when sure; 90% within --max-error.")
    for title, source in SOURCES.items():
        samples = [source(np.random.default_rng(seed)) for seed in range(draws)]
        found = np.array([list(trial(name, *sample)) for sample in samples for name in LEARNERS])
        for side, who in enumerate(("ours", "CalibratedClassifierCV")):
            sure, right, gap, kept, wrong = found[:, side].T
            accuracy, within = right.sum() / max(sure.sum(), 1e-9), np.mean(wrong <= MAX_ERROR * kept)
            met = accuracy >= 0.95 and within >= 0.9 - 2 * math.sqrt(0.09 / draws)
            sound &= bool(met or side)
            print(
                f"{title:<32}{who:<23}sure of {sure.mean():5.1%}, right on {accuracy:5.1%}  "
                f"gap {gap.mean():5.1%}  labels {kept.mean():5.1%}, within {MAX_ERROR:.0%} in {within:4.0%}",
                flush=True,
            )
    return sound
