"""`bounds`: each learner's test error beside every bound that applies to it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from marginlab.analysis.bounds import DELTA
from marginlab.analysis.claims import Bound
from marginlab.cli.options import SHARED
from marginlab.options import keywords
from marginlab.report.document import Document
from marginlab.report.outputs import Reportable
from marginlab.toolkit import (
    Learner,
    Session,
    Settings,
    conduct,
    describe_dataset,
    make_experiment,
    make_fold,
    reopen,
    summarise,
    versions,
)
from marginlab_theory.bounds_report import BoundedDataset, BoundedResult, bounds_document
from marginlab_theory.catalogue import Confidence
from marginlab_theory.parts import Parts, divide
from marginlab_theory.trial import bounds_trial, on_test_rows


@dataclass(repr=False, eq=False)
class BoundsRun(Reportable):
    """What `marginlab.bounds` returns: errors and bounds, in every output format.

    Attributes:
        datasets: One for each dataset. `datasets[i].results[j].bounds` has the same names as the JSON.
    """

    delta: float
    protocol: Settings
    versions: dict[str, str]
    datasets: list[BoundedDataset]
    command = "bounds"

    def __post_init__(self) -> None:
        if not self.datasets:
            raise ValueError("it holds no datasets")

    @classmethod
    def load(cls, path: str | Path) -> "BoundsRun":
        """Read a saved JSON file."""
        return reopen(path, cls, lambda run: run)

    @property
    def succeeded(self) -> bool:
        return any(r.status == "ok" and not r.baseline for data in self.datasets for r in data.results)

    def document(self, details: bool = False) -> Document:
        return bounds_document(self.datasets, self.protocol, self.delta)

    def members(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def records(self) -> Iterable[dict[str, Any]]:
        """Give a row for each bound, or one for a learner that failed."""
        return (
            {"dataset": data.name, "learner": result.learner, "status": result.status}
            | {"error": result.error, "train_error": result.train_error, "bound": bound.name}
            | {name: getattr(bound, name) for name in ("value", "kind", "reason", "measured", "unit")}
            for data in self.datasets
            for result in data.results
            for bound in result.bounds or [Bound("", None, result.message or "")]
        )


@keywords(*SHARED, without=("folds", "repeats", "against"))
def bounds(
    data: Any, learners: Any = None, *, delta: float = DELTA, set_aside: bool = True, **options: Any
) -> BoundsRun:
    """Measure each learner's test error, and compute every bound that applies to it.

    Args:
        data, learners, options: As `compare` takes them, but for `folds` and `repeats`.
        delta: The chance that a guarantee fails.
        set_aside: If False, the training rows fix scaling and tuning too, and their bounds are estimates.

    Returns:
        The errors and bounds. Print it, or `save` it in any format.
    """
    experiment = make_experiment(data, learners, without=("folds", "repeats", "against"), **options)
    return conduct(experiment, BoundsRun, partial(_measure, Confidence(delta).delta, set_aside), [__name__])


def _measure(delta: float, set_aside: bool, session: Session) -> BoundsRun:
    """Divide each dataset three ways, and run one trial of each learner on it."""
    learners, settings = session.experiment.learners, session.experiment.settings
    if settings.metric == "auto":  # Every bound limits the error.
        settings = replace(settings, metric="error")
    cases = [divide(data, settings, set_aside=set_aside) for data in session.datasets]
    trials = [bounds_trial(each, case, delta, on_training=True) for case in cases for each in learners]
    outcomes = iter(session.run(trials))
    summaries = [_summary(case, learners, [next(outcomes) for _ in learners], delta) for case in cases]
    return BoundsRun(delta, settings, versions(), summaries)


def _summary(case: Parts, learners: list[Learner], outcomes: list[Any], delta: float) -> BoundedDataset:
    """Summarise the errors as `compare` does, and add the bounds."""
    record, claims = describe_dataset(case.data, case.splits, learners, case.settings), []
    for outcome, results in zip(outcomes, record.learners, strict=True):
        results.folds[0] = make_fold(outcome, np.argsort(case.test))
        answer = outcome.value
        claims.append((on_test_rows(answer.predictions, case, delta), *answer.extra) if answer else ())
    summary = summarise(record)
    bounded = [BoundedResult(**vars(r), bounds=each) for r, each in zip(summary.results, claims, strict=True)]
    return BoundedDataset(
        **vars(replace(summary, results=list(bounded))),
        aside_rows=0 if case.aside is None else len(case.aside),
        train_rows=len(case.train),
        split_note=case.splits.explanation,
    )
