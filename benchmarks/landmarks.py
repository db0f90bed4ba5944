"""Two ways to train a Gaussian SVM on 800,000 x 20 in the same time: a sample of the rows, or landmarks.

The sample is solved exactly, as `max_rows` does. Landmarks (Nystrom) restrict w to the span of a few rows,
and then train on every row, with squared slacks so that Newton's method applies. Their number is doubled
until they take at least as long as the sample. C and gamma are tuned on 5,000 rows, for each loss.
"""

import itertools
import time
from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve
from sklearn.datasets import make_classification
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import scale

from benchmarks.svm import one_thread
from marginlab.kernels import Kernel
from marginlab_datasets import load
from marginlab_svm import SVM
from marginlab_svm.plugin import grid

TRAINING_ROWS, TEST_ROWS, SAMPLE_ROWS = 800_000, 100_000, 100_000


def workloads() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    rows, rng = TRAINING_ROWS + TEST_ROWS, np.random.default_rng(0)
    ringnorm = load("ringnorm", rows=rows)
    yield "ringnorm", ringnorm.X, ringnorm.y
    clusters = {"n_informative": 14, "n_clusters_per_class": 30, "flip_y": 0.04}
    yield "60 clusters", *make_classification(rows, 20, random_state=0, **clusters)
    X = rng.normal(size=(rows, 20))
    yield "noisy quadratic", X, X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=rows) > 0
    Z = rng.normal(size=(rows, 5))
    X = Z @ rng.normal(size=(5, 20)) + 0.1 * rng.normal(size=(rows, 20))
    yield "waves in 5 directions", X, np.sin(1.5 * Z @ rng.normal(size=(5, 8))).sum(axis=1) > 0


def tuned(X: np.ndarray, y: np.ndarray, loss: str) -> dict[str, float]:
    candidates = list(ParameterGrid(grid(X, {})))
    predicted = SVM(loss=loss).predict_path(X[:4000], y[:4000], X[4000:9000], candidates)
    return candidates[(predicted != y[4000:9000]).sum(axis=1).argmin()]


def by_landmarks(X: np.ndarray, y: np.ndarray, new: np.ndarray, m: int, C: float, gamma: float) -> np.ndarray:
    """Predict after Newton steps on a growing share of the rows, the last two on all of them."""
    kernel, landmarks, weights = Kernel("rbf", gamma), X[:m], np.zeros(m + 1)
    penalty = np.pad(kernel(landmarks, landmarks), (0, 1)) + 1e-8 * np.eye(m + 1)

    def features(rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        for start in range(0, len(rows), 2000):
            part = slice(start, start + 2000)
            yield part, np.pad(kernel(rows[part], landmarks), [(0, 0), (0, 1)], constant_values=1)

    for rows in [len(y) // 16] * 5 + [len(y) // 4, len(y), len(y)]:
        hessian, target = penalty / (2 * C), np.zeros(m + 1)
        for part, K in features(X[:rows]):
            inside = y[part] * (K @ weights) < 1
            K = K[inside]
            hessian += K.T @ K
            target += y[part][inside] @ K
        weights = solve(hessian, target, assume_a="sym")
    return np.sign(np.concatenate([K @ weights for _, K in features(new)]))


def main() -> None:
    for name, X, labels in workloads():
        X, y = scale(X), np.where(labels, 1.0, -1.0)
        (X, new), (y, truth) = np.split(X, [TRAINING_ROWS]), np.split(y, [TRAINING_ROWS])
        with one_thread():
            params, squared = tuned(X, y, "hinge"), tuned(X, y, "squared_hinge")
            start = time.process_time()
            error = 1 - SVM(**params).fit(X[:SAMPLE_ROWS], y[:SAMPLE_ROWS]).score(new, truth)
            budget = time.process_time() - start
            print(f"{name}, {params}: {SAMPLE_ROWS:,} rows err {error:.2%} in {budget:.0f} s", flush=True)
            for m in (250 * 2**k for k in itertools.count()):
                start = time.process_time()
                error = np.mean(by_landmarks(X, y, new, m, **squared) != truth)
                seconds = time.process_time() - start
                print(f"  {m:,} landmarks err {error:.2%} in {seconds:.0f} s", flush=True)
                if seconds >= budget:
                    break
