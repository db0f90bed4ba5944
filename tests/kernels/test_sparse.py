"""Sparse rows give the answers of dense ones, and stay sparse."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.svm import SVC

from marginlab.kernels import CachedGram, Kernel, make_kernel
from marginlab_perceptron import Perceptron
from marginlab_svm import SVM
from marginlab_svm.plugin import grid


def documents(rows, columns=120, classes=2):
    """A few common columns, many rare ones, an empty column and an empty row."""
    rng = np.random.default_rng(0)
    X = rng.random((rows, columns)) * (rng.random((rows, columns)) < 1 / np.arange(1, columns + 1))
    X[:, -1] = X[3] = 0
    scores = X @ rng.normal(size=columns) + rng.normal(size=rows) / 4
    return X, scores.argsort().argsort() * classes // rows


@pytest.mark.parametrize("kernel", [Kernel("linear"), Kernel("rbf", 0.3), Kernel("poly", 0.3, 2, 1)], ids=str)
@pytest.mark.parametrize("left", [np.array, sparse.csr_array])
@pytest.mark.parametrize("right", [np.array, sparse.csr_matrix])
def test_kernels_of_mostly_empty_rows_equal_their_definitions(kernel, left, right):
    B = documents(1100)[0]
    A = B[:50] + (np.arange(120) == 119)  # New rows may use a column that no training row does.
    expected = pairwise_kernels(A, B, kernel.form, filter_params=True, gamma=0.3, degree=2, coef0=1)
    np.testing.assert_allclose(kernel(left(A), right(B)), expected, atol=1e-12)


def test_a_common_column_far_from_the_origin_loses_no_digits():
    X = documents(200)[0]
    far = sparse.csr_array(X + 1e7 * (np.arange(120) == 0))
    np.testing.assert_allclose(Kernel("rbf")(far, far), rbf_kernel(X, gamma=1), atol=1e-7)


@pytest.mark.parametrize("float32", [False, True])
def test_cached_rows_of_a_sparse_matrix_are_those_of_the_whole(float32):
    X = documents(1100)[0]
    gram, rows = CachedGram(Kernel("rbf"), sparse.csr_array(X), 0.5, float32), np.arange(1099, 0, -7)
    whole = rbf_kernel(X, gamma=1)
    np.testing.assert_allclose(gram.times(rows, np.ones(len(rows))), whole[rows].sum(axis=0), atol=1e-4)
    np.testing.assert_allclose(gram.square(rows[::2]), whole[np.ix_(rows[::2], rows[::2])], atol=1e-5)


@pytest.mark.parametrize("form", ["rbf", "poly"])
@pytest.mark.parametrize("gamma", [None, "scale"])
def test_gamma_does_not_depend_on_how_the_rows_are_stored(form, gamma):
    X = documents(50)[0]
    dense, stored = (make_kernel(form, gamma, 3, 0, rows).gamma for rows in (X, sparse.csr_array(X)))
    assert stored == pytest.approx(dense)


@pytest.mark.parametrize(
    "model",
    [
        SVM(tol=1e-7),
        SVM(kernel="linear", tol=1e-7),
        SVM(kernel="linear", loss="squared_hinge", class_weight={0: 3}, tol=1e-7),
        SVM(kernel=lambda A, B: A @ B.T + np.ones((len(A), 1)), tol=1e-7),
        Perceptron(max_iter=3, average=True),
        Perceptron("linear", max_iter=3, average=True),
    ],
)
@pytest.mark.parametrize(("rows", "classes"), [(90, 3), (950, 2)])
def test_sparse_rows_give_the_margins_of_dense_ones(model, rows, classes):
    X, y = documents(rows, classes=classes)
    stored = sparse.csr_array(X)
    expected, fitted = clone(model).fit(X, y).class_margins(X), clone(model).fit(stored, y)
    assert sparse.issparse(fitted.support_vectors_)
    for margins in fitted.class_margins(stored), fitted.class_margins(X):
        np.testing.assert_allclose(margins, expected, atol=1e-5)
    np.testing.assert_allclose(model.margins_path(stored, y, stored, [{}])[0], expected, atol=1e-5)


@pytest.mark.parametrize("C", [0.001, 1, 100])
def test_coordinate_ascent_finds_libsvms_optimum_with_its_free_bias(C):
    X, y = documents(1500, classes=3)
    X, y = sparse.csr_array(X), y > 0
    ours, theirs = SVM(C, "linear").fit(X, y), SVC(C=C, kernel="linear").fit(X, y)
    expected = theirs.decision_function(X)
    np.testing.assert_allclose(ours.decision_function(X), expected, atol=abs(expected).max() / 100)
    assert abs(ours.dual_coef_.sum()) < 1e-9 * C
    assert ours.fit_facts()["converged"] is True
    assert ours.fit_facts()["duality gap"] < 1e-3


def test_repeated_entries_of_a_sparse_row_are_summed():
    X, y = documents(60)
    whole = sparse.csr_array(X)
    halves = sparse.csr_array((whole.data.repeat(2) / 2, whole.indices.repeat(2), 2 * whole.indptr), X.shape)
    np.testing.assert_allclose(*(SVM().fit(rows, y).class_margins(rows) for rows in (halves, whole)))


@pytest.mark.parametrize("model", [SVM(), SVM(kernel="linear"), Perceptron(), Perceptron("linear")], ids=repr)
def test_wide_rows_are_never_made_dense(model):
    X, y = documents(1000)
    X = sparse.hstack([sparse.csr_array(X), sparse.csr_array((1000, 200_000))], format="csr")
    clone(model).fit(X, y).predict(X)
    tracemalloc.start()
    assert model.fit(X, y).score(X, y) > 0.7
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # The dense rows would take 1,600 MB.


def test_the_grid_is_linear_for_many_documents_unless_a_kernel_is_asked_for():
    text = sparse.eye_array(20_000, format="csr")
    assert grid(text, {})["kernel"] == ["linear"]
    assert "kernel" not in grid(text, {"gamma": 1}) | grid(text, {"kernel": "rbf"}) | grid(text[:, :300], {})
