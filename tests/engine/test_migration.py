"""The files in format1/ and format2/ were written by the releases that used those formats."""

import json
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from marginlab import Run
from marginlab.commands.explain.run import Explanation
from marginlab_theory.bounds import BoundsRun

FOLDER = Path(__file__).parent / "format1"
FORMAT_2 = Path(__file__).parent / "format2"
KEPT = (
    "learner",
    "status",
    "message",
    "error",
    "balanced_error",
    "train_error",
    "confusion",
    "params",
    "facts",
)


def saved(name):
    return json.loads((FOLDER / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["grouped.json", "three_classes.json"])
def test_a_run_opens_with_its_figures_and_saves_in_todays_format(name, tmp_path):
    run = Run.load(FOLDER / name)
    (old,), (new,) = saved(name)["datasets"], json.loads(run.to_json())["datasets"]
    assert old.keys() <= new.keys()
    for before, after in zip(old["results"], new["results"], strict=True):
        assert before.keys() <= after.keys()
        for key in (*KEPT, "margin_unit", "train_margins", "test_margins"):
            assert after[key] == (
                pytest.approx(before[key]) if isinstance(before[key], float) else before[key]
            )
    for ending in ("json", "md", "rows.csv"):
        run.save(tmp_path / f"run.{ending}")
    assert Run.load(tmp_path / "run.json").record == run.record


def test_two_classes_recover_both_margins_and_keep_their_split_and_metric():
    run = Run.load(FOLDER / "grouped.json")
    (data,) = run.record.datasets
    assert (data.split, data.metric) == ("groups", "balanced")
    margins = data.predictions(data.learners[0])[0].margins
    assert np.isfinite(margins).all() and not margins.sum(axis=1).any()
    assert run.datasets[0].results[0].metrics["auc"] > 0.5


def test_what_format_1_lacks_is_not_recorded():
    run = Run.load(FOLDER / "three_classes.json")
    metrics = run.datasets[0].results[0].metrics
    assert (run.datasets[0].split, metrics["auc"], metrics["log-loss"]) == ("test", None, None)
    assert "not recorded" in " ".join(run.render("run.md").decode().split())


def test_bounds_open_whole():
    run = BoundsRun.load(FOLDER / "bounds.json")
    (old,), (new,) = saved("bounds.json")["datasets"], json.loads(run.to_json())["datasets"]
    for before, after in zip(old["results"], new["results"], strict=True):
        assert {key: after[key] for key in (*KEPT, "bounds")} == {
            key: before[key] for key in (*KEPT, "bounds")
        }
    assert "test set" in str(run)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("label_file", Run), ("test_file", Run), ("explanation", Explanation), ("bounds", BoundsRun)],
)
def test_a_file_of_format_2_opens_whole(name, kind):
    path = FORMAT_2 / f"{name}.json"
    (old,), (new,) = (  # Rounded, since SciPy's versions differ in the last digits.
        json.loads(text, parse_float=lambda number: round(float(number), 6))["datasets"]
        for text in (path.read_text(), kind.load(path).to_json())
    )
    for key in old.keys() - {"results", "suspect_labels"}:  # Those are found again, from the stored margins.
        assert new[key] == old[key]
    for before, after in zip(old["results"], new["results"], strict=True):
        assert before.pop("metrics").items() <= after["metrics"].items()
        assert {key: after[key] for key in before} == before
    assert ("of test.csv" in str(kind.load(path))) == (name == "test_file")


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="these pickles hold Python 3.11's bytecode")
@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize("name", ["svm", "adaboost", "perceptron", "mine"])
def test_a_pipeline_that_was_saved_with_format_2_predicts_as_it_did_and_can_be_fitted_again(name):
    expected, rows = (
        json.loads((FORMAT_2 / "answers.json").read_text())[name],
        pd.read_csv(FORMAT_2 / "rows.csv"),
    )
    pipeline = joblib.load(FORMAT_2 / f"{name}.joblib")
    assert pipeline.predict(rows).tolist() == expected["labels"]
    if expected["margins"]:
        assert pipeline.decision_function(rows) == pytest.approx(expected["margins"], abs=1e-6)
    assert pipeline.fit(rows, rows.label).score(rows, rows.label) > 0.7
