"""Tiers of statistical ties, in place of a strict order that would mostly be noise."""

from collections.abc import Sequence

from marginlab.analysis.scoring import Scored
from marginlab.analysis.verdict import contrast, worse_than_best


def tiers(scores: Sequence[Sequence[Scored]]) -> list[int]:
    """Give each learner's tier, from 1, from its score on each dataset: `scores[learner][dataset]`.

    The best mean score that is left leads a tier, and everyone joins it whom the verdict's rule does not
    call worse. So the work grows with the class, not its square.
    """
    means = [sum(each.metric.loss(each.value) for each in row) for row in scores]
    left = sorted(range(len(means)), key=means.__getitem__)
    found = [0] * len(means)
    while left:
        leader, *others = left
        worse = worse_than_best([_p_worse(scores[other], scores[leader]) for other in others])
        beaten = {other for other, is_worse in zip(others, worse, strict=True) if is_worse}
        tier = max(found) + 1
        for learner in set(left) - beaten:
            found[learner] = tier
        left = [learner for learner in others if learner in beaten]
    return found


def _p_worse(learner: Sequence[Scored], leader: Sequence[Scored]) -> float:
    """Test whether a learner is behind on any dataset, adjusting for how many there are."""
    pairs = [contrast(*pair) for pair in zip(learner, leader, strict=True) if pair[0].interval]
    return len(pairs) * min(pair.p if pair.loss > 0 else 1.0 for pair in pairs) if pairs else 1.0
