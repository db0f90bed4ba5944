"""Small inputs that trip other solvers. Most also run with each row repeated, to reach the large solver."""

import os
import signal
import threading

import numpy as np
import pytest

from marginlab import InputError, NoMargins
from marginlab_svm import SVM

sizes = pytest.mark.parametrize("copies", [1, 600, 2100])


def fit(x, labels, copies, C=1.0, **params):
    """Repeating the rows and dividing C by as much leaves the problem as it was."""
    X = np.array(x, dtype=float)[:, None]
    model = SVM(C=C / copies, **params).fit(np.tile(X, (copies, 1)), list(labels) * copies)
    sign = 1 if model.classes_[1] == "+" else -1
    alpha = np.bincount(model.support_ % len(x), abs(model.dual_coef_[0]), len(x))
    return model, sign * model.decision_function(X), alpha


@sizes
def test_a_linear_svm_far_from_the_origin(copies):
    _, f, _ = fit([20000, 20001, 20002, 20003], "--++", copies, C=10, kernel="linear")
    np.testing.assert_allclose(f, [-3, -1, 1, 3], atol=2e-3)


@sizes
def test_a_gaussian_svm_on_timestamps(copies):
    model, f, alpha = fit([1.7e9, 1.7e9 + 1], "-+", copies, C=10, gamma=1)
    assert model.kernel_([[1.7e9]], [[1.7e9 + 1]])[0, 0] == pytest.approx(0.367879, abs=1e-6)
    np.testing.assert_allclose(alpha, 1.58198, atol=1e-4)
    np.testing.assert_allclose(f, [-1, 1], atol=1e-4)


@sizes
def test_a_polynomial_whose_values_overflow_float32(copies):
    _, f, _ = fit([-200, 200], "-+", copies, kernel="poly", degree=9, gamma=1, coef0=0)
    np.testing.assert_allclose(f, [-1, 1])


@sizes
def test_equal_rows_with_opposite_labels(copies):
    _, f, alpha = fit([-1, 0, 0, 1], "-+-+", copies, kernel="linear")
    np.testing.assert_allclose(alpha, [0.5, 1, 1, 0.5], atol=1e-3)
    np.testing.assert_allclose(f, [-1, 0, 0, 1], atol=1e-3)


@sizes
def test_with_no_free_vector_the_bias_is_the_middle_of_its_range(copies):
    model, _, _ = fit([0, 1, 3, 6], [0, 0, 1, 1], copies, C=0.01, kernel="linear")
    assert (model.coef_[0, 0], model.intercept_[0]) == pytest.approx((0.08, -0.24))


@sizes
def test_a_huge_c_on_rows_that_no_line_separates(copies):
    model, _, _ = fit([0, 1, 2], [1, 0, 1], copies, C=1e10, kernel="linear")
    assert (model.coef_[0, 0], model.intercept_[0]) == pytest.approx((0, 1), abs=1e-3)
    with pytest.raises(NoMargins):
        model.class_margins([[0]])


@pytest.mark.parametrize("rows", [300, 2000])
def test_unscaled_incomes_and_ages_with_noisy_labels_are_solved(rows):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(5e4, 2e4, rows), rng.uniform(18, 80, rows)]
    y = np.where(X[:, 0] / 2e4 + X[:, 1] / 15 + rng.normal(size=rows) > 5.8, 1, -1)
    model = SVM(kernel="linear").fit(X, y)
    w, b = model.coef_[0], model.intercept_[0]
    assert model.fit_facts()["converged"] is True
    primal = w @ w / 2 + np.maximum(1 - y * (X @ w + b), 0).sum()
    assert primal == pytest.approx(abs(model.dual_coef_).sum() - w @ w / 2, rel=1e-3)


def test_a_negative_squared_norm_gives_no_norm_and_no_gap():
    model, _, _ = fit([1, 3], "-+", 1, kernel=lambda A, B: np.tanh(A @ B.T))
    assert np.isnan(model.weight_norm_[0])
    assert "duality gap" not in model.fit_facts()


@sizes
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_hard_margin_on_contradictory_rows_says_not_separable(copies, kernel):
    model, f, _ = fit([0, 1, 1, 2], "--++", copies, C=np.inf, kernel=kernel)
    assert "not separable" in model.fit_facts()["note"]
    assert f[0] < 0 < f[3]


@pytest.mark.parametrize("absent", "abc")
def test_a_class_of_weight_zero_leaves_the_others_their_labels(absent):
    X, y = np.array([[0], [1], [10], [11], [20], [21]]), np.array(list("aabbcc"))
    kept = y != absent
    for model in SVM(gamma=0.1).fit(X, y, kept * 1.0), SVM(gamma=0.1, class_weight={absent: 0}).fit(X, y):
        assert model.predict(X[kept]).tolist() == y[kept].tolist()
        assert absent not in model.predict(X)
        np.testing.assert_array_equal(model.support_vectors_, X[model.support_])


def test_negative_weights_are_refused():
    with pytest.raises(InputError, match="not negative"):
        SVM().fit([[0], [1]], [0, 1], sample_weight=[1, -1])


@pytest.mark.parametrize("rows", [200, 1500])
def test_a_fit_that_is_cut_short_says_so(rows):
    rng = np.random.default_rng(0)
    facts = SVM(max_iter=10).fit(rng.normal(size=(rows, 3)), rng.integers(2, size=rows)).fit_facts()
    assert (facts["converged"], facts["steps"]) == (False, 10)
    assert facts["duality gap"] > 0.5
    assert "stopped short" in facts["note"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_ends_a_fit_that_would_never_finish():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(800, 3)), rng.integers(2, size=800)
    SVM().fit(X, y)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            SVM(C=1e6, tol=1e-300, max_iter=10**15).fit(X, y)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
