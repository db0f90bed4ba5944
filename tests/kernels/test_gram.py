import numpy as np
import pytest

from marginlab.kernels import CachedGram, DenseGram, Kernel, LinearGram

X = np.random.default_rng(0).normal(size=(1100, 4))
RBF = Kernel("rbf", 0.5)


@pytest.mark.parametrize(
    ("kernel", "make", "atol"),
    [
        (RBF, lambda: DenseGram(RBF(X, X)), 1e-12),
        (Kernel("linear"), lambda: LinearGram(X), 1e-11),
        (RBF, lambda: CachedGram(RBF, X, 100), 1e-12),
        (RBF, lambda: CachedGram(RBF, X, 1), 1e-12),
        (RBF, lambda: CachedGram(RBF, X, 1e-6), 1e-12),
        (RBF, lambda: CachedGram(RBF, X, 1, float32=True), 1e-4),
    ],
    ids=["dense", "linear", "all kept", "evicting", "nothing kept", "float32"],
)
def test_every_gram_acts_as_the_whole_matrix_whatever_was_asked_before(kernel, make, atol):
    gram, whole, rng = make(), kernel(X, X), np.random.default_rng(1)
    for size in [0, 1, 50, 300, 7, 130, 1000, 90, 200]:
        rows, coef = rng.permutation(len(X))[:size], rng.normal(size=size)
        square = whole[np.ix_(rows, rows)]
        np.testing.assert_allclose(gram.times(rows, coef, coef > -1), whole[:, rows] @ coef, atol=atol)
        np.testing.assert_allclose(gram.square(rows), square, atol=atol)
        np.testing.assert_allclose(gram.subset(rows).times(np.arange(size), coef), square @ coef, atol=atol)


def test_the_cache_keeps_to_its_size():
    assert 0.9 * 2**20 < CachedGram(RBF, X, 1).table.nbytes <= 2**20


def test_float32_is_declined_where_it_would_lose_the_distances():
    assert CachedGram(RBF, X + 1e9, 1, float32=True).is_float32
    assert not CachedGram(RBF, X * 100, 1, float32=True).is_float32
    assert not CachedGram(Kernel("poly"), X, 1, float32=True).is_float32
