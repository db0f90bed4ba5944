"""What every command must do alike."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import marginlab
from marginlab import InputError


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    frame = pd.DataFrame(
        {"id": [f"r{n}" for n in range(300)], "x": rng.normal(8 * y), "z": rng.normal(size=300)}
    )
    frame = frame.assign(label=np.array(["no", "yes"])[y])
    frame.to_csv("rows.csv", index=False)
    return frame


def test_a_file_of_labels_is_not_taken_for_a_test_file(table, on_shared_workers):
    table.loc[7, "label"] = {"no": "yes", "yes": "no"}[table.label[7]]
    table.drop(columns="label").to_csv("rows.csv", index=False)
    table[["id", "label"]][::-1].to_csv("labels.csv", index=False)
    run = on_shared_workers(marginlab.compare, "rows.csv", "svm", target="labels.csv", folds=3, tune=False)
    assert run.datasets[0].suspect_labels[0].line == 9
    assert "Lines are those of rows.csv" in " ".join(run.render("r.md").decode().split())
    assert on_shared_workers(marginlab.bounds, "rows.csv", "svm", target="labels.csv").datasets[0].rows == 300


@pytest.mark.parametrize("name", ["compare", "explain", "bounds"])
def test_a_folders_unreadable_file_is_named_now_and_when_the_run_is_drawn_again(
    name, table, on_shared_workers
):
    Path("paper.pdf").write_bytes(b"%PDF-1.4")
    done = on_shared_workers(getattr(marginlab, name), ".", "svm", tune=False, output="run.json")
    assert "paper.pdf is a PDF" in str(done) and str(type(done).load("run.json")).count("paper.pdf") == 1


def test_a_saved_run_does_not_overwrite_its_data(table, run_on):
    run_on("rows.csv", "majority", output="run.json")
    before = Path("rows.csv").read_bytes()
    with pytest.raises(InputError, match="one of the inputs"):
        marginlab.Run.load("run.json").save("rows.csv")
    assert Path("rows.csv").read_bytes() == before


def test_predict_does_not_train_on_a_test_file(table, on_shared_workers):
    noise = table.assign(x=np.random.default_rng(1).normal(size=300))
    noise[:200].to_csv("train.csv", index=False)
    noise[200:].to_csv("test.csv", index=False)
    done = on_shared_workers(marginlab.predict, "train.csv", "test.csv", "knn:n_neighbors=1", test="test.csv")
    assert np.mean(done.labels != noise.label[200:]) > 0.3 and "all 200 rows" in str(done)


def test_a_bounds_file_with_no_datasets_gets_a_message(table, on_shared_workers, command):
    saved = json.loads(on_shared_workers(marginlab.bounds, "rows.csv", "majority").to_json())
    Path("empty.json").write_text(json.dumps(saved | {"datasets": []}))
    done = command("report", "empty.json")
    assert done.returncode == 2 and "holds no datasets" in done.stderr
