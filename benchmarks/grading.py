"""`marginlab grade` on a class of 200 simple submissions and two small datasets, confined and trusted."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDENTS = 200
DATASETS = ("ionosphere", "wine")
TARGET_SECONDS = 300

SUBMISSION = """
import numpy as np

class Ridge:
    def fit(self, X, y):
        X = np.column_stack([np.ones(len(X)), X[:, :{features}]])
        self.w = np.linalg.solve(X.T @ X + {penalty} * np.eye(X.shape[1]), X.T @ np.eye(y.max() + 1)[y])
    def decision_function(self, X):
        return self.w[0] + X[:, :{features}] @ self.w[1:]
    def predict(self, X):
        return self.decision_function(X).argmax(axis=1)
"""


def graded(folder: str, *options: str) -> tuple[float, list[dict]]:
    command = [sys.executable, "-m", "marginlab", "grade", folder, *DATASETS, "--jobs", "2", "--json"]
    start = time.perf_counter()
    ran = subprocess.run([*command, *options], stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - start, json.loads(ran.stdout)["submissions"]


def main() -> bool:
    """Says whether every submission ran, and earned the same both ways."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(STUDENTS):
            code = SUBMISSION.format(features=1 + number % 34, penalty=1 + number)
            Path(folder, f"student{number:03}.py").write_text(code)
        (seconds, confined), (trusted_seconds, trusted) = graded(folder), graded(folder, "--trust")
    ran = sum(each["tier"] is not None for each in confined)
    tiers = len({each["tier"] for each in confined})
    print(
        f"{STUDENTS} submissions on {' and '.join(DATASETS)}, 2 jobs: {seconds:.0f} s "
        f"(target {TARGET_SECONDS} s, {'met' if seconds < TARGET_SECONDS else 'MISSED'}), "
        f"{seconds / trusted_seconds:.2f}x the time with --trust. {ran} ran, in "
        f"{tiers} tiers; marks {'agree' if confined == trusted else 'DISAGREE'}"
    )
    return ran == STUDENTS and confined == trusted
