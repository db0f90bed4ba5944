"""Peak memory of a fit and its training margins on 100,000 x 20. An n x n matrix would take 80 GB."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROWS = 100_000
TARGET_MB = 1500


def measure(learner: str) -> tuple[float, float, int]:
    """Peak resident megabytes of this process, seconds, and support vectors."""
    from marginlab_datasets import load
    from marginlab_perceptron import Perceptron
    from marginlab_svm import SVM

    data = load("twonorm", rows=ROWS)
    start = time.perf_counter()
    model = (SVM() if learner == "svm" else Perceptron(average=True)).fit(data.X, data.y)
    model.class_margins(data.X)
    return peak_megabytes(), time.perf_counter() - start, len(model.support_)


def peak_megabytes() -> float:
    if sys.platform == "linux":  # Here getrusage would count the peak of the parent process too.
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    for learner in ("svm", "perceptron"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak, seconds, support = fresh.submit(measure, learner).result()
        met = "met" if peak < TARGET_MB else "MISSED"
        print(
            f"{learner}, fit and margins on {ROWS:,} x 20: peak {peak:.0f} MB (target {TARGET_MB}, {met}), "
            f"{seconds:.1f} s, {support:,} support vectors",
            flush=True,
        )
