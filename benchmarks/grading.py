"""`marginlab grade` on a class of 200, a few of them broken, and two small datasets, confined and trusted."""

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
# What stands in for every 17th student's code, in turn.
BROKEN = [
    "",
    "def (:",
    *(
        f"class Mine:\n    def fit(self, X, y):\n        {body}\n    def predict(self, X):\n        pass"
        for body in ("while True: pass", "1 / 0", "raise SystemExit", "import os; os.abort()")
    ),
]


def graded(folder: str, *options: str) -> tuple[float, list[dict]]:
    command = [sys.executable, "-m", "marginlab", "grade", folder, *DATASETS, "--jobs", "2", "--json"]
    command += ["--time-limit", "5"]
    start = time.perf_counter()
    ran = subprocess.run([*command, *options], stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - start, json.loads(ran.stdout)["submissions"]


def main() -> bool:
    """Say whether just the sound submissions ran, and each earned the same both ways."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(STUDENTS):
            code = SUBMISSION.format(features=1 + number % 34, penalty=1 + number)
            if number % 17 == 0:
                code = BROKEN[number // 17 % len(BROKEN)]
            Path(folder, f"student{number:03}.py").write_text(code)
        (seconds, confined), (trusted_seconds, trusted) = graded(folder), graded(folder, "--trust")
    ran = {each["name"] for each in confined if each["tier"] is not None}
    is_right = ran == {f"student{number:03}" for number in range(STUDENTS) if number % 17}
    agree = [each["points"] for each in confined] == [each["points"] for each in trusted]
    print(
        f"{STUDENTS} submissions on {' and '.join(DATASETS)}, 2 jobs: {seconds:.0f} s "
        f"(target {TARGET_SECONDS} s, {'met' if seconds < TARGET_SECONDS else 'MISSED'}), "
        f"{seconds / trusted_seconds:.2f}x the time with --trust. {len(ran)} ran, "
        f"{'the' if is_right else 'NOT the'} sound ones; marks {'agree' if agree else 'DISAGREE'}"
    )
    return is_right and agree
