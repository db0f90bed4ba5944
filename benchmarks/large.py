"""`marginlab compare` with no options on large files: its time, and the peak memory of all its processes."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

TARGET_SECONDS, TARGET_MB = 60, 2600


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 20)).round(4)
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=len(X)) > 0
    yield "1,000,000 x 20, noisy", pd.DataFrame(X).add_prefix("x").assign(label=y)
    codes = rng.integers(150, size=(80_000, 20))
    y = rng.normal(size=(20, 150))[np.arange(20), codes].sum(axis=1) + rng.normal(size=len(codes)) > 0
    names = np.array([f"v{code}" for code in range(150)])
    yield "80,000 x 20 of 150 categories", pd.DataFrame(names[codes]).add_prefix("x").assign(label=y)


def megabytes(parent: psutil.Process) -> float:
    """Sum the memory of a process and its descendants. On Linux, pages that they share count once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [parent, *parent.children(recursive=True)]:
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 1e6


def main() -> bool:
    ran = True
    for name, table in tables():
        with tempfile.TemporaryDirectory() as folder, Path(folder, "out").open("w+", encoding="utf-8") as out:
            table.to_csv(Path(folder, "large.csv"), index=False)
            line, start, peak = (
                [sys.executable, "-m", "marginlab", "compare", "large.csv", "--no-cache"],
                time.time(),
                0.0,
            )
            command = psutil.Popen(line, cwd=folder, stdout=out, stderr=subprocess.STDOUT)
            while command.poll() is None:
                peak = max(peak, megabytes(command))
                time.sleep(0.25)
            seconds, ran = time.time() - start, ran and command.returncode == 0
            met = "met" if seconds < TARGET_SECONDS and peak < TARGET_MB else "MISSED"
            print(f"{name}: {seconds:.0f} s, {peak:.0f} MB (targets {TARGET_SECONDS} and {TARGET_MB}, {met})")
            out.seek(0)
            print(out.read().partition("┌")[0], flush=True)
    return ran
