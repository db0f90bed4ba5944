"""Dividing rows three ways, so that the conditions of a bound hold: to choose settings, to train, to test."""

from dataclasses import dataclass, replace

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.errors import InputError
from marginlab.evaluation.copies import unrevealing
from marginlab.evaluation.splits import make_splits
from marginlab.report import numbers
from marginlab.results.record import SplitKind
from marginlab.settings import Settings

ASIDE, TEST = 0.2, 0.3
FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Parts:
    """aside: the rows that fix scaling and tuning, or None if the training rows do that too.
    train: in random order, since a sorted file's order depends on the labels.
    dependent: why the rows are not independent draws, if they are not.
    """

    aside: np.ndarray | None
    train: np.ndarray
    test: np.ndarray
    units: np.ndarray
    dependent: str = ""
    notes: tuple[str, ...] = ()
    kind: SplitKind = "shuffled"


def divide(data: Dataset, settings: Settings, draw: int = 0, set_aside: bool = True) -> Parts:
    """The parts are not stratified: that would make them depend on the labels. A given test set is kept."""
    units = make_splits(data, replace(settings, folds=None, repeats=1)).units
    rng = np.random.default_rng([settings.seed, draw])
    given = len(data.y) - data.test_rows
    rows = np.concatenate([rng.permutation(given), given + rng.permutation(data.test_rows)])
    notes = []
    if data.groups is None:
        rows = rows[np.sort(np.unique(units[rows], return_index=True)[1])]
        if copies := len(data.y) - len(rows):
            what = numbers.count(copies, "exact copy of another row is", "exact copies of other rows are")
            notes.append(f"{what} left out, so that rows are independent.")
    if data.test_rows and set_aside:
        notes.append("A guarantee from training rows covers new rows like them. A given test set may differ.")
    test, rest = rows[rows >= given], rows[rows < given]
    if not data.test_rows:
        test, rest = _take(rest, units, TEST, rng)
    aside, train = _take(rest, units, ASIDE if data.test_rows else ASIDE / (1 - TEST), rng)
    if len(rows) < FEWEST_ROWS or not (len(aside) and len(train) and len(test)):
        needed = f"{FEWEST_ROWS} different rows" + ("" if data.groups is None else " in 3 groups")
        raise InputError(f"{data.name} is too small to divide three ways: that takes at least {needed}.")
    dependent = "" if data.groups is None else "rows of one group are not independent"
    aside_or_none, train = (aside, train) if set_aside else (None, rest)
    return Parts(aside_or_none, train, unrevealing(data, test), units, dependent, tuple(notes))


def _take(
    rows: np.ndarray, units: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of a random share of the units, and the others."""
    present = np.unique(units[rows])
    taken = np.isin(units[rows], rng.permutation(present)[: max(1, round(share * len(present)))])
    return rows[taken], rows[~taken]
