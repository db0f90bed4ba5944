"""`predict`: training the best learner on all of a dataset, and labelling new rows with it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from marginlab.analysis.margins import own
from marginlab.api import Run, run_and_save
from marginlab.data.dataset import typed_labels
from marginlab.data.load import read_rows
from marginlab.data.schema.apply import Rows
from marginlab.errors import InputError, LearnerFault
from marginlab.evaluation.comparison import reply_limit, run_comparison
from marginlab.evaluation.experiment import Experiment, make_experiment
from marginlab.evaluation.fold import Answer, run_fold
from marginlab.evaluation.recording import check_answer, describe_dataset
from marginlab.evaluation.splits import make_splits
from marginlab.evaluation.training import Training, texts_of, training_rows
from marginlab.execution.jobs import Job
from marginlab.execution.pool import Pool, open_pool
from marginlab.plugin.learners import Learner, modules_to_preload
from marginlab.report.conclusion import best_first
from marginlab.report.document import Document
from marginlab.report.outputs import Reportable
from marginlab.report.prediction import Labelled, prediction_document
from marginlab.results.record import Fold
from marginlab.results.runfile import to_json
from marginlab.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


class Labelling(Reportable):
    """The labels that one learner gave to new rows. `print` gives the report.

    Attributes:
        learner: Its name.
        labels: Each row's predicted label, as a number or a boolean if the data's labels are such.
        comparison: The run by which the learner was chosen, or None if it was the only one named.
    """

    endings = (".csv", ".json", ".html", ".md")

    def __init__(self, done: Labelled, comparison: Run | None) -> None:
        self._done, self.learner, self.comparison = done, done.learner, comparison
        self.labels = typed_labels(done.data.classes)[done.fold.predictions]

    def to_frame(self) -> "pd.DataFrame":
        """Give each row's line and prediction, then the margins and probabilities that the learner has."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def to_json(self) -> str:
        columns, fit = self._columns(), self._done.fold.fit
        values = zip(*(each.tolist() for each in columns.values()), strict=True)
        return to_json(
            command="predict",
            learner=self.learner,
            metric=self._done.data.metric,
            params=fit.params,
            margin_unit=fit.margin_unit,
            comparison=self._done.summary,
            predictions=[dict(zip(columns, row, strict=True)) for row in values],
        )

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


def predict(
    data: Any,
    new: Any,
    learners: Any = None,
    *,
    output: str | Path | Sequence[str | Path] = (),
    **options: Any,
) -> Labelling:
    """Train on all of a dataset, and label new rows.

    Args:
        data: One dataset, as `compare` takes it.
        new: A file, a DataFrame or an array. It needs every feature of `data`, and no target.
        learners: As `compare` takes them. Unless there is just one, they are compared and the best is used.
        output: Files to save the result in.
        options: Those of `compare`.

    Returns:
        The labels, in `.labels` and `.to_frame()`.

    Raises:
        InputError: If an input cannot be used.
        LearnerFault: If no learner could be trained.
    """
    experiment = make_experiment(data, learners, **options)
    return run_and_save(lambda paths, _: run_prediction(experiment, new, paths), output, resume=False)


def run_prediction(experiment: Experiment, new: Any, outputs: Sequence[Path]) -> Labelling:
    """Check the outputs and read the new rows first, so that a mistake in either costs no wait."""
    inputs = [*experiment.inputs(), *([Path(new).expanduser()] if isinstance(new, str | Path) else [])]
    Labelling.check_outputs(outputs, inputs)
    learners, settings, comparison = experiment.learners, experiment.settings, None
    with open_pool(experiment.resources, modules_to_preload(learners)) as pool:
        data, *others = experiment.load()
        if others:
            raise InputError("predict trains on one dataset. Name a single file.")
        rows, learner, splits = read_rows(data.schema, new), learners[0], make_splits(data, settings)
        if sum(not each.baseline for each in learners) > 1:
            comparison = Run(run_comparison([data], learners, settings, pool), [data], learners)
            record, learner = comparison.record.datasets[0], _best(comparison, learners)
        else:
            record = describe_dataset(data, splits, [], settings)
        training = training_rows(data, splits, np.arange(len(data.y)), settings)
        fold = _train_and_label(learner, training, rows, settings, pool)
    summary = comparison.datasets[0] if comparison else None
    labelling = Labelling(Labelled(learner.label, fold, rows, record, settings, summary), comparison)
    labelling.inputs = inputs
    return labelling


def _best(comparison: Run, learners: Sequence[Learner]) -> Learner:
    """Take the learner with the best score. If none ran, the error is that of the first."""
    summary = comparison.datasets[0]
    ran = [result.learner for result in best_first(summary) if not result.baseline]
    if not ran:
        raise LearnerFault(f"No learner ran. {summary.results[0].learner}: {summary.results[0].message}")
    return next(learner for learner in learners if learner.label == ran[0])


def _train_and_label(
    learner: Learner, training: Training, rows: Rows, settings: Settings, pool: Pool
) -> Fold:
    count, classes = len(rows.lines), len(training.task.classes)
    training = replace(training, texts=texts_of(rows.features))
    work = partial(run_fold, learner, training, rows.X, settings, settings.seed)
    (outcome,) = pool.map([Job(work, Answer, reply_limit(count, classes), pool.slots)])
    if outcome.status == "misuse":
        raise InputError(outcome.message)
    fold = check_answer("", outcome, classes, np.arange(count))
    if fold.status != "ok":
        raise LearnerFault(f"{learner.label} failed: {fold.message}")
    return fold
