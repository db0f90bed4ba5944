"""Running learners on rows. Every command that fits a learner does so through `run_trials`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from marginlab.data.copies import unrevealing
from marginlab.data.dataset import Dataset
from marginlab.engine.cache import Cache
from marginlab.engine.keys import hash_of
from marginlab.engine.outside import look_up
from marginlab.engine.splits import Splits
from marginlab.errors import InputError
from marginlab.evaluation.job import Answer, run_fold
from marginlab.evaluation.training import Problem, Training, texts_of
from marginlab.execution.inputs import Watched, watched
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.pool import Pool
from marginlab.plugin.learners import Learner
from marginlab.plugin.metrics import choose_metric, make_metrics
from marginlab.settings import Settings


@dataclass(frozen=True, eq=False)
class Case:
    """Rows of a dataset to train on and to predict. They are copied only when a job is sent.

    Attributes:
        test: In the order in which the job gets them.
        new: Rows from elsewhere, to predict in place of `test`.
        aside: As for `fit_model`.
    """

    data: Dataset
    splits: Splits
    settings: Settings
    train: np.ndarray
    test: np.ndarray
    seed: int
    new: Any = None
    aside: np.ndarray | None = None

    def problem(self) -> Problem:
        """Gather what a job is given. Of the settings, it is told only those that it acts on."""
        X_test = self.data.X[self.test] if self.new is None else self.new
        settings = Settings(tune=self.settings.tune, scale=self.settings.scale)
        aside = None if self.aside is None else self.training(self.aside)
        return Problem(self.training(self.train), X_test, settings, self.seed, aside)

    def training(self, rows: np.ndarray) -> Training:
        """Take these rows for training, shuffled, since a sorted file would mislead an online learner.

        Units are numbered afresh, so that they say nothing of the rows that were left out.
        """
        data, rows = self.data, np.random.default_rng(self.settings.seed).permutation(rows)
        name, task = choose_metric(self.settings, data.classes, data.y)
        return Training(
            data.X[rows],
            data.y[rows],
            np.unique(self.splits.units[rows], return_inverse=True)[1],
            np.array([feature.levels is not None for feature in data.features]),
            task,
            *make_metrics(name, task),
            texts_of(data.features),
            self.splits.kind == "time",
            None if self.splits.kin is None else np.unique(self.splits.kin[rows], return_inverse=True)[1],
        )

    @cached_property
    def digest(self) -> tuple[str, set[str]] | None:
        return hash_of(self.problem())

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows to predict, and of classes."""
        return len(self.test) if self.new is None else self.new.shape[0], len(self.data.classes)


def split_cases(data: Dataset, splits: Splits, settings: Settings) -> list[Case]:
    """Make a case of each split. Its seed is the same for every learner, so none depends on the others."""
    cases = []
    for split in range(len(splits)):
        train, test = splits.rows(split)
        seed = int(np.random.SeedSequence([settings.seed, split]).generate_state(1)[0] >> 1)
        cases.append(Case(data, splits, settings, train, unrevealing(data, test), seed))
    return cases


def all_rows(data: Dataset, splits: Splits, settings: Settings) -> Case:
    """Make the case that trains on every row, but for those that the user gave for testing."""
    count = len(data.y) - (data.test_rows if data.test_name else 0)
    return Case(data, splits, settings, np.arange(count), np.arange(0), settings.seed)


@dataclass(frozen=True, eq=False)
class Trial:
    """One learner on one case.

    Attributes:
        work: Called in the job with the learner and the case's Problem, or with no case, the learner alone.
        returns: The type of its answer, as for a Job.
        spare_bytes: How much more than predictions that answer may take.
        is_kept: Whether the cache may keep its answer, which must then hold no features and no model.
        split: The case's place among a comparison's splits, if this is a trial of that comparison.
    """

    learner: Learner
    case: Case | None
    work: Callable[..., Any] = run_fold
    returns: Any = Answer
    spare_bytes: int = 2**20
    is_kept: bool = True
    split: int | None = None

    @property
    def series(self) -> tuple[str, str]:
        """The trials of one learner on one dataset. They stop at the first that fails."""
        return self.learner.label, self.case.data.name if self.case else ""


def run_trials(trials: Sequence[Trial], pool: Pool, cache: Cache) -> list[Outcome[Any] | None]:
    """Give each trial's outcome, from the cache or from a job, or None if its series had stopped.

    A mistake in naming a learner or its parameters raises InputError, unless the learner is a guarded one:
    somebody else's work, which only loses its own row.
    """
    keys = [_key(trial, cache) for trial in trials]
    outcomes = [
        _looked_up(trial) if trial.learner.outside else cache.get(key, trial.returns)
        for key, trial in zip(keys, trials, strict=True)
    ]
    waiting = [at for at, outcome in enumerate(outcomes) if outcome is None]
    stopped: set[tuple[str, str]] = set()

    def jobs() -> Iterator[tuple[int, Job[Any] | None]]:
        threads = max(1, pool.slots // max(1, sum(not trials[at].learner.baseline for at in waiting)))
        for at in waiting:
            trial, packages = trials[at], cache.code.plugins if keys[at] else None
            yield at, None if trial.series in stopped else _job(trial, threads, packages)

    for at, outcome in pool.stream(jobs(), len(waiting), {at: trials[at].learner.label for at in waiting}):
        trial, key, seen = trials[at], keys[at], outcome.value
        if outcome.status == "misuse" and not trial.learner.guard:
            raise InputError(outcome.message, outcome.kind)
        outcomes[at] = outcome = _checked(
            trial, replace(outcome, value=seen.value) if key and seen else outcome
        )
        if outcome.status != "ok":
            stopped.add(trial.series)
        elif key and seen:
            cache.put(key, trial.learner, outcome, seen)
    return outcomes


def _looked_up(trial: Trial) -> Outcome[Any]:
    """Answer for another program's predictions, which exist only for a comparison's own splits."""
    if trial.case is None or trial.split is None:
        return Outcome("failed", message="a file of predictions cannot be fitted again", kind="usage")
    case, file = trial.case, trial.learner.spec.factory
    repeat = trial.split // case.splits.fold_count
    return Outcome("ok", look_up(file, case.data, case.splits, repeat, case.test))


def _key(trial: Trial, cache: Cache) -> str | None:
    if not (cache.is_on and trial.is_kept) or trial.learner.outside:
        return None
    return cache.key(trial.learner, trial.work, trial.case.digest if trial.case else ("", set()))


def _job(trial: Trial, threads: int, packages: set[str] | None) -> Job[Any]:
    """Make a trial's job. With `packages`, it also says what it used."""
    rows, classes = trial.case.shape if trial.case else (0, 0)
    limit = trial.spare_bytes + 256 * classes + 16 * rows * (2 * classes + 1)
    work = partial(trial.work, trial.learner, *([trial.case.problem()] if trial.case else []))
    if packages is None:
        return Job(work, trial.returns, limit, threads)
    return Job(partial(watched, work, packages), Watched[trial.returns], limit + 2**26, threads)  # type: ignore[name-defined]


def _checked(trial: Trial, outcome: Outcome[Any]) -> Outcome[Any]:
    if isinstance(outcome.value, Answer) and trial.case and not outcome.value.fits(*trial.case.shape):
        message = "sent back an answer of the wrong shape"
        return Outcome("failed", message=message, output=outcome.output, kind="bad answer")
    return outcome
