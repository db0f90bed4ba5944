"""A faulty learner costs only its own row, which gives the cause, on either executor."""

import os
import sys
from dataclasses import replace

import psutil
import pytest

from marginlab import LearnerSpec
from marginlab.execution.pool import open_pool
from marginlab.execution.resources import DEFAULT_EXECUTOR, Resources

EXECUTORS = sorted({DEFAULT_EXECUTOR, "spawn"})
WINDOWS = os.name == "nt"

TEMPLATE = """\
import faulthandler, os, pickle, subprocess, sys, threading, time
import numpy as np
class Mine:
    def fit(self, X, y):
        {fit}
    def predict(self, X):
        labels = (X.sum(axis=1) > 0).astype(int)
        {predict}
        return labels
{more}
"""
UNPICKLABLE = "raise type('Odd', (Exception,), {'__reduce__': None, '__str__': None})()"
FORGER = """\
for descriptor in range(3, 20):
    try: os.write(descriptor, pickle.dumps('an answer'))
    except OSError: pass
"""
SLEEPER = "[sys.executable, '-S', '-c', 'import time; time.sleep(600)']"
SEGFAULT = "faulthandler._raise_exception(0xC0000005)" if WINDOWS else "faulthandler._sigsegv()"
CRASH = "crashed: Windows exception 0xC0000005" if WINDOWS else "crashed: segmentation fault"
# In a virtual environment on Windows, a worker's parent is only Python's launcher.
KILLED = "exited with status 9" if WINDOWS and sys.prefix != sys.base_prefix else "crashed: killed"
FAULTS = {
    "raises": ({"fit": "1 / 0"}, "ZeroDivisionError: division by zero (raises.py line 5)"),
    "odd": ({"fit": UNPICKLABLE}, "Odd (odd.py line 5)"),
    "hangs": ({"fit": "time.sleep(600)"}, "ran past the time limit of 0.5 s; raise it with --time-limit"),
    "segfaults": ({"fit": SEGFAULT}, CRASH),
    "exits": ({"fit": "sys.exit(0)"}, "called sys.exit(0) (exits.py line 5)"),
    "vanishes": ({"fit": "os._exit(0)"}, "exited with status 0"),
    "kills_parent": ({"fit": "import psutil; os.kill(psutil.Process().ppid(), 9); time.sleep(600)"}, KILLED),
    "fills": ({"fit": "[np.ones(2**22) for _ in range(99)]"}, "0.1 GB; raise it with --memory-limit"),
    "forges": ({"more": FORGER}, "an answer that cannot be read"),
    "short": ({"predict": "labels = labels[:7]"}, "shape (7,), not (4"),
    "shifted": ({"predict": "labels = labels + 1"}, "predict returned 2 for labels 0/1"),
    "syntax": ({"more": "def ("}, "(syntax.py line 10)"),
}  # fmt: skip
HARMLESS = {
    "sound": {},
    "overwrites": {"fit": "X[:] = 0; y[:] = 0", "predict": "X[:] = np.nan"},
    "prints": {"fit": "print('\\x1b[2Jhello ' * 100_000)"},
    "spawns": {"fit": f"print(subprocess.Popen({SLEEPER}, start_new_session=sys.platform == 'linux').pid)"},
    "idles": {"fit": "[threading.Thread(target=time.sleep, args=[9]).start() for _ in range(63)]"},
    "reserves": {"fit": "self.unused = np.empty(2**27)"},
}


@pytest.fixture(scope="module", params=EXECUTORS)
def outcome(request, run_on, two_blobs, tmp_path_factory):
    """The faulty and the harmless on one executor, after a learner that hangs and one that breaks NumPy."""
    folder = tmp_path_factory.mktemp("learners")
    parts = {"poisons": {"more": "np.random.seed = np.bincount = None"}}
    parts |= {name: part for name, (part, _) in FAULTS.items()} | HARMLESS
    for name, part in parts.items():
        source = TEMPLATE.format(**{"fit": "pass", "predict": "", "more": "", **part})
        (folder / f"{name}.py").write_text(source)
    files = {name: folder / f"{name}.py" for name in parts}
    resources = Resources(jobs=1, time_limit=100, memory_limit=0.1, executor=request.param)
    with open_pool(resources, ["marginlab.evaluation.preload"], quiet=True) as pool:
        hasty = replace(pool, resources=replace(resources, time_limit=0.5))
        hung = run_on(two_blobs, {"hangs": files.pop("hangs")}, pool=hasty, folds=2)
        run = run_on(two_blobs, files, pool=pool, folds=2)
    return run, {result.learner: result for each in (hung, run) for result in each.datasets[0].results}


@pytest.fixture(scope="module")
def alone(run_on, two_blobs, tmp_path_factory):
    file = tmp_path_factory.mktemp("alone") / "alone.py"
    file.write_text(TEMPLATE.format(fit="pass", predict="", more=""))
    return run_on(two_blobs, [file], folds=2).datasets[0].results[0]


@pytest.mark.parametrize("name", FAULTS)
def test_the_row_names_the_cause(outcome, name):
    result = outcome[1][name]
    assert result.status == ("timeout" if name == "hangs" else "failed")
    assert FAULTS[name][1] in result.message
    assert result.error is None


@pytest.mark.parametrize("name", HARMLESS)
def test_the_others_score_as_a_sound_learner_does_alone(outcome, alone, name):
    assert (outcome[1][name].confusion, outcome[1][name].train_error) == (alone.confusion, alone.train_error)


def test_output_is_kept_apart_capped_and_harmless(outcome, capsys):
    run, results = outcome
    assert 0 < len(results["prints"].output) <= 4000
    run.show(details=True)
    shown = capsys.readouterr().out
    assert "hello" in shown and "\x1b[2J" not in shown


def test_a_child_that_left_its_session_is_killed_too(outcome):
    assert not psutil.pid_exists(int(outcome[1]["spawns"].output))


@pytest.mark.parametrize("executor", EXECUTORS)
def test_a_plugin_that_ends_the_preloading_costs_only_its_row(
    run_on, two_blobs, tmp_path, monkeypatch, executor
):
    (tmp_path / "crashing_plugin.py").write_text("import os; os._exit(7)")
    monkeypatch.syspath_prepend(tmp_path)
    learners = [LearnerSpec("crash", "", "crashing_plugin:Model")]
    with open_pool(Resources(jobs=1, executor=executor), ["crashing_plugin"], quiet=True) as pool:
        crash, baseline = run_on(two_blobs, learners, pool=pool, folds=2).datasets[0].results
    assert "exited with status 7" in crash.message
    assert baseline.status == "ok"


def test_a_learner_that_refuses_one_dataset_costs_only_that_row(run_on, two_blobs):
    X, y = two_blobs
    run = run_on([(X, y), (X * 1e200, y)], ["svm:C=1"], folds=2, scale="none")
    assert [data.results[0].status for data in run.datasets] == ["ok", "failed"]
