"""What every executor promises: the same numbers, limits that mean what they say, and nothing left behind."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest

from marginlab.execution import local
from marginlab.execution.jobs import Job
from marginlab.execution.machine import free_memory
from marginlab.execution.pool import open_pool
from marginlab.execution.resources import DEFAULT_EXECUTOR, Resources
from marginlab.plugin.learners import unregistered

EXECUTORS = sorted({DEFAULT_EXECUTOR, "spawn"})

# Draws on the global generator, keeps a count in a neighbouring module, and uses joblib on its own function.
UNTIDY = """\
import numpy as np
from joblib import Parallel, delayed
from neighbour import fits
def mean(X): return X.mean(axis=0)
class Untidy:
    def fit(self, X, y):
        fits.append(1)
        means = Parallel(n_jobs=2)(delayed(mean)(X[y == k]) for k in (0, 1))
        self.w = means[1] - means[0] + np.random.normal(size=3) * len(fits)
    def decision_function(self, X): return X @ self.w
    def predict(self, X): return (X @ self.w > 0) * 1
"""


@pytest.fixture(scope="module", params=EXECUTORS)
def pool(request):
    with open_pool(Resources(jobs=1, executor=request.param), [], quiet=True) as pool:
        yield pool


def run(pool, work, returns=int, threads=1, **limits):
    limited = replace(pool, resources=replace(pool.resources, **limits))
    return limited.map([Job(work, returns, threads=threads)])[0]


def test_the_three_executors_give_identical_predictions(run_on, two_blobs, tmp_path):
    (tmp_path / "untidy.py").write_text(UNTIDY)
    (tmp_path / "neighbour.py").write_text("fits = []")
    learners = ["svm", "adaboost", "perceptron", tmp_path / "untidy.py"]
    expected = run_on(two_blobs, learners, folds=2)
    assert {result.status for result in expected.datasets[0].results} == {"ok"}
    for executor in {"spawn", "inline"} - {DEFAULT_EXECUTOR}:
        with open_pool(Resources(jobs=1, executor=executor), [], quiet=True) as pool:
            found = run_on(two_blobs, learners, pool=pool, folds=2)
        pd.testing.assert_frame_equal(found.predictions(), expected.predictions(), check_exact=True)


def test_spawn_keeps_a_worker_only_for_the_same_learner_or_for_stateless_ones():
    mine, yours = unregistered("mine", "a:A"), unregistered("yours", "b:B")
    tidy, neat = (unregistered(name, "c:C").with_spec(stateless=True) for name in ("tidy", "neat"))
    guarded = replace(tidy, guard=int)
    jobs = [Job(partial(lambda _: os.getpid(), each), int) for each in (mine, yours, tidy, guarded)] * 2
    with open_pool(Resources(jobs=1, executor="spawn"), [], quiet=True) as pool:
        ids = [each.value for each in pool.map([*jobs, Job(partial(lambda _: os.getpid(), neat), int)])]
    assert [ids.index(each) for each in ids] == [0, 1, 2, 3, 0, 1, 2, 7, 2]
    assert not any(map(psutil.pid_exists, ids))


@pytest.mark.skipif(DEFAULT_EXECUTOR != "fork", reason="Only Linux forks")
def test_fork_keeps_a_worker_only_for_stateless_learners():
    mine, tidy = unregistered("mine", "a:A"), unregistered("tidy", "c:C").with_spec(stateless=True)
    learners = mine, tidy, replace(tidy, guard=int)
    jobs = [Job(partial(lambda _: os.getpid(), each), int) for each in learners] * 2
    with open_pool(Resources(jobs=1), [], quiet=True) as pool:
        ids = [each.value for each in pool.map(jobs)]
    assert [ids.index(each) for each in ids] == [0, 1, 2, 3, 1, 5]
    assert not any(map(psutil.pid_exists, ids))


def test_inline_runs_in_this_process_and_leaves_its_data_alone():
    data = np.ones(3)
    with open_pool(Resources(executor="inline"), [], quiet=True) as pool:
        assert run(pool, partial(lambda X: X.fill(0) or os.getpid(), data)).value == os.getpid()
        assert run(pool, sys.exit).kind == "exit"
    assert data.all()


def test_large_arrays_travel_whole_whatever_their_layout(pool):
    X = np.asfortranarray(np.random.default_rng(0).normal(size=(300_000, 3)))
    work = partial(lambda X, y: [X.T, X[::2, 1], y, X[:0]], X, np.arange(5))
    found = run(pool, work, list[np.ndarray]).value
    for each, expected in zip(found, work(), strict=True):
        np.testing.assert_array_equal(each, expected)


def test_an_answer_past_its_limit_is_refused(pool):
    [outcome] = pool.map([Job(partial(np.ones, 10**6), np.ndarray, reply_limit=10**6)])
    assert outcome.kind == "bad answer"


def test_the_memory_of_a_process_that_the_job_started_counts(pool):
    glutton = [sys.executable, "-S", "-c", "import time; held = b'x' * 2**28; time.sleep(600)"]
    assert run(pool, partial(subprocess.call, glutton), memory_limit=0.1, time_limit=60).kind == "memory"


def test_a_limit_on_processor_time_forgives_waiting_but_not_for_ever(pool):
    def spin():
        while True:
            pass

    limits = {"time_limit": 0.2, "processor_time": True}
    assert run(pool, lambda: time.sleep(0.4) or 1, **limits).value == 1
    spun = run(pool, spin, **limits)
    assert spun.kind == "timeout"
    assert spun.seconds > 0.2 or os.name == "nt"  # Wine cannot tell another process's processor time.
    assert run(pool, partial(time.sleep, 600), time_limit=0.05, processor_time=True).kind == "timeout"


def test_libraries_that_count_the_cores_see_only_the_jobs_own(pool):
    assert run(pool, lambda: joblib.cpu_count(only_physical_cores=True)).value == 1


def test_joblibs_processes_can_run_a_function_of_the_learners_file(run_on, two_blobs, tmp_path):
    (tmp_path / "untidy.py").write_text(UNTIDY.replace("n_jobs=2", "n_jobs=2, backend='loky'"))
    (tmp_path / "neighbour.py").write_text("fits = []")
    [result, _] = run_on(two_blobs, [tmp_path / "untidy.py"], folds=2).datasets[0].results
    assert result.status == "ok", result.message


@pytest.mark.parametrize("executor", EXECUTORS)
def test_killing_the_command_ends_even_a_job_that_holds_the_interpreter(executor, tmp_path):
    script = f"""\
import os, re
from marginlab.execution.pool import Job, Resources, open_pool
def hang():
    with open("started", "w") as file: file.write(os.environ["TMPDIR"])
    re.match("(a+)+b", "a" * 99)
with open_pool(Resources(jobs=1, executor={executor!r}), []) as pool:
    pool.map([Job(hang, int)])
"""
    command, flag = psutil.Popen([sys.executable, "-c", script], cwd=tmp_path), tmp_path / "started"
    while not (flag.exists() and flag.read_text()):
        assert command.poll() is None
        time.sleep(0.05)
    family = command.children(recursive=True)
    command.kill()
    assert len(family) >= 2 and not psutil.wait_procs([command, *family], timeout=20)[1]
    assert not os.path.exists(flag.read_text())


@pytest.mark.parametrize(
    ("listing", "folder", "names"),
    [
        ("0::/slice/job", "slice", ["memory.max", "memory.current", "inactive_file"]),
        (
            "4:memory:/docker/1",
            "memory",
            ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"],
        ),
    ],
)
def test_free_memory_follows_the_containers_limit(tmp_path, listing, folder, names):
    group = tmp_path / "sys/fs/cgroup" / folder
    files = {group / names[0]: 9000, group / names[1]: 5000, group / "memory.stat": f"{names[2]} 700\nrss 1"}
    for path, content in {**files, tmp_path / "proc/self/cgroup": listing}.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")
    assert free_memory(tmp_path) == 9000 - 5000 + 700


def test_fewer_jobs_run_by_default_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(local, "cores", lambda: 64)
    monkeypatch.setattr(local, "free_memory", lambda: 2 * local.SMALLEST_JOB_BYTES + 2**20)
    with open_pool(Resources(), [], quiet=True) as pool:
        assert pool.slots == 2 and pool.executor.has_room(1)
        run(pool, partial(len, np.zeros(2**20)))
        assert pool.executor.has_room(0) and not pool.executor.has_room(1)


def test_inline_stops_at_a_breakpoint_only_on_the_users_rows(run_on, two_blobs, tmp_path, monkeypatch):
    rows = []
    monkeypatch.setattr(sys, "breakpointhook", rows.append)
    (tmp_path / "mine.py").write_text(
        "class A:\n def fit(self, X, y): breakpoint(len(y))\n def predict(self, X): return (X[:, 0] > 0) * 1"
    )
    with open_pool(Resources(executor="inline"), [], quiet=True) as pool:
        run_on(two_blobs, [tmp_path / "mine.py"], pool=pool, folds=2)
    assert len(rows) == 2 and sum(rows) == 90
