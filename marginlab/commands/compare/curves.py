"""The ROC, precision-recall and calibration charts of one dataset."""

from collections.abc import Iterator

import numpy as np

from marginlab.analysis.curves import GRID, calibration_curve, ranking_curves
from marginlab.commands.compare.conclusion import best_first
from marginlab.commands.compare.margins import MOST_CURVES
from marginlab.engine.record import DatasetRecord
from marginlab.engine.results import DatasetSummary
from marginlab.engine.summary import usable_predictions
from marginlab.report.document import Chart, Panel, Series


def curve_charts(summary: DatasetSummary, data: DatasetRecord) -> Iterator[Chart]:
    """Draw the first repeat of the best few learners that have scores or probabilities."""
    held, positive = data.held, data.task.positive
    shown = [result.learner for result in best_first(summary) if not result.baseline][:MOST_CURVES]
    labels = range(len(data.classes)) if positive is None else [positive]
    folds = [np.flatnonzero(held.folds[0] == fold) for fold in range(held.fold_count)]
    parts = [(rows, k) for rows in folds for k in labels if 0 < np.mean(held.y[rows] == k) < 1]
    rocs, precisions, calibrations = [], [], []
    for learner in (each for each in data.learners if each.label in shown):
        said = usable_predictions(data, learner)[0]
        if said.margins is not None and parts:
            curves = [ranking_curves(said.margins[rows, k], held.y[rows] == k) for rows, k in parts]
            roc, precision = np.mean(curves, axis=0).tolist()
            rocs.append(Series(learner.label, [0, *GRID.tolist()], [0, *roc]))
            precisions.append(Series(learner.label, GRID.tolist(), precision))
        if said.probabilities is not None:
            claimed = said.probabilities.argmax(axis=1) if positive is None else positive
            x, y = calibration_curve(said.probabilities[np.arange(len(held.y)), claimed], held.y == claimed)
            calibrations.append(Series(learner.label, x.tolist(), y.tolist()))
    sought = "each class against the rest" if positive is None else f"class {data.classes[positive]}"
    if rocs:
        share = float(np.mean([np.mean(held.y[rows] == k) for rows, k in parts]))
        panels = [
            _panel("ROC", "false positive rate", "true positive rate", rocs, "chance", (0, 1), (0, 1)),
            _panel("Precision-recall", "recall", "precision", precisions, "chance", (0, 1), (share, share)),
        ]
        yield Chart(
            f"Finding {sought}{', averaged over folds' if len(folds) > 1 else ''}. Higher is better.", panels
        )
    if calibrations:
        ends = min(min(each.x) for each in calibrations), max(max(each.x) for each in calibrations)
        panel = _panel(
            "Calibration", "stated probability", "share that came true", calibrations, "ideal", ends, ends
        )
        subject = "the likeliest class" if positive is None else sought
        yield Chart(f"The probability given to {subject}, against how often it was right.", [panel])


def _panel(
    title: str, x_label: str, y_label: str, series: list[Series], guide: str, *line: tuple[float, float]
) -> Panel:
    guided = [*series, Series(guide, line[0], line[1], "guide")]
    return Panel(title, x_label, y_label, guided, percent=True, percent_x=True)
