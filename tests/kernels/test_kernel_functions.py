import numpy as np
import pytest
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel

from marginlab import InputError
from marginlab.kernels import Kernel, gamma_grid, make_kernel
from marginlab.kernels.exponential import gaussian

rng = np.random.default_rng(0)
A, B = rng.normal(size=(7, 3)), rng.normal(size=(150, 3))


def gaussian_by_differences(A, B, gamma):
    return np.exp(-gamma * ((A[:, None] - B) ** 2).sum(axis=2))


@pytest.mark.parametrize(("dtype", "rtol", "limit"), [(np.float64, 1e-15, 699), (np.float32, 3e-7, 79)])
def test_our_exponential_is_right_to_the_last_digits(dtype, rtol, limit):
    x = np.linspace(0, limit, 100_001).astype(dtype)
    np.testing.assert_allclose(gaussian(x, 1.0, np.empty_like(x)), np.exp(-x.astype(float)), rtol=rtol)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_our_exponential_stays_between_zero_and_one(dtype):
    x = np.tile(np.array([-1e-6, 0, 800, 1e30, np.inf], dtype), 20)
    assert gaussian(x, 1.0, x).tolist() == [1, 1, 0, 0, 0] * 20


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (Kernel("linear"), linear_kernel(A, B)),
        (Kernel("rbf", 0.3), gaussian_by_differences(A, B, 0.3)),
        (Kernel("poly", 0.3, 1, 2.0), polynomial_kernel(A, B, 1, 0.3, 2.0)),
        (Kernel("poly", 0.3, 6, 2.0), polynomial_kernel(A, B, 6, 0.3, 2.0)),
        (Kernel(polynomial_kernel), polynomial_kernel(A, B)),
    ],
)
def test_kernels_and_their_diagonals_equal_their_definitions(kernel, expected):
    np.testing.assert_allclose(kernel(A, B), expected, rtol=1e-12)
    np.testing.assert_allclose(kernel.diagonal(B), kernel(B, B).diagonal(), rtol=1e-12)


@pytest.mark.parametrize("offsets", [(1.7e9, 1.7e9), (0, 1.7e9), (0, 200)])
def test_gaussian_values_survive_clusters_far_from_the_origin_and_from_each_other(offsets):
    X = np.vstack([A + offsets[0], A + offsets[1]])
    np.testing.assert_allclose(Kernel("rbf", 1.0)(X, X), gaussian_by_differences(X, X, 1.0), atol=1e-10)


def test_named_gammas_mean_what_they_do_in_scikit_learn():
    X = B * [1, 2, 3] + [0, 5, 50]
    assert make_kernel("rbf", "scale", 3, 0, X).gamma == pytest.approx(1 / (3 * X.var()))
    assert make_kernel("rbf", "auto", 3, 0, X).gamma == pytest.approx(1 / 3)
    assert make_kernel("rbf", None, 3, 0, X).gamma == pytest.approx(1 / X.var(axis=0).sum())


@pytest.mark.parametrize("gamma", [None, "scale"])
def test_constant_data_is_treated_as_constant_despite_rounding(gamma):
    X = np.full((3, 1), 0.1)
    assert X.var() > 0
    assert make_kernel("rbf", gamma, 3, 0, X).gamma == 1


def test_the_gamma_grid_follows_the_spread_of_the_data_in_round_numbers():
    X = np.array([[-3.0], [3.0]])
    assert gamma_grid("rbf", X, [0.1, 1]) == [0.011, 0.11]
    assert gamma_grid("rbf", 1000 * X + 5e6, [0.1, 1]) == [1.1e-8, 1.1e-7]


def test_a_function_of_two_rows_is_refused_with_what_is_needed():
    with pytest.raises(InputError, match="must take two matrices"):
        Kernel(lambda a, b: 1.0)(A, B)


def test_overflow_is_refused_rather_than_fitted():
    with pytest.raises(InputError, match="Scale the features"):
        Kernel("poly", 1.0, 50)(A * 1e9, B)
