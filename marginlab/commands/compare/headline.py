"""The first screen for one dataset: what was compared, the verdict, the errors and the margins."""

from collections.abc import Iterator

from marginlab.analysis.margins import QUANTILE_LEVELS
from marginlab.commands.compare.conclusion import best_first, conclusion
from marginlab.engine.record import DatasetRecord
from marginlab.engine.summary import DatasetSummary, Overview, Result
from marginlab.evaluation.fitting import TUNING_ROWS
from marginlab.plugin.contract import Fact
from marginlab.report import numbers
from marginlab.report.document import (
    Block,
    Chart,
    Intervals,
    Notes,
    Panel,
    Series,
    Style,
    Table,
    Text,
    Verdict,
)
from marginlab.settings import Settings
from marginlab.words import counted, listed

MOST_CURVES = 6
_IMBALANCED = 0.8


def headline(summary: DatasetSummary, data: DatasetRecord, settings: Settings) -> Iterator[Block]:
    """Give the first screen's blocks, which follow its title."""
    method, *reasons = how_tested(summary, data, settings)
    yield method
    yield from reasons
    yield (verdict := Verdict(conclusion(summary), caveats(summary)))
    yield _table(summary, " ".join([f"{title(summary)}. {method.text}.", verdict.text, *verdict.caveats]))
    rows = [
        (r.learner, r.score, *r.score_interval)
        for r in summary.results
        if r.score is not None and r.score_interval
    ]
    if rows:
        name = metric_name(summary)
        yield Intervals(name[0].upper() + name[1:], f"{name}, with its 95% interval", rows, summary.percent)
    yield from _margin_chart(summary)
    if items := [*summary.notes, *_imbalance(summary), *_untuned(summary), *learner_notes(summary)]:
        yield Notes(items)


def how_tested(summary: DatasetSummary, data: DatasetRecord, settings: Settings) -> Iterator[Text]:
    """Give the line on the method, and then the reasons for any unusual split or metric."""
    yield Text(_method(summary, data, settings), "faint")
    if reasons := " ".join(filter(None, [data.split_note, _why_auc(summary, settings)])):
        yield Text(reasons)


def caveats(summary: DatasetSummary) -> list[str]:
    """List what limits a verdict."""
    return [*summary.caveats, *_trained_on(summary)]


def metric_name(summary: DatasetSummary) -> str:
    """Name the metric that judges, as over a column."""
    return "test error" if summary.metric == "error" else summary.metric_title


def title(data: Overview) -> str:
    """Describe a dataset in a line."""
    commonest = sorted(data.classes.items(), key=lambda item: -item[1])
    colon = ":" if any(name[-1:].isdigit() for name in data.classes) else ""
    classes = ", ".join(f"{name}{colon} {rows:,}" for name, rows in commonest)
    if len(commonest) > 4:
        classes = f"{len(commonest)} classes"
    size = f"{counted(data.rows, 'row')}, {counted(data.features, 'feature')}"
    return f"{data.name}: {size}, target {data.target} ({classes})"


def _method(summary: DatasetSummary, data: DatasetRecord, settings: Settings) -> str:
    parts = [data.splits.sentence]
    if not any(result.params for result in summary.results):
        parts.append("not tuned")
    else:
        sample = f" on {TUNING_ROWS:,} training rows" if max(data.training_sizes) > TUNING_ROWS else ""
        parts.append(
            f"tuned{sample or ' on training rows'}"
            if summary.test_rows
            else f"tuned inside each fold{sample}"
        )
    parts += {"standard": [], "range": ["scaled to -1..1"], "none": ["not scaled"]}[settings.scale]
    if data.metric != "error" and not _why_auc(summary, settings):
        costs = f" ({', '.join(settings.cost)})" if settings.cost else ""
        moved = any(Fact.THRESHOLD in result.facts for result in summary.results)
        parts.append(f"judged by {summary.metric_title}{costs}{' with tuned thresholds' * moved}")
    if data.metric in ("f1", "average-precision") and summary.positive:
        parts.append(f"looking for {summary.positive}")
    return ", ".join([*parts, f"seed {settings.seed}"])


def _why_auc(summary: DatasetSummary, settings: Settings) -> str:
    if settings.metric != "auto" or summary.metric != "auc":
        return ""
    rows, name = min((rows, name) for name, rows in summary.classes.items())
    return (
        f"Judged by AUC, because only {numbers.percent(rows / summary.rows)} of rows are class {name}, so a "
        "low error is easy. --metric error undoes that."
    )


def _trained_on(summary: DatasetSummary) -> Iterator[str]:
    for result in summary.results:
        if sizes := result.facts.get(Fact.TRAINED_ON):
            size = numbers.value(sizes[0])
            yield f"{result.learner} was trained on only {size}{' rows' * isinstance(sizes[0], int)}."


def _table(summary: DatasetSummary, caption: str) -> Table:
    """Lay out the metric that judges, and beside it the AUC, or the error if another metric judges."""
    words = {"lowest": "lowest" if summary.lower_is_better else "highest", "undecided": "cannot tell"}
    best = next((result.learner for result in summary.results if result.verdict == "lowest"), "")
    other, other_title = ("auc", "AUC") if summary.metric == "error" else ("error", "test error")
    has_other = any(r.metrics.get(other) is not None for r in summary.results if not r.baseline)
    columns = [
        ("learner", "l", True),
        (metric_name(summary), "r", True),
        ("95% interval", "r", not summary.no_verdict),
        (f"against {best if 0 < len(best) <= 12 else 'best'}", "l", not summary.no_verdict),
        (other_title, "r", has_other),
        ("median margin", "l", True),
    ]

    def cells(result: Result) -> list[str | Text]:
        if result.status != "ok":
            return [result.learner, Text(f"{result.status}: {result.message}", "bad")]
        style: Style = "strong" if result.learner == summary.winner else ""
        beside, margins = result.metrics.get(other), result.test_margins
        row: list[str | Text] = [
            Text(result.learner, style),
            "none" if result.score is None else Text(numbers.score(result.score, summary.percent), style),
            numbers.score_range(result.score_interval, summary.percent)
            if result.score_interval and not result.baseline
            else "",
            words.get(result.verdict, result.verdict) if result.verdict else "not compared",
            "" if beside is None else numbers.score(beside, other == "error"),
            f"{numbers.margin(margins.median)} {result.margin_unit}" if margins else "",
        ]
        return [cell for cell, (*_, shown) in zip(row, columns, strict=True) if shown]

    titles, align, _ = zip(*(column for column in columns if column[2]), strict=True)
    return Table(list(titles), "".join(align), [cells(result) for result in summary.results], caption)


def _margin_chart(summary: DatasetSummary) -> Iterator[Chart]:
    with_margins = [result.learner for result in best_first(summary) if result.test_margins]
    by_unit: dict[str, list[Series]] = {}
    for result in summary.results:
        if result.test_margins and result.learner in with_margins[:MOST_CURVES]:
            curve = Series(result.learner, result.test_margins.quantiles, QUANTILE_LEVELS.tolist())
            by_unit.setdefault(str(result.margin_unit), []).append(curve)
    if not by_unit:
        return
    caption = "Share of held-out rows at or below each margin. Left of zero is an error."
    if len(by_unit) > 1:
        caption += " Units do not compare."
    if len(with_margins) > MOST_CURVES:
        caption += f" Only the best {MOST_CURVES} learners are drawn."
    yield Chart(caption, [margin_panel("Held-out margins", unit, curves) for unit, curves in by_unit.items()])


def margin_panel(title: str, unit: str, curves: list[Series]) -> Panel:
    """Make the axes on which distributions of margins are drawn."""
    return Panel(title, f"{unit} margin", "share of rows at or below", curves, percent=True, zero=True)


def _imbalance(summary: DatasetSummary) -> Iterator[str]:
    name, rows = max(summary.classes.items(), key=lambda item: item[1])
    if summary.metric == "error" and rows >= _IMBALANCED * summary.rows:
        balanced = [
            f"{result.learner} {numbers.percent(result.balanced_error)}"
            for result in summary.results
            if result.balanced_error is not None
        ]
        yield (
            f"{rows / summary.rows:.0%} of rows are {name}, so a low error is easy. Balanced error weighs "
            f"each class alike: {listed(balanced)}. --metric balanced tunes and judges by it."
        )


def _untuned(summary: DatasetSummary) -> Iterator[str]:
    ran = [result for result in summary.results if result.status == "ok" and not result.baseline]
    if 0 < len(untuned := [result.learner for result in ran if not result.params]) < len(ran):
        yield f"Not tuned, having no grid or every parameter set: {listed(untuned)}."


def learner_notes(summary: DatasetSummary) -> Iterator[str]:
    """List what a reader should know of how each learner ran."""
    for result in summary.results:
        name = result.learner
        converged = result.facts.get(Fact.CONVERGED, [])
        if stuck := converged.count(False):
            yield f"{name} did not converge{_in_fits(stuck, len(converged))}."
        own = [note for note in dict.fromkeys(result.facts.get(Fact.NOTE, [])) if note][:2]
        yield from (f"{name}: {note}" for note in [*result.notes[:5], *own])
        if result.disagreements:
            rows = counted(result.disagreements, "held-out row")
            yield f"{name}: predictions and margins disagree on {rows}. Its error comes from its predictions."
        for reason, fits in list(result.no_margins.items())[:2]:
            if not result.baseline:
                some = f" in {counted(fits, 'fit')}" if result.test_margins else ""
                yield f"{name} has no margins{some}: {reason}."


def _in_fits(some: int, fits: int) -> str:
    return f" in {some} of {fits} fits" if fits > 1 else ""
