"""Tiers of statistical ties, in place of a strict order that would mostly be noise."""

from collections.abc import Sequence

import numpy as np

from marginlab.analysis import statistics, verdict
from marginlab.analysis.verdict import HeldOut


def tiers(held: Sequence[HeldOut], predictions: Sequence[Sequence[np.ndarray]]) -> list[int]:
    """Each learner's tier, from 1. `predictions[learner][dataset]` is (repeats, rows).

    The lowest mean error that is left leads a tier. Everyone joins it whom the leader beats on no dataset,
    with Holm's correction over the leader's comparisons. So the work grows with the class, not its square.
    """
    means = [sum(map(verdict.score, held, each)) for each in predictions]
    left = sorted(range(len(means)), key=means.__getitem__)
    found = [0] * len(means)
    while left:
        leader, *others = left
        pairs = [
            (other, verdict.judge(rows, [ours, theirs]).pairs[0, 1])
            for other in others
            for rows, ours, theirs in zip(held, predictions[leader], predictions[other], strict=True)
        ]
        adjusted = statistics.holm([pair.p for _, pair in pairs])
        beaten = {
            other
            for (other, pair), p in zip(pairs, adjusted, strict=True)
            if p < statistics.ALPHA and pair.difference < 0
        }
        tier = max(found) + 1
        for learner in set(left) - beaten:
            found[learner] = tier
        left = [learner for learner in others if learner in beaten]
    return found
