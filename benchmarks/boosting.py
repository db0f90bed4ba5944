"""AdaBoost against scikit-learn's, on one thread: the same rounds, the same Gini trees, the same rows."""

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
    """Equal gains may go to different columns, so the errors agree if ours is within 0.2 points of theirs."""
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


def rows() -> Iterator[Row]:
    spam, letter = load("spam"), load("letter")
    shuffled = np.random.default_rng(0).permutation(len(spam.y))
    first_half = np.array([name <= "M" for name in letter.classes])
    for depth in TARGETS:
        yield compared("spam", spam.X[shuffled], spam.y[shuffled], 3601, depth)
        yield compared("letter A-M", letter.X, first_half[letter.y], 16000, depth)
