"""`predict`: training the best learner on all of a dataset, saving it, and labelling new rows."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from marginlab.commands.compare.conclusion import conclusion
from marginlab.commands.compare.headline import caveats, title
from marginlab.commands.compare.run import Run, compare_all
from marginlab.commands.predict import jobs
from marginlab.commands.predict.report import MODEL, Labelling
from marginlab.data.cells import parse_number
from marginlab.data.copies import row_keys
from marginlab.data.dataset import Feature, Schema
from marginlab.data.load import read_rows
from marginlab.data.options import Reading
from marginlab.data.schema.apply import Rows
from marginlab.engine.experiment import make_experiment
from marginlab.engine.record import DatasetRecord
from marginlab.engine.recording import describe_dataset
from marginlab.engine.session import Session, conduct
from marginlab.engine.splitting import SPLITS
from marginlab.engine.summary import overview
from marginlab.engine.trials import Case, Trial, all_rows
from marginlab.errors import InputError, LearnerFault
from marginlab.evaluation.job import Answer, Fit
from marginlab.evaluation.saved import PYTHON, Card, read_model
from marginlab.evaluation.training import texts_of
from marginlab.execution.jobs import Job
from marginlab.execution.resources import Resources
from marginlab.options import declared, keywords, require
from marginlab.plugin.contract import Fact, plain
from marginlab.plugin.learners import Learner
from marginlab.plugin.metrics import make_metric, rare_class
from marginlab.report import numbers
from marginlab.settings import Settings

# The options that may go with a saved model, and the part of its Schema that each sets.
_OF_NEW_ROWS = {"encoding": "encoding", "stray_as_missing": "is_lenient"}


@keywords(Reading, Settings, Resources, without=["against"])
def predict(
    data: Any, new: Any = None, learners: Any = None, *, max_error: float | str | None = None, **options: Any
) -> Labelling:
    """Label new rows, with a model that is trained now or was saved.

    Args:
        data: One dataset, as `compare` takes it, or a .joblib file that `predict` saved.
        new: A file, a DataFrame or an array. It needs every feature of `data`, and no target. It may be left
            out if an `output` is a .joblib file, which saves the model.
        learners: As `compare` takes them. Unless there is just one, they are compared and the best is used.
        max_error: Such as 0.02 or "2%". Only the rows that are sure enough for that error get a label.
        options: Those of `compare`.

    Returns:
        The labels, in `.labels` and `.to_frame()`.

    Raises:
        InputError: If an input cannot be used.
        LearnerFault: If no learner could be trained.
    """
    experiment, limit = make_experiment([data], learners, without=["against"], **options), _share(max_error)
    inputs = [Path(each).expanduser() for each in (data, new) if isinstance(each, str | Path)]
    path = inputs[0] if isinstance(data, str | Path) else Path()
    endings = {output.suffix.lower() for output in experiment.outputs}
    require(
        new is not None or bool(endings),
        "Name a file of rows to label, or save the model with -o model.joblib.",
    )
    require(
        new is not None or endings == {MODEL}, "With no rows to label, the only output is a .joblib model."
    )
    if path.suffix.lower() == ".json":
        _refuse_a_run(path)
    if path.suffix.lower() != MODEL:
        work = partial(_train, new, limit, MODEL in endings)
        return conduct(experiment, Labelling, work, [jobs.__name__], inputs)
    reading = {field: options.pop(name) for name, field in _OF_NEW_ROWS.items() if options.get(name)}
    settled = [each.name for group in (Reading, Settings) for each, _ in declared(group)]
    if given := [name for name in settled if name in options] + (["learner"] if learners else []):
        raise InputError(f"{path.name} is trained already, so leave out --{given[0].replace('_', '-')}.")
    require(new is not None, f"Name a file of rows to label, after {path.name}.")
    work = partial(_use_saved, path, new, limit, reading)
    return conduct(replace(experiment, sources=[], learners=[]), Labelling, work, [jobs.__name__], inputs)


def _share(given: float | str | None) -> float | None:
    if given is None:
        return None
    share = (parse_number(str(given).strip(), ".") or (0.0,))[0]
    require(0 < share < 1, f"--max-error takes a share such as 2% or 0.02, not '{given}'.")
    return share


def _refuse_a_run(path: Path) -> None:
    with contextlib.suppress(OSError), path.open("rb") as file:
        if re.match(rb'\{\s*"format": \d', file.read(40)):
            raise InputError(
                f"{path.name} is a saved run, which holds no model. Give predict the data, and add "
                "-o model.joblib to keep the model."
            )


def _new_rows(schema: Schema, new: Any) -> Rows:
    rows = read_rows(schema, new)
    if rows.oddities:
        raise InputError(
            f"{rows.name} is unlike the training rows: {'; '.join(rows.oddities[:4])}. Write it as the "
            "training data does, or train without it, by --drop COLUMN."
        )
    return rows


def _train(new: Any, limit: float | None, packs: bool, session: Session) -> Labelling:
    """Read the new rows first, so that a mistake in them costs no wait."""
    require(len(session.datasets) == 1, "predict trains on one dataset. Name a single file.")
    (data,), learners, settings = session.datasets, session.experiment.learners, session.experiment.settings
    require(
        not any(each.outside for each in learners),
        "A file of predictions cannot label new rows. Leave it out.",
    )
    rows = Rows("", data.X[:0], data.features, np.arange(0)) if new is None else _new_rows(data.schema, new)
    splits = session.cases[0][0].splits
    comparison = compare_all(session) if sum(not each.baseline for each in learners) > 1 else None
    learner = _best(comparison, learners) if comparison else learners[0]
    record = comparison.record.datasets[0] if comparison else describe_dataset(data, splits, [], settings)
    case = replace(all_rows(replace(data, features=rows.features), splits, settings), new=rows.X)
    work = partial(jobs.train_and_label, error=make_metric("error", record.task), packs=packs)
    spare_bytes = 2**32 if packs else 2**20 + 8 * len(rows.lines)
    (outcome,) = session.run(
        [Trial(learner, case, work, Answer[jobs.Sureness], spare_bytes, is_kept=not packs)]
    )
    if not (outcome and outcome.value):
        raise LearnerFault(f"{learner.label} failed: {outcome and outcome.message}")
    card = _card(learner, case, record, outcome.value.fit, comparison)
    card = replace(card, schema=replace(data.schema, features=tuple(map(_without_texts, data.features))))
    if rows.y is not None and np.isin(row_keys(rows.X), row_keys(data.X[case.train])).mean() > 0.9:
        rows = replace(rows, y=None, notes=(*rows.notes, "Nearly all of these rows were trained on."))
    return Labelling(
        card, outcome.value.extra.packed, rows, outcome.value, limit, data.own_labels(), comparison
    )


def _use_saved(
    path: Path, new: Any, limit: float | None, reading: dict[str, Any], session: Session
) -> Labelling:
    """Read the rows by the model's card while a worker starts. Only a job loads the model itself."""
    try:
        content, threads = path.read_bytes(), session.pool.slots
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not (found := read_model(content, path.name)):
        (outcome,) = session.pool.map([Job(partial(jobs.repack, content), bytes)])
        found = read_model(outcome.value or b"", path.name)
    if not found:
        raise InputError(f"{path.name} is damaged, or is no model of marginlab's. Train the model again.")
    card, packed = found
    rows = _new_rows(replace(card.schema, **reading), new)
    work = partial(jobs.load_and_label, packed, rows.X, texts_of(rows.features))
    (labelled,) = session.pool.map([Job(work, Answer[jobs.Sureness], 2**34, threads)])
    if not (labelled.value and labelled.value.fits(len(rows.lines), len(card.labels))):
        raise LearnerFault(
            f"{path.name} failed: {labelled.message or 'it gave an answer of the wrong shape'}"
        )
    return Labelling(replace(card, notes=[]), packed, rows, labelled.value, limit, card.own_labels())


def _best(comparison: Run, learners: Sequence[Learner]) -> Learner:
    """Take the learner with the best score. If none ran, the error is that of the first."""
    if comparison.best is None:
        first = comparison.datasets[0].results[0]
        raise LearnerFault(f"No learner ran. {first.learner}: {first.message}")
    return next(learner for learner in learners if learner.label == comparison.best)


def _card(learner: Learner, case: Case, record: DatasetRecord, fit: Fit, comparison: Run | None) -> Card:
    summary = comparison.datasets[0] if comparison else None
    trained = f"Trained on {fit.facts.get(Fact.TRAINED_ON) or f'all {len(case.train):,} rows'}"
    chosen = ", ".join(f"{name} = {numbers.value(value)}" for name, value in fit.params.items())
    limits = caveats(summary) if summary else record.caveats
    is_importable = isinstance(learner.spec.factory, str)
    return Card(
        learner.label,
        case.data.schema,
        list(map(plain, case.data.own_labels())),
        replace(case.settings, split=record.split if record.split in SPLITS else "auto"),
        record.metric,
        record.task.positive,
        rare_class(np.bincount(record.y)) is not None,
        title(overview(record)),
        f"{trained}, with {chosen}" if chosen else trained,
        f"It was chosen as the best by {summary.metric_title}. {conclusion(summary)}" if summary else "",
        fit.params,
        [*limits, "The fit did not converge."] if fit.facts.get(Fact.CONVERGED) is False else limits,
        [*fit.notes, *record.notes],
        "" if is_importable else PYTHON,
    )


def _without_texts(feature: Feature) -> Feature:
    return replace(feature, levels=()) if feature.is_text else feature
