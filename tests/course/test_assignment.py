"""The instructor's own adapter, tests and metric, and the trial of a rubric."""

import json
import re
import sys
from pathlib import Path

import pytest

from marginlab.cli import main

PAGE = (Path(__file__).parents[2] / "docs/grading.md").read_text(encoding="utf-8")
EXAMPLE = {name: text for text, name in re.findall(r"```\w+\n(# (\S+\.\w+)\n.*?)```", PAGE, re.S)}
TRUST = [] if sys.platform == "linux" else ["--trust"]
FUNCTIONS = """
import numpy as np
def clip(x, low, high): return min(high, max(low, x))
def train(X, y, C): return (w := X[y == 1].mean(0) - X[y == -1].mean(0)), -w @ X.mean(0)
def classify(w, b, x): return x @ w + b
"""
MORE_TESTS = """
import pytest, sklearn.base
@pytest.mark.parametrize("x", [0.5, -1])
def test_cases(x): assert submission.clip(x, 0, 1) == max(x, 0)
class NotForTesting:
    def test_uncollected(self): pass
class TestFiles:
    def test_confined(self):
        with pytest.raises(PermissionError): open(%r)
"""
ASSIGNMENT = """
datasets = ["twonorm:rows=80"]
learners = ["sklearn.naive_bayes.GaussianNB"]
folds = 2
metric = "auc"
[assignment]
adapter = "adapter.py"
forbidden = ["sklearn"]
allowed = ["marginlab_svm"]
[assignment.rubric]
error = { points = 8, within = 0.05 }
tests = { file = "test_homework.py", points = 4 }
"""


def test_bare_functions_are_graded_through_an_adapter_by_tests_and_by_auc(grade_command, write, tmp_path):
    import marginlab_svm.reference

    tests = EXAMPLE["test_homework.py"] + MORE_TESTS % marginlab_svm.reference.__file__
    files = {
        "class/right.py": FUNCTIONS,
        "class/wrong.py": FUNCTIONS.replace("max(low, x)", "x").replace("x @ w + b", "np.sign(x @ w + b)"),
        "class/copies.py": "from marginlab_svm.reference import SVM as learner",
    }
    write(
        tmp_path,
        files | {"hw.toml": ASSIGNMENT, "adapter.py": EXAMPLE["adapter.py"], "test_homework.py": tests},
    )
    ran = grade_command("class", "hw.toml", "--json", *TRUST)
    marks = {each["name"]: each["marks"] for each in json.loads(ran.out)["submissions"]}
    points = {name: [mark["points"] for mark in given] for name, given in marks.items()}
    confined = float(not TRUST)
    assert points == {"right": [1, 1, 1, confined, 8], "wrong": [1, 1, 0.5, confined, 0], "copies": [0] * 5}
    assert "assert -1 == 0" in marks["wrong"][2]["comment"] and "has no AUC" in marks["wrong"][4]["comment"]
    assert "marginlab_svm.reference is forbidden" in marks["copies"][0]["comment"]


def test_a_class_is_not_run_where_nothing_can_be_confined(grade_command, write, tmp_path):
    write(tmp_path, {"class/smo.py": EXAMPLE["submissions/lookalike.py"]})
    options = ["twonorm:rows=40", "-l", "majority", "--folds", "2", "--executor", "spawn"]
    refused = grade_command("class", *options)
    assert refused.status == 2 and "cannot be confined here" in refused.err


def test_a_kit_is_written_and_its_trial_shows_the_slips_that_lose_no_marks(
    write, tmp_path, monkeypatch, capfd
):
    rubric = "[assignment.rubric]\nerror = { points = 10, within = 0.1 }\n"
    assignment = (
        'datasets = ["twonorm:rows=40"]\nlearners = ["perceptron:kernel=linear"]\nfolds = 2\n' + rubric
    )
    write(tmp_path, {"hw.toml": assignment, "hw-kit/README.md": "edited"})
    monkeypatch.setattr(sys, "argv", ["marginlab", "starter-kit", str(tmp_path / "hw.toml")])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("marginlab_course.grading.CHECKS", ["loads", "two classes"])
    with pytest.raises(SystemExit, match="1"):
        main()
    said = " ".join(capfd.readouterr().out.split())
    assert (
        "LOSES NO MARKS: one with no bias" in said and "MARKS: one whose updates have the wrong" not in said
    )
    assert sorted(each.name for each in (tmp_path / "hw-kit").iterdir()) == [
        "README.md",
        "RULES.md",
        "hw.toml",
        "perceptron.py",
    ]
    assert (tmp_path / "hw-kit/README.md").read_text() == "edited"
