import numpy as np
import pytest
from scipy import sparse, stats
from sklearn import decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from marginlab import UsageError
from marginlab.analysis.screening import strongest_columns
from marginlab.arrays import dense
from marginlab_steps.forest import Clean, Relevant
from marginlab_steps.projections import PCA, Oblique
from marginlab_steps.rank import Rank

STEPS = [Rank, Relevant, Oblique, Clean, PCA]


def blobs(rows=400, columns=4, apart=1.5, seed=0):
    y = np.arange(rows) % 2
    return np.random.default_rng(seed).normal(size=(rows, columns)) + apart * y[:, None], y


def alike(a, b):
    return abs(np.corrcoef(a, b)[0, 1])


def test_ranks_are_scipys_standardised_whatever_the_skew():
    X = blobs()[0].round(1)
    assert np.allclose(
        Rank().fit(np.exp(3 * X)).transform(np.exp(3 * X)), stats.zscore(stats.rankdata(X, axis=0))
    )


def test_a_new_outlier_gets_the_last_rank_and_two_values_stay_0_and_1():
    X = np.column_stack([np.arange(20.0), np.arange(20) == 3])
    rank = Rank().fit(X)
    assert rank.transform(np.array([[1e9, 1.0]])).tolist() == [[rank.transform(X)[-1, 0], 1.0]]


def test_sparse_ranks_keep_zeros_signs_and_order():
    X = np.round(blobs(60)[0]) ** 3
    out = Rank().fit(sparse.csr_array(X)).transform(sparse.csr_array(X)).toarray()
    assert (np.sign(out) == np.sign(X)).all()
    assert (stats.rankdata(out, axis=0) == stats.rankdata(X, axis=0)).all()


@pytest.mark.parametrize("noise", [40, 2000])
def test_relevant_finds_columns_that_differ_only_in_spread(noise):
    rng = np.random.default_rng(0)
    y = np.arange(500) % 2
    X = rng.normal(size=(500, 3 + noise))
    X[:, -3:] *= 1 + 2 * y[:, None]
    step = Relevant(0).fit(X, y)
    assert set(step.columns_[np.argsort(step.weights_)[-3:]]) == {noise, noise + 1, noise + 2}
    assert len(step.columns_) < noise / 2


def test_oblique_appends_fishers_direction():
    X, y = blobs(3000)
    X = X @ np.random.default_rng(1).normal(size=(4, 4))
    out = Oblique().fit(X, y).transform(X)
    assert (out[:, :4] == X).all()
    assert np.allclose(out[:, 4:].std(axis=0), 1)
    assert alike(out[:, 4], LinearDiscriminantAnalysis().fit_transform(X, y)[:, 0]) > 0.995


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("columns", [8, 500])
def test_pca_agrees_with_scikit_learn(columns, form):
    X = (blobs(200, columns, apart=0)[0] + 3) * np.r_[30, 15, np.ones(columns - 2)]
    ours = PCA(2, 0).fit(form(X)).transform(form(X))
    assert np.allclose(abs(ours), abs(decomposition.PCA(2, svd_solver="full").fit_transform(X)), atol=0.05)


def test_pca_refuses_a_fraction_of_a_component():
    with pytest.raises(UsageError, match="components"):
        PCA(0.5)


def test_clean_drops_most_flipped_rows_and_few_others():
    X, y = blobs(600, apart=2)
    flipped = np.arange(600) < 90
    kept = np.isin(X[:, 0], Clean(0).fit_resample(X, y ^ flipped)[0][:, 0])
    assert kept[flipped].mean() < 0.2 and kept[~flipped].mean() > 0.92


def test_clean_keeps_half_of_a_rare_class_that_is_always_outvoted():
    X, y = blobs(apart=0)[0], (np.arange(400) < 20).astype(int)
    assert Clean(0).fit_resample(X, y)[1].sum() >= 10


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("X", [np.zeros((6, 2)), np.eye(2), np.arange(5.0)[:, None], np.eye(4, 400)])
def test_degenerate_rows_give_finite_columns(step, X, form):
    y = np.arange(len(X)) % 2
    if step is Clean:
        assert set(step().fit_resample(form(X), y)[1]) == {0, 1}
        return
    out = dense(step().fit(form(X), y).transform(form(X)))
    assert len(out) == len(X) and out.size and np.isfinite(out).all()


def test_the_shortlist_finds_a_telling_word_among_thousands():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    X = (rng.random((300, 3000)) < 0.02) * 1.0
    X[:, 77] = (y == 2) & (rng.random(300) < 0.5)
    assert strongest_columns(sparse.csr_array(X), y, 1).tolist() == [77]
