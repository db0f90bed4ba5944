"""Boosted trees on letter, beside Schapire, Freund, Bartlett and Lee (1998), "Boosting the margin".

They boosted C4.5 on the first 16,000 rows and tested on the last 4,000. Our nearest weak learner is an
unpruned entropy tree with at least three rows a leaf, so the figures can be close but not equal.
"""

from collections.abc import Iterator

import numpy as np

from marginlab_boosting import AdaBoost
from marginlab_datasets import load

TRAIN = 16000
# Rounds: the published figure, then the range that we accept.
TEST_ERROR = {5: (8.4, 6.5, 9.0), 100: (3.3, 2.5, 3.6), 1000: (3.1, 2.5, 3.6)}
SMALLEST_MARGIN = {5: (0.14, 0.0, 0.3), 100: (0.52, 0.5, 0.7), 1000: (0.55, 0.5, 0.7)}


def rows() -> Iterator[tuple[str, float, float, bool]]:
    letter = load("letter")
    X, y, X_test, y_test = letter.X[:TRAIN], letter.y[:TRAIN], letter.X[TRAIN:], letter.y[TRAIN:]
    for rounds in TEST_ERROR:
        model = AdaBoost(rounds, None, criterion="entropy", min_samples_leaf=3, algorithm="M1").fit(X, y)
        error = 100 * (1 - model.score(X_test, y_test))
        margin = model.class_margins(X)[np.arange(TRAIN), y].min()
        for what, ours, (published, low, high) in (
            ("test error %", error, TEST_ERROR[rounds]),
            ("smallest margin", margin, SMALLEST_MARGIN[rounds]),
        ):
            yield (
                f"letter, {rounds} boosted trees, {what}",
                published,
                round(float(ours), 3),
                bool(low <= ours <= high),
            )
