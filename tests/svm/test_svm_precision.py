"""Work in float32 must leave an answer that holds in float64."""

import numba
import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from marginlab_svm import SVM
from marginlab_svm.instructions import INDEX_BITS, ranked


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ranks_sort_as_their_values_do_and_keep_their_places(dtype):
    values = np.array([3, -np.inf, 1e-30, -2.01, 0, -2, np.inf, -1e-30, 3.01], dtype)
    rank = numba.njit(lambda value, index: ranked(value, index))
    keys = sorted(rank(value, index) for index, value in enumerate(values))
    assert [key & INDEX_BITS for key in keys] == np.argsort(values).tolist()


@pytest.mark.parametrize("C", [1, 300, 5000], ids=["no drift", "slight drift", "much drift"])
def test_a_large_fit_meets_the_kkt_conditions_with_an_exact_kernel(C):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 5))
    y = np.sign(X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=len(X)))
    model = SVM(C, gamma=0.01).fit(X, y)
    coef = model.duels_[0].coef
    needs = y - rbf_kernel(X, X[coef != 0], gamma=0.01) @ coef[coef != 0]
    rises, falls = coef < np.maximum(y * C, 0), coef > np.minimum(y * C, 0)
    assert needs[rises].max() - needs[falls].min() < 2 * model.tol
    assert model.fit_facts()["converged"] is True
