import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import marginlab


def shop(rows, seed):
    rng = np.random.default_rng(seed)
    weight, colour = rng.uniform(1, 9, rows), rng.choice(["red", "green", "blue"], rows)
    is_heavy = weight + 2 * (colour == "red") + rng.normal(0, 0.5, rows) > 5.5
    return pd.DataFrame(
        {
            "weight": [f"{value:.3f} kg".replace(".", ",") for value in weight],
            "colour": colour,
            "age": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(90, size=rows)),
            "kind": np.where(is_heavy, "heavy", "=light"),
        }
    )


@pytest.fixture(scope="module")
def pipelines(run_on):
    learners = ["svm", "adaboost:max_depth=1", "rank+perceptron"]
    run = run_on(shop(80, 0), learners, folds=2, metric="balanced", reading={"target": "kind"})
    return [run.refit(learner) for learner in learners]


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.lists(st.integers(0, 29), min_size=1, max_size=6))
def test_a_rows_prediction_does_not_depend_on_the_rows_that_come_with_it(pipelines, rows):
    new = shop(30, 1).drop(columns="kind")
    new.loc[::7, "colour"] = ["mauve", "teal", None, "ochre", "mauve"]
    for pipeline in pipelines:
        assert (pipeline.predict(new.iloc[rows]) == pipeline.predict(new)[rows]).all()
        assert pipeline.class_margins(new.iloc[rows]) == pytest.approx(
            pipeline.class_margins(new)[rows], abs=1e-6
        )


def test_a_refitted_pipeline_has_margins_and_feature_names(pipelines):
    svm, new = pipelines[0], shop(30, 1)
    assert svm.margin_unit == "kernel"
    assert (svm.classes_[svm.class_margins(new).argmax(axis=1)] == svm.predict(new)).all()
    assert ((svm.decision_function(new) > 0) == (svm.predict(new) == svm.classes_[1])).all()
    assert svm.feature_names_in_.tolist() == ["weight", "colour", "age"]
    assert svm.get_feature_names_out().tolist() == [
        "weight",
        "colour=blue",
        "colour=green",
        "colour=red",
        "age",
    ]


def test_the_command_labels_rows_as_the_refitted_pipeline_does(pipelines, command, tmp_path):
    shop(80, 0).to_csv(tmp_path / "shop.csv", index=False)
    new = shop(30, 1)
    new[["age", "colour", "weight"]].to_json(tmp_path / "new.json", orient="records")
    options = "--target", "kind", "--metric", "balanced", "-l", "svm"
    done = command("predict", "shop.csv", "new.json", *options, "-o", "out.csv")
    assert "svm labelled 30 rows of new.json" in done.stdout
    out = pd.read_csv(tmp_path / "out.csv")
    assert out.columns.tolist() == ["line", "prediction", "confidence", "margin", "margin_=light"]
    assert out.prediction.str.lstrip("'").tolist() == pipelines[0].predict(new).tolist()
    assert "=light" not in set(out.prediction)

    new[["age", "weight"]].to_csv(tmp_path / "short.csv", index=False)
    refused = command("predict", "shop.csv", "short.csv", *options)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1) and "colour" in refused.stderr


def test_with_several_learners_the_best_labels_the_rows(two_blobs):
    X, y = two_blobs
    learners = ["svm:C=1,gamma=1e6", "svm:C=1,gamma=0.1"]
    done = marginlab.predict((X[:70], y[:70] + 5), X[70:], learners, folds=3, executor="inline")
    assert done.learner == learners[1] and "chosen as the best" in str(done)
    assert np.mean(done.labels == y[70:] + 5) > 0.7


def test_a_refitted_file_loads_where_the_file_is_gone(run_on, two_blobs, tmp_path):
    (tmp_path / "signs.py").write_text("def sign(X): return (X.sum(axis=1) > 0) * 1\n")
    (tmp_path / "own.py").write_text(
        "import signs\nclass Own:\n def fit(self, X, y): pass\n def predict(self, X): return signs.sign(X)\n"
    )
    pipeline = run_on(two_blobs, {"own": tmp_path / "own.py"}, folds=2).refit("own")
    joblib.dump(pipeline, tmp_path / "model")
    for name in ("own.py", "signs.py"):
        (tmp_path / name).unlink()
    script = "import joblib; print(joblib.load('model').predict([[9, 9, 9], [-9, -9, -9]]))"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.strip() == "[1 0]", done.stderr


def test_refit_gives_a_pipeline_from_raw_columns_to_the_real_labels(run_on):
    frame = pd.DataFrame({"size": np.r_[np.nan, np.arange(39) % 7], "colour": ["red", "blue"] * 20})
    frame["kind"] = np.where(frame.colour == "red", "apple", "berry")
    frame.loc[4, "kind"] = "berry"
    pipeline = run_on(frame, ["svm"], folds=2, reading={"target": "kind"}).refit("svm")
    new = pd.DataFrame({"colour": ["blue", "red"], "size": [3, None]})
    assert pipeline.predict(new).tolist() == ["berry", "apple"]
    assert clone(pipeline).fit(frame[:20], frame.kind[:20]).score(frame[20:], frame.kind[20:]) == 1


def test_a_loaded_run_refits_only_on_its_own_data(run_on, two_blobs, tmp_path):
    run_on(two_blobs, ["svm:C=1"], folds=2).save(tmp_path / "run.json")
    run = marginlab.Run.load(tmp_path / "run.json")
    assert run.refit("svm:C=1", marginlab.load_dataset(two_blobs)).score(*two_blobs) > 0.8
    with pytest.raises(marginlab.InputError, match="not the data of this run"):
        run.refit("svm:C=1", marginlab.load_dataset("iris"))
