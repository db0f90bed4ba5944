"""AdaBoost against scikit-learn's, on one thread: the same rounds, the same Gini trees, the same rows.

Then 800 deep trees on samples, as tuning grows them, against 400 of our own on all the rows.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Row, race
from marginlab_boosting import AdaBoost
from marginlab_datasets import load

ROUNDS = 200
TARGETS = {1: 20, 3: 8}


def compared(name: str, X: np.ndarray, y: np.ndarray, train: int, depth: int) -> Row:
    """Time both. Equal gains may go to different columns, so errors agree if they are within 0.2 points."""
    ours = AdaBoost(ROUNDS, depth)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_estimators=ROUNDS, random_state=0)
    (our_time, _), (peer_time, _) = race(
        lambda: ours.fit(X[:train], y[:train]), lambda: peer.fit(X[:train], y[:train])
    )
    our_error, peer_error = (1 - model.score(X[train:], y[train:]) for model in (ours, peer))
    return Row(
        f"AdaBoost, depth {depth}, {name}",
        our_time,
        peer_time,
        "scikit-learn",
        TARGETS[depth],
        agrees=our_error <= peer_error + 0.002,
        detail=f"(test error {our_error:.2%} against {peer_error:.2%})",
    )


def sampled(name: str, X: np.ndarray, y: np.ndarray, train: int) -> Row:
    """Time both. Their trees differ altogether, so errors agree if they are within half a point."""
    ours, whole = AdaBoost(800, 12, subsample=0.5), AdaBoost(400, 12)
    (our_time, _), (whole_time, _) = race(
        lambda: ours.fit(X[:train], y[:train]), lambda: whole.fit(X[:train], y[:train])
    )
    errors = [1 - model.score(X[train:], y[train:]) for model in (ours, whole)]
    detail = "(test error {:.2%} against {:.2%})".format(*errors)
    agrees = errors[0] <= errors[1] + 0.005
    return Row(f"AdaBoost on samples, {name}", our_time, whole_time, "all rows", 2, agrees, detail)


def rows() -> Iterator[Row]:
    spam, letter = load("spam"), load("letter")
    shuffled = np.random.default_rng(0).permutation(len(spam.y))
    first_half = np.array([name <= "M" for name in letter.classes])
    for depth in TARGETS:
        yield compared("spam", spam.X[shuffled], spam.y[shuffled], 3601, depth)
        yield compared("letter A-M", letter.X, first_half[letter.y], 16000, depth)
    yield sampled("spam", spam.X[shuffled], spam.y[shuffled], 3601)
    yield sampled("letter", letter.X, letter.y, 16000)
