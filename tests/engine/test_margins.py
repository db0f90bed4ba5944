"""Margins on one scale, rare classes and stray labels, as a comparison reports them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, recall_score
from sklearn.tree import DecisionTreeClassifier

import marginlab


def normals(rows, share, apart, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.permutation(rows) < share * rows).astype(int)
    X = rng.normal(size=(rows, 4))
    X[:, 0] += apart * y
    return X, y


def words(run):
    return " ".join(str(run).split())


@pytest.fixture(scope="module")
def rare(run_on):
    return run_on(normals(1500, 0.04, 1.6), ["svm", "logistic"], folds=5)


def test_log_odds_are_near_the_true_ones_whatever_the_learners_unit(run_on):
    X, y = normals(2000, 0.5, 2)
    run = run_on((X, y), ["svm:kernel=linear", "logistic", "lda"], tune=False, folds=5)
    truth = (2 * y - 1) * (2 * X[:, 0] - 2)
    for _, rows in run.predictions().dropna(subset="log_odds").groupby("learner"):
        assert np.abs(rows.log_odds - truth[rows.line - 1]).median() < 0.25
        assert ((rows.log_odds > 0) == (rows.label == rows.prediction)).all()
    assert all(each.log_odds.sure_error < 0.05 for each in run.datasets[0].results[:3])


def test_a_saved_run_has_the_same_chart(rare, tmp_path):
    rare.save(tmp_path / "run.json")
    loaded = marginlab.Run.load(tmp_path / "run.json")
    assert loaded.datasets[0].results[0].log_odds == rare.datasets[0].results[0].log_odds


def test_a_rare_class_is_found_with_no_options(rare):
    svm, logistic, _ = rare.datasets[0].results
    assert svm.score > logistic.score - 0.03 and min(svm.recall, logistic.recall) > 0.6
    rows = rare.predictions().query("learner == 'svm'")
    assert svm.recall == pytest.approx(recall_score(rows.label, rows.prediction))
    assert svm.precision == pytest.approx(precision_score(rows.label, rows.prediction))
    assert f"{round(60 * svm.recall)} of 60" in words(rare) and "Rows of class 1" in words(rare)


def test_the_threshold_moves_neither_the_labels_to_check_nor_the_surest_rows(run_on):
    data = normals(1000, 0.08, 2)
    plain, moved = (
        run_on(data, "logistic", tune=False, folds=5, metric=name).datasets[0]
        for name in ("error", "balanced")
    )
    assert moved.results[0].recall > plain.results[0].recall + 0.2
    assert moved.suspect_labels == plain.suspect_labels
    assert moved.results[0].selective_errors == pytest.approx(plain.results[0].selective_errors)


def test_learners_that_are_constant_or_confidently_wrong_are_named(run_on):
    learners = {"tree": DecisionTreeClassifier(), "timid": LogisticRegression(C=1e-6), "sound": "logistic"}
    text = words(run_on(normals(600, 0.3, 1.5), learners, tune=False, folds=5))
    assert "timid is nearly constant" in text and "tree is confidently wrong" in text
    assert "sound is confidently wrong" not in text and "look wrong" not in text


def test_flipped_labels_are_on_the_first_screen(run_on):
    X, y = normals(600, 0.5, 5)
    y[:30] ^= 1
    run = run_on((X, y), "logistic", tune=False, folds=5)
    assert "labels look wrong" in words(run)
    assert len({each.line for each in run.datasets[0].suspect_labels} & set(range(1, 31))) >= 27


def test_a_learner_that_ranks_well_is_not_called_useless(run_on):
    run = run_on(normals(800, 0.15, 0.8), "logistic", tune=False, folds=5)
    assert run.datasets[0].results[0].ranks_well and "Nothing beats" not in words(run)


def test_the_baseline_says_when_it_answers_the_minority(run_on):
    assert "always 1" in words(run_on(normals(200, 0.3, 1), "lda", tune=False, folds=5, metric="f1"))


@pytest.mark.parametrize("strays", [1, 10])
def test_stray_labels_change_no_figure(run_on, strays):
    X, y = normals(1000, 0.06, 2)
    clean = pd.DataFrame(X, columns=list("abcd")).assign(label=np.array(["ok", "fraud"])[y])
    soiled = pd.concat([clean, clean.head(strays).assign(a=0.123, label="pending")], ignore_index=True)
    before, after = (run_on(each, "lda", tune=False, folds=5).datasets[0] for each in (clean, soiled))
    assert after.metric == "auc" and after.results[0].metrics == before.results[0].metrics
    assert any("'pending'" in note for note in after.notes)
    assert len(marginlab.load_dataset(soiled, all_labels=True).classes) == 3


def test_a_stray_label_in_the_test_file_alone_is_set_aside(tmp_path):
    X, y = normals(1000, 0.06, 2)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(label=np.array(["ok", "fraud"])[y])
    frame.loc[999, "label"] = "pending"
    data = marginlab.load_dataset(frame[:600], test=frame[600:])
    assert (data.classes, data.test_rows) == (("fraud", "ok"), 399)


def test_explain_says_that_a_learner_overfits_and_does_not_blame_the_labels(on_shared_workers):
    learners = {"tree": DecisionTreeClassifier(), "lda": "lda"}
    text = words(on_shared_workers(marginlab.explain, normals(900, 0.15, 1.5), learners, tune=False, folds=5))
    assert "overlap" in text and "wrong or noisy" not in text and "look wrong" not in text
