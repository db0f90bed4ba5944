import numpy as np
import pytest
from scipy.special import expit, softmax

from marginlab import Predictions, Task
from marginlab.analysis.margins import gaps, two_sided
from marginlab.evaluation.decision import fit_decision
from marginlab.plugin.metrics import make_metric

TWO = Task(("no", "yes"), 1, (1.0, 20.0))
THREE = Task(("a", "b", "c"), None, (1.0, 1.0, 1.0))


def scored(score):
    return Predictions((score > 0).astype(int), two_sided(score))


def decide(name, task, y, inner):
    return fit_decision(make_metric(name, task), task, y, inner)(inner)


def rare(rows):
    """Labels, and their true log odds."""
    rng = np.random.default_rng(0)
    odds = rng.normal(-3, 1.5, rows)
    return (rng.random(rows) < expit(odds)).astype(int), odds


@pytest.mark.parametrize("name", ["balanced", "f1", "mcc", "cost"])
def test_the_threshold_is_the_best_of_all_wherever_the_learner_put_its_own(name):
    y, odds = rare(300)
    metric, decided = make_metric(name, TWO), decide(name, TWO, y, scored(odds))
    best = min(metric.loss(metric.value(y, scored(odds - cut))) for cut in odds)
    assert metric.loss(metric.value(y, decided)) == pytest.approx(best)
    assert (decided.labels == (decided.margins[:, 1] > 0)).all()
    assert decide(name, TWO, y, scored(odds + 3)).margins == pytest.approx(decided.margins)


def test_a_learner_without_scores_may_switch_to_the_costly_class_but_gets_no_probabilities():
    y, _ = rare(300)
    always_no = Predictions(np.zeros(300, dtype=int))
    assert decide("cost", TWO, y, always_no).labels.all()
    assert (decide("cost", TWO, y, Predictions(y)).labels == y).all()
    assert decide("log-loss", TWO, y, always_no).probabilities is None


def test_calibration_recovers_the_true_probabilities_from_distorted_scores():
    y, odds = rare(20_000)
    found = decide("log-loss", TWO, y, scored(odds / 500 + 0.01)).probabilities
    assert abs(found[:, 1] - expit(odds)).mean() < 0.005


def test_several_classes_are_calibrated_and_a_rare_one_gets_an_offset():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(6000, 3)) * 1.5 + [0, 0, -4]
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    inner, balanced = Predictions(logits.argmax(axis=1), gaps(logits / 7)), make_metric("balanced", THREE)
    assert abs(decide("log-loss", THREE, y, inner).probabilities - softmax(logits, axis=1)).mean() < 0.01
    ideal = Predictions((logits - np.log(np.bincount(y))).argmax(axis=1))
    assert balanced.value(y, decide("balanced", THREE, y, inner)) < balanced.value(y, ideal) + 0.01


@pytest.mark.parametrize("name", ["balanced", "log-loss"])
def test_a_class_that_training_lacked_is_never_predicted(name):
    y, odds = rare(300)
    inner = Predictions((odds > 0).astype(int), np.column_stack([two_sided(odds), np.full(300, np.nan)]))
    decided = decide(name, THREE, y, inner)
    assert decided.labels.max() == 1 and np.isnan(decided.margins[:, 2]).all()
    assert name == "balanced" or 0 < decided.probabilities[:, 2].mean() < 0.05
