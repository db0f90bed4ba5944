"""Model files, confidence, and labels that keep their rows and their type."""

import inspect
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import marginlab
from marginlab import InputError
from marginlab.analysis.margins import gaps
from marginlab.analysis.odds import fit_floored_odds, fit_odds
from marginlab.evaluation import saved

MINE = """
import numpy as np

class Mine:
    def fit(self, X, y):
        self.means = np.array([X[y == k].mean(axis=0) for k in np.unique(y)])
        return self

    def predict(self, X):
        return np.linalg.norm(X[:, None] - self.means, axis=2).argmin(axis=1)
"""


def customers(rows, seed, labels=("no", "yes")):
    rng = np.random.default_rng(seed)
    y = rng.integers(len(labels), size=rows)
    return pd.DataFrame(
        {
            "customer_id": [f"C{seed}-{row}" for row in range(rows)],
            "spend": rng.normal(size=rows) + 2 * y,
            "plan": rng.choice(["small", "large"], rows),
            "label": np.array(labels)[y],
        }
    )


@pytest.fixture(scope="module")
def predict(on_shared_workers):
    return lambda *arguments, **options: on_shared_workers(marginlab.predict, *arguments, **options)


@pytest.fixture(scope="module")
def model(predict, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.joblib"
    predict(customers(1500, 0), learners="svm", output=path)
    return path


def test_a_saved_model_labels_rows_as_training_does_and_as_joblib_does(predict, model):
    new = customers(50, 1).drop(columns="label")
    fresh, kept = predict(customers(1500, 0), new, "svm"), predict(model, new)
    pd.testing.assert_frame_equal(kept.to_frame(), fresh.to_frame())
    assert joblib.load(model).predict(new).tolist() == kept.labels.tolist()


@pytest.mark.parametrize("learner", ["svm", "adaboost", "perceptron"])
def test_a_model_of_format_1_gives_the_labels_that_it_gave(predict, learner):
    folder = Path(__file__).with_name("model_format1")
    expected = pd.read_csv(folder / f"{learner}.csv")
    got = predict(folder / f"{learner}.joblib", customers(20, 1)).to_frame()
    assert got.prediction.tolist() == expected.prediction.tolist()
    assert got.confidence.tolist() == pytest.approx(expected.confidence.tolist(), abs=1e-4)


def test_a_model_holds_the_code_of_a_learner_from_a_file(command, tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    customers(100, 0).to_csv(tmp_path / "old.csv", index=False)
    new = customers(20, 1).drop(columns="label").to_csv(index=False) + "C1-last,,\n"
    (tmp_path / "new.csv").write_text(new)
    assert command("predict", "old.csv", "-l", "mine.py", "-o", "m.joblib").returncode == 0
    (tmp_path / "mine.py").unlink()
    (tmp_path / "old.csv").unlink()
    assert command("predict", "m.joblib", "new.csv", "-o", "out.xlsx").returncode == 0
    out = pd.read_excel(tmp_path / "out.xlsx", engine="calamine")
    assert out.columns[0] == "customer_id" and out.customer_id.tolist()[-2:] == ["C1-19", "C1-last"]
    assert (out.prediction[:20] == customers(20, 1).label).mean() > 0.6


def test_damaged_and_later_models_get_a_clear_error(predict, model, tmp_path, monkeypatch):
    content, path, new = model.read_bytes(), tmp_path / "m.joblib", customers(5, 1)
    flipped = content[:2000] + bytes([content[2000] ^ 1]) + content[2001:]
    for spoilt in content[: len(content) // 2], flipped, b"", pickle.dumps([1, 2]):
        path.write_bytes(spoilt)
        with pytest.raises(InputError, match="damaged"):
            predict(path, new)
    parts = saved.read_model(content, "")
    with monkeypatch.context() as patch:
        patch.setattr(saved, "FORMAT", saved.FORMAT + 1)
        path.write_bytes(saved.write_model(*parts))
    with pytest.raises(InputError, match="newer marginlab"):
        predict(path, new)


def test_confidence_is_the_chance_of_being_right(predict, model):
    new = customers(6000, 1)
    done = predict(model, new)
    rows = pd.DataFrame({"said": done.confidence, "right": done.labels == new.label})
    fifths = rows.groupby(pd.qcut(rows.said, 5), observed=True).mean()
    assert (fifths.said - fifths.right).abs().mean() < 0.04
    assert rows.right[rows.said >= 0.95].mean() > 0.95


def test_confidence_is_the_posterior_where_the_learner_has_the_true_model(predict):
    new = customers(6000, 1)
    posterior = 1 / (1 + np.exp(-abs(2 * new.spend - 2)))
    assert np.abs(predict(customers(1500, 0), new, "lda").confidence - posterior).mean() < 0.025


def test_max_error_labels_only_the_rows_that_are_sure_enough(predict, model):
    new = customers(6000, 1)
    labels = predict(customers(1500, 0), new, "lda", max_error="5%").to_frame().prediction
    assert 0.4 < labels.notna().mean() < 0.8 and (labels != new.label)[labels.notna()].mean() <= 0.05
    labels = predict(model, new, max_error="5%").to_frame().prediction
    assert (labels != new.label)[labels.notna()].mean() <= 0.05
    none = predict(model, new, max_error=1e-5)
    assert none.to_frame().prediction.isna().all() and "No row is sure enough" in str(none)


def test_the_index_survives(predict, run_on):
    old, new = customers(200, 0).set_axis(range(400, 0, -2)), customers(40, 1).sort_values("spend")
    assert predict(old, new, "lda").to_frame().index.equals(new.index)
    rows = run_on(old, "lda", folds=2).predictions()
    assert (old.label[rows.index] == rows.label).all()


@pytest.mark.parametrize(
    "labels", [(0, 1), (False, True), ("007", "1_1"), ("+", "-"), tuple(map(str, range(1, 13)))]
)
def test_labels_keep_their_type(predict, run_on, labels):
    old = customers(300, 0, labels)
    run = run_on(old, "lda", folds=2)
    for given in (
        predict(old, old, "lda").to_frame().prediction,
        run.refit("lda").predict(old),
        run.predictions().prediction,
    ):
        assert {(type(each), each) for each in given.tolist()} == {(type(each), each) for each in labels}
    assert run.refit("lda").classes_.tolist() == sorted(labels)


def test_the_keywords_show_in_the_signature():
    for function in marginlab.compare, marginlab.explain, marginlab.predict:
        assert {"target", "folds", "jobs"} <= inspect.signature(function).parameters.keys()


def test_a_few_wild_margins_among_many_classes_do_not_flatten_confidence():
    rng = np.random.default_rng(0)
    y = rng.integers(6, size=3000)
    scores = rng.normal(size=(3000, 6)) / 2 + 0.7 * np.eye(6)[y]
    scores[np.arange(90), y[:90]] = -20
    evidence, labels = gaps(scores), scores.argmax(axis=1)
    said = fit_floored_odds(evidence, y).confidence(evidence, labels)
    assert said.mean() == pytest.approx(np.mean(labels == y), abs=0.04)
    assert fit_odds(evidence, y).confidence(evidence, labels).mean() < said.mean() - 0.1
