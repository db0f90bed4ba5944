"""The summary across datasets: mean ranks, and which differences between them are backed."""

from dataclasses import dataclass
from fractions import Fraction

from marginlab.analysis import ranking
from marginlab.analysis.statistics import ALPHA
from marginlab.results.record import Record
from marginlab.results.summary import exact_scores

_WORSE_THAN_ANY_ERROR = Fraction(2)


@dataclass(frozen=True)
class Duel:
    """The datasets on which `first`, the better ranked, has the lower, the same and the higher error."""

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    p: float
    differs: bool


@dataclass(frozen=True)
class MeanRanks:
    """`mean_ranks` runs from best to worst. A learner ranks last on each dataset named in `failures`."""

    mean_ranks: dict[str, float]
    chi2: float
    f: float | None
    p: float
    critical_difference: float
    datasets_needed: int
    pairs: list[Duel]
    winner: str | None
    failures: dict[str, list[str]]


def standings(record: Record) -> MeanRanks | None:
    """The baseline is ranked only against a lone learner: it is always last, which would flatter the test."""
    learners = record.datasets[0].learners
    ranked = [index for index, learner in enumerate(learners) if not learner.baseline or len(learners) == 2]
    if len(record.datasets) < 2 or len(ranked) < 2:
        return None
    names = [learners[index].label for index in ranked]
    scores = [exact_scores(data, record.protocol.metric) for data in record.datasets]
    table = [[_WORSE_THAN_ANY_ERROR if (s := row[i]) is None else s for i in ranked] for row in scores]
    test = ranking.friedman(table)
    order = sorted(range(len(names)), key=test.mean_ranks.__getitem__)
    table = [[row[index] for index in order] for row in table]
    names = [names[index] for index in order]
    pairs = [
        Duel(
            names[i],
            names[j],
            sum(row[i] < row[j] for row in table),
            sum(row[i] == row[j] for row in table),
            sum(row[i] > row[j] for row in table),
            p,
            p < ALPHA and test.p < ALPHA,
        )
        for (i, j), p in ranking.pairwise_p(table).items()
    ]
    leads = all(pair.differs and pair.wins > pair.losses for pair in pairs if pair.first == names[0])
    failures = {
        name: [data.name for data, row in zip(record.datasets, table, strict=True) if row[i] > 1]
        for i, name in enumerate(names)
    }
    return MeanRanks(
        dict(zip(names, sorted(test.mean_ranks), strict=True)),
        test.chi2,
        test.f,
        test.p,
        ranking.critical_difference(len(names), len(table)),
        ranking.datasets_needed(len(names)),
        pairs,
        names[0] if leads else None,
        {name: where for name, where in failures.items() if where},
    )
