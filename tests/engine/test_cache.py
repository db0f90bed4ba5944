import os
import sys
from pathlib import Path

import numpy as np
import pytest

import marginlab
from marginlab.engine import cache
from marginlab.execution import pool

MINE = """\
import os, pathlib, numpy as np, helper
class Mine:
    tuning_grid = {"k": [1, 2]}
    def __init__(self, k=1, shift=0):
        self.shift = shift
    def fit(self, X, y):
        with open(pathlib.Path(__file__).with_name("log"), "a") as log:
            log.write(".")
    def predict(self, X):
        return (X[:, 0] > self.shift + helper.SHIFT + MORE) * 1
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MARGINLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "helper.py").write_text("SHIFT = 0")
    (tmp_path / "mine.py").write_text(MINE.replace("MORE", "0"))
    return tmp_path


def fresh(run):
    return run.provenance.jobs - run.provenance.reused


def test_a_repeated_run_starts_no_worker_and_gives_the_same_record(folder, run_on, monkeypatch):
    first = run_on("iris", folds=3, cache=True)
    monkeypatch.delattr(pool, "start_executor")
    again = marginlab.compare("iris", folds=3)
    assert again.record == first.record and "Reused 12 of 12 jobs" in str(again)


def test_only_what_is_new_runs(folder, run_on, two_blobs):
    def count(data, learners, **options):
        return fresh(run_on(data, learners, folds=3, cache=True, **options))

    assert count(two_blobs, ["svm", "mine.py"]) == 9
    assert count(two_blobs, ["other=mine.py", "lda", "svm"]) == 3
    assert count(["iris", two_blobs], ["svm"]) == 6
    assert count(two_blobs, ["svm"], repeats=2, metric="error") == 6
    (folder / "mine.py").write_text(MINE.replace("MORE", "1"))
    assert count(two_blobs, ["svm", "mine.py"]) == 3
    assert fresh(run_on(two_blobs, ["svm"], folds=3, cache=False)) == 6


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"scale": "range"},
        {"tune": False},
        {"metric": "balanced"},
        {"cost": {"1": 3}},
        {"folds": 4},
    ],
    ids=str,
)
def test_a_changed_setting_reuses_nothing(change, folder, run_on, two_blobs):
    run_on(two_blobs, "mine.py", folds=3, cache=True)
    assert run_on(two_blobs, "mine.py", **({"folds": 3} | change), cache=True).provenance.reused == 0


@pytest.mark.parametrize("learner", ["mine.py:shift=1", "rank+mine.py"])
def test_a_parameter_or_a_step_makes_another_learner(learner, folder, run_on, two_blobs):
    run_on(two_blobs, "mine.py", folds=3, cache=True)
    assert fresh(run_on(two_blobs, learner, folds=3, cache=True)) == 3


def test_training_rows_test_rows_and_labels_are_each_covered(folder, run_on, two_blobs):
    X, y = two_blobs

    def reused(X, y, cut):
        return run_on((X[:cut], y[:cut]), "mine.py", test=(X[cut:], y[cut:]), cache=True).provenance.reused

    assert [reused(X, y, 60), reused(X, y, 60), reused(X, y, 70)] == [0, 2, 0]
    assert reused(np.vstack([X[:-1], X[-1] + 1]), y, 60) == reused(X, np.r_[y[1], y[0], y[2:]], 60) == 0


@pytest.mark.parametrize("executor", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_whatever_a_learner_reads_is_covered(executor, folder, two_blobs, monkeypatch):
    readers = {
        "opens": "float(np.loadtxt('shift' + '.txt'))",
        "looks": "9 * os.path.exists('fl' + 'ag')",
        "lists": "9 * len(os.listdir('pile'))",
        "variable": "float(os.environ.get('SHIFT', 0))",
        "imports": "__import__('lib' + 'rary').SHIFT",
        "package": "__import__('outer').SHIFT",
        "unchanged": "0",
    }
    for name, expression in readers.items():
        (folder / f"{name}.py").write_text(MINE.replace("MORE", expression))
    (folder / "pile").mkdir()
    (site := folder / "site").mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (site / "outer.py").write_text("from inner import SHIFT")

    def errors(shift):
        for file in site / "library.py", site / "inner.py":
            file.write_text(f"SHIFT = {shift}")
        Path("shift.txt").write_text(str(shift))
        monkeypatch.setenv("SHIFT", str(shift))
        if shift:
            Path("flag").touch(), Path("pile/one").touch()
        run = marginlab.compare(two_blobs, [f"{name}.py" for name in readers], folds=2, executor=executor)
        return [result.error for result in run.datasets[0].results[:-1]], run.provenance.reused

    before, _ = errors(0)
    assert max(before) < 0.4 and errors(0) == (before, 16)
    assert errors(9) == ([0.5] * 6 + before[-1:], 4)


def test_a_neighbour_a_step_and_a_library_are_covered(folder, run_on, two_blobs, monkeypatch):
    def count():
        return fresh(run_on(two_blobs, "mine.py", folds=2, cache=True))

    count()
    (folder / "helper.py").write_text("SHIFT = 0.5")
    assert count() == 2
    stamp = cache.Code._package
    for changed in ("marginlab", "numpy", "scipy", "marginlab_metrics", "marginlab_steps"):
        run_on(two_blobs, "rank+mine.py", folds=2, cache=True)
        with monkeypatch.context() as patch:
            patch.setattr(
                cache.Code,
                "_package",
                lambda self, name, new=changed: ("new", set()) if name == new else stamp(self, name),
            )
            assert fresh(run_on(two_blobs, "rank+mine.py", folds=2, cache=True)) >= 2


def test_what_cannot_be_seen_is_not_reused_unasked(folder, run_on, two_blobs):
    class Local:
        fit = print

        def predict(self, X):
            return (X[:, 0] > 0) * 1

    (folder / "mine.py").write_text(MINE.replace("MORE", "os.system('exit 0')"))
    counts = [
        fresh(run_on(two_blobs, [Local, "mine.py"], folds=2, tune=False, cache=True, resume=resume))
        for resume in (False, False, True)
    ]
    assert counts == [6, 4, 2]


def test_a_failure_is_not_kept_and_a_tighter_limit_runs_a_job_again(folder, run_on, two_blobs):
    (folder / "broken.py").write_text("1 / 0")
    run_on(two_blobs, "broken.py", folds=2, cache=True)
    assert len(list(folder.glob("cache/*.job"))) == 2
    assert fresh(run_on(two_blobs, "majority", folds=2, cache=True, memory_limit=8)) == 0
    assert fresh(run_on(two_blobs, "majority", folds=2, cache=True, memory_limit=1)) == 2


def test_explain_after_compare_tunes_nothing_again(folder, on_shared_workers, two_blobs):
    on_shared_workers(marginlab.compare, two_blobs, "mine.py", folds=3)
    counts = []
    for options in {}, {"tune": False, "cache": False}:
        (folder / "log").write_text("")
        explanation = on_shared_workers(marginlab.explain, two_blobs, "mine.py", folds=3, **options)
        counts.append(len((folder / "log").read_text()))
    assert counts[0] < counts[1] and explanation.datasets[0].importance


@pytest.mark.parametrize("damage", ["cut", "flipped", "swapped", "a file"])
def test_a_damaged_cache_costs_only_time(damage, folder, run_on, two_blobs, monkeypatch):
    def predictions():
        return run_on(two_blobs, "svm", folds=2, cache=True).predictions()

    before = predictions()
    files = {path: path.read_bytes() for path in folder.glob("cache/*.job")}
    for (path, content), other in zip(files.items(), np.roll(list(files), 1), strict=True):
        ways = {
            "cut": content[:99],
            "flipped": content[:50] + b"\xff" * 8 + content[58:],
            "swapped": files[other],
        }
        path.write_bytes(ways.get(damage, content))
    if damage == "a file":
        monkeypatch.setenv("MARGINLAB_CACHE", str(folder / "mine.py" / "cache"))
    assert predictions().equals(before)


def test_it_is_private_and_bounded(folder, run_on, two_blobs, monkeypatch):
    monkeypatch.setattr(cache, "MOST_JOBS", 3)
    run_on(two_blobs, "svm", folds=4, cache=True)
    files = list(folder.glob("cache/*.job"))
    assert len(files) == 3
    assert os.name == "nt" or not any(each.stat().st_mode & 0o077 for each in [folder / "cache", *files])
