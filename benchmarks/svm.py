"""The SVM against LIBSVM (scikit-learn) and oneDAL (scikit-learn-intelex).

All get one thread and a tolerance of 1e-3. The peers get 1000 MB for kernel rows; ours keeps to its default,
which uses 400 MB at most.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import marginlab_svm.preload  # noqa: F401
from benchmarks.harness import Row, race
from marginlab.kernels import Kernel
from marginlab_datasets import load
from marginlab_svm import SVM

CACHE = 1000


@contextmanager
def one_thread() -> Iterator[None]:
    with patch.dict(os.environ, MARGINLAB_THREADS="1"), threadpool_limits(1):
        yield


def workloads() -> Iterator[tuple[str, np.ndarray, np.ndarray, dict[str, float]]]:
    dna, spam, letter = load("dna"), load("spam"), load("letter")
    yield "dna", scale(dna.X), dna.y == dna.classes.index("n"), {"C": 10, "gamma": 1 / 180}
    yield "spam", scale(spam.X), spam.y, {"C": 10, "gamma": 1 / 57}
    yield "letter A-M", scale(letter.X[:16000]), letter.y[:16000] < 13, {"C": 10, "gamma": 1 / 4}
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=20000)
    yield "normals", rng.normal(size=(20000, 100)) + (2 * y[:, None] - 1) / 10, y, {"C": 1, "gamma": 1 / 100}


def dual_objective(model: Any, gamma: float) -> float:
    """From the multipliers alone, in float64, so that each solver is judged by the same arithmetic."""
    coef, vectors, kernel = model.dual_coef_[0], model.support_vectors_, Kernel("rbf", gamma)
    outputs = np.concatenate([kernel(part, vectors) @ coef for part in np.array_split(vectors, 20)])
    return float(abs(coef).sum() - coef @ outputs / 2)


def rows() -> Iterator[Row]:
    peers = {"LIBSVM": SVC} | _onedal()
    fits = []
    for name, X, y, params in workloads():
        models = [SVM(**params)]
        models += [peer(cache_size=CACHE, **params) for peer in peers.values()]
        if len(peers) > 1:
            models[-1].n_jobs = 1
        repeats = 5 if len(X) < 10000 else 2
        with one_thread():
            (ours, _), *theirs = race(*(partial(model.fit, X, y) for model in models), repeats=repeats)
            predictions = race(*(partial(model.predict, X[:3000]) for model in models[:2]), repeats=2)
        peer_time, peer_name = min((time, peer) for (time, _), peer in zip(theirs, peers, strict=True))
        gap = abs(dual_objective(models[0], params["gamma"]) / dual_objective(models[1], params["gamma"]) - 1)
        detail = f"(dual objective within {gap:.0e} of LIBSVM's)"
        fits.append(Row(f"SVM fit, {name}", ours, peer_time, peer_name, 1.5, gap < 1e-4, detail))
        yield fits[-1]
        yield _predictions(f"SVM predict, {name}", predictions, 5)
    ours, peer = (
        float(np.exp(np.log([getattr(row, side) for row in fits]).mean())) for side in ("ours", "peer")
    )
    label = "faster peer" if len(peers) > 1 else "LIBSVM (oneDAL is not installed)"
    yield Row("SVM fit, geometric mean", ours, peer, label, 5, all(row.agrees for row in fits))
    yield _all_letters()
    yield _many_classes()


def _onedal() -> dict[str, Any]:
    try:
        from sklearnex.svm import SVC as OneDalSVC
    except ImportError:
        return {}
    return {"oneDAL": OneDalSVC}


def _all_letters() -> Row:
    letter = load("letter")
    X = scale(letter.X)

    def run(model: Any) -> np.ndarray:
        return clone(model).fit(X[:16000], letter.y[:16000]).predict(X[16000:])

    models = SVM(C=10, gamma=1 / 4), SVC(C=10, gamma=1 / 4, cache_size=CACHE)
    with one_thread():
        results = race(*(partial(run, model) for model in models), repeats=2)
    return _predictions("SVM fit and predict, 26 letters", results, 3)


def _many_classes() -> Row:
    rng, y = np.random.default_rng(0), np.arange(1800) % 200
    X = rng.normal(size=(200, 20))[y] + rng.normal(size=(1800, 20)) / 2
    with one_thread():
        fits = race(partial(SVM(gamma=0.05).fit, X, y), partial(SVC(gamma=0.05).fit, X, y))
    return _predictions(
        "SVM fit, 1,800 rows in 200 classes", [(time, fit.predict(X)) for time, fit in fits], 1
    )


def _predictions(work: str, results: list[tuple[float, Any]], target: float) -> Row:
    """Rows on a boundary may differ, as may those on which no class wins all its duels."""
    (ours, our_labels), (peer, peer_labels) = results
    differ = int((our_labels != peer_labels).sum())
    detail = f"({differ} of {len(our_labels)} labels differ)"
    return Row(work, ours, peer, "LIBSVM", target, differ <= len(our_labels) / 200, detail)
