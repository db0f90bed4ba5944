"""A mark is the student's own: the kit states its rules, and a demo or another's fault costs nothing."""

import json
import re
import sys
from pathlib import Path

import pytest

from marginlab.toolkit import Judge, make_experiment
from marginlab_course import kit
from marginlab_course.assignment import read_assignment

PAGE = (Path(__file__).parents[2] / "docs/grading.md").read_text(encoding="utf-8")
SMO = re.search(r"# submissions/smo.py\n(.*?)```", PAGE, re.S)[1]
OPTIONS = ["--json", "--jobs", "1", "--feedback", "back", *([] if sys.platform == "linux" else ["--trust"])]
MEANS = """
class Means:
    def fit(self, X, y): self.w = X[y == 1].mean(0) - X[y == 0].mean(0)
    def predict(self, X): return (X @ self.w > 0) * 1
"""


@pytest.fixture
def graded(grade_command, write, tmp_path):
    """Grade some sources under the assignment that the kit writes."""

    def run(like, sources, *options):
        kit.write_assignment(tmp_path / "hw.toml", Judge(like))
        write(tmp_path / "class", {f"{name}.py": text for name, text in sources.items()})
        ran = grade_command("class", "hw.toml", *OPTIONS, *options)
        return {each["name"]: each for each in json.loads(ran.out)["submissions"]}

    return run


def test_an_import_that_only_a_demo_uses_costs_nothing(graded, tmp_path):
    demo = "from sklearn.metrics import accuracy_score\nfrom sklearn.svm import SVC\n"
    wrapped = MEANS.replace("self.w = ", "SVC().fit(X, y); self.w = ")
    found = graded(
        "svm", {"demo": demo + SMO + "print(accuracy_score([1], [1]), SVC())", "uses": demo + wrapped}
    )
    assert found["demo"]["points"] == 100 and found["uses"]["points"] < 1
    assert "sklearn.svm is forbidden" in (tmp_path / "back/uses.txt").read_text()


def test_a_ready_made_perceptron_is_refused(grade_command, write, tmp_path):
    line = "from sklearn.linear_model import Perceptron\n"
    sources = {
        "bare": line,
        "named": line + "learner = Perceptron",
        "heir": line + "class P(Perceptron): pass",
    }
    write(tmp_path, {f"class/{name}.py": text for name, text in sources.items()})
    write(tmp_path, {"hw.toml": "[assignment.rubric]\nalgorithm = { points = 9, like = 'perceptron' }"})
    ran = grade_command("class", "hw.toml", "twonorm:rows=40", "-l", "majority", "--folds", "2", *OPTIONS)
    assert [each["points"] for each in json.loads(ran.out)["submissions"]] == [0, 0, 0]
    for name in sources:
        assert "sklearn.linear_model is forbidden" in (tmp_path / f"back/{name}.txt").read_text()


def test_a_fault_in_judging_costs_only_that_row(graded, monkeypatch):
    judge = Judge.__call__

    def fragile(self, predictions):
        return found if (found := judge(self, predictions)).is_right else 1 / 0

    monkeypatch.setattr(Judge, "__call__", fragile)
    found = graded("svm", {"right": SMO, "wrong": MEANS})
    assert found["right"]["points"] == 100
    assert "could not be judged" in found["wrong"]["marks"][1]["comment"]


def test_feedback_says_each_thing_once_and_offers_no_option(graded, tmp_path):
    graded("svm", {"wrong": MEANS, "hangs": "while True: pass"}, "--time-limit", "2")
    wrong, hangs = (" ".join((tmp_path / f"back/{n}.txt").read_text().split()) for n in ("wrong", "hangs"))
    assert wrong.count("it solves") == hangs.count("time limit") == 1
    assert not re.search(r"--\w", wrong + hangs)


def test_the_kit_states_what_it_marks_by(tmp_path):
    kit.write_assignment(path := tmp_path / "hw.toml", Judge("svm:kernel=rbf"))
    path.write_text(path.read_text().replace("time_limit = 30", "time_limit = 17"))
    experiment = make_experiment(path)
    assignment = read_assignment(experiment)
    kit.write_kit(tmp_path / "kit", experiment, assignment, assignment.judge)
    rules = (tmp_path / "kit/RULES.md").read_text()
    assert all(each in rules for each in ["kernel='rbf'", "gamma=1", "C=1", "scipy.optimize", "17 s", "0.05"])
    assert "kernel='rbf', gamma=1.0, C=1.0" in (tmp_path / "kit/svm.py").read_text()
