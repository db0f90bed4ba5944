"""The summary that leads a report on several datasets."""

from collections.abc import Iterator, Sequence

from marginlab.analysis.statistics import ALPHA
from marginlab.report import numbers
from marginlab.report.document import Block, Heading, Notes, Ranks, Table, Text
from marginlab.report.headline import metric_name
from marginlab.results.ranks import MeanRanks
from marginlab.results.summary import DatasetSummary

_MOST_PAIRS = 10


def across(standings: MeanRanks, datasets: Sequence[DatasetSummary], every_pair: bool) -> Iterator[Block]:
    verdict = _verdict(standings, len(datasets))
    yield Heading(f"Across {len(datasets)} datasets")
    yield Text(verdict, "strong")
    yield _errors(standings, datasets, verdict)
    leader = next(iter(standings.mean_ranks))
    pairs = [
        p for p in standings.pairs if every_pair or len(standings.pairs) <= _MOST_PAIRS or p.first == leader
    ]
    rows = [
        [
            f"{pair.first} v {pair.second}",
            *map(str, (pair.wins, pair.ties, pair.losses)),
            numbers.p_cell(pair.p),
            "differ" if pair.differs else "cannot tell",
        ]
        for pair in pairs
    ]
    caption = "Wins, ties and losses by dataset, and Wilcoxon's signed-rank test with Holm's correction."
    yield Table(["pair", "wins", "ties", "losses", "Holm p", "verdict"], "lrrrrl", rows, caption)
    yield Ranks(
        "Mean rank, 1 being best. A bar joins learners that the tests cannot tell apart. "
        "CD is Nemenyi's critical difference, for scale.",
        list(standings.mean_ranks.items()),
        _ties(standings),
        standings.critical_difference,
    )
    f = "infinite" if standings.f is None else f"{standings.f:.2f}"
    p = numbers.p_value(standings.p)
    friedman = f"Friedman chi-squared = {standings.chi2:.2f}; Iman-Davenport F = {f}, {p}."
    failures = [
        f"{name} failed on {numbers.listing(where)}, and is ranked last there."
        for name, where in standings.failures.items()
    ]
    yield Notes([friedman, *failures])


def _verdict(standings: MeanRanks, datasets: int) -> str:
    leader, best = next(iter(standings.mean_ranks.items()))
    leaders = [name for name, rank in standings.mean_ranks.items() if rank == best]
    leads = f"{numbers.listing(leaders)} {'has' if len(leaders) == 1 else 'share'} the best mean rank"
    if datasets < standings.datasets_needed:
        return (
            f"Too few datasets to tell. {leads}, but with {len(standings.mean_ranks)} learners no pair "
            f"can be told apart on fewer than {standings.datasets_needed}."
        )
    if standings.winner:
        return f"{leader} wins across datasets: it is ahead of every other by more than chance."
    if standings.p >= ALPHA:
        return f"No clear winner. {leads}, but the ranks could be chance ({numbers.p_value(standings.p)})."
    rivals = [
        p.second for p in standings.pairs if p.first == leader and not (p.differs and p.wins > p.losses)
    ]
    return f"No clear winner. {leader} ranks best, but cannot be told from {numbers.listing(rivals)}."


def _errors(standings: MeanRanks, datasets: Sequence[DatasetSummary], verdict: str) -> Table:
    names = [result.learner for result in datasets[0].results]
    rows: list[list[str | Text]] = []
    for data in datasets:
        cells = [
            Text(result.status, "bad")
            if (score := result.score) is None
            else Text(numbers.score(score, data.percent), "strong" if result.learner == data.winner else "")
            for result in data.results
        ]
        rows.append([data.name, *cells, data.winner or "none"])
    ranks = [
        Text(f"{standings.mean_ranks[name]:.2f}", "strong" if name == standings.winner else "")
        if name in standings.mean_ranks
        else Text("")
        for name in names
    ]
    rows.append(["mean rank", *ranks, standings.winner or "none"])
    name = " or ".join(dict.fromkeys(map(metric_name, datasets)))
    caption = f"{name[0].upper()}{name[1:]}. Bold marks a winner that a test backs. {verdict}"
    return Table([name, *names, "winner"], "l" + "r" * len(names) + "l", rows, caption)


def _ties(standings: MeanRanks) -> list[tuple[int, int]]:
    """The longest stretches of the ranking within which no two learners differ."""
    place = {name: index for index, name in enumerate(standings.mean_ranks)}
    differing = [(place[pair.first], place[pair.second]) for pair in standings.pairs if pair.differs]
    ties: list[tuple[int, int]] = []
    for start in range(len(place)):
        end = min((second for first, second in differing if first >= start), default=len(place)) - 1
        if end > start and (not ties or end > ties[-1][1]):
            ties.append((start, end))
    return ties
