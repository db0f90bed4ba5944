"""The comparison itself: one job for each dataset, learner and split, gathered into a Record."""

import hashlib
import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version

import numpy as np

from marginlab.analysis.margins import disagreements, own
from marginlab.data.dataset import Dataset
from marginlab.errors import InputError
from marginlab.evaluation.fitting import training_rows
from marginlab.evaluation.fold import Answer, run_fold
from marginlab.evaluation.splits import Splits, make_splits, row_keys, unrevealing
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.pool import Pool
from marginlab.plugin.learners import Learner, distinct_names, fingerprint, package_digest
from marginlab.plugin.registry import installed
from marginlab.results.record import DatasetRecord, Fold, LearnerRecord, Record, rounded
from marginlab.results.runfile import Checkpoint
from marginlab.settings import Settings

_LIBRARIES = ("marginlab", "numpy", "scipy", "scikit-learn", "numba", "pandas")


@dataclass(frozen=True)
class _Slot:
    """A job that is yet to run, and the place for its result."""

    data: Dataset
    splits: Splits
    split: int
    learner: Learner
    results: LearnerRecord
    key: str

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        train, test = self.splits.rows(self.split)
        return train, unrevealing(self.data, test)


def run_comparison(
    datasets: Sequence[Dataset],
    learners: Sequence[Learner],
    settings: Settings,
    pool: Pool,
    checkpoint: Checkpoint | None = None,
) -> Record:
    """Jobs that the checkpoint already holds are not run again, and it is kept up to date as others finish.

    A mistake in naming a learner or its parameters raises InputError, unless the learner is a guarded one:
    somebody else's work, which only loses its own row.
    """
    checkpoint = checkpoint or Checkpoint()
    record, slots = _plan(datasets, learners, settings, checkpoint.earlier)
    threads = max(1, pool.workers.slots // max(1, sum(not slot.learner.baseline for slot in slots)))

    def jobs() -> Iterator[tuple[_Slot, Job[Answer] | None]]:
        for slot in slots:
            yield slot, None if slot.results.failure else _job(slot, settings, threads)

    try:
        for slot, outcome in pool.stream(jobs(), len(slots), partial(checkpoint.save, record)):
            if outcome.status == "misuse" and not slot.learner.guard:
                checkpoint.undo()
                raise InputError(outcome.message)
            slot.results.folds[slot.split] = _fold(slot, outcome)
            checkpoint.unsaved = True
    except KeyboardInterrupt:
        checkpoint.save(record, now=True)
        raise
    return record


def data_digest(data: Dataset) -> str:
    digest = hashlib.sha256(repr((data.X.shape, [feature.levels for feature in data.features])).encode())
    for array in (row_keys(data.X), data.y.astype("<i8")):
        digest.update(array.tobytes())
    return digest.hexdigest()


def split_seed(settings: Settings, split: int) -> int:
    """The same for every learner, so that none depends on which others run beside it."""
    return int(np.random.SeedSequence([settings.seed, split]).generate_state(1)[0] >> 1)


def versions() -> dict[str, str]:
    plugins = {plugin.package: plugin.version for plugin in installed().plugins if plugin.offers}
    return {name: version(name) for name in _LIBRARIES} | plugins | {"Python": platform.python_version()}


def describe_dataset(data: Dataset, splits: Splits, learners: Sequence[Learner]) -> DatasetRecord:
    """A dataset's record, with no fold run yet."""
    return DatasetRecord(
        name=data.name,
        digest=data_digest(data),
        files=[source.name for source in data.sources],
        target=data.target,
        classes=list(data.classes),
        features=[feature.name for feature in data.features],
        ignored=dict(data.ignored),
        notes=[*data.notes, *splits.notes],
        group_name=data.group_name,
        y=data.y.tolist(),
        lines=None if data.lines is None else data.lines.tolist(),
        groups=None if data.groups is None else data.groups.tolist(),
        folds=splits.folds.tolist(),
        learners=[LearnerRecord(each.label, each.baseline, [None] * len(splits)) for each in learners],
    )


def _plan(
    datasets: Sequence[Dataset], learners: Sequence[Learner], settings: Settings, earlier: Sequence[Record]
) -> tuple[Record, list[_Slot]]:
    """Each learner's first split comes early, so that a broken learner is found at once."""
    record = Record(settings, versions(), [])
    rows_before = [row for each in earlier for row in each.sound_folds().items()]
    done = {fold.key: fold for _, folds in rows_before for fold in folds}
    libraries = [record.versions[name] for name in _LIBRARIES]
    method = repr((package_digest("marginlab"), libraries, replace(settings, folds=None, repeats=1)))
    fingerprints = [fingerprint(learner) for learner in learners]
    slots = []
    for data, name in zip(datasets, distinct_names(data.name for data in datasets), strict=True):
        splits = make_splits(data, settings)
        described = describe_dataset(replace(data, name=name), splits, learners)
        record.datasets.append(described)
        for split in range(len(splits)):
            rows = hashlib.sha256(splits.rows(split)[1].tobytes() + splits.units.tobytes()).hexdigest()
            for learner, code, results in zip(learners, fingerprints, described.learners, strict=True):
                parts = method, described.digest, split, rows, code
                key = hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
                results.folds[split] = done.get(key)
                if key not in done:
                    slots.append(_Slot(data, splits, split, learner, results, key))
    present = record.sound_folds()
    record.spare.update({row: folds for row, folds in rows_before if row not in present})
    return record, slots


def _job(slot: _Slot, settings: Settings, threads: int) -> Job[Answer]:
    train, test = slot.rows()
    classes = len(slot.data.classes)
    training = training_rows(slot.data, slot.splits.units, train)
    seed = split_seed(settings, slot.split)
    work = partial(run_fold, slot.learner, training, slot.data.X[test], classes, settings, seed)
    return Job(work, Answer, reply_limit=2**20 + 16 * len(test) * (classes + 1), threads=threads)


def _fold(slot: _Slot, outcome: Outcome[Answer]) -> Fold:
    test = slot.rows()[1]
    return score_answer(slot.key, outcome, slot.data.y[test], len(slot.data.classes), np.argsort(test))


def score_answer(key: str, outcome: Outcome[Answer], y: np.ndarray, classes: int, order: np.ndarray) -> Fold:
    """Here, and only here, an answer meets the held-out labels. `order` puts its rows back in place."""
    fold = Fold(key, "timeout" if outcome.status == "timeout" else "failed", outcome.message, outcome.output)
    answer = outcome.value
    if outcome.status != "ok" or answer is None:
        return fold
    sound = replace(fold, status="ok", seconds=round(outcome.seconds, 3), fit=answer.fit)
    margins = answer.class_margins
    if len(answer.predictions) == len(y) and all(0 <= label < classes for label in answer.predictions):
        predictions = np.array(answer.predictions)
        sound = replace(sound, predictions=predictions[order].tolist())
        if margins.shape == (len(y), classes) and np.isfinite(own(margins, predictions)).all():
            owned = [value if np.isfinite(value) else None for value in rounded(own(margins, y)[order])]
            sound = replace(sound, margins=owned, disagreements=disagreements(margins, predictions))
    return (
        sound
        if sound.fits(len(y), classes)
        else replace(fold, message="sent back an answer of the wrong shape")
    )
