from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Perceptron as TheirPerceptron
from sklearn.metrics.pairwise import pairwise_kernels

from marginlab_perceptron import Perceptron
from marginlab_perceptron.orders import visiting_orders
from marginlab_svm import SVM

quick = settings(derandomize=True, deadline=None, max_examples=25, database=None)


def noisy(seed, rows, distance=1.0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.resize([-1, 1], rows))
    return rng.normal(size=(rows, 4)) + distance * y[:, None] / 2, y


def textbook(gram, y, orders):
    """The last alpha y, its mean over every visit, and the passes made."""
    coef, total = np.zeros(len(y)), np.zeros(len(y))
    for passes, order in enumerate(orders, 1):
        before = coef.copy()
        for i in order:
            if y[i] * (gram[i] @ coef + coef.sum()) <= 0:
                coef[i] += y[i]
            total += coef
        if (coef == before).all() or passes == len(orders):
            return coef, total / (passes * len(y)), passes


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    ("rows", "passes", "cache_size"),
    [(60, 70, 200), (1100, 4, 200), (1100, 4, 2), (1100, 4, 0.1)],
    ids=["whole matrix", "rows on demand", "blocks with a cache", "blocks"],
)
def test_it_makes_the_updates_of_the_textbook_loop(kernel, shuffle, rows, passes, cache_size):
    X, y = noisy(0, rows)
    params = {"gamma": 0.4, "degree": 2, "coef0": 1}
    gram = pairwise_kernels(X, metric=kernel, filter_params=True, **params)
    orders = np.concatenate(list(visiting_orders(rows, passes, 0))).reshape(passes, rows)
    last, mean, made = textbook(gram, y, orders if shuffle else [range(rows)] * passes)
    for average, coef in (False, last), (True, mean):
        model = Perceptron(kernel, max_iter=passes, shuffle=shuffle, average=average, cache_size=cache_size)
        model.set_params(**params).fit(X, y)
        assert (model.n_updates_, model.n_iter_) == (abs(last).sum(), made)
        np.testing.assert_allclose(model.duels_[0].coef, coef, atol=1e-12)
        np.testing.assert_allclose(model.decision_function(X), gram @ coef + coef.sum(), atol=1e-8)
        assert model.weight_norm_[0] ** 2 == pytest.approx(coef @ gram @ coef)


@pytest.mark.parametrize("dual", [True, False])
def test_rows_far_from_the_origin_take_the_textbooks_277_updates(dual):
    model = Perceptron("linear", shuffle=False, dual=dual).fit([[10], [11], [12], [13]], [0, 0, 1, 1])
    assert (model.coef_[0, 0], model.intercept_[0], model.fit_facts()["updates"]) == (2, -23, 277)
    assert model.fit_facts()["converged"] is True


def test_a_score_of_exactly_zero_is_a_mistake():
    X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, 0, 0]
    model = Perceptron("poly", gamma=1, degree=2, shuffle=False).fit(X, y)
    assert model.duels_[0].coef.tolist() == [1, 0, -1, 0]


@pytest.mark.parametrize(("max_iter", "converged"), [(1, False), (2, True)])
def test_it_has_converged_only_after_a_clean_pass(max_iter, converged):
    model = Perceptron("linear", max_iter=max_iter, shuffle=False).fit([[-2], [2]], [0, 1])
    assert model.fit_facts()["converged"] is converged


def test_a_line_never_learns_xor_and_says_so():
    facts = Perceptron("linear").fit([[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, 0, 0]).fit_facts()
    assert (facts["converged"], facts["passes"]) == (False, 1000)


def test_an_averaged_fit_is_not_faulted_for_having_no_clean_pass():
    X, y = noisy(0, 100)
    assert Perceptron("linear").fit(X, y).fit_facts()["converged"] is False
    assert "converged" not in Perceptron("linear", average=True).fit(X, y).fit_facts()


@quick
@given(st.integers(0, 10**6), st.sampled_from([20, 1000]), st.booleans())
def test_the_primal_form_equals_the_dual_with_a_linear_kernel(seed, rows, average):
    X, y = noisy(seed, rows)
    dual, primal = (
        Perceptron("linear", max_iter=9, average=average, dual=d).fit(X, y) for d in (True, False)
    )
    np.testing.assert_array_equal(primal.dual_coef_, dual.dual_coef_)
    np.testing.assert_allclose(primal.class_margins(X), dual.class_margins(X))


def test_the_primal_form_finds_scikit_learns_weights():
    X, y = noisy(0, 200)
    ours = Perceptron("linear", max_iter=7, shuffle=False, dual=False).fit(X, y)
    theirs = TheirPerceptron(max_iter=7, shuffle=False, tol=None).fit(X, y)
    np.testing.assert_allclose(np.c_[ours.coef_, ours.intercept_], np.c_[theirs.coef_, theirs.intercept_])


@quick
@given(st.integers(0, 10**6))
def test_updates_never_exceed_novikoffs_bound(seed):
    X, y = noisy(seed, 40, distance=2)
    svm, model = SVM(C=np.inf, gamma=0.5).fit(X, y), Perceptron(gamma=0.5, random_state=seed).fit(X, y)
    assert model.score(X, y) == 1
    assert model.n_updates_ <= 2 * (svm.weight_norm_[0] ** 2 + svm.intercept_[0] ** 2)


@quick
@given(st.integers(0, 10**6))
def test_shifting_features_and_swapping_labels_change_no_gaussian_margin(seed):
    X, y = noisy(seed, 50)
    plain, changed = Perceptron().fit(X, y), Perceptron().fit(X + 1e6, -y)
    np.testing.assert_allclose(changed.class_margins(X + 1e6)[:, ::-1], plain.class_margins(X), atol=1e-7)


def test_the_seed_alone_decides_the_shuffle():
    X, y = noisy(0, 100)
    default, same, other = (Perceptron(**seed).fit(X, y) for seed in ({}, {}, {"random_state": 1}))
    np.testing.assert_array_equal(default.duels_[0].coef, same.duels_[0].coef)
    assert not np.array_equal(default.duels_[0].coef, other.duels_[0].coef)


def test_every_order_is_equally_likely():
    orders = np.concatenate(list(visiting_orders(4, 24000, seed=0))).reshape(-1, 4)
    counts = Counter(map(tuple, orders.tolist()))
    assert all(sorted(order) == [0, 1, 2, 3] for order in counts)
    assert len(counts) == 24
    assert 880 < min(counts.values()) <= max(counts.values()) < 1120
