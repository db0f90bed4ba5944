"""What the `noise` and `size` studies share: every learner's errors at each of several steps."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from marginlab.report import numbers
from marginlab.report.document import Series, Table
from marginlab.toolkit import Answer, Case, Learner, Trial
from marginlab_theory.findings import Row, Runner, held_out_labels

# Each learner's rows of the tidy table, one for each step.
Curves = dict[str, list[Row]]
C = TypeVar("C", bound=Case)


def trace(
    runner: Runner,
    column: str,
    steps: dict[float, list[C]],
    make_trial: Callable[[Learner, C], Trial],
    measure_more: Callable[[list[C], list[Answer]], Row],
) -> Curves:
    """Make a row for each learner and step: the step under `column`, the errors on its cases, and more."""
    trials = [
        make_trial(each, case) for cases in steps.values() for case in cases for each in runner.learners
    ]
    curves: Curves = {}
    for label, waiting in runner.run(trials).items():
        for step, cases in steps.items():
            answers = [waiting.pop(0) for _ in cases]
            predictions = np.concatenate([answer.predictions for answer in answers])
            row = {
                "learner": label,
                column: step,
                "train_error": float(np.mean([answer.fit.train_error for answer in answers])),
                "test_error": float(np.mean(predictions != held_out_labels(cases))),
            }
            curves.setdefault(label, []).append(row | measure_more(cases, answers))
    return curves


def series(curves: Curves, x: str, y: str) -> list[Series]:
    """Plot one column against another, for each learner."""
    return [
        Series(label, [row[x] for row in rows], [row[y] for row in rows]) for label, rows in curves.items()
    ]


def error_table(by: str, steps: Sequence[str], curves: Curves) -> Table:
    """Lay out each learner's test error at each step."""
    cells = [[label, *(numbers.percent(row["test_error"]) for row in rows)] for label, rows in curves.items()]
    return Table([f"test error, by {by}", *steps], "l" + "r" * len(steps), cells)
