"""The dual perceptron against the textbook loop in numpy, on one thread, with the same updates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

import marginlab_perceptron.preload  # noqa: F401
from benchmarks.harness import Row, race
from benchmarks.svm import one_thread
from marginlab_datasets import load
from marginlab_perceptron import Perceptron

PASSES = 100


def plain_loop(X: np.ndarray, y: np.ndarray, gamma: float) -> np.ndarray:
    """alpha y, by the textbook's formula on a Gram matrix that is computed once."""
    gram, alpha, b = rbf_kernel(X, gamma=gamma), np.zeros(len(y)), 0.0
    for _ in range(PASSES):
        mistakes = 0
        for i in range(len(y)):
            if y[i] * ((alpha * y) @ gram[i] + b) <= 0:
                alpha[i] += 1
                b += y[i]
                mistakes += 1
        if mistakes == 0:
            break
    return alpha * y


def ours(X: np.ndarray, y: np.ndarray, gamma: float) -> np.ndarray:
    return Perceptron(gamma=gamma, max_iter=PASSES, shuffle=False).fit(X, y).duels_[0].coef


def rows() -> Iterator[Row]:
    spam, letter = load("spam"), load("letter")
    for name, X, positive in ("spam", spam.X, spam.y == 1), ("letter A-M", letter.X, letter.y < 13):
        order = np.random.default_rng(0).permutation(len(X))[:5000]
        work = scale(X[order]), np.where(positive[order], 1.0, -1.0), 1 / X.shape[1]
        with one_thread():
            (our_time, coef), (peer_time, peer_coef) = race(partial(ours, *work), partial(plain_loop, *work))
        same, detail = np.array_equal(coef, peer_coef), f"({len(order)} rows, {abs(coef).sum():.0f} updates)"
        yield Row(f"Dual perceptron, {name}", our_time, peer_time, "numpy loop", 20, same, detail)
