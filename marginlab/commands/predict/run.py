"""`predict`: training the best learner on all of a dataset, and labelling new rows with it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from marginlab.analysis.margins import own
from marginlab.commands.compare.conclusion import best_first
from marginlab.commands.compare.run import Run, compare_all
from marginlab.commands.predict.report import Labelled, prediction_document
from marginlab.data.dataset import typed_labels
from marginlab.data.load import read_rows
from marginlab.engine.experiment import make_experiment
from marginlab.engine.recording import describe_dataset, make_fold
from marginlab.engine.session import Session, conduct
from marginlab.engine.trials import Trial, all_rows
from marginlab.errors import LearnerFault
from marginlab.options import require
from marginlab.plugin.learners import Learner
from marginlab.report.document import Document
from marginlab.report.outputs import Reportable

if TYPE_CHECKING:
    import pandas as pd


class Labelling(Reportable):
    """The labels that one learner gave to new rows. `print` gives the report.

    Attributes:
        learner: Its name.
        labels: Each row's predicted label, as a number or a boolean if the data's labels are such.
        comparison: The run by which the learner was chosen, or None if it was the only one named.
    """

    command, endings = "predict", (".csv", ".json", ".html", ".md")

    def __init__(self, done: Labelled, comparison: Run | None) -> None:
        self._done, self.learner, self.comparison = done, done.learner, comparison
        self.labels = typed_labels(done.data.classes)[done.fold.predictions]

    def to_frame(self) -> "pd.DataFrame":
        """Give each row's line and prediction, then the margins and probabilities that the learner has."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def members(self) -> dict[str, Any]:
        columns, fit = self._columns(), self._done.fold.fit
        values = zip(*(each.tolist() for each in columns.values()), strict=True)
        return {
            "learner": self.learner,
            "metric": self._done.data.metric,
            "params": fit.params,
            "margin_unit": fit.margin_unit,
            "comparison": self._done.summary,
            "predictions": [dict(zip(columns, row, strict=True)) for row in values],
        }

    def document(self, details: bool = False) -> Document:
        return prediction_document(self._done, details)

    def _columns(self) -> dict[str, np.ndarray]:
        said, classes = self._done.fold.as_predictions(), self._done.data.classes
        columns = {"line": self._done.rows.lines, "prediction": np.array(classes, dtype=object)[said.labels]}
        if said.margins is not None:
            columns["margin"] = own(said.margins, said.labels)
        for name, values in ("margin", said.margins), ("probability", said.probabilities):
            if values is not None:
                columns |= {f"{name}_{label}": each for label, each in zip(classes, values.T, strict=True)}
        return columns


def predict(data: Any, new: Any, learners: Any = None, **options: Any) -> Labelling:
    """Train on all of a dataset, and label new rows.

    Args:
        data: One dataset, as `compare` takes it.
        new: A file, a DataFrame or an array. It needs every feature of `data`, and no target.
        learners: As `compare` takes them. Unless there is just one, they are compared and the best is used.
        options: Those of `compare`.

    Returns:
        The labels, in `.labels` and `.to_frame()`.

    Raises:
        InputError: If an input cannot be used.
        LearnerFault: If no learner could be trained.
    """
    inputs = [Path(new).expanduser()] if isinstance(new, str | Path) else []
    return conduct(make_experiment(data, learners, **options), Labelling, partial(_label, new), inputs=inputs)


def _label(new: Any, session: Session) -> Labelling:
    """Read the new rows first, so that a mistake in them costs no wait."""
    require(len(session.datasets) == 1, "predict trains on one dataset. Name a single file.")
    (data,), learners, settings = session.datasets, session.experiment.learners, session.experiment.settings
    rows, splits = read_rows(data.schema, new), session.cases[0][0].splits
    comparison = compare_all(session) if sum(not each.baseline for each in learners) > 1 else None
    learner = _best(comparison, learners) if comparison else learners[0]
    case = replace(all_rows(replace(data, features=rows.features), splits, settings), new=rows.X)
    (outcome,) = session.run([Trial(learner, case)])
    assert outcome
    if outcome.status != "ok":
        raise LearnerFault(f"{learner.label} failed: {outcome.message}")
    fold = make_fold(outcome, np.arange(len(rows.lines)))
    record = comparison.record.datasets[0] if comparison else describe_dataset(data, splits, [], settings)
    summary = comparison.datasets[0] if comparison else None
    return Labelling(Labelled(learner.label, fold, rows, record, settings, summary), comparison)


def _best(comparison: Run, learners: Sequence[Learner]) -> Learner:
    """Take the learner with the best score. If none ran, the error is that of the first."""
    summary = comparison.datasets[0]
    ran = [result.learner for result in best_first(summary) if not result.baseline]
    if not ran:
        raise LearnerFault(f"No learner ran. {summary.results[0].learner}: {summary.results[0].message}")
    return next(learner for learner in learners if learner.label == ran[0])
