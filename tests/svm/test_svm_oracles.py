"""The SVM against other solvers and published results."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from sklearn.datasets import load_svmlight_files
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MinMaxScaler, scale
from sklearn.svm import SVC

from marginlab_datasets import load
from marginlab_perceptron import Perceptron
from marginlab_svm import SVM, reference


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("sonar", {"C": 1, "kernel": "linear"}),
        ("ionosphere", {"C": 10, "gamma": 0.03}),
        ("ionosphere", {"C": 3, "gamma": 0.03, "class_weight": "balanced"}),
        ("breast-cancer", {"C": 1, "kernel": "poly", "gamma": 0.03, "coef0": 1}),
        ("spam", {"C": 10, "gamma": 0.02}),
    ],
)
def test_the_dual_objective_and_the_scores_are_libsvms(name, params):
    data = load(name)
    X, y = scale(data.X), data.y
    ours, theirs = SVM(**params).fit(X, y), SVC(**params).fit(X, y)
    coef = theirs.dual_coef_[0]
    outputs = theirs.decision_function(theirs.support_vectors_) - theirs.intercept_
    assert ours.dual_objective_ == pytest.approx(abs(coef).sum() - coef @ outputs / 2, rel=1e-5)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.02)
    assert ours.fit_facts()["converged"] is True
    assert 0 <= ours.fit_facts()["duality gap"] < 0.01


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("seed", range(5))
def test_the_optimum_is_a_general_qp_solvers_on_the_primal(loss, seed):
    rng = np.random.default_rng(seed)
    X, y, cost = rng.normal(size=(10, 2)), np.tile([-1, 1], 5), rng.uniform(0.5, 3, 10)
    power = 1 if loss == "hinge" else 2
    best = minimize(
        lambda v: v[:2] @ v[:2] / 2 + cost @ v[3:] ** power,
        np.r_[0, 0, 0, np.ones(10)],
        method="SLSQP",
        bounds=[(None, None)] * 3 + [(0, None)] * 10,
        constraints={"type": "ineq", "fun": lambda v: y * (X @ v[:2] + v[2]) - 1 + v[3:]},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    model = SVM(C=2, kernel="linear", loss=loss, tol=1e-9).fit(X, y, sample_weight=cost / 2)
    assert model.dual_objective_ == pytest.approx(best.fun, rel=1e-6)
    np.testing.assert_allclose(model.coef_[0], best.x[:2], atol=1e-4)
    assert model.fit_facts()["duality gap"] < 1e-8


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_the_multipliers_are_those_of_the_plain_reference(kernel):
    rng = np.random.default_rng(0)
    y = np.tile([-1, 1], 20)
    X, params = rng.normal(size=(40, 5)) + y[:, None] / 3, {"gamma": 0.3, "coef0": 1, "tol": 1e-9}
    ours, plain = SVM(2, kernel, **params).fit(X, y), reference.SVM(2, kernel, **params).fit(X, y)
    np.testing.assert_allclose(ours.duels_[0].coef, plain.alpha * y, atol=1e-6)
    assert ours.intercept_[0] == pytest.approx(plain.b)


def test_squared_slacks_are_a_hard_margin_with_a_heavier_diagonal():
    data = load("moons", rows=1500)
    theirs = SVC(C=1e6, kernel="precomputed").fit(rbf_kernel(data.X, gamma=1) + np.eye(1500) / 6, data.y)
    ours = SVM(C=3, gamma=1, loss="squared_hinge").fit(data.X, data.y)
    expected = theirs.decision_function(rbf_kernel(data.X, gamma=1))
    np.testing.assert_allclose(ours.decision_function(data.X), expected, atol=5e-3)


def test_a_hard_margin_is_found_exactly_when_a_linear_programme_finds_one():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(60):
        X, y = rng.normal(size=(12, 5)), np.tile([-1, 1], 6)
        signed = y[:, None] * np.c_[X, np.ones(12)]
        separable = linprog(np.zeros(6), -signed, -np.ones(12), bounds=(None, None)).success
        model = SVM(C=np.inf, kernel="linear").fit(X, y)
        assert model.fit_facts()["converged"] == separable
        assert ("not separable" in model.fit_facts().get("note", "")) != separable
        assert ((y * model.decision_function(X)).min() > 0.99) == separable
        seen.add(separable)
    assert seen == {True, False}


def test_the_hard_margin_beats_every_perceptrons_margin():
    data = load("sonar")
    X, y = scale(data.X), data.y
    models = [SVM(C=np.inf)] + [Perceptron(random_state=seed) for seed in range(5)]
    svm, *perceptrons = (model.fit(X, y).class_margins(X)[np.arange(len(y)), y].min() for model in models)
    assert svm > max(perceptrons) > min(perceptrons) > 0
    assert svm == pytest.approx(1 / models[0].weight_norm_[0], rel=2e-3)


def test_dna_gives_hsu_and_lins_accuracy():
    data = load("dna")
    model = SVM(C=8, gamma=1 / 64).fit(data.X[:2000], data.y[:2000])
    assert abs((model.predict(data.X[2000:]) == data.y[2000:]).sum() - 1132) <= 2


@pytest.mark.skipif("MARGINLAB_TEST_DATA" not in os.environ, reason="needs the real files")
def test_svmguide1_gives_the_accuracies_in_libsvms_guide():
    folder = Path(os.environ["MARGINLAB_TEST_DATA"])
    X, y, test, truth = load_svmlight_files([folder / "svmguide1", folder / "svmguide1.t"])
    X, test = X.toarray(), test.toarray()
    assert SVM(gamma=1 / 4).fit(X, y).score(test, truth) == pytest.approx(0.66925, abs=5e-4)
    to_range = MinMaxScaler((-1, 1)).fit(X).transform
    model = SVM(C=2, gamma=2).fit(to_range(X), y)
    assert model.score(to_range(test), truth) == pytest.approx(0.96875, abs=5e-4)
    assert model.weight_norm_[0] == pytest.approx(14.381, abs=0.01)
