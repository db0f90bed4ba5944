"""What the shipped learners claim, checked against what they really do."""

import numpy as np
import pytest
from sklearn.base import clone

from marginlab.analysis.bounds import boosting_bound, gibbs_bound, rademacher_bound
from marginlab_boosting import AdaBoost, Bagging, LPBoost
from marginlab_datasets import load
from marginlab_perceptron import Perceptron
from marginlab_svm import SVM


def sample(name="moons", rows=60, seed=0):
    data = load(name, rows=rows, seed=seed)
    return data.X, data.y


def claims(model, X, y):
    model.fit(X, y)
    on_training = model.training_bounds(X, y) if hasattr(model, "training_bounds") else []
    return {bound.name: bound for bound in [*model.bounds(X, y, 0.05), *on_training]}


def leave_one_out(model, X, y):
    rows = np.arange(len(y))
    return np.mean([clone(model).fit(X[rows != i], y[rows != i]).predict(X[[i]]) != y[i] for i in rows])


def test_with_an_identity_kernel_leave_one_out_exceeds_the_radius_margin_rule_without_its_4():
    X, y = np.eye(10), np.arange(10) % 2
    svm = SVM(C=np.inf, kernel="linear", tol=1e-9)
    found = claims(svm, X, y)
    assert svm.weight_norm_[0] ** 2 == pytest.approx(10)
    assert leave_one_out(svm, X, y) == found["support vector share"].value == found["xi-alpha"].value == 1
    assert found["radius-margin"].value / 4 == pytest.approx(0.9, rel=1e-3)


@pytest.mark.parametrize(
    ("svm", "applying"),
    [
        (SVM(C=3, gamma=2.0), 2),
        (SVM(kernel="linear"), 2),
        (SVM(C=np.inf, gamma=5.0), 3),
        (SVM(gamma=2.0, loss="squared_hinge"), 2),
    ],
)
def test_no_estimate_is_below_the_real_leave_one_out_error(svm, applying):
    X, y = sample(rows=50)
    y[:3] = 1 - y[:3]
    estimates = [each.value for each in claims(svm, X, y).values() if each.kind == "estimate" and each.value]
    assert len(estimates) == applying
    assert min(estimates) >= leave_one_out(svm, X, y) > 0


def test_squared_slacks_have_the_radius_and_margin_of_a_hard_margin_with_a_ridge():
    X, y = sample(rows=30)
    soft = claims(SVM(C=2, kernel="linear", loss="squared_hinge", tol=1e-8), X, y)
    hard = claims(SVM(C=np.inf, kernel="linear", tol=1e-8), np.hstack([X, np.eye(30) / 2]), y)
    assert soft["radius-margin"].value == pytest.approx(hard["radius-margin"].value, rel=1e-3)


@pytest.mark.parametrize("model", [SVM(gamma=1.0, tol=1e-9), Perceptron(gamma=1.0, shuffle=False)])
def test_the_rows_that_compression_counts_give_the_same_classifier(model):
    X, y = sample()
    kept = np.sort(model.fit(X, y).support_)
    again = clone(model).fit(X[kept], y[kept])
    assert again.decision_function(X) == pytest.approx(model.decision_function(X), abs=1e-6)
    assert claims(model, X, y)["compression"].reason.startswith(f"{len(kept)} of 60 rows")


def test_pac_bayes_counts_the_bias_as_a_weight():
    X, y = sample("twonorm", 300)
    X += 1
    svm = SVM(C=0.1, kernel="linear")
    value = claims(svm, X, y)["PAC-Bayes"].value
    w, rows = np.append(svm.coef_, svm.intercept_), np.column_stack([X, np.ones(300)])
    cosines = (2 * y - 1) * (rows @ w) / np.linalg.norm(w) / np.linalg.norm(rows, axis=1)
    assert value == pytest.approx(2 * min(gibbs_bound(cosines, mu) for mu in np.arange(0.5, 30, 0.25)), 1e-3)


def test_a_linear_machines_rademacher_bound_is_that_of_unit_weights_on_unit_rows():
    X, y = sample("twonorm", 300)
    svm = SVM(C=0.1, kernel="linear")
    value = claims(svm, X, y)["Rademacher margin"].value
    w, rows = np.append(svm.coef_, svm.intercept_), np.column_stack([X, np.ones(300)])
    cosines = (2 * y - 1) * (rows @ w) / np.linalg.norm(w) / np.linalg.norm(rows, axis=1)
    assert value == pytest.approx(rademacher_bound(cosines, 300**-0.5)[0])


def test_a_width_taken_from_the_training_rows_guarantees_nothing():
    X, y = sample()
    svm = SVM()
    assert not [each for each in claims(svm, X, y).values() if each.kind == "guarantee" and each.value]
    svm.settle(sample(seed=1)[0])
    assert claims(svm, X, y)["PAC-Bayes"].kind == "guarantee"


@pytest.mark.parametrize(
    ("model", "bound", "why"),
    [
        (SVM(gamma=1.0), "Vapnik", "infinite"),
        (SVM(kernel="linear"), "realisable VC", "no training error"),
        (SVM(gamma=1.0), "radius-margin", "C=inf"),
        (SVM(gamma=1.0, class_weight="balanced"), "compression", "weighted"),
        (SVM(gamma=1.0, max_iter=2), "compression", "converge"),
        (SVM(kernel="poly", gamma=1.0, coef0=-1), "PAC-Bayes", "indefinite"),
        (Perceptron(gamma=1.0, average=True), "compression", "average=false"),
        (Perceptron(kernel="linear"), "Novikoff", "no separator"),
        (AdaBoost(), "Vapnik", "above the 60 rows"),
        (AdaBoost(5, estimator="sklearn.naive_bayes.GaussianNB"), "Rademacher margin", "no known limit"),
        (Bagging(5), "Rademacher margin", "no known limit"),
        (LPBoost(), "finite class", "no limit in number"),
    ],
)
def test_a_bound_whose_conditions_fail_has_a_reason_and_no_value(model, bound, why):
    found = claims(model, *sample())[bound]
    assert found.value is None
    assert why in found.reason


def test_on_xor_novikoff_allows_two_and_a_half_updates_and_two_are_made():
    X, y = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1.0]]), np.array([1, 1, 0, 0])
    found = claims(Perceptron(kernel="poly", degree=2, gamma=1.0, shuffle=False), X, y)["Novikoff"]
    assert (found.value, found.measured) == (pytest.approx(2.5), 2)


@pytest.mark.parametrize("seed", range(4))
def test_the_perceptron_keeps_within_its_mistake_bounds(seed):
    X, y = sample(seed=seed)
    separable = claims(Perceptron(gamma=4.0, average=bool(seed % 2)), X, y)
    assert separable["Novikoff"].measured <= separable["Novikoff"].value
    noisy = claims(Perceptron(kernel="linear", max_iter=20), X, y)["Freund-Schapire"]
    assert 20 < noisy.measured <= noisy.value


@pytest.mark.parametrize("settings", [{}, {"learning_rate": 0.3}, {"max_depth": 8}])
def test_boostings_training_error_stays_under_its_bound_in_every_round(settings):
    found = claims(AdaBoost(60, **settings), *sample(rows=200))["training error"]
    assert (np.array(found.measured_curve) <= found.curve).all()
    assert found.value < 0.5


@pytest.mark.parametrize("theta", [0, 0.05, 0.2])
def test_boostings_small_margins_stay_under_their_bound(theta):
    X, y = sample("twonorm", 200)
    model = AdaBoost(100).fit(X, y)
    shares = [np.mean(margins[np.arange(200), y] <= theta) for margins in model.staged_class_margins(X)]
    assert (shares <= boosting_bound(model.estimator_errors_, theta)).all()
