"""Margins against their definitions, computed here by plain loops."""

import itertools

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, VotingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from marginlab import NoMargins
from marginlab.plugin import contract
from marginlab_svm import SVM


@pytest.fixture(params=[2, 4])
def problem(request):
    rng = np.random.default_rng(0)
    y = np.arange(120) % request.param
    X = rng.normal(size=(120, 4)) + 1.5 * np.eye(4)[y]
    return X[:90], y[:90], X[90:], request.param


def leads(scores):
    return np.array([[row[k] - max(np.delete(row, k)) for k in range(len(row))] for row in scores])


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_svc_gets_its_worst_normalised_duel(problem, kernel):
    X, y, new, classes = problem
    svc = SVC(kernel=kernel, gamma=0.3, coef0=1, tol=1e-9)
    gram = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.3, coef0=1, degree=3)
    expected = np.full((len(new), classes), np.inf)
    for pair in itertools.permutations(range(classes), 2):
        rows = np.flatnonzero(np.isin(y, pair))
        duel = svc.fit(X[rows], y[rows] == pair[0])
        support, weights = rows[duel.support_], duel.dual_coef_[0]
        norm = np.sqrt(weights @ gram[np.ix_(support, support)] @ weights)
        margin = duel.decision_function(new) / (norm * np.sqrt(gram.diagonal().max()))
        expected[:, pair[0]] = np.minimum(expected[:, pair[0]], margin)
    found = contract.margins(svc.fit(X, y), X, new, classes)
    assert found.unit == "kernel"
    assert found.test == pytest.approx(expected, abs=1e-4)


def test_scikit_learns_adaboost_gets_its_vote_margin(problem):
    X, y, new, classes = problem
    model = AdaBoostClassifier(n_estimators=15, random_state=0).fit(X, y)
    weights = model.estimator_weights_ / model.estimator_weights_.sum()
    shares = sum(a * np.eye(classes)[tree.predict(new)] for a, tree in zip(weights, model, strict=True))
    found = contract.margins(model, X, new, classes)
    assert found.unit == "vote"
    assert found.test == pytest.approx(leads(shares))


def test_a_hard_vote_gets_its_weighted_shares(problem):
    X, y, new, classes = problem
    model = VotingClassifier([("a", GaussianNB()), ("b", SVC())], weights=[3, 1]).fit(X, y)
    first, second = (np.eye(classes)[member.predict(new)] for member in model.estimators_)
    assert contract.margins(model, X, new, classes).test == pytest.approx(leads(0.75 * first + 0.25 * second))


def test_probabilities_give_the_lead_over_the_best_other_class(problem):
    X, y, new, classes = problem
    model = GaussianNB().fit(X, y)
    found = contract.margins(model, X, new, classes)
    assert found.unit == "probability"
    assert found.test == pytest.approx(leads(model.predict_proba(new)))


def test_scores_are_scaled_by_the_largest_on_training_rows(problem):
    X, y, new, classes = problem
    model = RidgeClassifier().fit(X, y)
    train, test = (model.decision_function(rows) for rows in (X, new))
    train, test = (np.column_stack([-f, f]) if classes == 2 else leads(f) for f in (train, test))
    found = contract.margins(model, X, new, classes)
    assert found.unit == "score"
    assert found.test == pytest.approx(test / np.abs(train).max())


def test_a_pipeline_has_the_margins_and_facts_of_its_last_step(problem):
    X, y, new, classes = problem
    pipeline = make_pipeline(PCA(2), SVM()).fit(X, y)
    found = contract.margins(pipeline, X, new, classes)
    assert found.unit == "kernel"
    assert found.test == pytest.approx(pipeline[-1].class_margins(pipeline[0].transform(new)))
    assert contract.facts(pipeline)["converged"] is True


def test_an_indefinite_kernel_has_no_margins(problem):
    X, y, new, classes = problem
    with pytest.raises(NoMargins, match="indefinite"):
        contract.margins(SVC(kernel="sigmoid").fit(X, y), X, new, classes)


def test_a_model_of_one_class_keeps_scores_that_vary_and_a_contrary_one_is_pointed_out(run_on, two_blobs):
    class Contrary(RidgeClassifier):
        def predict(self, X):
            return 1 - super().predict(X)

    class Constant(RidgeClassifier):
        def predict(self, X):
            return np.zeros(len(X))

    class Flat(Constant):
        def decision_function(self, X):
            return -np.ones(len(X))

    run = run_on(two_blobs, [Contrary, Constant, Flat], folds=2)
    contrary, constant, flat, _ = run.datasets[0].results
    assert contrary.error > 0.7 and contrary.disagreements == 90
    assert (constant.margin_unit, flat.margin_unit) == ("score", None)
    assert "predictions and margins disagree on 90" in str(run)
    assert "Flat has no margins: it always predicts one class" in str(run)
