import json
import shlex
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

import marginlab
from marginlab.cli import app
from marginlab.commands.explain import causes
from marginlab.commands.explain.probe import SHORTLIST
from marginlab.plugin.registry import installed

QUICK = {"tune": False, "folds": 5, "executor": "inline"}


def words(result):
    return " ".join(str(result).split())


def arguments(command):
    return shlex.split(command.replace("\\", "/"))


def useless_columns(rows=300, noise=30):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 2
    X = rng.normal(size=(rows, 2 + noise))
    X[:, :2] *= 1 + 7 * y[:, None]
    return X, y


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    X, y = useless_columns()
    path = tmp_path_factory.mktemp("explain") / "two of many.csv"
    pd.DataFrame(X).add_prefix("c").assign(kind=np.where(y, "wide", "narrow")).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def explanation(table):
    return marginlab.explain(table, ["near=knn", "naive-bayes"], target="kind", **QUICK)


def test_the_planted_cause_leads_and_the_planted_columns_matter_most(explanation):
    (found,) = explanation.datasets
    assert (found.causes[0].step, found.causes[0].learner, found.causes[0].confirmed) == (
        "relevant",
        "near",
        True,
    )
    assert {cause.step for cause in found.causes} == {"rank", "relevant", "oblique", "clean"}
    assert set(list(found.importance["naive-bayes"])[:2]) == {"c0", "c1"}
    assert "less than near because many features are of little or no use." in words(explanation)


def test_the_command_to_try_gives_the_promised_error(explanation):
    (found,) = explanation.datasets
    command = arguments(explanation.typed[found.next_command])
    done = CliRunner().invoke(app, [*command[1:], "--json", "--executor", "inline"])
    stepped = json.loads(done.stdout)["datasets"][0]["results"][0]
    assert stepped["learner"] == "relevant+knn"
    assert stepped["error"] == pytest.approx(found.causes[0].after)


def test_measuring_more_in_a_job_changes_no_result(explanation, table):
    plain = marginlab.compare(table, ["near=knn", "naive-bayes"], target="kind", **QUICK)
    assert plain.predictions().equals(explanation.predictions())
    options = ["--target", "kind", "--folds", "5", "--no-tune", "-l", "near=knn", "-l", "naive-bayes"]
    assert arguments(plain.typed[plain.record.explain_command]) == [
        "marginlab",
        "explain",
        table.as_posix(),
        *options,
    ]


def test_a_saved_explanation_redraws_in_every_format(explanation, tmp_path):
    explanation.save(tmp_path / "why.json")
    outputs = [tmp_path / f"why.{ending}" for ending in ("html", "md", "tex", "csv", "svg")]
    done = CliRunner().invoke(app, ["report", str(tmp_path / "why.json"), *(f"-o{path}" for path in outputs)])
    assert " ".join(done.stdout.split()).startswith(words(explanation).partition("Try: ")[0])
    assert all("relevant" in path.read_text(encoding="utf-8") for path in outputs)
    assert type(explanation).load(tmp_path / "why.json").to_json() == explanation.to_json()


def test_equal_learners_have_no_gap_to_explain(two_blobs):
    explanation = marginlab.explain(two_blobs, ["lda", "nearest-mean"], **QUICK)
    assert (explanation.datasets[0].causes, explanation.datasets[0].slices) == ([], [])
    assert "there is no gap to explain" in words(explanation).lower()


def test_a_slice_is_written_in_the_users_columns_and_no_step_mends_a_line():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": rng.normal(size=900), "shop": rng.choice([*"NESW"], 900), "b": rng.random(900)}
    )
    y = (frame.a > 0) ^ (frame.shop == "W")
    explanation = marginlab.explain((frame, y), ["lda", "knn"], **QUICK)
    (found,) = explanation.datasets
    first = found.slices[0]
    assert (first.rule, first.columns, first.better) == ("shop = W", ["shop"], "knn")
    assert first.rows == (frame.shop == "W").sum()
    assert "but no step that was tried explains why" in words(explanation)
    assert any(cause.stopped_after for cause in found.causes)


def test_more_rows_help_a_learner_that_memorises_and_not_one_that_has_all_it_needs():
    rng = np.random.default_rng(0)
    X = rng.random((1500, 2))
    y = (X * 12).astype(int).sum(axis=1) % 2
    gains = marginlab.explain((X, y), "knn:n_neighbors=1", **QUICK).datasets[0].more_rows
    assert gains["knn:n_neighbors=1"].helping
    assert not marginlab.explain((X, X[:, 0] > 0.5), "lda", **QUICK).datasets[0].more_rows["lda"].helping


def test_a_flipped_label_is_named_by_its_line(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=100) + np.arange(100) % 2 * 9, "kind": ["a", "b"] * 50})
    frame.loc[10, "kind"] = "b"
    frame.to_csv(tmp_path / "t.csv", index=False)
    (found,) = marginlab.explain(tmp_path / "t.csv", "lda", **QUICK).datasets
    assert [vars(each) for each in found.suspect_labels] == [{"line": 12, "label": "b", "suggested": "a"}]


def test_words_are_named():
    rng = np.random.default_rng(0)
    vocabulary = [a + b + "o" for a in "bcdfghjk" for b in "aeiu"]
    y = np.arange(200) % 2
    texts = [" ".join([*rng.choice(vocabulary, 12), *["wheat"] * grain]) for grain in y]
    explanation = marginlab.explain((pd.DataFrame({"news": texts}), y), "naive-bayes", **QUICK)
    assert set(list(explanation.datasets[0].importance["naive-bayes"])[:2]) == {"news", "news: wheat"}
    assert "news: wheat" in words(explanation)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_of_thousands_of_columns_only_a_shortlist_is_shuffled(form):
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    X = (rng.random((100, 2000)) < 0.03) * 1.0
    X[10:, 1234] = y[10:]
    (found,) = marginlab.explain((form(X), y), "logistic", **QUICK).datasets
    assert next(iter(found.importance["logistic"])) == "column 1235"
    assert len(found.importance["logistic"]) <= 5 * SHORTLIST


def test_a_plugins_step_is_tried_and_one_that_fails_costs_only_its_row(monkeypatch):
    class FirstTwo:
        def fit(self, X, y):
            return self

        def transform(self, X):
            return X[:, :2]

    steps = [
        marginlab.StepSpec("broken", "nothing", lambda: 1 / 0, cause="of a bug"),
        marginlab.StepSpec("two", "only two columns", FirstTwo, cause="the rest are noise"),
    ]
    registry = replace(installed(), steps={step.name: step for step in steps})
    monkeypatch.setattr(causes, "installed", Mock(return_value=registry))
    explanation = marginlab.explain(useless_columns(), ["knn", "naive-bayes"], **QUICK)
    assert "because the rest are noise. With only two columns, knn goes from" in words(explanation)
    assert "ZeroDivisionError" in explanation.datasets[0].causes[1].failure


def test_a_repeated_explanation_runs_no_job(two_blobs, on_shared_workers):
    first, again = (on_shared_workers(marginlab.explain, two_blobs, "lda", folds=3) for _ in range(2))
    assert first.datasets[0].importance and again.datasets == first.datasets
    assert again.provenance.reused == again.provenance.jobs == 9
