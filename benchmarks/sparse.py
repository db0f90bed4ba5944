"""The linear SVM against LIBLINEAR (scikit-learn), on 100,000 x 100,000 with 100 values a row.

Both get one thread, the hinge loss and C = 1. LIBLINEAR gets the loosest tolerance at which its primal
objective comes within 1 part in 10,000 of ours. It also regularises b, which here matters less than that.
"""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks.harness import Row, race
from benchmarks.memory import peak_megabytes
from benchmarks.svm import one_thread
from marginlab_svm import SVM

SIZE, VALUES, TARGET_MB = 100_000, 100, 1000


def documents(words: str, size: int = SIZE) -> tuple[csr_array, np.ndarray]:
    """Make unit-length rows with noisy labels. Words are drawn "evenly", or by "Zipf's law"."""
    rng, count = np.random.default_rng(0), size * VALUES
    columns = rng.random(count) * size if words == "evenly" else size ** rng.random(count) - 1
    starts = np.arange(0, count + 1, VALUES, dtype=np.int32)
    X = csr_array((rng.random(count), columns.astype(np.int32), starts), shape=(size, size))
    X.sum_duplicates()
    X = normalize(X, copy=False)
    scores = X @ rng.normal(size=size)
    return X, np.where(scores + 0.3 * scores.std() * rng.normal(size=size) > np.quantile(scores, 0.6), 1, -1)


def primal(model: Any, X: csr_array, y: np.ndarray) -> float:
    w = model.coef_[0]
    return float(w @ w / 2 + np.maximum(1 - y * (X @ w + model.intercept_[0]), 0).sum())


def peak_of_a_fit(words: str) -> float:
    SVM(kernel="linear").fit(*documents(words))
    return peak_megabytes()


def rows() -> Iterator[Row]:
    SVM(kernel="linear").fit(*documents("evenly", 1000))  # Loads the compiled code.
    for words in "evenly", "Zipf's law":
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak = fresh.submit(peak_of_a_fit, words).result()
        X, y = documents(words)
        with one_thread():
            ours = SVM(kernel="linear").fit(X, y)
            for tol in 0.1, 0.03, 0.01, 0.003, 0.001:
                peer = LinearSVC(loss="hinge", tol=tol, max_iter=10_000, random_state=0).fit(X, y)
                if (gap := primal(peer, X, y) / primal(ours, X, y) - 1) < 1e-4:
                    break
            (our_time, _), (peer_time, _) = race(partial(ours.fit, X, y), partial(peer.fit, X, y))
        detail = f"(its objective {gap:+.0e} of ours at tol={tol}; our peak {peak:.0f} MB of {TARGET_MB})"
        yield Row(f"Sparse linear SVM, {words}", our_time, peer_time, "LIBLINEAR", 2, abs(gap) < 1e-4, detail)
