"""The comparison itself: one job for each dataset, learner and split, gathered into a Record."""

import hashlib
import math
import platform
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy import sparse

from marginlab.analysis.margins import disagreements, own
from marginlab.data.dataset import Dataset
from marginlab.errors import InputError
from marginlab.evaluation.copies import row_keys, unrevealing
from marginlab.evaluation.fold import Answer, Measurement, run_fold
from marginlab.evaluation.preprocessing import MOST_DENSE_CELLS, as_dense
from marginlab.evaluation.splits import Splits, make_splits
from marginlab.evaluation.training import training_rows
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.pool import Pool
from marginlab.plugin.learners import Learner, distinct_names, fingerprint, package_digest
from marginlab.plugin.metrics import choose_metric
from marginlab.plugin.registry import installed
from marginlab.results.record import DatasetRecord, Fold, LearnerRecord, Record, Status, rounded
from marginlab.results.runfile import Checkpoint
from marginlab.settings import Settings

_LIBRARIES = ("marginlab", "numpy", "scipy", "scikit-learn", "numba", "pandas")


@dataclass(frozen=True)
class Probe:
    """A further measurement that each job of a comparison makes with its model. The baseline makes none.

    Attributes:
        measure: Called in the job. It is pickled.
        returns: The type of its result, which is plain data and arrays.
        size: Gives the most numbers in that result, for so many held-out rows and classes.
        score: Called here with the dataset, the held-out rows in the job's order, and that result. It gives
            the plain data that is kept as `Fold.probed`.
    """

    measure: Measurement
    returns: Any
    size: Callable[[int, int], int]
    score: Callable[[Dataset, np.ndarray, Any], Any]


@dataclass(frozen=True)
class _Slot:
    """A job that is yet to run, and the place for its result."""

    data: Dataset
    splits: Splits
    split: int
    learner: Learner
    results: LearnerRecord
    key: str
    probe: Probe | None

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        train, test = self.splits.rows(self.split)
        return train, unrevealing(self.data, test)


def run_comparison(
    datasets: Sequence[Dataset],
    learners: Sequence[Learner],
    settings: Settings,
    pool: Pool,
    checkpoint: Checkpoint | None = None,
    probe: Probe | None = None,
    first: int | None = None,
) -> Record:
    """Run every learner on every split of every dataset, or on only the `first` few splits.

    Jobs that the checkpoint already holds are not run again, and it is kept up to date as others finish.
    A mistake in naming a learner or its parameters raises InputError, unless the learner is a guarded one:
    somebody else's work, which only loses its own row.
    """
    checkpoint = checkpoint or Checkpoint()
    record, slots = _plan(datasets, learners, settings, checkpoint.earlier, probe)
    slots = [slot for slot in slots if first is None or slot.split < first]
    threads = max(1, pool.slots // max(1, sum(not slot.learner.baseline for slot in slots)))

    def jobs() -> Iterator[tuple[_Slot, Job[Answer] | None]]:
        for slot in slots:
            yield slot, None if slot.results.failure else _job(slot, record.protocol, threads)

    try:
        for slot, outcome in pool.stream(jobs(), len(slots), partial(checkpoint.save, record)):
            if outcome.status == "misuse" and not slot.learner.guard:
                checkpoint.undo()
                raise InputError(outcome.message, outcome.kind)
            slot.results.folds[slot.split] = _fold(slot, outcome)
            checkpoint.unsaved = True
    except BaseException:
        checkpoint.save(record, now=True)
        raise
    return record


def data_digest(data: Dataset) -> str:
    """Hash a dataset's values and labels. Unless it is huge, sparse storage makes no difference."""
    X: Any = data.X
    digest = hashlib.sha256(repr((X.shape, [feature.levels for feature in data.features])).encode())
    if sparse.issparse(X) and math.prod(X.shape) > MOST_DENSE_CELLS:
        digest.update(row_keys(X).data)
    else:
        step = 2**20 // X.shape[1] + 1
        for start in range(0, X.shape[0], step):  # Adding 0 makes -0.0 into 0.0.
            digest.update((np.nan_to_num(as_dense(X[start : start + step]), nan=np.inf) + 0.0).tobytes())
    digest.update(data.y.astype("<i8").tobytes())
    return digest.hexdigest()


def split_seed(settings: Settings, split: int) -> int:
    """The same for every learner, so that none depends on which others run beside it."""
    return int(np.random.SeedSequence([settings.seed, split]).generate_state(1)[0] >> 1)


def versions() -> dict[str, str]:
    plugins = {plugin.package: plugin.version for plugin in installed().plugins if plugin.offers}
    return {name: version(name) for name in _LIBRARIES} | plugins | {"Python": platform.python_version()}


def describe_dataset(
    data: Dataset, splits: Splits, learners: Sequence[Learner], settings: Settings
) -> DatasetRecord:
    """Make a dataset's record, with no fold run yet."""
    metric, task = choose_metric(settings, data.classes, data.y)
    is_grouped = splits.kind in ("groups", "test")
    units = splits.units if splits.clusters is None else splits.clusters
    return DatasetRecord(
        name=data.name,
        digest=data_digest(data),
        files=[source.name for source in data.sources],
        target=data.target,
        classes=list(data.classes),
        features=[feature.name for feature in data.features],
        ignored=dict(data.ignored),
        notes=[*data.notes, *splits.notes],
        group_name=data.group_name if is_grouped else None,
        y=data.y.tolist(),
        lines=None if data.lines is None else data.lines.tolist(),
        groups=data.groups.tolist() if is_grouped and data.groups is not None else None,
        folds=splits.folds.tolist(),
        learners=[LearnerRecord(each.label, each.baseline, [None] * len(splits)) for each in learners],
        split=splits.kind,
        units=units.tolist() if len(np.unique(units)) < len(data.y) else None,
        training_sizes=[len(splits.rows(split)[0]) for split in range(len(splits))],
        metric=metric,
        task=task,
        split_note=splits.explanation,
        caveats=[*data.caveats, *splits.caveats],
    )


def _plan(
    datasets: Sequence[Dataset],
    learners: Sequence[Learner],
    settings: Settings,
    earlier: Sequence[Record],
    probe: Probe | None,
) -> tuple[Record, list[_Slot]]:
    """Each learner's first split comes early, so that a broken learner is found at once."""
    split_name = settings.split if isinstance(settings.split, str) else type(settings.split).__name__
    record = Record(replace(settings, split=split_name), versions(), [])
    rows_before = [row for each in earlier for row in each.sound_folds().items()]
    done = {fold.key: fold for _, folds in rows_before for fold in folds}
    libraries = [record.versions[name] for name in _LIBRARIES]
    method = repr((package_digest("marginlab"), libraries, replace(record.protocol, folds=None, repeats=1)))
    fingerprints = [fingerprint(learner) for learner in learners]
    slots = []
    for data, name in zip(datasets, distinct_names(data.name for data in datasets), strict=True):
        data = replace(data, name=name)
        splits = make_splits(data, settings)
        described = describe_dataset(data, splits, learners, settings)
        record.datasets.append(described)
        for split in range(len(splits)):
            rows = hashlib.sha256(np.concatenate([*splits.rows(split), splits.units]).data).hexdigest()
            for learner, code, results in zip(learners, fingerprints, described.learners, strict=True):
                parts = method, described.digest, split, rows, code, probe is None
                key = hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
                results.folds[split] = done.get(key)
                if key not in done:
                    slots.append(
                        _Slot(data, splits, split, learner, results, key, None if learner.baseline else probe)
                    )
    present = record.sound_folds()
    record.spare.update({row: folds for row, folds in rows_before if row not in present})
    return record, slots


def _job(slot: _Slot, settings: Settings, threads: int) -> Job[Answer]:
    (train, test), probe = slot.rows(), slot.probe
    training = training_rows(slot.data, slot.splits, train, settings)
    seed, extra = split_seed(settings, slot.split), probe.measure if probe else None
    work = partial(run_fold, slot.learner, training, slot.data.X[test], settings, seed, extra)
    shape = len(test), len(slot.data.classes)
    limit = reply_limit(*shape) + 16 * (probe.size(*shape) if probe else 0)
    returns = Answer[probe.returns] if probe else Answer  # type: ignore[name-defined]
    return Job(work, returns, reply_limit=limit, threads=threads)


def reply_limit(rows: int, classes: int) -> int:
    """Give the most bytes that an Answer for so many rows and classes may take."""
    return 2**20 + 256 * classes + 16 * rows * (2 * classes + 1)


def _fold(slot: _Slot, outcome: Outcome[Answer]) -> Fold:
    test = slot.rows()[1]
    fold = check_answer(slot.key, outcome, len(slot.data.classes), np.argsort(test))
    if slot.probe and outcome.value and outcome.value.extra is not None:
        return replace(fold, probed=slot.probe.score(slot.data, test, outcome.value.extra))
    return fold


def check_answer(key: str, outcome: Outcome[Answer], classes: int, order: np.ndarray) -> Fold:
    """Check a job's answer, and make its record. `order` puts its rows back in the dataset's order."""
    status: Status = "timeout" if outcome.status == "timeout" else "failed"
    fold, answer = Fold(key, status, outcome.message, outcome.output, kind=outcome.kind), outcome.value
    if outcome.status != "ok" or answer is None:
        return fold
    sound = replace(fold, status="ok", seconds=round(outcome.seconds, 3), fit=answer.fit)
    margins, probabilities, shape = answer.class_margins, answer.probabilities, (len(order), classes)
    if (
        len(answer.predictions) == len(order)
        and 0 <= min(answer.predictions) <= max(answer.predictions) < classes
    ):
        labels = np.array(answer.predictions)
        sound = replace(sound, predictions=labels[order].tolist())
        if margins is not None and margins.shape == shape and np.isfinite(own(margins, labels)).all():
            columns = [[m if math.isfinite(m) else None for m in rounded(each)] for each in margins[order].T]
            sound = replace(sound, class_margins=columns, disagreements=disagreements(margins, labels))
        if probabilities is not None and probabilities.shape == shape and np.isfinite(probabilities).all():
            sound = replace(sound, probabilities=[rounded(each) for each in probabilities[order].T])
    if sound.fits(*shape):
        return sound
    return replace(fold, message="sent back an answer of the wrong shape", kind="bad answer")
