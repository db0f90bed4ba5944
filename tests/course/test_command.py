import json
import sys

import pytest

MEANS = """
import numpy as np
from helper import distances

class Means:
    def fit(self, X, y):
        self.means = np.array([X[y == k].mean(axis=0) for k in range(y.max() + 1)])
    def predict(self, X):
        return distances(X, self.means).argmin(axis=1)
"""
CLASS = {
    "class/first_11_901_means.py": MEANS,
    "class/first_11_902_helper-1.py": "distances = lambda X, M: ((X[:, None] - M) ** 2).sum(axis=2)",
    "class/second_LATE_12_903_work.ipynb": "{}",
    "class/stranger_13_904_a.py": "1 / 0",
    "export.csv": "Student,ID,Section,Lab (7)\n    Points Possible,,,10\n"
    "First,11,A,\nSecond,12,A,\nThird,14,A,3\n",
}
QUICK = ["iris", "-l", "sklearn.naive_bayes.GaussianNB", "--folds", "2"]


def test_a_canvas_download_becomes_feedback_results_and_a_filled_export(grade_command, write, tmp_path):
    write(tmp_path, CLASS | {"lab.toml": "[assignment.rubric]\nchecks = 5\n"})
    files = ["--feedback", "back/text", "--gradescope", "results", "--gradebook", "export.csv", "--json"]
    ran = grade_command("class", "lab.toml", *QUICK, *files, *["--trust"] * (sys.platform != "linux"))
    assert ran.status == 0
    assert {each["name"]: each["points"] for each in json.loads(ran.out)["submissions"]} == {
        "first": 5,
        "second": 0,
        "stranger": 0,
    }
    assert (tmp_path / "export.graded.csv").read_text().splitlines()[2:] == [
        "First,11,A,10",
        "Second,12,A,0",
        "Third,14,A,3",
    ]
    assert "Not in the gradebook: stranger" in ran.err and "as they were: Third" in ran.err
    assert "5 of 5 points" in (tmp_path / "back/text/first.txt").read_text()
    assert "holds no .py file" in (tmp_path / "back/text/second.txt").read_text()
    assert json.loads((tmp_path / "results/first/results.json").read_text())["score"] == 5


@pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")
def test_where_confinement_fails_nothing_runs_unless_it_is_trusted(
    grade_command, write, tmp_path, monkeypatch
):
    def unavailable():
        raise OSError("it needs Linux")

    monkeypatch.setattr("marginlab_course.grading.plan_confinement", lambda *_: unavailable)
    write(tmp_path, {"mine.py": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    refused = grade_command("mine.py", *QUICK)
    assert refused.status == 2 and "it needs Linux" in refused.err and "--trust" in refused.err
    assert not (tmp_path / "ran").exists()
    trusted = grade_command("mine.py", *QUICK, "--trust")
    assert trusted.status == 1 and "not confined" in trusted.out
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "table", "said"),
    [
        (["--scheduler", "never-reached"], "", "cannot be confined on a cluster"),
        (["--feedback", "class/back"], "", "among the submissions"),
        (["--feedback", "export.csv"], "", "no folder"),
        (["--gradebook", "export.csv", "-o", "export.csv"], "", "one of the inputs"),
        (["--gradebook", "export.csv", "-o", "export.graded.csv"], "", "same file"),
        (["--gradebook", "export.csv", "--column", "Lab 7"], "", "Did you mean 'Lab (7)'"),
        (["--column", "Lab"], "", "goes with --gradebook"),
        (["-o", "board.png"], "", "Cannot tell a format"),
        ([], "forbiden = []", "unknown field `forbiden`"),
        ([], "rubric = {checks = -1}", ">= 0"),
        ([], "rubric = {}", "gives no points"),
        ([], "rubric.margins = {points = 1, reference = 'smv'}", "Did you mean 'svm'"),
    ],
)
def test_a_mistake_is_refused_before_any_work(
    grade_command, write, tmp_path, monkeypatch, arguments, table, said
):
    monkeypatch.delattr("marginlab_course.grading.open_pool")
    write(tmp_path, CLASS | {"lab.toml": f"datasets = ['iris']\n[assignment]\n{table}\n"})
    ran = grade_command("class", "lab.toml", *arguments)
    assert ran.status == 2 and said in ran.err and ran.err.count("\n") == 1
