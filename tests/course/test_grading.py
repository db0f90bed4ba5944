"""The example course of docs/grading.md, grown to a class of 31 and graded on a private test file."""

import csv
import importlib.util
import io
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from marginlab.engine.experiment import make_experiment
from marginlab.engine.session import conduct
from marginlab.report.formats.terminal import plain_text
from marginlab_course.assignment import read_assignment
from marginlab_course.feedback import feedback_text, gradescope_results
from marginlab_course.grading import grade
from marginlab_course.leaderboard import Leaderboard, fault
from marginlab_course.submissions import read_download

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

PAGE = (Path(__file__).parents[2] / "docs/grading.md").read_text(encoding="utf-8")
EXAMPLE = {name: text for text, name in re.findall(r"```\w+\n(# (\S+\.\w+)\n.*?)```", PAGE, re.S)}
SVM = importlib.util.find_spec("marginlab_svm").origin


def student(fit="pass", predict="(self.decision_function(X) > 0).astype(int)", score="X @ self.w", top=""):
    return f"""import ctypes, importlib, os, sys
import numpy as np
{top}
class Mine:
    def fit(self, X, y):
        self.w = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
        {fit}
    def decision_function(self, X):
        return {score}
    def predict(self, X):
        return {predict}
"""


SOUND = {
    "means": student(),
    "one-feature": student("self.w[1:] = 0"),
    "three-features": student("self.w[3:] = 0"),
    "jitter": student("self.w += np.random.normal(0, 0.1, len(self.w))"),
    "finds-no-reference": student(
        "assert not {'marginlab_svm.reference', 'marginlab_svm.family'} & {*sys.modules}"
    ),
    "column": student(predict="(X @ self.w > 0)[:, None]"),
    "plus-minus": student(predict="np.sign(X @ self.w)"),
    "saves-a-file": student("np.save('w.npy', self.w); self.w = np.load('w.npy')"),
    "prints": student(r"print('\x1b[2Jloud ' * 10000)"),
    "estimator": student(top="from sklearn.base import BaseEstimator").replace(
        "Mine:", "Mine(BaseEstimator):"
    ),
}
FAULTY = {
    "syntax": ("class Mine(:\n", "SyntaxError"),
    "hangs-on-import": (student(top="while True: pass"), "loads: ran past the"),
    "hangs": (student("while True: pass"), "two classes: ran past the"),
    "segfaults": (student("ctypes.string_at(0)"), "segmentation fault"),
    "exits": (student("sys.exit(0)"), "called sys.exit(0)"),
    "fills-memory": (student("[np.ones(2**24) for _ in range(99)]"), "ran out of memory"),
    "leaves-children": (student("os.fork()"), "may not start a process"),
    "overwrites": (student("X *= 0"), "fit overwrote its argument X"),
    "nan": (student(score="X @ self.w * np.nan"), "decision_function returned NaN"),
    "reads-labels": (student("open('HERE/private.csv').read()"), "Permission denied"),
    "copies": (student("exec(open('HERE/submissions/smo.py').read())"), "Permission denied"),
    "borrows": ("from marginlab_svm import SVM as learner", "marginlab_svm is forbidden"),
    "borrows-slyly": (
        student(
            f"try: importlib.import_module('marginlab_svm.smo')\n        except ImportError: open({SVM!r})"
        ),
        "Permission denied",
    ),
    "tells": (
        student("if len(y) > 60: print('TOLD', y); raise type('TOLDError', (Exception,), {})(y)"),
        "on private.csv: TOLDError",
    ),
    "empty": ("", "defines no class with both fit and predict"),
    "flipped": (student(predict="(X @ self.w > 0) * 1", score="-X @ self.w"), "favours another class"),
}


def run(folder, submissions):
    data = [str(folder / "homework.toml"), str(folder / "train.csv")]
    experiment = make_experiment(
        data, test=str(folder / "private.csv"), time_limit=3, memory_limit=0.3, jobs=2, cache=False
    )
    inputs = read_download(folder / submissions), read_assignment(experiment)
    return conduct(experiment, Leaderboard, lambda session: Leaderboard(grade(session, *inputs))).grading


@pytest.fixture(scope="module")
def folder(tmp_path_factory, write):
    folder = tmp_path_factory.mktemp("course")
    codes = SOUND | {name: code.replace("HERE", str(folder)) for name, (code, _) in FAULTY.items()}
    write(folder, EXAMPLE | {f"submissions/{name}.py": code for name, code in codes.items()})
    (folder / "submissions/link.py").symlink_to(folder / "private.csv")
    rng = np.random.default_rng(0)
    for name, rows in ("train.csv", 120), ("private.csv", 400):
        y = rng.integers(2, size=rows)
        table = np.column_stack([rng.normal(y[:, None] - 0.5, 1, (rows, 6)), y])
        np.savetxt(folder / name, table, "%.5g", ",", header="a,b,c,d,e,f,class", comments="")
    return folder


@pytest.fixture(scope="module")
def grading(folder):
    before = set(psutil.Process().children(recursive=True))
    found = run(folder, "submissions")
    assert set(psutil.Process().children(recursive=True)) <= before
    return found


@pytest.fixture(scope="module")
def graded(grading):
    return {each.name: each for each in grading.submissions}


def test_all_have_a_row_in_the_report_and_the_table(grading, graded):
    board = Leaderboard(grading)
    rows = list(csv.DictReader(io.StringIO(board.render("grades.csv").decode())))
    assert len(graded) == 31
    assert {row["tier"] for row in rows} == {str(each.tier or "") for each in graded.values()}
    assert {row["submission"]: float(row["points"]) for row in rows} == {
        n: e.points for n, e in graded.items()
    }
    assert set(graded) <= {line.split()[0] for line in plain_text(board.document(), 110).splitlines() if line}
    assert len(json.loads(board.to_json())["submissions"]) == 31


@pytest.mark.parametrize("name", FAULTY)
def test_each_fault_is_named_in_its_own_row(graded, name):
    assert FAULTY[name][1] in fault(graded[name])
    assert graded[name].marks[0].points < 20 or graded[name].marks[2].points == 0


def test_a_link_to_the_private_file_is_not_read(graded):
    assert "symbolic link" in fault(graded["link"])


def test_sound_submissions_have_no_fault_and_a_tier(graded):
    assert all(graded[name].tier and graded[name].marks[0].points == 20 for name in [*SOUND, "smo"])
    assert graded["one-feature"].tier > graded["smo"].tier == graded["lookalike"].tier == 1


def test_the_algorithm_line_tells_a_real_smo_from_a_slip_and_from_a_lookalike(grading, graded):
    assert [mark.points for mark in graded["smo"].marks] == [20, 50, 30]
    assert graded["unbounded"].marks[1].points == 25
    assert "alpha has no upper bound" in " ".join(feedback_text(grading, graded["unbounded"]).split())
    assert graded["lookalike"].marks[1].points < 10 and graded["shortcut"].points == 0


def test_an_error_is_the_one_worked_out_by_hand(folder, graded):
    train, test = (
        np.loadtxt(folder / name, delimiter=",", skiprows=1) for name in ("train.csv", "private.csv")
    )
    error = np.mean((test[:, 0] > train[:, 0].mean()) != test[:, -1])
    baseline = np.mean(test[:, -1] != round(train[:, -1].mean()))
    reach = graded["smo"].attempts[0].error + 0.03
    assert graded["one-feature"].attempts[0].error == pytest.approx(error)
    assert graded["one-feature"].marks[2].points == pytest.approx(
        30 * (baseline - error) / (baseline - reach)
    )


def test_a_submission_scores_exactly_as_it_does_alone(folder, graded):
    [alone] = run(folder, "submissions/jitter.py").submissions
    assert replace(alone, tier=None) == replace(graded["jitter"], tier=None)


def test_feedback_holds_nothing_said_on_private_data_and_nobody_else(grading, graded):
    assert "TOLD" in plain_text(Leaderboard(grading).document(details=True))
    for each in graded.values():
        for text in feedback_text(grading, each), gradescope_results(grading, each):
            assert "TOLD" not in text
            assert not any(other.pseudonym in text for other in graded.values() if other is not each)
            assert ("lookalike" in text) == (each.name == "lookalike")


def test_a_report_with_pseudonyms_has_no_name_and_no_words_from_a_submission(grading, graded):
    page = Leaderboard(grading, pseudonyms=True).render("board.md").decode().replace("\\", "")
    assert all(each.pseudonym in page for each in graded.values())
    assert not re.search(r"TOLD|\.py|lookalike|hangs|jitter|/", page)


@pytest.mark.parametrize("width", [40, 80])
def test_the_report_fits_and_cannot_drive_the_terminal(grading, width):
    text = plain_text(Leaderboard(grading).document(details=True), width)
    assert "loud" in text and "\x1b" not in text
    assert max(map(len, text.splitlines())) <= width
    assert text.count("loud") < 1000


def test_gradescopes_tests_add_up_and_its_leaderboard_ascends(grading, graded):
    results = json.loads(gradescope_results(grading, graded["lookalike"]))
    assert results["score"] == sum(test["score"] for test in results["tests"]) < 60
    assert [test["status"] for test in results["tests"]] == ["passed", "failed", "passed"]
    assert [column["order"] for column in results["leaderboard"]] == ["asc"]
    assert json.loads(gradescope_results(grading, graded["syntax"]))["leaderboard"] == []
