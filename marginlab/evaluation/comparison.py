"""The comparison itself: one job for each dataset, learner and split, gathered into a Record."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.errors import InputError
from marginlab.evaluation.copies import unrevealing
from marginlab.evaluation.fold import Answer, Measurement, run_fold
from marginlab.evaluation.recording import LIBRARIES, check_answer, describe_dataset, versions
from marginlab.evaluation.splits import Splits, make_splits
from marginlab.evaluation.training import training_rows
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.pool import Pool
from marginlab.plugin.learners import Learner, distinct_names, fingerprint, package_digest
from marginlab.results.record import Fold, LearnerRecord, Record
from marginlab.results.runfile import Checkpoint
from marginlab.settings import Settings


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


def split_seed(settings: Settings, split: int) -> int:
    """Derive a split's seed. Every learner gets the same, so none depends on which others run."""
    return int(np.random.SeedSequence([settings.seed, split]).generate_state(1)[0] >> 1)


def _plan(
    datasets: Sequence[Dataset],
    learners: Sequence[Learner],
    settings: Settings,
    earlier: Sequence[Record],
    probe: Probe | None,
) -> tuple[Record, list[_Slot]]:
    """List the jobs left to run, split by split, so that a broken learner is found at once."""
    split_name = settings.split if isinstance(settings.split, str) else type(settings.split).__name__
    record = Record(replace(settings, split=split_name), versions(), [])
    rows_before = [row for each in earlier for row in each.sound_folds().items()]
    done = {fold.key: fold for _, folds in rows_before for fold in folds}
    libraries = [record.versions[name] for name in LIBRARIES]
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
