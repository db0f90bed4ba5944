"""The `size` study: learning curves, with the bounds that each size allows."""

from dataclasses import dataclass, replace

import numpy as np

from marginlab.analysis.claims import COIN
from marginlab.report import numbers
from marginlab.report.document import Chart, Panel, Series
from marginlab.toolkit import Answer, Case, Dataset
from marginlab_theory.catalogue import Confidence
from marginlab_theory.findings import Findings, Row, Runner, error, error_table, size_of
from marginlab_theory.parts import divide, parts_of
from marginlab_theory.trial import bounds_trial, on_test_rows

DRAWS = 3
SIZES = 7
SMALLEST = 20


@dataclass(frozen=True)
class AtSize:
    """One learner at one size, averaged over the draws. `guarantees` are those that applied in all."""

    rows: int
    train_error: float
    test_error: float
    test_set_bound: float
    guarantees: dict[str, float]


def size(runner: Runner, data: Dataset, confidence: Confidence) -> Findings:
    """Fit each learner on more and more rows, and bound its error at each size."""
    delta = confidence.delta
    draws = [divide(data, runner.settings, draw) for draw in range(DRAWS)]
    runner.disclose(draws[0].splits)
    if dependent := parts_of(draws[0]).dependent:
        runner.caveats.append(f"No bound here is a guarantee, since {dependent}.")
    most = min(len(case.train) for case in draws)
    sizes = np.unique(
        np.geomspace(max(1, min(SMALLEST, most // 2)), most, SIZES).round().astype(int)
    ).tolist()
    cases = [replace(case, train=case.train[:rows]) for rows in sizes for case in draws]
    curves = {
        label: [
            _point(trials[at : at + DRAWS], cases[at : at + DRAWS], delta)
            for at in range(0, len(cases), DRAWS)
        ]
        for label, trials in runner.run(
            [bounds_trial(each, case, delta) for case in cases for each in runner.learners]
        ).items()
    }
    rows: list[Row] = [
        {
            "learner": label,
            **{key: value for key, value in vars(p).items() if key != "guarantees"},
            **p.guarantees,
        }
        for label, curve in curves.items()
        for p in curve
    ]
    table = error_table("training rows", [f"{rows:,}" for rows in sizes], curves)
    method = (
        f"Mean of {DRAWS} three-way splits, {len(draws[0].test):,} test rows, {runner.method_ending(delta)}"
    )
    conclusion = _conclusion(curves) if curves else ""
    return runner.findings(
        f"Learning curves on {size_of(data)}", method, [table, _chart(curves, sizes)], rows, conclusion
    )


def _point(trials: list[Answer], draws: list[Case], delta: float) -> AtSize:
    tested = [(trial.predictions, case) for trial, case in zip(trials, draws, strict=True)]
    values: dict[str, list[float]] = {}
    for bound in (bound for trial in trials for bound in trial.extra or ()):
        if bound.kind == "guarantee" and bound.value is not None:
            values.setdefault(bound.name, []).append(bound.value)
    return AtSize(
        len(draws[0].train),
        float(np.mean([trial.fit.train_error or 0 for trial in trials])),
        float(np.mean([error(predictions, case.data.y[case.test]) for predictions, case in tested])),
        float(np.mean([on_test_rows(each, case, delta).value or 1.0 for each, case in tested])),
        {name: float(np.mean(each)) for name, each in values.items() if len(each) == len(trials)},
    )


def _tightest(point: AtSize) -> str | None:
    return min(point.guarantees, key=point.guarantees.__getitem__, default=None)


def _chart(curves: dict[str, list[AtSize]], sizes: list[int]) -> Chart:
    """Draw the errors, the test-set bound, and each learner's tightest guarantee at the largest size."""

    def panel(title: str, y_label: str, series: list[Series]) -> Panel:
        return Panel(title, "training rows", y_label, series, log_x=True, percent=True)

    def each(name: str) -> list[Series]:
        return [Series(label, sizes, [getattr(p, name) for p in curve]) for label, curve in curves.items()]

    guarantees = []
    for label, curve in curves.items():
        if name := _tightest(curve[-1]):
            heights = np.minimum([point.guarantees.get(name, np.nan) for point in curve], 1)
            guarantees.append(Series(f"{name}, {label}", sizes, heights.tolist(), colour_of=label))
    panels = [
        panel("Test error", "error", each("test_error")),
        panel("Training error", "error", each("train_error")),
        panel("Test-set bound (Clopper-Pearson)", "bound on error", each("test_set_bound")),
        panel("Tightest guarantee from training rows", "bound on error, cut off at 100%", guarantees),
    ]
    says_something = any(height < 1 for series in guarantees for height in series.y)
    return Chart("", panels if says_something else panels[:-1])


def _conclusion(curves: dict[str, list[AtSize]]) -> str:
    best = min(curves, key=lambda label: curves[label][-1].test_error)
    first, last = curves[best][0], curves[best][-1]
    sentence = (
        f"From {first.rows:,} to {last.rows:,} training rows, the test error of {best} goes from "
        f"{numbers.percent(first.test_error)} to {numbers.percent(last.test_error)}."
    )
    informative = [
        (point.rows, point.guarantees[name], label, name)
        for label, curve in curves.items()
        for point in curve
        if (name := _tightest(point)) and point.guarantees[name] < COIN
    ]
    if not informative:
        return f"{sentence} No guarantee from training rows gets under 50%."
    rows, value, label, name = min(informative)
    which = f"{numbers.percent(value)} ({label}, {name})"
    return f"{sentence} A guarantee from training rows first gets under 50% at {rows:,} rows: {which}."
