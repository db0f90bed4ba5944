"""Everything that a run measured, as plain data. Every report is drawn from this alone."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from marginlab.analysis.metric import Task
from marginlab.analysis.predictions import Predictions, concatenate
from marginlab.analysis.scoring import HeldOut
from marginlab.engine.splits import SplitKind, Splits
from marginlab.errors import FailureKind
from marginlab.evaluation.folds import TRAIN_ONLY
from marginlab.evaluation.job import Fit
from marginlab.settings import Settings

Status = Literal["ok", "failed", "timeout"]


@dataclass(frozen=True)
class Fold:
    """One job.

    predictions: for its held-out rows, in the dataset's order.
    class_margins, probabilities: a list like that for each class, or none. A margin not known is None.
    disagreements: held-out rows whose prediction is not the class with the largest margin.
    """

    status: Status
    message: str = ""
    output: str = ""
    seconds: float = 0.0
    fit: Fit = field(default_factory=Fit)
    predictions: list[int] = field(default_factory=list)
    class_margins: list[list[float | None]] = field(default_factory=list)
    probabilities: list[list[float]] = field(default_factory=list)
    disagreements: int = 0
    kind: FailureKind | None = None

    def as_predictions(self) -> Predictions:
        """Give its answers as arrays."""
        return self._arrays

    @cached_property
    def _arrays(self) -> Predictions:
        more = (
            np.array(each, dtype=float).T if each else None
            for each in (self.class_margins, self.probabilities)
        )
        return Predictions(np.array(self.predictions), *more)

    def fits(self, rows: int, classes: int) -> bool:
        """Tell whether it has the shape of an answer for so many held-out rows and classes."""
        return self.status != "ok" or (
            {len(self.predictions), *map(len, self.class_margins), *map(len, self.probabilities)} == {rows}
            and len(self.probabilities) in (0, classes)
            and 0 <= min(self.predictions) <= max(self.predictions) < classes
            and len(self.class_margins) == (classes if self.fit.margin_unit else 0)
            and self.fit.fits(classes)
        )


@dataclass(frozen=True)
class LearnerRecord:
    """One learner's jobs on one dataset. A fold is None if it has not run, as after a failure.

    outside: its predictions came from a file.
    """

    label: str
    baseline: bool
    folds: list[Fold | None]
    outside: bool = False

    @property
    def failure(self) -> Fold | None:
        return next((fold for fold in self.folds if fold and fold.status != "ok"), None)

    @property
    def finished(self) -> bool:
        return self.failure is not None or None not in self.folds


@dataclass(frozen=True)
class DatasetRecord:
    """One dataset's labels, splits and results.

    files: the names of the files that were read.
    test_name: the data that the user gave for testing, if any.
    lines: each row's line in the user's file.
    folds: for each repeat, the fold in which each row is held out, or -1 for none.
    units: a number a row, shared by rows that do not count as independent: a group, a block or copies.
    training_sizes: the training rows of each split.
    split_note: why the rows were not simply shuffled, for the first lines of a report.
    caveats: what limits any verdict on this data.
    """

    name: str
    digest: str
    files: list[str]
    target: str
    classes: list[str]
    features: list[str]
    ignored: dict[str, str]
    notes: list[str]
    group_name: str | None
    y: list[int]
    lines: list[int] | None
    groups: list[int] | None
    folds: list[list[int]]
    learners: list[LearnerRecord]
    split: SplitKind
    units: list[int] | None
    training_sizes: list[int]
    metric: str
    task: Task
    split_note: str = ""
    caveats: list[str] = field(default_factory=list)
    test_name: str | None = None

    def __post_init__(self) -> None:
        columns = [
            column for column in (self.lines, self.groups, self.units, *self.folds) if column is not None
        ]
        if not (self.y and self.folds) or any(len(c) != len(self.y) for c in columns):
            raise ValueError("its lists differ in length")
        if min(self.y) < 0 or max(self.y) >= len(self.classes):
            raise ValueError("a label is not among the classes")
        if list(self.task.classes) != self.classes or len(self.task.costs) != len(self.classes):
            raise ValueError("its task is for other classes")
        if self.task.positive not in (None, *range(len(self.classes))):
            raise ValueError("its positive class is not among the classes")
        used = [set(repeat) - {TRAIN_ONLY} for repeat in self.folds]
        if not used[0] or any(each != set(range(len(used[0]))) for each in used):
            raise ValueError("its folds are not numbered from 0")
        if np.ptp(np.sign(np.array(self.folds) + 1), axis=0).any():
            raise ValueError("its repeats test different rows")
        if len(self.training_sizes) != len(self.folds) * len(used[0]):
            raise ValueError("its training sizes do not match the splits")
        sizes = [len(self.splits.rows(split)[1]) for split in range(len(self.splits))]
        for learner in self.learners:
            if len(learner.folds) != len(sizes) or not all(
                fold is None or fold.fits(size, len(self.classes))
                for fold, size in zip(learner.folds, sizes, strict=True)
            ):
                raise ValueError(f"the results of {learner.label} do not match the splits")

    @cached_property
    def splits(self) -> Splits:
        """The splits as they were tested. Their training rows are not recorded."""
        units = np.arange(len(self.y)) if self.units is None else np.array(self.units)
        splits = Splits(np.array(self.folds), units, kind=self.split, explanation=self.split_note)
        return replace(splits, group_name=self.group_name, test_name=self.test_name)

    @cached_property
    def held(self) -> HeldOut:
        """The tested rows, as the verdict takes them."""
        return self.splits.held_out(np.array(self.y))

    @cached_property
    def tested_lines(self) -> np.ndarray:
        """Each tested row's line in the user's file, or else its number from 1."""
        return np.array(self.lines)[self.splits.tested] if self.lines else self.splits.tested + 1

    def predictions(self, learner: LearnerRecord) -> list[Predictions]:
        """Give a finished learner's predictions in each repeat, for the tested rows in their order."""
        return self.by_repeat([fold.as_predictions() for fold in learner.folds if fold])

    def by_repeat(self, parts: list[Predictions]) -> list[Predictions]:
        """Join the predictions of each split into those of each repeat, with the rows in their order."""
        held_out, count = [self.splits.rows(split)[1] for split in range(len(parts))], self.splits.fold_count
        return [
            concatenate(parts[at : at + count]).take(np.argsort(np.concatenate(held_out[at : at + count])))
            for at in range(0, len(parts), count)
        ]


@dataclass(frozen=True)
class Record:
    """A whole run.

    unreadable: why each of a folder's files that could not be read was left out, by its name.
    explain_command: the command that explains this comparison, if it can be typed.
    """

    protocol: Settings
    versions: dict[str, str]
    datasets: list[DatasetRecord]
    unreadable: dict[str, str] = field(default_factory=dict)
    explain_command: str = ""
