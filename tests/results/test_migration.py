"""The files in format1/ were written by the release that used format 1."""

import json
from pathlib import Path

import numpy as np
import pytest

from marginlab import Run
from marginlab.studies.bounds import BoundsRun

FOLDER = Path(__file__).parent / "format1"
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
