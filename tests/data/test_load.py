import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import marginlab_datasets
from marginlab import InputError
from marginlab.data.load import load
from marginlab.data.options import Reading

TRAIN = "x,town,class\n1.5,Rome,<=50K\n2.5,Oslo,>50K\n3.5,Rome,<=50K\n4.5,Oslo,>50K\n"
FRAME = pd.DataFrame(
    {"x": [1.5, None, 3.5, 4.5], "town": ["Rome", "Oslo", None, "Oslo"], "on": [True, False] * 2}
)
LABELS = pd.Series(["b", "a", "b", "a"], name="kind")


def test_a_test_file_is_aligned_by_column_and_by_label(read):
    data = read(TRAIN, test="Class,extra,town,x\n>50K.,1,Rome,9\nnone of these,2,Bern,8\n")
    assert (data.classes, data.y[4:].tolist()) == (("<=50K", ">50K", "none of these"), [1, 2])
    assert (data.features[1].levels, data.X[4:].tolist()) == (("Oslo", "Rome", "Bern"), [[9, 1], [8, 2]])
    assert (data.test_rows, data.lines.tolist()) == (2, [2, 3, 4, 5, 2, 3])
    assert [path.name for path in data.sources] == ["data.csv", "test.csv"]


@pytest.mark.parametrize("test", ["9.5,Rome,>50K\n", "x,town,class\n9.5,Rome,>50K\n"])
def test_a_test_file_may_hold_one_row_with_or_without_a_header(read, test):
    data = read(TRAIN, test=test)
    assert (data.X[4:].tolist(), data.y[4:].tolist()) == ([[9.5, 1]], [1])


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("x,town\n1,Rome\n2,Oslo\n", "no column 'class'"),
        ("x,town,class\n1,Rome,0\n2,Oslo,1\n", "same labels"),
        ("x,town,class\n1,Rome,>50K\n2,Rome,>50K\nbig,Rome,>50K\n", "test.csv, line 4, column 'x'"),
        ("1,2,3,>50K\n2,3,4,>50K\n", "same columns"),
    ],
)
def test_a_test_file_that_does_not_fit_is_refused(refusal, test, words):
    assert words in refusal(TRAIN, test=test)


@pytest.mark.parametrize("wrap", [np.array, list, sparse.csr_array, pd.DataFrame])
def test_a_pair_may_hold_any_kind_of_matrix(wrap):
    X = [[0.0, 1.5], [2.0, 0.0], [0.5, 0.5]]
    data = load((wrap(X), [10, 2, 10]))
    assert (data.X.tolist(), data.classes, data.y.tolist(), data.sources) == (X, ("2", "10"), [1, 0, 1], ())


def test_a_frame_and_a_pair_give_the_same_dataset():
    whole, pair = load(FRAME.assign(kind=LABELS)), load((FRAME, LABELS))
    np.testing.assert_array_equal(whole.X, [[1.5, 1, 1], [np.nan, 0, 0], [3.5, np.nan, 1], [4.5, 0, 0]])
    np.testing.assert_array_equal(pair.X, whole.X)
    assert (pair.features, pair.target) == (whole.features, "kind")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (([[1], [2]], [0]), "2 rows but y has 1"),
        (([1, 2], [0, 1]), "reshape"),
        (([[1], [2, 3]], [0, 1]), "one length"),
        (([[1], [np.inf]], [0, 1]), "row 2, column 'column 1': the value is infinite"),
        (([[1], [2]], np.eye(2)), "one label a row"),
        ((FRAME, LABELS[::-1]), "different orders"),
        (np.eye(3), "Give a path"),
        (pd.DataFrame(), "no rows"),
    ],
)
def test_bad_data_in_memory_is_refused(source, words):
    with pytest.raises(InputError, match=words):
        load(source)


def test_options_apply_to_a_dataset_and_keep_its_groups_and_split():
    vowel, satimage = marginlab_datasets.load("vowel"), marginlab_datasets.load("satimage")
    assert load(vowel) is vowel
    fewer = load(vowel, Reading(drop=("V2",)))
    assert np.array_equal(fewer.X, vowel.X[:, 1:]) and np.array_equal(fewer.y, vowel.y)
    assert (fewer.groups == vowel.groups).all()
    assert load(vowel, Reading(drop=("speaker",))).groups is None
    fewer = load(satimage, Reading(drop=(1,)))
    assert fewer.test_rows == 2000 and np.array_equal(fewer.X, satimage.X[:, 1:])


REAL = os.environ.get("MARGINLAB_TEST_DATA", "")
MANIFEST = (
    list(csv.DictReader(Path(REAL, "MANIFEST.tsv").read_text().splitlines(), delimiter="\t")) if REAL else []
)
REFUSED = {"penguins.csv": "--target: 'species'", "airline.arff": "no class column"}


@pytest.mark.parametrize("entry", MANIFEST, ids=lambda entry: entry["file"])
def test_real_files_give_their_true_counts_with_no_options(entry):
    path = Path(REAL, entry["file"])
    if path.name in REFUSED:
        with pytest.raises(InputError, match=REFUSED[path.name]):
            load(path)
        return
    data = load(path)
    assert data.X.shape == (int(entry["rows"]), int(entry["features"].split()[0]))
    assert data.target == entry["label_column"].replace("first token", "label")
    counts = {f"{label}: {count}" for label, count in zip(data.classes, np.bincount(data.y), strict=True)}
    assert counts == set(entry["classes"].split("; "))
