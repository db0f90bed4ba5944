"""The `noise` study: error and margins as training labels are flipped. Test labels stay clean."""

from dataclasses import replace
from functools import partial

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, own
from marginlab.report import numbers
from marginlab.report.document import Chart, Panel, Series
from marginlab.toolkit import Answer, Case, Dataset, Trial
from marginlab_theory.curves import Curves, error_table, series, trace
from marginlab_theory.findings import Findings, Row, Runner, held_out_labels, size_of

SHARES = 0.0, 0.05, 0.1, 0.2, 0.3, 0.4
_QUOTED = SHARES.index(0.2)


def noise(runner: Runner, data: Dataset) -> Findings:
    """Cross-validate each learner at each level of noise."""
    folds = runner.cross_validation(data)
    steps = {share: [flip(case, share) for case in folds] for share in SHARES}
    curves = trace(runner, "flipped", steps, Trial, _median_margins)
    rows = [row for curve in curves.values() for row in curve]
    table = error_table("labels flipped", [f"{share:.0%}" for share in SHARES], curves)
    title = f"Label noise on {size_of(data)}"
    method = f"{folds[0].splits.sentence}, {runner.method_ending()}"
    return runner.findings(title, method, [table, _chart(curves)], rows, _conclusion(curves) if rows else "")


def flip(case: Case, share: float) -> Case:
    """Give a share of the training rows another class. A larger share flips the same rows, and more."""
    rng, y = np.random.default_rng(case.seed), case.data.y.copy()
    present, codes = np.unique(y[case.train], return_inverse=True)
    order, shifts = rng.permutation(len(codes)), rng.integers(1, max(2, len(present)), len(codes))
    rows = order[: round(share * len(codes))]
    y[case.train[rows]] = present[(codes[rows] + shifts[rows]) % len(present)]
    return replace(case, data=replace(case.data, y=y))


def _median_margins(folds: list[Case], answers: list[Answer]) -> Row:
    """Find the median margins, if every fold has margins in the same unit."""
    units = {answer.fit.margin_unit for answer in answers}
    if len(units) > 1 or None in units:
        return {"margin_unit": None, "median_train_margin": None, "median_test_margin": None}
    held_out = own(np.concatenate([answer.class_margins for answer in answers]), held_out_labels(folds))
    trained = [answer.fit.train_margins[len(QUANTILE_LEVELS) // 2] for answer in answers]
    return {
        "margin_unit": units.pop(),
        "median_train_margin": float(np.mean(trained)),
        "median_test_margin": float(np.nanmedian(held_out)),
    }


def _chart(curves: Curves) -> Chart:
    """Draw the errors, and a panel for each unit of margin, since units cannot be compared."""
    panel = partial(Panel, x_label="training labels flipped", percent_x=True)
    tested = series(curves, "flipped", "test_error")
    trained = [*series(curves, "flipped", "train_error"), Series("share flipped", SHARES, SHARES, "guide")]
    panels = [
        panel("Clean test rows", y_label="test error", series=tested, percent=True),
        panel("Noisy training rows", y_label="training error", series=trained, percent=True),
    ]
    by_unit: dict[str, Curves] = {}
    for label, rows in curves.items():
        for row in rows:
            if row["margin_unit"]:
                by_unit.setdefault(row["margin_unit"], {}).setdefault(label, []).append(row)
    zero = Series("", SHARES, [0] * len(SHARES), "guide")
    for unit, its_curves in by_unit.items():
        medians = [zero, *series(its_curves, "flipped", "median_test_margin")]
        panels.append(panel(f"{unit.capitalize()} margins", y_label="held-out median", series=medians))
    return Chart("A training error below the share flipped means that wrong labels were learnt.", panels)


def _conclusion(curves: Curves) -> str:
    rises, changes = {}, {}
    for label, rows in curves.items():
        clean, noisy = rows[0]["test_error"], rows[_QUOTED]["test_error"]
        rises[label] = noisy - clean
        changes[label] = f"from {numbers.percent(clean)} to {numbers.percent(noisy)}"
    ranked = sorted(rises, key=lambda label: rises[label])
    least, most = ranked[0], ranked[-1]
    start = f"With {SHARES[_QUOTED]:.0%} of training labels flipped, test error"
    if most == least:
        return f"{start} goes {changes[most]} for {most}."
    return f"{start} suffers most for {most} ({changes[most]}) and least for {least} ({changes[least]})."
