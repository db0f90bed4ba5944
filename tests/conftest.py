import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import marginlab
from marginlab.engine.comparison import run_comparison
from marginlab.engine.pool import open_pool
from marginlab.engine.runfile import Checkpoint
from marginlab.engine.settings import Protocol, Resources
from marginlab.plugin.learners import resolve_learners


@pytest.fixture(scope="session")
def shared_pool():
    """Starting workers costs more than most tests do."""
    modules = ["sklearn.svm", "sklearn.ensemble"]
    with open_pool(Resources(jobs=2), resolve_learners(), modules=modules, quiet=True) as pool:
        yield pool


@pytest.fixture(scope="session")
def run_on(shared_pool):
    """marginlab.compare, on the shared workers."""

    def run(data, learners=None, *, pool=shared_pool, earlier=None, reading=None, **protocol):
        sources = data if isinstance(data, list) else [data]
        datasets = [marginlab.load_dataset(each, **(reading or {})) for each in sources]
        resolved = resolve_learners(learners)
        checkpoint = Checkpoint()
        checkpoint.earlier = [earlier] if earlier else []
        record = run_comparison(datasets, resolved, Protocol(**protocol), pool, checkpoint)
        return marginlab.Run(record, datasets, resolved)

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


@pytest.fixture(scope="session")
def real_files():
    if "MARGINLAB_TEST_DATA" not in os.environ:
        pytest.skip("MARGINLAB_TEST_DATA names no folder of real files")
    return Path(os.environ["MARGINLAB_TEST_DATA"]).absolute()
