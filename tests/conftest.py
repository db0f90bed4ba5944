import contextlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import marginlab
from marginlab.execution.fork import ForkExecutor
from marginlab.execution.pool import open_pool
from marginlab.execution.resources import Resources
from marginlab.plugin.learners import modules_to_preload, resolve_learners


@pytest.fixture(scope="session")
def shared_pool():
    """Starting workers costs more than most tests do."""
    modules = ["sklearn.svm", "sklearn.ensemble"]
    with open_pool(Resources(jobs=2), modules_to_preload(resolve_learners(), *modules), quiet=True) as pool:
        yield pool


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MARGINLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def end_kept_workers(executor):
    """A kept worker remembers all that it has read, and the cache would hold that against later tests."""
    while isinstance(executor, ForkExecutor) and executor._kept:
        supervisor, pipes = executor._kept.pop()
        executor._supervisors.remove(supervisor)
        supervisor.tell(None)
        supervisor.close()
        pipes.close()


@pytest.fixture(scope="session")
def on_shared_workers(shared_pool):
    """Calls one of marginlab's functions, without starting workers for it."""

    def call(function, *arguments, pool=shared_pool, **options):
        if options.get("cache", True):
            end_kept_workers(pool.executor)
        with pytest.MonkeyPatch.context() as patch:
            shared = contextlib.nullcontext(pool)
            patch.setattr("marginlab.engine.session.open_pool", lambda *_: shared)
            return function(*arguments, **options)

    return call


@pytest.fixture(scope="session")
def run_on(on_shared_workers):
    """marginlab.compare, on the shared workers, with no cache unless it is asked for."""

    def run(data, learners=None, *, reading=None, cache=False, **options):
        return on_shared_workers(marginlab.compare, data, learners, cache=cache, **(reading or {}), **options)

    return run


@pytest.fixture(scope="session")
def two_blobs():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 2
    return rng.normal(size=(90, 3)) + 1.2 * y[:, None], y


@pytest.fixture
def command(tmp_path):
    """Runs the real command in a new process, in an empty folder."""

    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-P", "-m", "marginlab", *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, "COLUMNS": "80", **environment},
            capture_output=True,
            text=True,
            timeout=280,
        )

    return run


def _folder(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} names no folder of real files")
    return Path(os.environ[variable]).absolute()


@pytest.fixture(scope="session")
def real_files():
    """Public files that need no care beyond reading them."""
    return _folder("MARGINLAB_TEST_DATA")


@pytest.fixture(scope="session")
def field_files():
    """Public files with leaks, dependent rows, unclear targets or rarer formats."""
    return _folder("MARGINLAB_TEST_FIELD")
