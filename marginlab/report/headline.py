"""The first screen for one dataset: what was compared, the verdict, the errors and the margins."""

from collections.abc import Iterator

from marginlab.analysis.margins import QUANTILE_LEVELS
from marginlab.evaluation.fitting import TUNING_ROWS
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Heading, Intervals, Notes, Panel, Series, Table, Text
from marginlab.results.record import DatasetRecord
from marginlab.results.summary import DatasetSummary, Overview, Result
from marginlab.settings import Metric, Settings

MOST_CURVES = 6
_IMBALANCED = 0.8
_VERDICTS = {"lowest": "lowest", "worse": "worse", "equivalent": "equivalent", "undecided": "cannot tell"}


def headline(summary: DatasetSummary, data: DatasetRecord, settings: Settings) -> Iterator[Block]:
    metric = settings.metric
    yield Heading(title(summary))
    yield Text(method := protocol_line(summary, data, settings), "faint")
    yield Text(verdict(summary, metric), "strong")
    yield errors_table(summary, metric, f"{title(summary)}. {method}. {verdict(summary, metric)}")
    scored = [(r.learner, r.score(metric), r.interval(metric)) for r in summary.results]
    if rows := [
        (name, score, *interval) for name, score, interval in scored if score is not None and interval
    ]:
        yield Intervals(summary.name, f"{metric_name(metric)}, with its 95% interval", rows)
    yield from margin_chart(summary, metric)
    if items := [*summary.notes, *_imbalance(summary, metric), *_untuned(summary), *learner_notes(summary)]:
        yield Notes(items)


def metric_name(metric: Metric) -> str:
    return "balanced error" if metric == "balanced" else "test error"


def title(data: Overview) -> str:
    commonest = sorted(data.classes.items(), key=lambda item: -item[1])
    colon = ":" if any(name[-1:].isdigit() for name in data.classes) else ""
    classes = ", ".join(f"{name}{colon} {rows:,}" for name, rows in commonest)
    if len(commonest) > 4:
        classes = f"{len(commonest)} classes"
    size = f"{numbers.count(data.rows, 'row')}, {numbers.count(data.features, 'feature')}"
    return f"{data.name}: {size}, target {data.target} ({classes})"


def protocol_line(summary: DatasetSummary, data: DatasetRecord, settings: Settings) -> str:
    if summary.test_rows:
        where = f"of {data.files[1]}" if data.separate_test else "set aside for testing"
        parts = [f"Tested on the {numbers.count(summary.test_rows, 'row')} {where}"]
    else:
        repeats = f" repeated {settings.repeats} times" if settings.repeats > 1 else ""
        parts = [f"{summary.folds}-fold cross-validation{repeats}"]
    if data.group_name:
        parts.append(f"grouped by {data.group_name}")
    if not any(result.params for result in summary.results):
        parts.append("not tuned")
    else:
        large = len(data.y) - min(map(len, data.held_out())) > TUNING_ROWS
        sample = (
            f" on {TUNING_ROWS:,} training rows"
            if large
            else " on training rows"
            if summary.test_rows
            else ""
        )
        parts.append(f"tuned{sample}" if summary.test_rows else f"tuned inside each fold{sample}")
    parts += {"standard": [], "range": ["scaled to -1..1"], "none": ["not scaled"]}[settings.scale]
    if settings.metric == "balanced":
        parts.append("judged by balanced error")
    return ", ".join([*parts, f"seed {settings.seed}"])


def verdict(summary: DatasetSummary, metric: Metric) -> str:
    ran = [result for result in summary.results if result.status == "ok"]
    contenders = [result for result in ran if not result.baseline]
    failed = [result.learner for result in summary.results if result.status != "ok"]
    if not contenders:
        return "No verdict: no learner but the baseline ran."
    best = min(contenders, key=lambda result: result.score(metric) or 0.0)
    sentences = [_who_leads(summary, best, ran, metric)]
    behind = [result.learner for result in contenders if not result.beats_baseline]
    if behind and len(behind) < len(contenders):
        sentences.append(
            f"{numbers.listing(behind)} {'does' if len(behind) == 1 else 'do'} not clearly beat the baseline."
        )
    elif not behind and (not summary.winner or _is_imbalanced(summary)) and len(contenders) > 1:
        sentences.append(f"{'Both' if len(contenders) == 2 else 'All'} beat the baseline.")
    if failed:
        sentences.append(f"{numbers.listing(failed)} failed, and could not be compared.")
    return " ".join(sentences)


def _who_leads(summary: DatasetSummary, best: Result, ran: list[Result], metric: Metric) -> str:
    error = "balanced error" if metric == "balanced" else "error"
    baseline = next((result for result in ran if result.baseline), None)
    if baseline and not any(result.beats_baseline for result in ran):
        if not (lead := baseline.against_lowest) or not lead.difference:
            return "Nothing beats the baseline (always the commonest class)."
        gap, p = numbers.points(lead.difference), numbers.p_value(lead.p)
        if 1 < summary.folds < 5 and summary.rows >= 30 and lead.interval[0] > 0:
            return (
                f"Too few folds to tell. {best.learner} is {gap} ahead of the baseline, but {summary.folds} "
                f"folds are too weak a test to back that ({p}). Try more."
            )
        return (
            f"Nothing beats the baseline (always the commonest class) by a clear amount. "
            f"{best.learner} is {gap} ahead of it, but that could be chance ({p})."
        )
    rivals = [(result, result.against_lowest) for result in ran if result.against_lowest]
    if not rivals:
        return f"Only {best.learner} ran."
    open_rivals = [pair for pair in rivals if pair[0].verdict != "worse"]
    rival, contrast = min(open_rivals or rivals, key=lambda pair: pair[1].difference)
    name = "the baseline" if rival.baseline else rival.learner
    gap, p = numbers.points(contrast.difference), numbers.p_value(contrast.p)
    if summary.winner:
        nearest = "" if len(rivals) == 1 else "the runner-up, "
        return f"{best.learner} wins. Its {error} is {gap} below that of {nearest}{name} ({p})."
    if contrast.identical:
        return f"No clear winner. {best.learner} and {name} make identical predictions."
    if rival.verdict == "equivalent":
        return f"No clear winner. {best.learner} and {name} are equivalent, to within one point."
    if contrast.difference == 0:
        return f"No clear winner. {best.learner} and {name} tie for the lowest {error}."
    return (
        f"No clear winner. {best.learner} has the lowest {error}, but its lead of {gap} over {name} "
        f"could be chance ({p})."
    )


def errors_table(summary: DatasetSummary, metric: Metric, caption: str) -> Table:
    lowest = next((result.learner for result in summary.results if result.verdict == "lowest"), "lowest")
    rows: list[list[str | Text]] = []
    for result in summary.results:
        score, interval = result.score(metric), result.interval(metric)
        if score is None or interval is None or result.verdict is None:
            rows.append([result.learner, Text(f"{result.status}: {result.message}", "bad")])
            continue
        wins = result.learner == summary.winner
        margins = result.test_margins
        rows.append(
            [
                Text(result.learner, "strong" if wins else ""),
                Text(numbers.percent(score), "strong" if wins else ""),
                numbers.percent_range(interval),
                _VERDICTS[result.verdict],
                f"{numbers.margin(margins.median)} {result.margin_unit}" if margins else "",
            ]
        )
    against = f"against {lowest if len(lowest) <= 12 else 'lowest'}"
    return Table(
        ["learner", metric_name(metric), "95% interval", against, "median margin"], "lrrll", rows, caption
    )


def margin_chart(summary: DatasetSummary, metric: Metric) -> Iterator[Chart]:
    with_margins = [result for result in summary.results if result.test_margins]
    shown = {r.learner for r in sorted(with_margins, key=lambda r: r.score(metric) or 0.0)[:MOST_CURVES]}
    by_unit: dict[str, list[Series]] = {}
    for result in with_margins:
        if result.test_margins and result.learner in shown:
            curve = Series(result.learner, result.test_margins.quantiles, QUANTILE_LEVELS.tolist())
            by_unit.setdefault(str(result.margin_unit), []).append(curve)
    if not by_unit:
        return
    caption = "Share of held-out rows at or below each margin. Left of zero is an error."
    if len(by_unit) > 1:
        caption += " Units do not compare."
    if len(shown) < len(with_margins):
        caption += f" Only the {MOST_CURVES} lowest errors are drawn."
    yield Chart(caption, [margin_panel(summary.name, unit, curves) for unit, curves in by_unit.items()])


def margin_panel(title: str, unit: str, curves: list[Series]) -> Panel:
    return Panel(title, f"{unit} margin", "share of rows at or below", curves, percent=True, zero=True)


def _is_imbalanced(summary: DatasetSummary) -> bool:
    return max(summary.classes.values()) >= _IMBALANCED * sum(summary.classes.values())


def _imbalance(summary: DatasetSummary, metric: Metric) -> Iterator[str]:
    if metric == "error" and _is_imbalanced(summary):
        name, rows = max(summary.classes.items(), key=lambda item: item[1])
        balanced = [
            f"{result.learner} {numbers.percent(result.balanced_error)}"
            for result in summary.results
            if result.balanced_error is not None
        ]
        yield (
            f"{rows / sum(summary.classes.values()):.0%} of rows are {name}, so a low error is easy. "
            "Balanced "
            f"error weighs each class alike: {numbers.listing(balanced)}. --metric balanced tunes and "
            "judges by it."
        )


def _untuned(summary: DatasetSummary) -> Iterator[str]:
    ran = [result for result in summary.results if result.status == "ok" and not result.baseline]
    if 0 < len(untuned := [result.learner for result in ran if not result.params]) < len(ran):
        yield f"Not tuned, having no grid or every parameter set: {numbers.listing(untuned)}."


def learner_notes(summary: DatasetSummary) -> Iterator[str]:
    for result in summary.results:
        name = result.learner
        converged = result.facts.get("converged", [])
        if stuck := converged.count(False):
            yield f"{name} did not converge{_in_fits(stuck, len(converged))}."
        yield from [f"{name}: {note}" for note in dict.fromkeys(result.facts.get("note", [])) if note][:2]
        if result.disagreements:
            rows = numbers.count(result.disagreements, "held-out row")
            yield f"{name}: predictions and margins disagree on {rows}. Its error comes from its predictions."
        for reason, fits in list(result.no_margins.items())[:2]:
            if not result.baseline:
                some = f" in {numbers.count(fits, 'fit')}" if result.test_margins else ""
                yield f"{name} has no margins{some}: {reason}."


def _in_fits(some: int, fits: int) -> str:
    return f" in {some} of {fits} fits" if fits > 1 else ""
