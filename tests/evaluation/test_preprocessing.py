import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from marginlab.evaluation.preprocessing import fit_preprocessor

NAN = np.nan


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler()), ("range", MinMaxScaler((-1, 1)))]
)
def test_numbers_are_imputed_and_scaled_as_scikit_learn_does(scale, scaler):
    rng = np.random.default_rng(0)
    X = rng.normal(50, [1, 10, 1e6], size=(61, 3))
    X[rng.random(X.shape) < 0.2] = NAN
    peer = make_pipeline(SimpleImputer(strategy="median"), scaler).fit(X[:40])
    ours = fit_preprocessor(X[:40], np.zeros(3, dtype=bool), scale)
    assert ours(X[40:]) == pytest.approx(peer.transform(X[40:]))


def test_categories_use_the_training_levels_and_the_commonest_fills_gaps():
    train = np.array([[0.0], [2], [2], [3], [NAN]])
    encoded = fit_preprocessor(train, np.array([True]), "standard")(np.array([[0], [1], [NAN]]))
    assert encoded.tolist() == [[1, 0, 0], [0, 0, 0], [0, 1, 0]]


def test_a_rare_indicator_is_not_blown_up():
    X = np.zeros((1000, 1))
    X[0] = 1
    assert (fit_preprocessor(X, np.array([False]), "standard")(X) == X).all()


@pytest.mark.parametrize("scale", ["standard", "range"])
def test_constant_empty_and_huge_columns_stay_tame(scale):
    X = np.array([[0.3, NAN, 1e200], [0.1 + 0.2, NAN, 2e200], [0.3, NAN, 4e200]])
    out = fit_preprocessor(X, np.zeros(3, dtype=bool), scale)(X)
    assert np.abs(out[:, :2]).max() < 1e-12
    assert 1 <= np.abs(out[:, 2]).max() < 2
