import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from marginlab_svm import SVM

seeds = st.integers(0, 10**6)
quick = settings(derandomize=True, deadline=None, max_examples=30, database=None)


def noisy(seed, rows, classes=2):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    return rng.normal(size=(rows, 3)) + y[:, None], y, rng


def assert_optimal(model, X, labels, weights):
    """The KKT conditions, from the multipliers and a kernel computed here."""
    y, coef = 2.0 * labels - 1, np.zeros(len(X))
    coef[model.support_] = model.dual_coef_[0]
    vectors, gamma = X[model.support_], model.gamma
    if model.kernel == "rbf":
        gram = np.exp(-gamma * cdist(X, vectors, "sqeuclidean"))
    else:
        gram = X @ vectors.T if model.kernel == "linear" else (gamma * X @ vectors.T + 1) ** 3
    alpha, cost, tol = coef * y, model.C * weights, 1.5 * model.tol
    excess = y * (gram @ model.dual_coef_[0] + model.intercept_[0]) - 1
    if model.loss == "squared_hinge":
        excess, cost = excess + alpha / (2 * cost), np.inf
    assert model.fit_facts()["converged"]
    assert abs(coef.sum()) < 1e-9 * alpha.sum()
    assert ((alpha >= 0) & (alpha <= cost)).all()
    assert (excess[alpha < cost] >= -tol).all()
    assert (excess[alpha > 0] <= tol).all()


@settings(quick, max_examples=100)
@given(
    seeds,
    st.sampled_from([2, 9, 150, 950]),
    st.sampled_from(["linear", "poly", "rbf"]),
    st.sampled_from([0.001, 1, 30, 1000]),
    st.sampled_from([0.01, 0.3, 3]),
    st.sampled_from(["hinge", "squared_hinge"]),
    st.booleans(),
)
def test_every_fit_meets_the_kkt_conditions(seed, rows, kernel, C, gamma, loss, rounded):
    X, y, rng = noisy(seed, rows)
    X, weights = X.round() if rounded else X, rng.uniform(0.2, 2, rows)
    model = SVM(C, kernel, gamma, coef0=1, loss=loss).fit(X, y, weights)
    assert_optimal(model, X, y, weights)


@pytest.mark.parametrize(
    "params",
    [{}, {"cache_size": 1}, {"tol": 1e-8}, {"C": 2000}, {"kernel": "linear"}, {"loss": "squared_hinge"}],
    ids=str,
)
def test_shrinking_a_small_cache_and_float32_all_end_at_the_optimum(params):
    X, y, _ = noisy(0, 4500)
    assert_optimal(SVM(gamma=0.3, **params).fit(X, y), X, y, np.ones(len(y)))


invariance = given(seeds, st.sampled_from([30, 1500]), st.sampled_from(["linear", "rbf"]), st.integers(2, 3))


@quick
@invariance
def test_shifting_the_features_changes_no_score(seed, rows, kernel, classes):
    X, y, rng = noisy(seed, rows, classes)
    moved = X + rng.uniform(-1e6, 1e6, 3)
    near, far = (SVM(kernel=kernel, tol=1e-7).fit(points, y) for points in (X, moved))
    # With more classes the scores are margins, whose unit R is a distance from the origin.
    units = (near.radius_, far.radius_) if classes > 2 else (1, 1)
    np.testing.assert_allclose(
        far.decision_function(moved) * units[1], near.decision_function(X) * units[0], atol=1e-4
    )


@quick
@invariance
def test_permuting_rows_and_renaming_labels_change_no_margin(seed, rows, kernel, classes):
    X, y, rng = noisy(seed, rows, classes)
    order, names = rng.permutation(rows), rng.permutation(classes)
    plain = SVM(kernel=kernel, tol=1e-7).fit(X, y)
    mixed = SVM(kernel=kernel, tol=1e-7).fit(X[order], np.array(list("abc"))[names[y[order]]])
    np.testing.assert_allclose(mixed.class_margins(X)[:, names], plain.class_margins(X), atol=1e-4)


@quick
@given(seeds)
def test_a_whole_number_weight_is_that_many_copies(seed):
    X, y, rng = noisy(seed, 40)
    counts = rng.integers(4, size=40)
    weighted = SVM(tol=1e-8, class_weight="balanced").fit(X, y, counts)
    repeated = SVM(tol=1e-8, class_weight="balanced").fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-5)
