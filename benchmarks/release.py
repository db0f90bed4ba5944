"""Default `compare`, as a whole command, against the first release. It needs this repository's history.

adult.data is included if MARGINLAB_TEST_DATA names a folder that has it.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, race

RELEASE = "1631dfb"
DATASETS = ["vehicle", "spam", "digits", "satimage"]


def mean_error(data: str, home: str, release: bool = False) -> float:
    """Run the command, and give the mean test error of its three learners."""
    environment = os.environ | ({"PYTHONPATH": home} if release else {})
    line = [sys.executable, "-P", "-m", "marginlab", "compare", data, "--json"]
    run = json.loads(subprocess.run(line, capture_output=True, check=True, env=environment, cwd=home).stdout)
    return statistics.mean(each["error"] for each in run["datasets"][0]["results"] if not each["baseline"])


def rows() -> Iterator[Row]:
    adult = Path(os.environ.get("MARGINLAB_TEST_DATA", "."), "adult.data").absolute()
    with tempfile.TemporaryDirectory() as home:
        source = f"git+{Path(__file__).parents[1].as_uri()}@{RELEASE}"
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", home, source]
        subprocess.run(install, check=True, capture_output=True)
        for release in (False, True):
            mean_error("iris", home, release)  # Compiles the learners.
        times, errors = [], []
        for data in DATASETS + [str(adult)] * adult.exists():
            ours, peer = race(*(lambda d=data, r=r: mean_error(d, home, r) for r in (False, True)), repeats=1)
            times.append((ours[0], peer[0]))
            errors.append((ours[1], peer[1]))
            detail = f"(mean error {ours[1]:.2%} v {peer[1]:.2%})"
            yield Row(
                f"compare {Path(data).name}", *times[-1], "release", 3, ours[1] < peer[1] + 0.01, detail
            )
        ours, peer = map(statistics.mean, zip(*errors, strict=True))
        seconds = map(statistics.geometric_mean, zip(*times, strict=True))
        yield Row(
            "geometric mean", *seconds, "release", 3, ours <= peer + 0.002, f"({ours:.2%} v {peer:.2%})"
        )
        (larger, _), (iris, _) = race(*(lambda d=d: mean_error(d, home) for d in ("ionosphere", "iris")))
        yield Row("compare ionosphere", larger, iris, "iris", 1 / 1.5, True)
