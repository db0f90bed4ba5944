"""Folds for another program, its predictions as a learner, and every learner against one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import marginlab
from marginlab import InputError


@pytest.fixture(scope="module")
def theirs(run_on, tmp_path_factory):
    """What another program makes of our folds file, with the same learner as our `lda`."""
    path = tmp_path_factory.mktemp("outside") / "run.folds.csv"
    run_on("sonar", "lda", tune=False, folds=5, output=path)
    rows = pd.read_csv(path)
    X, folds = rows.filter(regex="^V"), PredefinedSplit(rows.fold)
    chances = cross_val_predict(LinearDiscriminantAnalysis(), X, rows.Class, cv=folds, method="predict_proba")
    labels = np.array(["M", "R"])[chances.argmax(axis=1)]
    return rows[["line", "fold"]].assign(prediction=labels, probability_R=chances[:, 1])


def test_predictions_from_a_file_score_as_the_same_learner_does_here(run_on, theirs, tmp_path):
    theirs.sample(frac=1, random_state=0).to_csv(tmp_path / "theirs.csv", index=False)
    learners = {"here": LinearDiscriminantAnalysis(), "there": tmp_path / "theirs.csv"}
    run = run_on("sonar", learners, tune=False, folds=5)
    here, there, _ = run.datasets[0].results
    assert (there.error, there.confusion) == (here.error, here.confusion)
    assert there.metrics["auc"] == pytest.approx(here.metrics["auc"], abs=0.01) and there.log_odds
    assert "could not check" in run.datasets[0].caveats[-1]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop(index=4), "lacks line 5"),
        (lambda rows: pd.concat([rows, rows[2:3]]), "line 210: line 3 came before"),
        (lambda rows: rows.replace({"line": {7: 999}}), "line 8: line 999 is not among"),
        (lambda rows: rows.assign(fold=rows.fold % 5 + 1), "line 2: line 1 is in fold"),
        (lambda rows: rows.replace({"prediction": {"R": "rock"}}), "'rock' is not one of"),
    ],
)
def test_rows_that_do_not_fit_our_folds_are_refused_by_line(run_on, theirs, tmp_path, spoil, message):
    spoil(theirs).to_csv(tmp_path / "theirs.csv", index=False)
    with pytest.raises(InputError, match=message):
        run_on("sonar", ["lda", str(tmp_path / "theirs.csv")], tune=False, folds=5)


def test_every_learner_is_marked_against_the_chosen_one(run_on, tmp_path):
    learners = {"Ours": "svm:C=10", "line": "lda", "twin": "svm:C=10"}
    run = run_on(["xor", "circles"], learners, tune=False, folds=5, against="Ours", output=tmp_path / "t.tex")
    for data in run.datasets:
        assert [each.against.standing for each in data.results[1:]] == ["worse", "undecided", "worse"]
    latex = (tmp_path / "t.tex").read_text()
    assert "2/0/0 & 0/2/0 & 2/0/0" in latex and latex.count(r"\% $\bullet$") == 4
    assert run.best == "Ours" and str(run).count("test error") == 1


def test_against_must_name_a_learner():
    with pytest.raises(InputError, match="not among the learners"):
        marginlab.compare("iris", ["lda", "knn"], against="ours")


def test_one_chart_can_be_saved_alone(run_on, tmp_path):
    run_on("moons", ["lda", "knn"], tune=False, folds=5, output=tmp_path / "a.margins.svg")
    assert (tmp_path / "a.margins.svg").read_text().count('id="axes_') == 1
    run = run_on(["moons", "xor"], ["lda", "knn"], tune=False, folds=5)
    assert [axes.get_title()[:4] for axes in run.figure("margins").axes] == ["moon", "xor:"]
    assert len(run.figure("xor", "margins").axes) == 1
    with pytest.raises(InputError, match=r"no chart called importance\. It has .*margins"):
        run.save(tmp_path / "a.importance.png")


def test_the_screen_for_several_datasets_names_the_columns_that_were_left_out(run_on, two_blobs):
    X, y = two_blobs
    run = run_on({"counted": (np.c_[X, np.arange(90)], y), "plain": (X, y)}, "lda", folds=3)
    assert "counted: left out 'column 4'" in str(run)
