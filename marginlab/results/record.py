"""Everything that a run measured, as plain data. Every report is drawn from this alone."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, UNITS
from marginlab.analysis.metric import Task
from marginlab.analysis.predictions import Predictions, concatenate
from marginlab.errors import FailureKind
from marginlab.plugin.contract import Plain
from marginlab.settings import Settings

TRAIN_ONLY = -1
Status = Literal["ok", "failed", "timeout"]
SplitKind = Literal["shuffled", "groups", "blocks", "time", "test"]


@dataclass(frozen=True)
class Fit:
    """What is known of a fit without the held-out labels.

    train_margins: their values at QUANTILE_LEVELS.
    by_class: the same at CLASS_LEVELS, or none for a class absent from training.
    no_margins: the reason, where there are none.
    notes: what a user should know of how the learner was run.
    """

    train_error: float = 0.0
    params: dict[str, Plain] = field(default_factory=dict)
    edges: list[str] = field(default_factory=list)
    facts: dict[str, Plain] = field(default_factory=dict)
    margin_unit: str | None = None
    no_margins: str = ""
    train_margins: list[float] = field(default_factory=list)
    by_class: list[list[float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Fold:
    """One job. `key` hashes all that could change its numbers.

    predictions: for its held-out rows, in the dataset's order.
    class_margins, probabilities: a list like that for each class, or none. A margin not known is None.
    disagreements: held-out rows whose prediction is not the class with the largest margin.
    probed: what `explain` measured in the same job.
    """

    key: str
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
    probed: Any = None

    def as_predictions(self) -> Predictions:
        """Give its answers as arrays."""
        arrays = [
            np.array(each, dtype=float).T if each else None
            for each in (self.class_margins, self.probabilities)
        ]
        return Predictions(np.array(self.predictions), *arrays)

    def fits(self, rows: int, classes: int) -> bool:
        """Tell whether it has the shape of an answer for so many held-out rows and classes."""
        lengths = len(self.class_margins), len(self.fit.train_margins), len(self.fit.by_class)
        return self.status != "ok" or (
            {len(self.predictions), *map(len, self.class_margins), *map(len, self.probabilities)} == {rows}
            and len(self.probabilities) in (0, classes)
            and 0 <= min(self.predictions) <= max(self.predictions) < classes
            and self.fit.margin_unit in (None, *UNITS)
            and lengths == ((classes, len(QUANTILE_LEVELS), classes) if self.fit.margin_unit else (0, 0, 0))
        )


@dataclass(frozen=True)
class LearnerRecord:
    """One learner's jobs on one dataset. A fold is None if it has not run, as after a failure."""

    label: str
    baseline: bool
    folds: list[Fold | None]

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
        sizes = [len(rows) for rows in self.held_out()]
        for learner in self.learners:
            if len(learner.folds) != len(sizes) or not all(
                fold is None or fold.fits(size, len(self.classes))
                for fold, size in zip(learner.folds, sizes, strict=True)
            ):
                raise ValueError(f"the results of {learner.label} do not match the splits")

    @property
    def separate_test(self) -> bool:
        """Tell whether the test rows came from a file of their own."""
        return len(self.files) > 1

    def held_out(self) -> list[np.ndarray]:
        """List the held-out rows of each split."""
        folds = np.array(self.folds)
        return [np.flatnonzero(repeat == fold) for repeat in folds for fold in range(folds.max() + 1)]

    def tested(self) -> np.ndarray:
        """Give the rows that are ever held out."""
        return np.flatnonzero(np.array(self.folds[0]) != TRAIN_ONLY)

    def predictions(self, learner: LearnerRecord) -> list[Predictions]:
        """Give a finished learner's predictions in each repeat, for the tested rows in their order."""
        return self.by_repeat([fold.as_predictions() for fold in learner.folds if fold])

    def by_repeat(self, parts: list[Predictions]) -> list[Predictions]:
        """Join the predictions of each split into those of each repeat, with the rows in their order."""
        held_out, count = self.held_out(), len(parts) // len(self.folds)
        return [
            concatenate(parts[at : at + count]).take(np.argsort(np.concatenate(held_out[at : at + count])))
            for at in range(0, len(parts), count)
        ]


@dataclass(frozen=True)
class Record:
    """A whole run.

    spare: the jobs of rows that a resumed run left out, so that naming them again costs nothing.
    unreadable: why each of a folder's files that could not be read was left out, by its name.
    explain_command: the command that explains this comparison, if it can be typed.
    """

    protocol: Settings
    versions: dict[str, str]
    datasets: list[DatasetRecord]
    spare: dict[str, list[Fold]] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    explain_command: str = ""

    def sound_folds(self) -> dict[str, list[Fold]]:
        """Collect the jobs that need not run again, for each learner on each dataset."""
        return self.spare | {
            f"{learner.label} on {data.name}": [
                fold for fold in learner.folds if fold and fold.status == "ok"
            ]
            for data in self.datasets
            for learner in data.learners
        }

    @property
    def finished(self) -> bool:
        return all(learner.finished for data in self.datasets for learner in data.learners)


def rounded(values: np.ndarray) -> list[float]:
    """Round to seven significant digits: more than a solver gives, and half the size in a file."""
    return [float(f"{value:.7g}") for value in np.ravel(values).tolist()]
