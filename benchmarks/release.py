"""Whole commands against version 0.2.0, with an empty cache. It needs this repository's history."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Row, race

RELEASE = "525ef2b"
SHIPPED = ["vehicle", "spam", "digits", "satimage", "letter"]


def made_up() -> Iterator[tuple[str, pd.DataFrame]]:
    """Draw tables of kinds that no default was chosen on."""
    rng = np.random.default_rng(7)

    def table(X: Any, scores: np.ndarray) -> pd.DataFrame:
        return (
            pd.DataFrame(X)
            .add_prefix("x")
            .assign(label=(scores + rng.gumbel(size=scores.shape)).argmax(axis=1))
        )

    X = rng.normal(size=(450, 11))
    scores = np.c_[2 * X[:, 0] ** 2 - 2, 3 * X[:, 1], 3 * X[:, 2] * X[:, 3]]
    yield "small, with gaps", table(np.where(rng.random(X.shape) < 0.03, np.nan, X), scores)
    X = rng.normal(size=(40_000, 18)) @ (np.eye(18) + rng.normal(size=(18, 18)) / 5)
    yield "large", table(X, np.c_[3 * np.abs(X[:, :3]).sum(axis=1) - 9, 4 * np.sign(X[:, 3] * X[:, 4])])
    X = rng.normal(size=(600, 1500))
    yield "wide, mostly useless", table(X, np.c_[X[:, :8] @ np.linspace(4, 1, 8), np.zeros(600)])
    centres = rng.normal(size=(15, 3, 24))
    X = centres.reshape(45, 24)[rng.integers(45, size=4500)] + 1.3 * rng.normal(size=(4500, 24))
    yield "15 classes", table(X, -((X[:, None, None] - centres) ** 2).sum(axis=3).min(axis=2) / 2)
    codes = rng.zipf(1.4, size=(7000, 10)) % 30
    effects = 1.5 * rng.normal(size=(10, 30, 2))[np.arange(10), codes].sum(axis=1)
    yield "categories", table(np.char.add("v", codes.astype(str)), effects - effects.mean(axis=0))


def run(home: str, is_release: bool, *arguments: str, **variables: str) -> float:
    """Run a command with a new cache, unless one is given, and give the mean test error of its learners."""
    environment = os.environ | {"MARGINLAB_CACHE": tempfile.mkdtemp(dir=home)} | variables
    environment |= {"PYTHONPATH": home} if is_release else {}
    line = [sys.executable, "-P", "-m", "marginlab", *arguments, "--json"]
    done = json.loads(subprocess.run(line, capture_output=True, check=True, env=environment, cwd=home).stdout)
    return statistics.mean(each["error"] for each in done["datasets"][0]["results"] if not each["baseline"])


def side_by_side(
    home: str, title: str, target: float, *arguments: str, **options: Any
) -> tuple[Row, float, float]:
    repeats = options.pop("repeats", 1)
    ours, peer = race(
        *(partial(run, home, side, *arguments, **options) for side in (False, True)), repeats=repeats
    )
    detail = f"(mean error {ours[1]:.2%} v {peer[1]:.2%})"
    return Row(title, ours[0], peer[0], "0.2.0", target, ours[1] < peer[1] + 0.02, detail), ours[1], peer[1]


def comparisons(home: str, title: str, tables: dict[str, str]) -> Iterator[Row]:
    found = []
    for name, data in tables.items():
        found.append(side_by_side(home, f"compare {name}", 3, "compare", data))
        yield found[-1][0]
    times = (statistics.geometric_mean(getattr(row, side) for row, *_ in found) for side in ("ours", "peer"))
    ours, peer = np.mean([errors for _, *errors in found], axis=0)
    yield Row(title, *times, "0.2.0", 3, ours <= peer + 0.005, f"(mean error {ours:.2%} v {peer:.2%})")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as home:
        source = f"git+{Path(__file__).parents[1].as_uri()}@{RELEASE}"
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", home, source]
        subprocess.run(install, check=True, capture_output=True)
        os.environ["NUMBA_CACHE_DIR"] = str(Path(home, "compiled"))
        yield side_by_side(home, "first run, on iris", 2, "compare", "iris")[0]
        yield side_by_side(
            home, "smallest command", 2, "compare", "iris", "-l", "svm", "--no-tune", repeats=3
        )[0]
        paths = {}
        for name, table in made_up():
            paths[name] = str(Path(home, f"{len(paths)}.csv"))
            table.to_csv(paths[name], index=False)
        yield from comparisons(home, "geometric mean, shipped", {name: name for name in SHIPPED})
        yield from comparisons(home, "geometric mean, made up", paths)
        for name, data in ("spam", "spam"), ("wide", paths["wide, mostly useless"]):
            cache = {"MARGINLAB_CACHE": tempfile.mkdtemp(dir=home)}
            commands = "compare", "explain", "compare"
            first, then, again = race(
                *(partial(run, home, False, each, data, **cache) for each in commands), repeats=1
            )
            yield Row(f"explain after compare, {name}", then[0], first[0], "compare", 1, then[1] == first[1])
            yield Row(f"compare again, {name}", again[0], first[0], "compare", 1, again[1] == first[1])
        del os.environ["NUMBA_CACHE_DIR"]
