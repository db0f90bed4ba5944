"""The summary that leads a report on several datasets."""

import re
from collections.abc import Iterator, Sequence

from marginlab.analysis.statistics import ALPHA
from marginlab.commands.compare.conclusion import standings
from marginlab.commands.compare.headline import caveats, metric_name
from marginlab.engine.ranks import HeadToHead, MeanRanks
from marginlab.engine.record import Record
from marginlab.engine.results import DatasetSummary, Result
from marginlab.report import numbers
from marginlab.report.document import Block, Heading, Ranks, Table, Text, Verdict
from marginlab.words import listed

_MOST_PAIRS = 10
_MARKS = {"worse": " •", "better": " ∘", "undecided": ""}
_BY = "\N{MULTIPLICATION SIGN}"
_FILE_ENDING = re.compile(r"\.[A-Za-z][\w-]*?(\.(gz|bz2|xz|zip))?$")


def across(
    record: Record, datasets: Sequence[DatasetSummary], ranks: MeanRanks | None, every_pair: bool
) -> Iterator[Block]:
    """Give the verdict over all the datasets, their scores, and the tests and diagram behind it."""
    if not ranks:
        return
    verdict = _verdict(ranks, len(datasets))
    yield Heading(f"Across {len(datasets)} datasets")
    yield Verdict(verdict, list(_caveats(datasets, ranks)))
    yield _scores(record, datasets, ranks)
    leader = next(iter(ranks.mean_ranks))
    pairs = [p for p in ranks.pairs if every_pair or len(ranks.pairs) <= _MOST_PAIRS or p.first == leader]
    pairs = ranks.against or pairs
    rows = [
        [
            f"{pair.first} v {pair.second}",
            *map(str, (pair.wins, pair.ties, pair.losses)),
            numbers.p_cell(pair.p),
            "differ" if pair.differs else "cannot tell",
        ]
        for pair in pairs
    ]
    f = "infinite" if ranks.f is None else f"{ranks.f:.2f}"
    friedman = f"Friedman chi-squared = {ranks.chi2:.2f}; Iman-Davenport F = {f}, {numbers.p_value(ranks.p)}."
    caption = (
        "The datasets on which the first scores better, the same or worse, by however little, and Wilcoxon's "
        "signed-rank test with Holm's correction."
    )
    columns = ["pair", "better", "same", "worse", "Holm p", "verdict"]
    yield Table(columns, "lrrrrl", rows, f"{caption} {friedman} {verdict}")
    yield Ranks(
        "Mean rank, 1 being best. A bar joins learners that the tests cannot tell apart. "
        "CD is Nemenyi's critical difference, for scale.",
        list(ranks.mean_ranks.items()),
        _ties(ranks),
        ranks.critical_difference,
    )
    yield Text(friedman, "faint")


def _caveats(datasets: Sequence[DatasetSummary], ranks: MeanRanks) -> Iterator[str]:
    if len(metrics := dict.fromkeys(map(metric_name, datasets))) > 1:
        yield f"The datasets are ranked by different metrics, {listed(metrics)}. --metric picks one."
    for what, learners in (("failed", ranks.failures), ("has no score", ranks.unscored)):
        for name, where in learners.items():
            yield f"{name} {what} on {listed(where)}, and is ranked last there."
    yield from (f"{data.name}: {caveat}" for data in datasets for caveat in caveats(data))


def _verdict(ranks: MeanRanks, datasets: int) -> str:
    leader, best = next(iter(ranks.mean_ranks.items()))
    leaders = [name for name, rank in ranks.mean_ranks.items() if rank == best]
    leads = f"{listed(leaders)} {'has' if len(leaders) == 1 else 'share'} the best mean rank"
    if datasets < ranks.datasets_needed:
        return (
            f"Too few datasets to tell. {leads}, but with {len(ranks.mean_ranks)} learners no pair "
            f"can be told apart on fewer than {ranks.datasets_needed}."
        )
    if ranks.against:
        said = standings({pair.second: _standing(pair) for pair in ranks.against})
        return f"Across datasets, {ranks.against[0].first} {said}. {leads}."
    if ranks.winner:
        return f"{leader} wins across datasets: it is ahead of every other by more than chance."
    if ranks.p >= ALPHA:
        return f"No clear winner. {leads}, but the ranks could be chance ({numbers.p_value(ranks.p)})."
    rivals = [p.second for p in ranks.pairs if p.first == leader and not (p.differs and p.wins > p.losses)]
    return f"No clear winner. {leader} ranks best, but cannot be told from {listed(rivals)}."


def _standing(pair: HeadToHead) -> str:
    if not pair.differs:
        return "undecided"
    return "worse" if pair.wins > pair.losses else "better"


def _scores(record: Record, datasets: Sequence[DatasetSummary], ranks: MeanRanks) -> Table:
    """Tabulate the scores and winners for a terminal, and with sizes and intervals for a page or a paper."""
    learners = [result.learner for result in datasets[0].results]
    metrics, tests = list(map(metric_name, datasets)), [data.splits.brief for data in record.datasets]
    usual = max(metrics, key=metrics.count)
    rows: list[list[Text]] = []
    for data, name, metric, test in zip(datasets, _plain_names(record), metrics, tests, strict=True):
        size = f"{data.rows:,} {_BY} {data.features:,}, {len(data.classes):,} classes"
        detail = size if len(set(tests)) == 1 else f"{size}, {test}"
        first = Text(name if metric == usual else f"{name} ({metric})", detail=detail)
        rows.append([first, *(_score(result, data) for result in data.results)])
    means = {n: Text(f"{r:.2f}", "strong" if n == ranks.winner else "") for n, r in ranks.mean_ranks.items()}
    rows.append([Text("mean rank"), *(means.get(name, Text("")) for name in learners)])
    if against := record.protocol.against:
        counts = [_tally(datasets, at) if name != against else "" for at, name in enumerate(learners)]
        rows.append([Text(f"{against} wins/ties/losses"), *map(Text, counts)])
    footer = 2 if against else 1
    unread = [[Text(name), Text("left out", "bad")] for name in record.unreadable]

    def table(columns: list[str], rows: list[list[Text]], full: Table | None = None) -> Table:
        align = ("l" + "r" * len(learners)).ljust(len(columns), "l")
        caption = f"{_caption(datasets, usual, tests)} {marks_legend(against)}".strip()
        return Table(columns, align, [*rows[:-footer], *unread, *rows[-footer:]], caption, footer, full)

    # A terminal may have no bold, so it names the winners.
    winners = [*(data.winner for data in datasets), ranks.winner, None][: len(rows)]
    named = [[*row, Text(winner or "")] for row, winner in zip(rows, winners, strict=True)]
    full = table(["dataset", *learners], rows)
    if any(winners):
        return table([usual, *learners, "winner"], named, full)
    return table([usual, *learners], rows, full)


def marks_legend(against: str | None) -> str:
    """Say what the marks of --against mean."""
    if against is None:
        return ""
    return f"{against} is better (•) or worse (∘) at the 5% level, with Holm's correction in each row."


def _tally(datasets: Sequence[DatasetSummary], learner: int) -> str:
    found = [versus.standing for data in datasets if (versus := data.results[learner].against)]
    return "/".join(str(found.count(each)) for each in ("worse", "undecided", "better"))


def _score(result: Result, data: DatasetSummary) -> Text:
    if result.score is None:
        return Text("no score" if result.status == "ok" else result.status, "bad")
    interval = None if result.baseline else result.score_interval
    return Text(
        numbers.score(result.score, data.percent)
        + (_MARKS[result.against.standing] if result.against else ""),
        "strong" if result.learner == data.winner else "",
        numbers.score_range(interval, data.percent) if interval else "",
    )


def _plain_names(record: Record) -> list[str]:
    """Name the datasets without their files' endings, unless only those tell two apart."""
    names = [data.name for data in record.datasets]
    plain = [_FILE_ENDING.sub("", d.name) if d.name in d.files else d.name for d in record.datasets]
    return [
        short if short and plain.count(short) == 1 else name for short, name in zip(plain, names, strict=True)
    ]


def _caption(datasets: Sequence[DatasetSummary], usual: str, tests: list[str]) -> str:
    better = {metric_name(data): "lower" if data.lower_is_better else "higher" for data in datasets}
    what = [f"{name} ({better[name]} is better)" for name in dict.fromkeys([usual, *better])]
    named = f", or where it is named, {' or '.join(what[1:])}," if what[1:] else ""
    over = f" over {tests[0]}" if len(set(tests)) == 1 else " on held-out rows"
    trusted = " where they can be trusted" if any(data.no_verdict for data in datasets) else ""
    tuned = any(result.params for data in datasets for result in data.results)
    return (
        f"{what[0][0].upper()}{what[0][1:]}{named}{over}, with 95% intervals{trusted}. Sizes are rows "
        f"{_BY} features. Parameters were {'tuned on training rows' if tuned else 'not tuned'}. "
        "Bold marks a learner that beats every other at the 5% level."
    )


def _ties(ranks: MeanRanks) -> list[tuple[int, int]]:
    """Find the longest stretches of the ranking within which no two learners differ."""
    place = {name: index for index, name in enumerate(ranks.mean_ranks)}
    differing = [(place[pair.first], place[pair.second]) for pair in ranks.pairs if pair.differs]
    ties: list[tuple[int, int]] = []
    for start in range(len(place)):
        end = min((second for first, second in differing if first >= start), default=len(place)) - 1
        if end > start and (not ties or end > ties[-1][1]):
            ties.append((start, end))
    return ties
