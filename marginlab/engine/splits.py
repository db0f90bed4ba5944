"""The splits of one dataset: which rows train and test, which count as independent, and how to say so."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from marginlab.analysis.scoring import HeldOut
from marginlab.evaluation.folds import TRAIN_ONLY, Split
from marginlab.words import counted

SplitKind = Literal["shuffled", "groups", "blocks", "time", "test"]


@dataclass(frozen=True, eq=False)
class Splits:
    """Training rows and test rows, which need not cover the data.

    Attributes:
        folds: Shape (repeats, rows): the fold in which each row is held out, or TRAIN_ONLY.
        units: A number a row. Rows of one unit stay together, in inner folds too. For the kind "time",
            units are numbered in time order.
        explanation: Why the rows were not simply shuffled.
        training: Each split's training rows, if they are not all the rows that it does not test.
        clusters: The sets of rows that count as independent, if they are larger than the units.
        group_name, test_name: The column that gave the groups, and the data that gave the test rows.
        kin: A number a row, shared by relatives that are in different units. No split trains on the kin
            of its test rows.
    """

    folds: np.ndarray
    units: np.ndarray
    notes: tuple[str, ...] = ()
    kind: SplitKind = "shuffled"
    explanation: str = ""
    training: tuple[np.ndarray, ...] = ()
    clusters: np.ndarray | None = None
    caveats: tuple[str, ...] = ()
    group_name: str | None = None
    test_name: str | None = None
    kin: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.folds) * self.fold_count

    @cached_property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    @cached_property
    def tested(self) -> np.ndarray:
        """The rows that are ever held out."""
        return np.flatnonzero(self.folds[0] != TRAIN_ONLY)

    @property
    def independent(self) -> np.ndarray:
        """A number a row, shared by rows that depend on each other. Every test and interval goes by these."""
        return self.units if self.clusters is None else self.clusters

    def rows(self, split: int) -> Split:
        """Give the training rows and the held-out rows of one split."""
        repeat, fold = divmod(split, self.fold_count)
        held_out = self.folds[repeat] == fold
        return self.training[split] if self.training else np.flatnonzero(~held_out), np.flatnonzero(held_out)

    def held_out(self, y: np.ndarray) -> HeldOut:
        """Give the tested rows as the verdict takes them."""
        return HeldOut(y[self.tested], self.folds[:, self.tested], self.independent[self.tested])

    @property
    def sentence(self) -> str:
        """How learners were tested, as the start of a sentence."""
        if self.fold_count == 1:
            where = "that come last in time" if self.kind == "time" else "set aside for testing"
            text = f"Tested on the {counted(len(self.tested), 'row')} "
            text += f"of {self.test_name}" if self.test_name else where
        elif self.kind == "time":
            text = f"Tested on {self.fold_count} periods, each after training on its past"
        else:
            text = f"{self.fold_count}-fold cross-validation{' in blocks' if self.kind == 'blocks' else ''}"
        if len(self.folds) > 1:
            text += f" repeated {len(self.folds)} times"
        return f"{text}, grouped by {self.group_name}" if self.group_name else text

    @property
    def brief(self) -> str:
        """The same in a few words, as for a table's cell."""
        if self.fold_count == 1:
            return counted(len(self.tested), "test row")
        kinds = {"groups": "grouped folds", "blocks": "blocks", "time": "later periods"}
        text = f"{self.fold_count} {kinds.get(self.kind, 'folds')}"
        return f"{len(self.folds)} \N{MULTIPLICATION SIGN} {text}" if len(self.folds) > 1 else text
