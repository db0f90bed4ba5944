"""The detailed view of one dataset: each learner's errors, margins, choices and facts."""

import statistics
from collections import Counter
from collections.abc import Iterator

from marginlab.analysis.margins import QUANTILE_LEVELS
from marginlab.commands.compare.curves import curve_charts
from marginlab.commands.compare.headline import metric_name
from marginlab.commands.compare.margins import margin_panel
from marginlab.commands.compare.rows import labels_to_check, surest_rows
from marginlab.engine.record import DatasetRecord
from marginlab.engine.results import DatasetSummary, Distribution, Result
from marginlab.plugin.contract import Plain
from marginlab.plugin.metrics import make_metric
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Notes, Section, Series, Table, Text, Verbatim
from marginlab.words import counted

_QUANTILES = {"least": 0, "10%": 5, "20%": 10, "median": 25, "80%": 40, "largest": 50}
_LARGEST_CONFUSION = 12


def details(summary: DatasetSummary, data: DatasetRecord) -> Iterator[Block]:
    """Give the blocks that --details adds after the first screen."""
    if charts := list(curve_charts(summary, data)):
        yield Section("Scores and probabilities", charts)
    yield from surest_rows(summary)
    yield from labels_to_check(summary, data, folded=True)
    blanks = Text(
        "A metric is left out where the scores that it needs were not given or not recorded.", "faint"
    )
    yield Section("Metrics and time", [_metrics(summary, data), blanks], folded=True)
    yield from _contrasts(summary)
    for result in summary.results:
        if not result.baseline:
            gist = result.status if result.status != "ok" else f"no {summary.metric_title}"
            if result.score is not None:
                gist = f"{metric_name(summary)} {numbers.score(result.score, summary.percent)}"
            yield Section(result.learner, list(_learner(result, data.classes)), folded=True, summary=gist)


def _metrics(summary: DatasetSummary, data: DatasetRecord) -> Table:
    """Tabulate every metric that some learner has, with a column for each learner."""
    ran = [result for result in summary.results if result.status == "ok"]
    trained = ["" if each.train_error is None else numbers.percent(each.train_error) for each in ran]
    rows = [["training error", *trained]]
    for name in dict.fromkeys(name for each in ran for name in each.metrics):
        values = [result.metrics[name] for result in ran]
        if any(value is not None for value, r in zip(values, ran, strict=True) if not r.baseline):
            metric = make_metric(name, data.task)
            shown = ("" if value is None else numbers.score(value, metric.percent) for value in values)
            rows.append(["test error" if name == "error" else metric.title, *shown])
    rows.append(["seconds", *(f"{result.seconds:.1f}" for result in ran)])
    return Table(["metric", *(result.learner for result in ran)], "l" + "r" * len(ran), rows)


def _contrasts(summary: DatasetSummary) -> Iterator[Block]:
    contrasts = {result.learner: result.against_lowest for result in summary.results if result.against_lowest}
    if not contrasts:
        return
    scale, form, unit, region = (
        (100, "z.1f", " in points", "a point") if summary.percent else (1, "z.3f", "", "0.01")
    )
    caption = (
        f"The difference in {summary.metric_title}{unit}, and the chances that the learner is better by over "
        f"{region}, within that, or worse. Each row is one pair alone, whereas the verdict allows for the "
        "number of learners."
    )
    rows = [
        [
            name,
            format(scale * each.difference, form),
            " to ".join(format(scale * end, form) for end in each.interval),
            numbers.p_cell(each.p),
            *(
                f"{chance:.0%}"
                for chance in (each.chance_better, each.chance_within_a_point, each.chance_worse)
            ),
        ]
        for name, each in contrasts.items()
    ]
    table = Table(
        ["learner", "difference", "95% interval", "p", "better", "within", "worse"], "lrrrrrr", rows
    )
    best = next(iter(contrasts.values())).against
    yield Section(f"Against {best}", [Text(caption, "faint"), table], folded=True)


def _learner(result: Result, classes: list[str]) -> Iterator[Block]:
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
    tally = [
        numbers.value(value) + (f" ({counted(fits, 'fit')})" if len(values) > 1 else "")
        for value, fits in Counter(values).most_common()
    ]
    edge = f"; at an end of the grid{f' in {on_edge}' if len(values) > 1 else ''}" if on_edge else ""
    return ", ".join(tally) + edge


def _typical(values: list[Plain]) -> str:
    """Write a number's median and range over the fits, or how often each other value came up."""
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
    curves = [
        Series(side, each.quantiles, QUANTILE_LEVELS.tolist(), colour_of=result.learner)
        for side, each in sides.items()
    ]
    yield Chart("", [margin_panel(result.learner, f"{result.margin_unit} margin", curves)])


def _classes(result: Result, classes: list[str]) -> Iterator[Block]:
    """Tabulate each class's results, and the confusion matrix or, of many classes, the commonest mistakes."""
    whole = len(classes) <= _LARGEST_CONFUSION
    margins = [each for each in (result.train_margins, result.test_margins) if each]
    by_class, confusion, predicted = [], [], [sum(column) for column in zip(*result.confusion, strict=True)]
    for label, (name, counts) in enumerate(zip(classes, result.confusion, strict=True)):
        if not sum(counts):
            continue
        medians = [numbers.margin(m.class_medians[name]) if name in m.class_medians else "" for m in margins]
        most, taken_for = max((count, classes[other]) for other, count in enumerate(counts) if other != label)
        mistake = [] if whole else [f"{taken_for} ({most:,})" if most else ""]
        precision = numbers.percent(counts[label] / predicted[label]) if predicted[label] else ""
        by_class.append([name, numbers.percent(counts[label] / sum(counts)), precision, *medians, *mistake])
        confusion.append([name, *(f"{count:,}" for count in counts)])
    columns = ["class", "recall", "precision", *(["training median", "held-out median"] if margins else [])]
    align = "l" + "r" * (len(columns) - 1)
    if whole:
        yield Table(columns, align, by_class)
        yield Table(["true \\ predicted", *classes], "l" + "r" * len(classes), confusion)
    else:
        yield Table([*columns, "most often taken for"], align + "l", by_class)
