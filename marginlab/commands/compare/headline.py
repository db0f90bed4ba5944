"""The first screen for one dataset: what was compared, the verdict, the errors and the margins."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from marginlab.commands.compare.advice import advice
from marginlab.commands.compare.conclusion import conclusion
from marginlab.commands.compare.margins import finding, margin_blocks
from marginlab.engine.record import DatasetRecord
from marginlab.engine.results import DatasetSummary, Overview, Result
from marginlab.evaluation.fitting import SAMPLED_ROWS
from marginlab.plugin.contract import Fact
from marginlab.report import numbers
from marginlab.report.document import (
    Block,
    Intervals,
    Notes,
    Table,
    Text,
    Verdict,
)
from marginlab.settings import Settings
from marginlab.words import counted, listed

_IMBALANCED = 0.8


def headline(summary: DatasetSummary, data: DatasetRecord, settings: Settings) -> Iterator[Block]:
    """Give the first screen's blocks, which follow its title."""
    method, *reasons = how_tested(summary, data, settings)
    yield method
    yield from reasons
    yield (verdict := Verdict(conclusion(summary), caveats(summary), advice(summary, data)))
    yield _table(
        summary, data, " ".join([f"{title(summary)}. {method.text}.", verdict.text, *verdict.caveats])
    )
    rows = [
        (r.learner, r.score, *r.score_interval)
        for r in summary.results
        if r.score is not None and r.score_interval
    ]
    if rows:
        name = metric_name(summary)
        yield Intervals(name[0].upper() + name[1:], f"{name}, with its 95% interval", rows, summary.percent)
    yield from margin_blocks(summary, data)
    if items := [*summary.notes, *_imbalance(summary), *_untuned(summary), *learner_notes(summary)]:
        yield Notes(items)


def how_tested(summary: DatasetSummary, data: DatasetRecord, settings: Settings) -> Iterator[Text]:
    """Give the line on the method, and then the reasons for any unusual split or metric."""
    yield Text(_method(summary, data, settings), "faint")
    if reasons := " ".join(filter(None, [data.split_note, _why_auc(summary, data, settings)])):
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
        where = "on training rows" if summary.test_rows else "inside each fold"
        parts.append(f"tuned {where}{' (a sample)' if max(data.training_sizes) > SAMPLED_ROWS else ''}")
    parts += {"standard": [], "range": ["scaled to -1..1"], "none": ["not scaled"]}[settings.scale]
    if data.metric != "error" and not _why_auc(summary, data, settings):
        costs = f" ({', '.join(settings.cost)})" if settings.cost else ""
        moved = any(Fact.THRESHOLD in result.facts for result in summary.results)
        parts.append(f"judged by {summary.metric_title}{costs}{' with tuned thresholds' if moved else ''}")
    if data.metric in ("f1", "average-precision") and summary.positive:
        parts.append(f"looking for {summary.positive}")
    return ", ".join([*parts, f"seed {settings.seed}"])


def _why_auc(summary: DatasetSummary, data: DatasetRecord, settings: Settings) -> str:
    if settings.metric != "auto" or summary.metric != "auc":
        return ""
    rows, name = min((rows, name) for name, rows in summary.classes.items())
    tuned = "Thresholds are tuned to find it. " if data.task.finds_rare else ""
    return (
        f"Judged by AUC, because only {numbers.percent(rows / summary.rows)} of rows are class {name}, so a "
        f"low error is easy. {tuned}--metric error undoes that."
    )


def _trained_on(summary: DatasetSummary) -> Iterator[str]:
    for result in summary.results:
        if sizes := result.facts.get(Fact.TRAINED_ON):
            size = f"{sizes[0]:,} rows" if isinstance(sizes[0], int) else numbers.value(sizes[0])
            yield f"{result.learner} was trained on only {size}."


def _table(summary: DatasetSummary, data: DatasetRecord, caption: str) -> Table:
    """Lay out the metric that judges, and beside it what a person would act on."""
    best = next((result.learner for result in summary.results if result.verdict == "lowest"), "")
    words = {"lowest": "lowest" if summary.lower_is_better else "highest", "undecided": "cannot tell"}
    columns: dict[str, Callable[[Result], str]] = {
        "learner": lambda r: _named(r, summary, data),
        metric_name(summary): lambda r: (
            "none" if r.score is None else numbers.score(r.score, summary.percent)
        ),
    }
    against = f"against {best if 0 < len(best) <= 12 else 'best'}"
    if not summary.no_verdict:
        columns["95% interval"] = lambda r: (
            numbers.score_range(r.score_interval, summary.percent)
            if r.score_interval and not r.baseline
            else ""
        )
        columns[against] = lambda r: words.get(r.verdict or "", r.verdict) or "not compared"
    if chosen := next((r.against.learner for r in summary.results if r.against), None):
        del columns[against]
        against = f"against {chosen if len(chosen) <= 12 else 'it'}"
        columns[against] = lambda r: words.get(r.against.standing, r.against.standing) if r.against else ""
    if summary.rare:
        columns["finds"] = lambda r: "{:,} of {:,}".format(*finding(r, data))
        columns["flags"] = lambda r: f"{finding(r, data)[2]:,} of {len(data.held.y):,}"
    else:
        other, name = ("auc", "AUC") if summary.metric == "error" else ("error", "test error")
        columns[name] = partial(_other_metric, other)
        columns["sure of"] = lambda r: f"{r.log_odds.sure:.0%}" if r.log_odds else ""

    def table(columns: dict[str, Callable[[Result], str]]) -> Table:
        ran = [result for result in summary.results if result.status == "ok"]
        shown = {name: cell for name, cell in columns.items() if name == "learner" or any(map(cell, ran))}
        rows = [
            [
                Text(cell(r), "strong" if r.learner == summary.winner and at < 2 else "")
                for at, cell in enumerate(shown.values())
            ]
            if r.status == "ok"
            else [Text(r.learner), Text(f"{r.status}: {r.message}", "bad")]
            for r in summary.results
        ]
        return Table(
            list(shown),
            "".join("l" if name in ("learner", against) else "r" for name in shown),
            rows,
            caption,
        )

    wider = columns | {
        name: partial(_other_metric, name) for name in ("recall", "precision") if name not in columns
    }
    return replace(table(columns), full=table(wider))


def _named(result: Result, summary: DatasetSummary, data: DatasetRecord) -> str:
    """Name a learner, and say what the baseline answers if that is not the commonest class."""
    answer = data.classes[int(np.sum(result.confusion, axis=0).argmax())]
    if result.baseline and summary.classes.get(answer, 0) < 0.8 * max(summary.classes.values()):
        return f"{result.learner} (always {answer})"
    return result.learner


def _other_metric(name: str, result: Result) -> str:
    value = result.metrics.get(name)
    return "" if value is None else numbers.score(value, name != "auc")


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
    ran = [
        result
        for result in summary.results
        if result.status == "ok" and not (result.baseline or result.outside)
    ]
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
