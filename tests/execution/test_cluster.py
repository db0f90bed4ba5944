"""Against a real scheduler and two worker processes on loopback."""

import json
import os
import subprocess
import sys
import threading
import time

import pandas as pd
import psutil
import pytest

import marginlab

pytest.importorskip("distributed")

# Its first fit on the cluster reports its own process and waits, so that its worker can be killed mid-job.
LEARNER = """\
import os, time
from neighbour import side
class Mine:
    def fit(self, X, y):
        if "ON_CLUSTER" in os.environ and not os.path.exists({flag!r}):
            open({flag!r}, "w").write(str(os.getpid()))
            time.sleep(600)
    def predict(self, X):
        return side(X)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    file = tmp_path_factory.mktemp("cluster") / "scheduler.json"
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        file,
    ]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    quiet = {
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
        "env": {**os.environ, "ON_CLUSTER": "1"},
    }
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *role, *shared], **quiet) for role in roles]
    try:
        from distributed import Client

        with Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed(cluster, run_on, two_blobs, tmp_path):
    address, workers = cluster
    flag, code = tmp_path / "started", tmp_path / "code"
    code.mkdir()
    (code / "mine.py").write_text(LEARNER.format(flag=str(flag)))
    (code / "neighbour.py").write_text("def side(X): return (X.sum(axis=1) > 0) * 1")
    (code / "greedy.py").write_text("import numpy; numpy.ones(2**28)")
    learners = {"svm": "svm", "mine": code / "mine.py"}
    local = run_on(two_blobs, learners, folds=4)
    resolved = marginlab.plugin.learners.resolve_learners({**learners, "greedy": code / "greedy.py"})
    code.rename(tmp_path / "gone")  # The workers now have no way to the files but through the job.
    orphans = []

    def kill_the_busy_worker():
        while not (flag.exists() and flag.read_text()):
            time.sleep(0.05)
        job = psutil.Process(int(flag.read_text()))
        (worker,) = [parent for parent in job.parents() if parent.pid in {each.pid for each in workers}]
        orphans.append(job)
        worker.kill()

    threading.Thread(target=kill_the_busy_worker, daemon=True).start()
    remote = marginlab.compare(two_blobs, resolved, folds=4, scheduler=address, memory_limit=0.3)
    pd.testing.assert_frame_equal(remote.predictions(), local.predictions())
    assert "the limit is 0.3 GB" in remote.datasets[0].results[2].message
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert not psutil.wait_procs(orphans, timeout=10)[1]


def test_a_cluster_that_loses_its_last_worker_says_so_saves_and_stops(
    cluster, two_blobs, tmp_path, monkeypatch
):
    address, workers = cluster
    monkeypatch.setattr("marginlab.execution.cluster.PATIENCE_SECONDS", 1)
    (tmp_path / "slow.py").write_text("import time; time.sleep(600)")
    (tmp_path / "quick.py").write_text(
        "class A:\n fit = print\n def predict(self, X): return (X[:, 0] > 0) * 1"
    )
    monkeypatch.setenv("MARGINLAB_CACHE", str(cache := tmp_path / "cache"))

    def kill_the_workers_once_a_job_is_saved():
        while not any(cache.glob("*.job")):
            time.sleep(0.05)
        for worker in workers:
            worker.kill()

    threading.Thread(target=kill_the_workers_once_a_job_is_saved, daemon=True).start()
    with pytest.raises(marginlab.InputError, match="lost its last worker"):
        learners = [tmp_path / "quick.py", tmp_path / "slow.py"]
        marginlab.compare(two_blobs, learners, folds=2, tune=False, scheduler=address, resume=True)
