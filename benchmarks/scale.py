"""The engine's own cost, on 20 datasets x 10 learners that do no work x 10 folds."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from marginlab.execution.machine import cores

LEARNER = """\
class Threshold:
    def __init__(self, column): self.column = column
    def fit(self, X, y): return self
    def predict(self, X): return (X[:, self.column] > 0).astype(int)
    def decision_function(self, X): return X[:, self.column]
"""


def main() -> None:
    """All the time is counted as overhead, start-up and report too, and is multiplied by the cores in use."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cheap.py").write_text(LEARNER)
        datasets = [f"twonorm:rows=500,seed={seed}" for seed in range(20)]
        learners = [f"--learner=cheap.py:column={column}" for column in range(10)]
        line = [
            sys.executable,
            "-m",
            "marginlab",
            "compare",
            *datasets,
            *learners,
            "-o",
            "run.json",
            "--no-cache",
        ]
        start, peak = time.perf_counter(), 0
        parent = psutil.Popen(line, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while parent.poll() is None:
            peak = max(peak, parent.memory_info().rss)
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        saved = Path(folder, "run.json").read_bytes()
    record = json.loads(saved)["record"]["datasets"]
    folds = [fold for data in record for learner in data["learners"] for fold in learner["folds"]]
    predictions = sum(len(fold["predictions"]) for fold in folds)
    print(f"{len(folds):,} jobs in {seconds:.1f} s on {cores()} cores")
    print(f"overhead: {1000 * seconds * cores() / len(folds):.1f} ms of a core for each job (target 30)")
    print(f"parent: {peak / 2**20:.0f} MB (target 1,024)")
    print(f"run file: {len(saved) / 2**20:.1f} MB, {len(saved) / predictions:.0f} bytes for each prediction")
