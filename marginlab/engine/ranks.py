"""The summary across datasets: mean ranks, and which differences between them are backed."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from marginlab.analysis import ranking
from marginlab.analysis.statistics import ALPHA
from marginlab.engine.results import DatasetSummary

_WORSE_THAN_ANY_LOSS = 1e18


@dataclass(frozen=True)
class HeadToHead:
    """The datasets on which `first`, the better ranked, has the better, the same and the worse score."""

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    p: float
    differs: bool


@dataclass(frozen=True)
class MeanRanks:
    """The ranking across datasets, each by the metric that judges it. `mean_ranks` runs from best to worst.

    A learner ranks last on each dataset that is named for it in `failures`, or in `unscored`, where it ran
    but lacks what the metric needs. `against` has the learner that --against names first in each pair.
    """

    mean_ranks: dict[str, float]
    chi2: float
    f: float | None
    p: float
    critical_difference: float
    datasets_needed: int
    pairs: list[HeadToHead]
    winner: str | None
    failures: dict[str, list[str]]
    unscored: dict[str, list[str]]
    against: list[HeadToHead]


def mean_ranks(datasets: Sequence[DatasetSummary], against: str | None = None) -> MeanRanks | None:
    """Rank the learners across datasets, if there are several of each.

    The baseline is ranked only against a lone learner: it is always last, which would flatter the test.
    """
    learners = datasets[0].results
    ranked = [index for index, learner in enumerate(learners) if not learner.baseline or len(learners) == 2]
    if len(datasets) < 2 or len(ranked) < 2:
        return None
    names = [learners[index].learner for index in ranked]
    table: list[list[float]] = []
    failures: dict[str, list[str]] = {}
    unscored: dict[str, list[str]] = {}
    for data in datasets:
        results, sign = [data.results[index] for index in ranked], 1 if data.lower_is_better else -1
        table.append([_WORSE_THAN_ANY_LOSS if each.score is None else sign * each.score for each in results])
        for each in results:
            if each.score is None:
                (unscored if each.status == "ok" else failures).setdefault(each.learner, []).append(data.name)
    test = ranking.friedman(table)
    order = sorted(range(len(names)), key=test.mean_ranks.__getitem__)
    table = [[row[index] for index in order] for row in table]
    names = [names[index] for index in order]

    def head_to_head(tested: list[tuple[int, int]]) -> list[HeadToHead]:
        found = []
        for (i, j), p in ranking.pairwise_p(table, tested).items():
            wins, losses = sum(row[i] < row[j] for row in table), sum(row[i] > row[j] for row in table)
            differs = p < ALPHA and test.p < ALPHA
            found.append(HeadToHead(names[i], names[j], wins, len(table) - wins - losses, losses, p, differs))
        return found

    pairs = head_to_head(list(itertools.combinations(range(len(names)), 2)))
    leads = all(pair.differs and pair.wins > pair.losses for pair in pairs if pair.first == names[0])
    return MeanRanks(
        dict(zip(names, sorted(test.mean_ranks), strict=True)),
        test.chi2,
        test.f,
        test.p,
        ranking.critical_difference(len(names), len(table)),
        ranking.datasets_needed(pairs_tested(len(names), against in names)),
        pairs,
        names[0] if leads else None,
        failures,
        unscored,
        head_to_head([(names.index(against), j) for j, name in enumerate(names) if name != against])
        if against in names
        else [],
    )


def pairs_tested(learners: int, against_one: bool) -> int:
    """Count the pairs among which a test's level is shared."""
    return learners - 1 if against_one else math.comb(learners, 2)
