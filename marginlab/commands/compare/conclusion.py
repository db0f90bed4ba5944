"""The verdict on one dataset, in words."""

import math
from collections.abc import Iterator, Mapping

from marginlab.analysis.statistics import ALPHA
from marginlab.engine.results import Contrast, DatasetSummary, Result
from marginlab.report import numbers
from marginlab.words import listed

_POWER = 2.8  # A true gap of so many standard errors is found four times in five.


def conclusion(summary: DatasetSummary) -> str:
    """Say who wins, or else who cannot be ruled out, and who could not be compared."""
    return " ".join([*_on_the_scored(summary), *_on_the_chosen(summary), *_on_the_rest(summary)])


def best_first(summary: DatasetSummary) -> list[Result]:
    """List the learners that ran, from the best score down. Any without a score come last."""
    sign = 1 if summary.lower_is_better else -1
    ran = [result for result in summary.results if result.status == "ok"]
    return sorted(ran, key=lambda result: math.inf if result.score is None else sign * result.score)


def _on_the_scored(summary: DatasetSummary) -> Iterator[str]:
    scored = [result for result in best_first(summary) if result.score is not None]
    learners = [result for result in scored if not result.baseline]
    baseline = next((result for result in scored if result.baseline), None)
    if not learners:
        ran = any(not result.baseline for result in best_first(summary))
        yield f"No verdict: no learner {'could be measured' if ran else 'but the baseline ran'}."
    elif summary.no_verdict:
        yield f"No verdict: {summary.no_verdict}. {_leads(summary, scored[0])}, but that could be chance."
        yield "--metric balanced gives a verdict on any number of rows."
    elif baseline and not any(result.beats_baseline for result in learners):
        yield from _against_baseline(summary, learners, baseline.against_lowest)
    elif len(scored) == 1:
        yield f"Only {scored[0].learner} ran."
    else:
        yield from _win(summary, scored) if summary.winner else _no_win(summary, scored)
        behind = [result.learner for result in learners if not result.beats_baseline]
        if baseline and behind:
            yield f"{_with_verb(behind, 'does', 'do')} not clearly beat the baseline."
        elif baseline and len(learners) > 1 and not summary.winner:
            yield f"{'Both' if len(learners) == 2 else 'All'} beat the baseline."


def standings(others: Mapping[str, str]) -> str:
    """Say how a learner compares with others, given whether each is worse, better or undecided."""
    verbs = {"worse": "beats", "better": "loses to", "undecided": "cannot be told from"}
    groups = {verb: [name for name in others if others[name] == standing] for standing, verb in verbs.items()}
    return listed(f"{verb} {listed(names)}" for verb, names in groups.items() if names)


def _on_the_chosen(summary: DatasetSummary) -> Iterator[str]:
    """Say how the others stand to the learner that --against names."""
    tested = {each.learner: each.against for each in summary.results if each.against and not each.baseline}
    if tested:
        chosen = next(iter(tested.values())).learner
        yield f"Set against each, {chosen} {standings({name: tested[name].standing for name in tested})}."


def _on_the_rest(summary: DatasetSummary) -> Iterator[str]:
    unscored = [result for result in summary.results if result.no_score and not result.baseline]
    for reason in dict.fromkeys(result.no_score for result in unscored):
        names = [result.learner for result in unscored if result.no_score == reason]
        yield f"{_with_verb(names, 'has', 'have')} no {summary.metric_title}: {reason}."
    if unscored and not summary.no_verdict:
        yield "--metric balanced needs only labels."
    if failed := [result.learner for result in summary.results if result.status != "ok"]:
        yield f"{listed(failed)} failed, and could not be compared."


def _against_baseline(
    summary: DatasetSummary, learners: list[Result], lead: Contrast | None
) -> Iterator[str]:
    """Say how the best learner stands to the baseline, which none clearly beats."""
    best, ranking = learners[0], [each for each in learners if each.ranks_well]
    nothing = "Nothing beats the baseline (the same answer for every row)"
    if ranking:
        nothing = f"No learner's {summary.metric_title} beats that of giving every row the same answer"
    if not lead or not lead.difference:
        yield f"{nothing}."
    else:
        gap = numbers.gap(lead.difference, summary.percent)
        ahead = f"{best.learner} is {gap} ahead of"
        p, is_large = numbers.p_value(lead.p), abs(lead.difference) > _POWER * lead.standard_error
        if lead.p < ALPHA:
            tried = f"with {len(learners)} learners tried the rows are too few to be sure ({p})"
            yield f"{best.learner} leads. It is {gap} ahead of the baseline, but {tried}."
        elif 1 < summary.folds < 5 and summary.rows >= 30 and is_large:
            weak = f"{summary.folds} folds are too weak a test to back that ({p})"
            yield f"Too few folds to tell. {ahead} the baseline, but {weak}. Try more."
        else:
            yield f"{nothing} by a clear amount. {ahead} it, but that could be chance ({p})."
    if ranking:
        first = max(ranking, key=lambda each: each.metrics["auc"] or 0)
        auc = first.metrics["auc"]
        yield f"Yet {first.learner} ranks the rows clearly better than chance (AUC {auc:.2f})."
        if summary.metric == "error" and not first.outside:
            yield "--metric balanced turns that into labels."


def _win(summary: DatasetSummary, scored: list[Result]) -> Iterator[str]:
    best, second = scored[:2]
    lead = second.against_lowest
    assert lead
    gap = numbers.gap(lead.difference, summary.percent, within=(lead.interval[1] - lead.interval[0]) / 2)
    if summary.metric == "error":
        claim = f"It errs {gap} less than"
    else:
        claim = (
            f"Its {summary.metric_title} is {gap} {'below' if summary.lower_is_better else 'above'} that of"
        )
    yield f"{best.learner} wins. {claim} {_name(second)} ({numbers.p_value(lead.p)})."


def _no_win(summary: DatasetSummary, scored: list[Result]) -> Iterator[str]:
    best, *others = scored
    standing = {_name(r): r.against_lowest for r in others if r.against_lowest and r.verdict != "worse"}
    together = listed([best.learner, *standing])
    yield "No clear winner."
    if all(each.identical for each in standing.values()):
        yield f"{together} make identical predictions."
    else:
        apart = max(abs(end) for each in standing.values() for end in each.interval)
        bound = numbers.gap(apart, summary.percent)
        if len(standing) == 1:
            scale = "" if summary.percent else f" in {summary.metric_title}"
            yield f"{together} are within {bound} of each other{scale}."
        else:
            yield f"{_leads(summary, best)}, but {listed(standing)} cannot be ruled out."
            yield f"They are within {bound} of it."
        yield _rows_needed(summary, apart, max(each.standard_error for each in standing.values()))
    if worse := [result.learner for result in others if result.verdict == "worse" and not result.baseline]:
        yield f"{_with_verb(worse, 'is', 'are')} worse."


def _rows_needed(summary: DatasetSummary, apart: float, standard_error: float) -> str:
    """Say how much data would show the largest round gap that is still possible, and too small to see."""
    most = min(apart, 0.8 * _POWER * standard_error)
    gap = max(
        size for step in (1, 2, 5) if (size := step * 10 ** math.floor(math.log10(most))) <= most * 1.0001
    )
    rows = (summary.test_rows or summary.rows) * (_POWER * standard_error / gap) ** 2
    size = f"{100 * gap:g} point{'' if round(100 * gap, 9) == 1 else 's'}" if summary.percent else f"{gap:g}"
    kind = "test rows" if summary.test_rows else "rows"
    more = ", in more groups like these" if summary.split == "groups" else ""
    return f"A gap of {size} would usually show with about {float(f'{rows:.2g}'):,.0f} {kind}{more}."


def _leads(summary: DatasetSummary, best: Result) -> str:
    name = "The baseline" if best.baseline else best.learner
    return f"{name} has the {'lowest' if summary.lower_is_better else 'highest'} {summary.metric_title}"


def _name(result: Result) -> str:
    return "the baseline" if result.baseline else result.learner


def _with_verb(names: list[str], one: str, several: str) -> str:
    return f"{listed(names)} {one if len(names) == 1 else several}"
