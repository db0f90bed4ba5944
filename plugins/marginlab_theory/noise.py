"""The `noise` study: error and margins as training labels are flipped. Test labels stay clean."""

from dataclasses import dataclass, replace

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, own
from marginlab.report import numbers
from marginlab.report.document import Chart, Panel, Series
from marginlab.toolkit import Answer, Case, Dataset, Trial
from marginlab_theory.findings import Findings, Row, Runner, error, error_table, size_of

PERCENTS = (0, 5, 10, 20, 30, 40)
_QUOTED = PERCENTS.index(20)


@dataclass(frozen=True)
class AtNoise:
    """One learner at one level of noise, over all the folds."""

    train_error: float
    test_error: float
    margin_unit: str | None
    median_train_margin: float | None
    median_test_margin: float | None


def noise(runner: Runner, data: Dataset) -> Findings:
    """Cross-validate each learner at each level of noise."""
    splits = runner.cross_validation(data)
    cases = [flip(case, percent / 100) for percent in PERCENTS for case in splits]
    answers = runner.run([Trial(learner, case) for case in cases for learner in runner.learners])
    curves = {
        label: [_point(each[at : at + len(splits)], splits) for at in range(0, len(each), len(splits))]
        for label, each in answers.items()
    }
    rows: list[Row] = [
        {"learner": label, "flipped": percent / 100, **vars(point)}
        for label, curve in curves.items()
        for percent, point in zip(PERCENTS, curve, strict=True)
    ]
    table = error_table("labels flipped", [f"{percent}%" for percent in PERCENTS], curves)
    title = f"Label noise on {size_of(data)}"
    method = f"{splits[0].splits.sentence}, {runner.method_ending()}"
    return runner.findings(title, method, [table, _chart(curves)], rows, _conclusion(curves))


def flip(case: Case, share: float) -> Case:
    """Give a share of the training rows another class. A larger share flips the same rows, and more."""
    rng, y = np.random.default_rng(case.seed), case.data.y.copy()
    present, codes = np.unique(y[case.train], return_inverse=True)
    order, shifts = rng.permutation(len(codes)), rng.integers(1, max(2, len(present)), len(codes))
    rows = order[: round(share * len(codes))]
    y[case.train[rows]] = present[(codes[rows] + shifts[rows]) % len(present)]
    return replace(case, data=replace(case.data, y=y))


def _point(answers: list[Answer], splits: list[Case]) -> AtNoise:
    train_error = float(np.mean([answer.fit.train_error or 0 for answer in answers]))
    labels = np.concatenate([split.data.y[split.test] for split in splits])
    test_error = error(np.concatenate([answer.predictions for answer in answers]), labels)
    units = {answer.fit.margin_unit for answer in answers}
    if len(units) > 1 or None in units:
        return AtNoise(train_error, test_error, None, None, None)
    held_out = own(np.concatenate([answer.class_margins for answer in answers]), labels)
    trained = np.mean([answer.fit.train_margins[len(QUANTILE_LEVELS) // 2] for answer in answers])
    return AtNoise(train_error, test_error, units.pop(), float(trained), float(np.nanmedian(held_out)))


def _chart(curves: dict[str, list[AtNoise]]) -> Chart:
    x = [percent / 100 for percent in PERCENTS]

    def panel(title: str, y_label: str, series: list[Series], percent: bool = True) -> Panel:
        return Panel(title, "training labels flipped", y_label, series, percent=percent, percent_x=True)

    tested = [Series(label, x, [p.test_error for p in curve]) for label, curve in curves.items()]
    trained = [Series(label, x, [p.train_error for p in curve]) for label, curve in curves.items()]
    by_unit: dict[str, list[Series]] = {}
    for label, curve in curves.items():
        for unit in {point.margin_unit for point in curve if point.margin_unit}:
            medians = [p.median_test_margin if p.margin_unit == unit else None for p in curve]
            series = by_unit.setdefault(unit, [Series("", x, [0] * len(x), "guide")])
            series.append(Series(label, x, np.array(medians, float).tolist()))
    panels = [
        panel("Clean test rows", "test error", tested),
        panel("Noisy training rows", "training error", [*trained, Series("share flipped", x, x, "guide")]),
        *(panel(f"{u.capitalize()} margins", "held-out median", each, False) for u, each in by_unit.items()),
    ]
    return Chart("A training error below the share flipped means that wrong labels were learnt.", panels)


def _conclusion(curves: dict[str, list[AtNoise]]) -> str:
    rises = sorted(curves, key=lambda label: curves[label][_QUOTED].test_error - curves[label][0].test_error)

    def change(label: str) -> str:
        clean, noisy = curves[label][0].test_error, curves[label][_QUOTED].test_error
        return f"from {numbers.percent(clean)} to {numbers.percent(noisy)}"

    start = f"With {PERCENTS[_QUOTED]}% of training labels flipped, test error"
    if len(rises) < 2:
        return "".join(f"{start} goes {change(label)} for {label}." for label in rises)
    most, least = rises[-1], rises[0]
    return f"{start} suffers most for {most} ({change(most)}) and least for {least} ({change(least)})."
