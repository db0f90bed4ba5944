"""Everything that a run measured, as plain data. Every report is drawn from this alone."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, UNITS
from marginlab.plugin.contract import Plain
from marginlab.settings import Settings

TRAIN_ONLY = -1
Status = Literal["ok", "failed", "timeout"]


@dataclass(frozen=True)
class Fit:
    """What is known of a fit without the held-out labels.

    train_margins: their values at QUANTILE_LEVELS.
    by_class: the same at CLASS_LEVELS, or none for a class absent from training.
    no_margins: the reason, where there are none.
    """

    train_error: float = 0.0
    params: dict[str, Plain] = field(default_factory=dict)
    edges: list[str] = field(default_factory=list)
    facts: dict[str, Plain] = field(default_factory=dict)
    margin_unit: str | None = None
    no_margins: str = ""
    train_margins: list[float] = field(default_factory=list)
    by_class: list[list[float]] = field(default_factory=list)


@dataclass(frozen=True)
class Fold:
    """One job. `key` hashes all that could change its numbers.

    predictions, margins: for its held-out rows, in the dataset's order. A margin is for the row's own class.
    disagreements: held-out rows whose prediction is not the class with the largest margin.
    """

    key: str
    status: Status
    message: str = ""
    output: str = ""
    seconds: float = 0.0
    fit: Fit = field(default_factory=Fit)
    predictions: list[int] = field(default_factory=list)
    margins: list[float | None] = field(default_factory=list)
    disagreements: int = 0

    def fits(self, rows: int, classes: int) -> bool:
        """Whether it has the shape of an answer for so many held-out rows and classes."""
        lengths = len(self.margins), len(self.fit.train_margins), len(self.fit.by_class)
        return self.status != "ok" or (
            len(self.predictions) == rows
            and 0 <= min(self.predictions) <= max(self.predictions) < classes
            and self.fit.margin_unit in (None, *UNITS)
            and lengths == ((rows, len(QUANTILE_LEVELS), classes) if self.fit.margin_unit else (0, 0, 0))
        )


@dataclass(frozen=True)
class LearnerRecord:
    """A fold is None if it has not run. Once one fails, the rest are not started."""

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
    """folds: for each repeat, the fold in which each row is held out, or -1 for none.
    lines: each row's line in the user's file. files: the names of the files that were read.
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

    def __post_init__(self) -> None:
        columns = [column for column in (self.lines, self.groups, *self.folds) if column is not None]
        if not (self.y and self.folds) or any(len(c) != len(self.y) for c in columns):
            raise ValueError("its lists differ in length")
        if min(self.y) < 0 or max(self.y) >= len(self.classes):
            raise ValueError("a label is not among the classes")
        used = [set(repeat) for repeat in self.folds]
        if used != [{TRAIN_ONLY, 0}] and any(each != set(range(max(2, len(used[0])))) for each in used):
            raise ValueError("its folds are not numbered from 0")
        sizes = [len(rows) for rows in self.held_out()]
        for learner in self.learners:
            if len(learner.folds) != len(sizes) or not all(
                fold is None or fold.fits(size, len(self.classes))
                for fold, size in zip(learner.folds, sizes, strict=True)
            ):
                raise ValueError(f"the results of {learner.label} do not match the splits")

    @property
    def separate_test(self) -> bool:
        """Whether the test rows came from a file of their own."""
        return len(self.files) > 1

    def held_out(self) -> list[np.ndarray]:
        """The held-out rows of each split."""
        folds = np.array(self.folds)
        return [np.flatnonzero(repeat == fold) for repeat in folds for fold in range(folds.max() + 1)]

    def tested(self) -> np.ndarray:
        """The rows that are ever held out."""
        return np.flatnonzero(np.array(self.folds[0]) != TRAIN_ONLY)

    def by_row(self, learner: LearnerRecord) -> tuple[np.ndarray, np.ndarray]:
        """A learner's predictions and margins, each (repeats, tested rows). NaN stands for no margin."""
        shape = len(self.folds), len(self.y)
        predictions, margins = np.zeros(shape, dtype=np.int64), np.full(shape, np.nan)
        for split, (rows, fold) in enumerate(zip(self.held_out(), learner.folds, strict=True)):
            assert fold
            repeat = split * len(self.folds) // len(learner.folds)
            predictions[repeat, rows] = fold.predictions
            if fold.margins:
                margins[repeat, rows] = np.array(fold.margins, dtype=float)
        tested = self.tested()
        return predictions[:, tested], margins[:, tested]


@dataclass(frozen=True)
class Record:
    """`spare` keeps the jobs of rows that a resumed run left out, so that naming them again costs nothing."""

    protocol: Settings
    versions: dict[str, str]
    datasets: list[DatasetRecord]
    spare: dict[str, list[Fold]] = field(default_factory=dict)

    def sound_folds(self) -> dict[str, list[Fold]]:
        """The jobs that need not run again, for each learner on each dataset."""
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
    """Seven significant digits: more than a solver's tolerance gives, and half the size in a run file."""
    return [float(f"{value:.7g}") for value in np.ravel(values).tolist()]
