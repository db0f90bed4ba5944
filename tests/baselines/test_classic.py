import pkgutil

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from marginlab import InputError
from marginlab_baselines.classic import KNN, QDA, Logistic, NearestMean
from marginlab_baselines.plugin import marginlab_learners

SPECS = {spec.name: spec for spec in marginlab_learners()}
CLASSIC = ["lda", "qda", "nearest-mean", "naive-bayes", "knn", "logistic", "mlp", "forest"]
WINE_X, WINE_Y = load_wine(return_X_y=True)


def candidates(name, X):
    """The learner as it runs untuned, then at each point of its grid."""
    spec = SPECS[name]
    grid = spec.grid(X, spec.params) if callable(spec.grid) else spec.grid
    for point in [{}, *ParameterGrid(dict(grid))]:
        model = pkgutil.resolve_name(spec.factory)(**{**spec.params, **point})
        yield model.set_params(random_state=0) if "random_state" in model.get_params() else model


def awkward(kind):
    random = np.random.default_rng(0)
    y = np.array([0] * 5 + [1] * 4 + [2]) if kind == "a class of one row" else np.arange(10) % 2
    X = random.normal(size=(10, 40 if kind == "more columns than rows" else 3)) + 5 * y[:, None]
    if kind == "collinear and constant columns":
        X = np.column_stack([X, X[:, 0], X[:, 1] - X[:, 2], np.zeros(10)])
    if kind == "only one-hot columns":
        X = np.eye(2)[y]
    return scale(X), y


def test_majority_is_the_only_baseline_and_none_joins_the_default_comparison():
    assert [name for name, spec in SPECS.items() if spec.baseline] == ["majority"]
    assert all(spec.lineup is None for spec in SPECS.values())


@pytest.mark.parametrize("name", CLASSIC)
def test_every_candidate_learns_wine(name):
    X = scale(WINE_X)
    for model in candidates(name, X[::2]):
        assert model.fit(X[::2], WINE_Y[::2]).score(X[1::2], WINE_Y[1::2]) > 0.85, model


@pytest.mark.filterwarnings("ignore:Only one sample")
@pytest.mark.parametrize("name", CLASSIC)
@pytest.mark.parametrize(
    "kind",
    [
        "a class of one row",
        "more columns than rows",
        "collinear and constant columns",
        "only one-hot columns",
    ],
)
def test_ten_awkward_rows_break_no_candidate(name, kind):
    X, y = awkward(kind)
    accuracies = []
    for model in candidates(name, X):
        accuracies.append(model.fit(X, y).score(X, y))
        scores = getattr(model, "decision_function", None) or model.predict_proba
        assert np.isfinite(scores(X)).all(), model
    assert max(accuracies) == 1


@pytest.mark.parametrize("model", [QDA(), NearestMean(), KNN()], ids=repr)
def test_amended_learners_are_scikit_learn_classifiers(model):
    check_estimator(model, on_skip=None)


def test_lda_learns_from_a_hundred_thousand_columns():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 100_000)) + 0.3 * y[:, None]
    assert all(model.fit(X[:20], y[:20]).score(X[20:], y[20:]) == 1 for model in candidates("lda", X))


def test_lda_uses_a_column_that_is_constant_within_each_class():
    y = np.arange(40) % 2
    X = np.column_stack([y, np.random.default_rng(0).normal(size=40)])
    assert all(model.fit(X, y).score(X, y) == 1 for model in candidates("lda", X))


@pytest.mark.parametrize("reg_param", [0.0, 0.3])
def test_qda_is_scikit_learns_where_that_one_runs(reg_param):
    X = scale(WINE_X)
    theirs = QuadraticDiscriminantAnalysis(reg_param=reg_param).fit(X, WINE_Y)
    plain = QuadraticDiscriminantAnalysis(store_covariance=True).fit(X, WINE_Y)
    if plain.covariance_[0][0, 0] != pytest.approx(X[WINE_Y == 0, 0].var()):
        pytest.skip("this scikit-learn still divides a covariance by n - 1")
    assert QDA(reg_param).fit(X, WINE_Y).decision_function(X) == pytest.approx(theirs.decision_function(X))


def test_unregularised_qda_names_the_cure_for_collinear_columns():
    with pytest.raises(InputError, match="set reg_param above 0"):
        QDA(0).fit(*awkward("collinear and constant columns"))


def test_nearest_mean_scores_agree_with_its_predictions_on_unscaled_columns():
    scores = NearestMean().fit(WINE_X, WINE_Y).decision_function(WINE_X)
    assert (scores.argmax(axis=1) == NearestCentroid().fit(WINE_X, WINE_Y).predict(WINE_X)).all()


def test_nearest_mean_takes_sparse_rows_too_many_to_be_dense():
    X, y = np.tile(WINE_X, (300, 1)), np.tile(WINE_Y, 300)
    wide = sparse.hstack([X, sparse.csr_array((len(X), 10**6))], format="csr")
    scores = NearestMean().fit(X, y).decision_function(WINE_X)
    assert NearestMean().fit(wide, y).decision_function(wide[:178]) == pytest.approx(scores)


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree"])
def test_knn_with_too_few_rows_asks_them_all(algorithm):
    model = KNN(25, algorithm=algorithm).fit([[0.0], [1.0], [2.0], [3.0]], [0, 1, 1, 1])
    assert model.predict_proba([[0.0]]).tolist() == [[0.25, 0.75]]
    assert model.predict([[0.0]]) == [1]
    assert model.n_neighbors == 25


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_solver_that_ran_out_of_iterations_says_so():
    assert Logistic(max_iter=2).fit(WINE_X, WINE_Y).fit_facts()["converged"] is False
    assert Logistic().fit(scale(WINE_X), WINE_Y).fit_facts()["converged"] is True
