import numpy as np

from marginlab import Predictions, Task
from marginlab.analysis.scoring import HeldOut, score
from marginlab.plugin.metrics import make_metric
from marginlab_course.tiers import tiers

ROWS = 1000
HELD = HeldOut(np.arange(ROWS) % 2, (np.arange(ROWS) // 2 % 10)[None])
ERROR = make_metric("error", Task(("a", "b"), 1, (1.0, 1.0)))


def erring(rate, rng):
    return score(HELD, ERROR, [Predictions(HELD.y ^ (rng.random(ROWS) < rate))])


def test_equal_learners_share_a_tier_and_clearly_worse_ones_follow():
    rng = np.random.default_rng(0)
    rates = [0.5, 0.05, 0.25] * 20
    assert tiers([[erring(rate, rng)] for rate in rates]) == [3, 1, 2] * 20


def test_being_beaten_on_one_dataset_is_enough_to_drop_a_tier():
    rng = np.random.default_rng(0)
    learners = [
        [erring(first, rng), erring(second, rng)] for first, second in [(0.1, 0.4), (0.1, 0.1), (0.1, 0.1)]
    ]
    assert tiers(learners) == [2, 1, 1]
