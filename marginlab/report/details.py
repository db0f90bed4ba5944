"""The detailed view of one dataset: each learner's errors, margins, choices and facts."""

import statistics
from collections import Counter
from collections.abc import Iterator

from marginlab.analysis.margins import QUANTILE_LEVELS
from marginlab.plugin.contract import Plain
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Heading, Notes, Series, Table, Text, Verbatim
from marginlab.report.headline import margin_panel
from marginlab.results.record import DatasetRecord
from marginlab.results.summary import DatasetSummary, Distribution, Result

_QUANTILES = {"least": 0, "10%": 5, "20%": 10, "median": 25, "80%": 40, "largest": 50}
_LARGEST_CONFUSION = 12
_MOST_HARD_ROWS = 50


def details(summary: DatasetSummary, data: DatasetRecord) -> Iterator[Block]:
    yield Heading("Errors and time", 2)
    yield _errors(summary)
    yield from _chances(summary)
    for result in summary.results:
        if not result.baseline:
            yield from _learner(result, data.classes)
    yield from _hard_rows(summary, data)


def _errors(summary: DatasetSummary) -> Table:
    rows = [
        [
            result.learner,
            *(numbers.percent(e or 0.0) for e in (result.train_error, result.error, result.balanced_error)),
            f"{result.seconds:.1f}",
        ]
        for result in summary.results
        if result.status == "ok"
    ]
    return Table(["learner", "training error", "test error", "balanced error", "seconds"], "lrrrr", rows)


def _chances(summary: DatasetSummary) -> Iterator[Block]:
    contrasts = [
        (result.learner, result.against_lowest) for result in summary.results if result.against_lowest
    ]
    if not contrasts:
        return
    yield Heading(f"Against {contrasts[0][1].against}", 2)
    yield Text(
        "Extra error in points, and the Bayesian correlated test's chances that the learner is better by "
        "over "
        "a point, within a point, or worse. Only p allows for the number of learners.",
        "faint",
    )
    rows = [
        [
            name,
            f"{100 * each.difference:.1f}",
            f"{100 * each.interval[0]:.1f} to {100 * each.interval[1]:.1f}",
            numbers.p_cell(each.p),
            *(
                f"{chance:.0%}"
                for chance in (each.chance_better, each.chance_within_a_point, each.chance_worse)
            ),
        ]
        for name, each in contrasts
    ]
    yield Table(["learner", "extra", "95% interval", "p", "better", "within", "worse"], "lrrrrrr", rows)


def _learner(result: Result, classes: list[str]) -> Iterator[Block]:
    yield Heading(result.learner, 2)
    if result.status != "ok":
        yield Text(f"{result.status}: {result.message}", "bad")
    chosen = [
        f"chosen {name}: {_choices(values, result.edges.get(name, 0))}"
        for name, values in result.params.items()
    ]
    facts = [f"{name}: {_typical(values)}" for name, values in result.facts.items()]
    if chosen or facts:
        yield Notes([*chosen, *facts])
    if result.train_margins and result.test_margins:
        yield from _margins(result, result.train_margins, result.test_margins)
    if result.confusion:
        yield from _classes(result, classes)
    if result.output.strip():
        yield Text("Its output began:", "faint")
        yield Verbatim("\n".join(result.output.strip().splitlines()[:20]))


def _choices(values: list[Plain], on_edge: int) -> str:
    counted = [
        numbers.value(value) + (f" ({numbers.count(fits, 'fit')})" if len(values) > 1 else "")
        for value, fits in Counter(values).most_common()
    ]
    edge = f"; at an end of the grid{f' in {on_edge}' if len(values) > 1 else ''}" if on_edge else ""
    return ", ".join(counted) + edge


def _typical(values: list[Plain]) -> str:
    """A number's median and range over the fits, or how often each other value came up."""
    measured = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    if len(set(values)) == 1:
        return numbers.value(values[0])
    if len(measured) < len(values):
        return _choices(values, 0)
    low, middle, high = map(numbers.value, (min(measured), statistics.median_low(measured), max(measured)))
    return f"{middle} (from {low} to {high})"


def _margins(result: Result, train: Distribution, test: Distribution) -> Iterator[Block]:
    sides = {"training": train, "held-out": test}
    rows = [
        [side, *(numbers.margin(each.quantiles[i]) for i in _QUANTILES.values())]
        for side, each in sides.items()
    ]
    yield Table([f"{result.margin_unit} margin", *_QUANTILES], "l" + "r" * len(_QUANTILES), rows)
    curves = [Series(side, each.quantiles, QUANTILE_LEVELS.tolist()) for side, each in sides.items()]
    yield Chart("", [margin_panel(result.learner, str(result.margin_unit), curves)])


def _classes(result: Result, classes: list[str]) -> Iterator[Block]:
    """With many classes, each one's commonest mistake says more than a matrix would."""
    whole = len(classes) <= _LARGEST_CONFUSION
    margins = [each for each in (result.train_margins, result.test_margins) if each]
    by_class, confusion = [], []
    for label, (name, counts) in enumerate(zip(classes, result.confusion, strict=True)):
        if not sum(counts):
            continue
        medians = [numbers.margin(m.class_medians[name]) if name in m.class_medians else "" for m in margins]
        most, taken_for = max((count, classes[other]) for other, count in enumerate(counts) if other != label)
        mistake = [] if whole else [f"{taken_for} ({most:,})" if most else ""]
        by_class.append([name, numbers.percent(1 - counts[label] / sum(counts)), *medians, *mistake])
        confusion.append([name, *(f"{count:,}" for count in counts)])
    columns = ["class", "error", *(["training median", "held-out median"] if margins else [])]
    align = "l" + "r" * (len(columns) - 1)
    if whole:
        yield Table(columns, align, by_class)
        yield Table(["true \\ predicted", *classes], "l" + "r" * len(classes), confusion)
    else:
        yield Table([*columns, "most often taken for"], align + "l", by_class)


def _hard_rows(summary: DatasetSummary, data: DatasetRecord) -> Iterator[Block]:
    if not summary.hard_rows:
        return
    yield Heading("Rows that every learner gets wrong", 2)
    in_file = bool(data.files and data.lines)
    where = f"by their line in {data.files[-1]}" if in_file else "counted from 1"
    more = (
        f" These are the first {_MOST_HARD_ROWS}; JSON has all."
        if len(summary.hard_rows) > _MOST_HARD_ROWS
        else ""
    )
    yield Text(f"{numbers.count(len(summary.hard_rows), 'row')}, {where}. Check their labels.{more}", "faint")
    rows = [
        [str(row.line), row.label, ", ".join(row.predicted)] for row in summary.hard_rows[:_MOST_HARD_ROWS]
    ]
    yield Table(["line" if in_file else "row", "label", "predicted"], "rll", rows)
