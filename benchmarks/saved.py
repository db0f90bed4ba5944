"""Labelling rows with a saved model, start-up included: a hundred rows, and then many."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.large import megabytes


def table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame(rng.normal(size=(rows, 20)).round(4)).add_prefix("x")
    return frame.assign(label=frame.x0 + frame.x1 * frame.x2 + rng.normal(size=rows) > 0)


def main() -> bool:
    line, ran = [sys.executable, "-m", "marginlab", "predict"], True
    with tempfile.TemporaryDirectory() as folder:
        table(2000).to_csv(Path(folder, "old.csv"), index=False)
        train = [*line, "old.csv", "-l", "svm", "-o", "model.joblib"]
        subprocess.run(train, cwd=folder, check=True, capture_output=True)
        for rows in 100, 100_000, 1_000_000:
            table(rows).drop(columns="label").to_csv(Path(folder, "new.csv"), index=False)
            label, start, peak = [*line, "model.joblib", "new.csv", "-o", "out.csv"], time.time(), 0.0
            command = psutil.Popen(label, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            while command.poll() is None:
                peak = max(peak, megabytes(command))
                time.sleep(0.05)
            ran &= command.returncode == 0
            print(f"{rows:,} rows: {time.time() - start:.1f} s, {peak:.0f} MB", flush=True)
    return ran
