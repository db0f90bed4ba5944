"""The `size` study: learning curves, with the bounds that each size allows."""

from dataclasses import replace
from functools import partial

import numpy as np

from marginlab.analysis.claims import COIN
from marginlab.report import numbers
from marginlab.report.document import Chart, Panel, Series
from marginlab.toolkit import Answer, Dataset
from marginlab_theory.curves import Curves, error_table, series, trace
from marginlab_theory.findings import Findings, Row, Runner, size_of
from marginlab_theory.parts import Parts, divide
from marginlab_theory.trial import bound_values, bounds_trial, on_test_rows

DRAWS = 3
SIZES = 7
SMALLEST = 20
# Any other column of a row is a guarantee from training rows.
_MEASURED = "learner", "rows", "train_error", "test_error", "test_set_bound"


def size(runner: Runner, data: Dataset) -> Findings:
    """Fit each learner on more and more rows, and bound its error at each size."""
    delta = runner.options.delta
    draws = [divide(data, runner.settings, draw) for draw in range(DRAWS)]
    runner.disclose(draws[0])
    if draws[0].dependent:
        runner.caveats.append(f"No bound here is a guarantee, since {draws[0].dependent}.")
    most = min(len(case.train) for case in draws)
    sizes = np.geomspace(max(1, min(SMALLEST, most // 2)), most, SIZES).round().astype(int).tolist()
    steps = {rows: [replace(case, train=case.train[:rows]) for case in draws] for rows in sizes}
    curves = trace(runner, "rows", steps, partial(bounds_trial, delta=delta), partial(_bounds, delta=delta))
    rows = [row for curve in curves.values() for row in curve]
    table = error_table("training rows", [f"{step:,}" for step in steps], curves)
    title = f"Learning curves on {size_of(data)}"
    method = f"Mean of {DRAWS} three-way splits, {len(draws[0].test):,} test rows, {runner.method_ending()}"
    return runner.findings(title, method, [table, _chart(curves)], rows, _conclusion(curves) if rows else "")


def _bounds(draws: list[Parts], answers: list[Answer], delta: float) -> Row:
    """Average the test-set bound over the draws, and each guarantee that applied in all of them."""
    tested = [on_test_rows(each.predictions, case, delta) for each, case in zip(answers, draws, strict=True)]
    row = {"test_set_bound": float(np.array([bound.value for bound in tested]).mean())}
    for (name, kind), values in bound_values(answers).items():
        if kind == "guarantee" and not np.isnan(values).any():
            row[name] = float(values.mean())
    return row


def _tightest(row: Row) -> str | None:
    """Name the lowest guarantee from training rows, if there is any."""
    return min((name for name in row if name not in _MEASURED), key=lambda name: row[name], default=None)


def _chart(curves: Curves) -> Chart:
    """Draw the errors, the test-set bound, and each learner's tightest guarantee at the largest size."""

    def panel(title: str, y_label: str, drawn: list[Series]) -> Panel:
        return Panel(title, "training rows", y_label, drawn, log_x=True, percent=True)

    panels = [
        panel("Test error", "error", series(curves, "rows", "test_error")),
        panel("Training error", "error", series(curves, "rows", "train_error")),
        panel("Test-set bound (Clopper-Pearson)", "bound on error", series(curves, "rows", "test_set_bound")),
    ]
    tightest = []
    for label, rows in curves.items():
        if name := _tightest(rows[-1]):
            heights = np.minimum([row.get(name, np.nan) for row in rows], 1).tolist()
            sizes = [row["rows"] for row in rows]
            tightest.append(Series(f"{name}, {label}", sizes, heights, colour_of=label))
    if any(height < 1 for each in tightest for height in each.y):
        title = "Tightest guarantee from training rows"
        panels.append(panel(title, "bound on error, cut off at 100%", tightest))
    return Chart("", panels)


def _conclusion(curves: Curves) -> str:
    best = min(curves, key=lambda label: curves[label][-1]["test_error"])
    first, last = curves[best][0], curves[best][-1]
    sentence = (
        f"From {first['rows']:,} to {last['rows']:,} training rows, the test error of {best} goes from "
        f"{numbers.percent(first['test_error'])} to {numbers.percent(last['test_error'])}."
    )
    informative = [
        (row["rows"], row[name], label, name)
        for label, curve in curves.items()
        for row in curve
        if (name := _tightest(row)) and row[name] < COIN
    ]
    if not informative:
        return f"{sentence} No guarantee from training rows gets under 50%."
    rows, value, label, name = min(informative)
    which = f"{numbers.percent(value)} ({label}, {name})"
    return f"{sentence} A guarantee from training rows first gets under 50% at {rows:,} rows: {which}."
