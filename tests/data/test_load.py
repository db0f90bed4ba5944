import csv
import io
import re
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.utils import Bunch

import marginlab_datasets
from marginlab import InputError, load_dataset
from marginlab.cli.prompt import ask_target
from marginlab.data.load import load
from marginlab.data.options import Reading, UnclearTarget
from marginlab.engine.experiment import make_experiment

TRAIN = "x,town,class\n1.5,Rome,<=50K\n2.5,Oslo,>50K\n3.5,Rome,<=50K\n4.5,Oslo,>50K\n"
FRAME = pd.DataFrame(
    {"x": [1.5, None, 3.5, 4.5], "town": ["Rome", "Oslo", None, "Oslo"], "on": [True, False] * 2}
)
LABELS = pd.Series(["b", "a", "b", "a"], name="kind")


def test_a_test_file_is_aligned_by_column_and_by_label(read):
    data = read(TRAIN, test="Class,extra,town,x\n>50K.,1,Rome,9\nnone of these,2,Bern,8\n")
    assert (data.classes, data.y[4:].tolist()) == (("<=50K", ">50K", "none of these"), [1, 2])
    np.testing.assert_array_equal(data.X[4:], [[9, 1], [8, np.nan]])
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


def test_quoted_labels_that_are_equal_as_numbers_stay_apart_in_a_test_file_too(read):
    data = read('x,class\n0.5,"1.1"\n1.5,"1.10"\n', test="x,class\n2.5,1.10\n")
    assert (data.classes, data.y.tolist()) == (("1.1", "1.10"), [0, 1, 1])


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
    assert load_dataset(vowel) is vowel
    fewer = load(vowel, Reading(drop=("V2",)))
    assert np.array_equal(fewer.X, vowel.X[:, 1:]) and np.array_equal(fewer.y, vowel.y)
    assert (fewer.groups == vowel.groups).all()
    assert load(vowel, Reading(drop=("speaker",))).groups is None
    fewer = load(satimage, Reading(drop=(1,)))
    assert fewer.test_rows == 2000 and np.array_equal(fewer.X, satimage.X[:, 1:])


@pytest.mark.parametrize(
    "labels",
    [
        "b\na\nb\na\n",
        "kind\nb\na\nb\na\n",
        "0\n1\n0\n1\n0\n",
        ",kind\n0,b\n1,a\n2,b\n3,a\n",
        "code,kind\nk4,a\nk9,a\nk1,b\nk2,a\nk3,b\n",
    ],
)
def test_labels_may_come_from_a_file_of_their_own_in_order_or_by_key(read, save, labels):
    text = "code,x\nk1,1.5\nk2,2.5\nk3,3.5\nk4,4.5\n"
    data = read(text, target=save(labels, "y.csv"), drop=("code",))
    assert (data.X.ravel().tolist(), data.y.tolist()) == ([1.5, 2.5, 3.5, 4.5], [1, 0, 1, 0])


def test_a_file_of_labels_must_cover_every_row(refusal, save):
    assert "4 rows but y.csv has 2" in refusal(TRAIN, target=save("a\nb\n", "y.csv"))
    assert "line 3, column 'town'" in refusal(TRAIN, target=save("town,kind\nRome,a\nBern,b\n", "y.csv"))


def test_openml_comes_through_the_fetcher_of_scikit_learn(monkeypatch):
    def fetch(data_id, **_):
        if data_id != 61:
            raise OSError("no route")
        return Bunch(data=FRAME, target=LABELS.astype("category"))

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    data = load_dataset("openml:61", drop="on")
    assert (data.name, data.target, data.X.shape) == ("openml:61", "kind", (4, 2))
    for source, words in {"openml:62": "no route", "openml:iris": "number at OpenML"}.items():
        with pytest.raises(InputError, match=words):
            load_dataset(source)


def test_a_folder_is_a_suite_and_an_unreadable_file_costs_only_itself(save, tmp_path):
    save(TRAIN, "b.csv"), save(TRAIN, "a.txt"), save(b"%PDF-1.4", "paper.pdf"), save("# Data", "README.md")
    experiment = make_experiment(tmp_path, "majority")
    datasets, unreadable = experiment.load()
    assert [data.name for data in datasets] == ["a.txt", "b.csv"]
    assert list(unreadable) == ["paper.pdf"] and "is a PDF" in unreadable["paper.pdf"]
    with pytest.raises(InputError, match="No file in the folder"):
        make_experiment(tmp_path, "majority", target="absent").load()


@pytest.mark.parametrize(("answer", "target"), [("2\n", "sex"), ("x2\n", "x2"), ("7\n", None), ("", None)])
def test_a_terminal_is_asked_for_an_unclear_target(save, monkeypatch, capsys, answer, target):
    rows = "".join(f"{'abc'[i % 3]},{i}.5,{i % 2 + 2 * (i % 3 == 0)},{'fm'[i % 2]}\n" for i in range(12))
    experiment = replace(make_experiment(save("colour,x,x2,sex\n" + rows), "majority"), ask=ask_target)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    with pytest.raises(UnclearTarget):
        experiment.load()
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    if target is None:
        with pytest.raises(UnclearTarget):
            experiment.load()
    else:
        assert experiment.load()[0][0].target == target
        assert re.search(rf"1  colour +a, b, c.*--target {target}", capsys.readouterr().err, re.S)


def manifest(folder):
    return csv.DictReader((folder / "MANIFEST.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t")


def class_counts(data):
    return {f"{label}: {count}" for label, count in zip(data.classes, np.bincount(data.y), strict=True)}


def test_real_files_give_their_true_counts_with_no_options(real_files):
    refused = {"penguins.csv": "--target: 'species'", "airline.arff": "no class column"}
    for entry in manifest(real_files):
        if entry["file"] in refused:
            with pytest.raises(InputError, match=refused[entry["file"]]):
                load(real_files / entry["file"])
            continue
        data = load(real_files / entry["file"])
        assert data.X.shape == (int(entry["rows"]), int(entry["features"].split()[0]))
        assert data.target == entry["label_column"].replace("first token", "label")
        assert class_counts(data) == set(entry["classes"].split("; "))
        assert not (data.inferred or data.caveats)


def test_awkward_real_files_give_their_target_or_offer_it(field_files):
    for entry in manifest(field_files):
        reading = Reading(encoding="gbk" if entry["awkward"] == "GBK" else None)
        try:
            data = load(field_files / entry["file"], reading)
        except UnclearTarget as error:
            assert entry["label_column"] in list(error.choices)[:2]
            data = load(field_files / entry["file"], replace(reading, target=entry["label_column"]))
        assert (data.target, len(data.y)) == (entry["label_column"], int(entry["rows"]))
        if entry["file"] != "bankloan.sav":  # Its manifest has the codes, and the file has their labels.
            assert class_counts(data) == set(entry["classes"].split("; "))
