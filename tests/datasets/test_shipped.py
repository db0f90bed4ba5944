import subprocess
import sys

import numpy as np
import pytest
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from marginlab import InputError
from marginlab_datasets import load
from marginlab_datasets.plugin import marginlab_datasets

SPECS = marginlab_datasets()


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
def test_each_dataset_is_what_its_summary_says_and_has_its_credit(spec):
    data = load(spec.name)
    assert spec.summary.startswith(f"{len(data.y)} x {len(data.features)}, {len(data.classes)} classes")
    assert data.X.shape == (len(data.y), len(data.features)) and data.X.dtype == float
    assert spec.source and spec.credit and spec.licence


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits"])
def test_copies_equal_scikit_learns(name):
    data, theirs = load(name), getattr(datasets, "load_" + name.replace("-", "_"))()
    np.testing.assert_array_equal(data.X, theirs.data)
    assert [data.classes[k] for k in data.y] == [str(theirs.target_names[k]) for k in theirs.target]


@pytest.mark.parametrize(
    ("name", "counts"), [("dna", [280, 303, 603]), ("satimage", [211, 224, 237, 397, 461, 470])]
)
def test_the_test_rows_have_statlogs_class_counts(name, counts):
    data = load(name)
    assert sorted(np.bincount(data.y[-data.test_rows :])) == counts


def test_vowel_has_fifteen_speakers_and_vote_has_gaps():
    assert np.bincount(load("vowel").groups).tolist() == [66] * 15
    vote = load("vote")
    assert (np.isnan(vote.X).sum(), {feature.levels for feature in vote.features}) == (392, {("n", "y")})


@pytest.mark.parametrize("name", [spec.name for spec in SPECS if spec.params])
def test_a_generator_follows_its_seed(name):
    assert (load(name, seed=1).X == load(name, seed=1).X).all()
    assert (load(name, seed=1).X != load(name, seed=2).X).all()


def test_the_product_separates_xor_with_a_margin():
    data = load("xor")
    assert ((2 * data.y - 1) * data.X.prod(axis=1)).min() >= 0.01


def test_twonorm_and_ringnorm_have_their_published_best_errors():
    data = load("twonorm", rows=100_000)
    assert np.mean((data.X.sum(axis=1) > 0) != data.y) == pytest.approx(0.02275, abs=0.002)
    data = load("ringnorm", rows=100_000)
    log_odds = (data.X**2 / 8 - (data.X - 20**-0.5) ** 2 / 2 + np.log(2)).sum(axis=1)
    assert np.mean((log_odds > 0) != data.y) == pytest.approx(0.015, abs=0.003)


def test_a_linear_rule_nears_waveforms_best_error_of_14_percent():
    data = load("waveform", rows=20_000)
    assert 1 - LinearDiscriminantAnalysis().fit(data.X, data.y).score(data.X, data.y) == pytest.approx(
        0.14, abs=0.01
    )


@pytest.mark.parametrize(("name", "params"), [("xor", {"rows": 1.5}), ("xor", {"size": 9}), ("nope", {})])
def test_a_bad_request_is_refused(name, params):
    with pytest.raises(InputError):
        load(name, **params)


def test_listing_needs_no_numpy_and_loading_no_pandas():
    script = (
        "import sys, marginlab_datasets.plugin as p; p.marginlab_datasets();"
        "assert 'numpy' not in sys.modules;"
        "import marginlab_datasets as d, marginlab as m; m.load_dataset(d.load('iris'));"
        "assert not {'pandas', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
