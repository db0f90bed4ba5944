"""The chart on which all learners' margins compare, and what it shows, in words."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS
from marginlab.analysis.odds import SURE
from marginlab.commands.compare.conclusion import best_first
from marginlab.engine.record import DatasetRecord
from marginlab.engine.results import DatasetSummary, LogOdds, Result
from marginlab.plugin.contract import Fact
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Panel, Series, Text
from marginlab.words import counted, listed

MOST_CURVES = 6
_FARTHEST = 8.0  # Odds of 3,000 to 1. The few rows beyond would squeeze the rest of the chart.


def margin_blocks(summary: DatasetSummary, data: DatasetRecord) -> Iterator[Block]:
    """Draw the best few learners' margins, with a panel for each class if one is rare, and read them."""
    ranked = [(each.learner, each.log_odds) for each in best_first(summary) if each.log_odds]
    drawn = {
        each.learner: each.log_odds
        for each in summary.results
        if (each.learner, each.log_odds) in ranked[:MOST_CURVES]
    }

    def panel(title: str, pick: Callable[[Any], list[float]]) -> Panel:
        levels = QUANTILE_LEVELS.tolist()
        curves = [
            Series(name, np.clip(pick(odds), -_FARTHEST, _FARTHEST).tolist(), levels)
            for name, odds in drawn.items()
            if pick(odds)
        ]
        return margin_panel(title, "margin, in log-odds", curves)

    caption = "Share of held-out rows at or below each margin. Left of zero is an error"
    panels = [panel("Held-out margins", lambda odds: odds.quantiles)]
    if summary.rare:
        names = sorted(data.classes, key=lambda name: name != summary.rare)
        panels = [panel(f"Rows of class {n}", lambda odds, n=n: odds.class_quantiles.get(n)) for n in names]  # type: ignore[misc]
    is_moved = any(Fact.THRESHOLD in each.facts for each in summary.results)
    caption += (
        " at the tuned threshold." if is_moved else "." if summary.rare else ", and 3 is about 95% sure."
    )
    if len(ranked) > MOST_CURVES:
        caption += f" Only the best {MOST_CURVES} learners are drawn."
    if drawn:
        yield Chart(caption, panels, "margins")
    if sentences := list(reading(summary, data)):
        yield Text(" ".join(sentences))


def margin_panel(title: str, x_label: str, curves: list[Series]) -> Panel:
    """Make the axes on which distributions of margins are drawn."""
    return Panel(title, x_label, "share of rows at or below", curves, percent=True, zero=True)


def reading(summary: DatasetSummary, data: DatasetRecord) -> Iterator[str]:
    """Say what the best learner finds and is sure of, whom to distrust, and if labels look wrong."""
    ranked = [each for each in best_first(summary) if not each.baseline]
    if ranked and summary.rare:
        found, rows, flagged = finding(ranked[0], data)
        sought = f"{found:,} of the {rows:,} rows of class {summary.rare}"
        yield f"{ranked[0].learner} finds {sought}, by flagging {flagged:,}."
    if ranked and ranked[0].log_odds:
        yield sureness("It" if summary.rare else ranked[0].learner, ranked[0].log_odds)
    if constant := [each.learner for each in ranked if each.nearly_constant]:
        verb = "is" if len(constant) == 1 else "are"
        yield f"{listed(constant)} {verb} nearly constant, with almost the same answer for every row."
    for each in ranked:
        if (odds := each.log_odds) and odds.confidently_wrong:
            error = numbers.percent(odds.claimed_error or 0)
            claimed = f"the rows that its own scores call {SURE:.0%} sure"
            yield f"{each.learner} is confidently wrong: it errs on {error} of {claimed}."
    if summary.label_noise and (count := len(summary.suspect_labels)):
        yield f"{counted(count, 'label')} {'looks' if count == 1 else 'look'} wrong."


def sureness(name: str, odds: LogOdds) -> str:
    """Say how many rows a learner is sure of, and how often it errs on them."""
    if odds.sure_error is None:
        return f"{name} is not {SURE:.0%} sure of any row."
    errs = numbers.percent(odds.sure_error) if odds.sure_error else "none"
    share = f"{odds.sure:.0%}" if odds.sure >= 0.01 else "under 1%"
    return f"{name} is at least {SURE:.0%} sure of {share} of the rows, and errs on {errs} of those."


def finding(result: Result, data: DatasetRecord, label: int | None = None) -> tuple[int, int, int]:
    """Count, for one repeat, the rows of a class that were found, all its rows, and all that were flagged.

    By default that is the rarest class.
    """
    label = int(np.bincount(data.y).argmin()) if label is None else label
    confusion = np.array(result.confusion) / len(data.folds)
    return round(confusion[label, label]), round(confusion[label].sum()), round(confusion[:, label].sum())
