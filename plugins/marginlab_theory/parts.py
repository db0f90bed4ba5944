"""Dividing rows three ways, so that the conditions of a bound hold: to choose settings, to train, to test."""

from dataclasses import dataclass, replace

import numpy as np

from marginlab.errors import InputError
from marginlab.toolkit import (
    TRAIN_ONLY,
    Case,
    Dataset,
    Settings,
    cut_periods,
    make_splits,
    past_and_future,
    split_cases,
    without_kin,
)

ASIDE, TEST = 0.2, 0.3
FEWEST_ROWS = 10
# More exact copies than this share of the rows put their independence in doubt.
MANY_COPIES = 0.01
DEPENDENCE = {
    "groups": "rows of one group are not independent",
    "blocks": "neighbouring rows are not independent",
    "time": "rows in time order are not independent",
}


@dataclass(frozen=True, eq=False)
class Parts(Case):
    """The three parts, with what bears on the conditions of a bound.

    Attributes:
        dependent: Why the rows are not independent draws, if they are not.
        originals: Where many rows are copies, the rows that would be left if the copies were deleted.
    """

    dependent: str = ""
    originals: np.ndarray | None = None


def divide(data: Dataset, settings: Settings, draw: int = 0, set_aside: bool = True) -> Parts:
    """Divide the rows as `compare` would split them: singly, by groups or blocks, or in time order.

    The parts are not stratified, which would make them depend on the labels. Copies are neither dropped nor
    kept together, since either would change the distribution. A given test set is kept. Training rows come
    in random order, since a sorted file's order depends on the labels.
    """
    splits = make_splits(replace(data, test_rows=0), replace(settings, folds=None, repeats=1))
    dependent, n = DEPENDENCE.get(splits.kind, ""), len(data.y)
    units = splits.units if dependent else np.arange(n)
    rng, given = np.random.default_rng([settings.seed, draw]), n - data.test_rows
    rest, test = rng.permutation(given), given + rng.permutation(data.test_rows)
    rows = np.concatenate([test, rest])

    def take(rows: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
        """Give the rows of a share of the units, random or else the earliest, and the other rows."""
        present = np.unique(units[rows])
        if splits.kind != "time":
            present = rng.permutation(present)
        taken = np.isin(units[rows], present[: max(1, round(share * len(present)))])
        return rows[taken], rows[~taken]

    if splits.kind == "time" and not data.test_rows:
        past, test = next(past_and_future(data.y, units, cut_periods(units, 1, 1 - TEST)))
        rest = rng.permutation(past)
    elif not data.test_rows:
        test, rest = take(rest, TEST)
    if dependent and not data.test_rows:
        rest, test = next(without_kin([(rest, test)], splits.kin), (rest[:0], test))
    aside, train = take(rest, ASIDE if data.test_rows else ASIDE / (1 - TEST))
    if n < FEWEST_ROWS or not (len(aside) and len(train) and len(test)):
        apart = {"groups": " in 3 groups", "time": " at 3 times"}.get(splits.kind, "")
        raise InputError(
            f"{data.name} is too small to divide three ways: that takes {FEWEST_ROWS} rows{apart}."
        )

    folds = np.where(np.isin(np.arange(n), test), 0, TRAIN_ONLY)[None]
    splits = replace(splits, folds=folds, training=(train if set_aside else rest,), notes=(), caveats=())
    originals = None
    firsts = rows[np.unique(splits.units[rows], return_index=True)[1]]
    if not dependent and (copies := n - len(firsts)) > MANY_COPIES * n:
        warning = "If they are duplicates, the test error is too low."
        splits = replace(splits, caveats=(f"{copies:,} rows are exact copies of others. {warning}",))
        originals = firsts
    if data.test_rows:
        splits = replace(splits, kind="test", explanation="", test_name=data.test_name)
    if data.test_rows and set_aside and not dependent:
        note = "A guarantee from training rows covers new rows like them. A given test set may differ."
        splits = replace(splits, notes=(note,))
    [case] = split_cases(data, splits, settings)
    case = replace(case, aside=aside if set_aside else None)
    return Parts(**vars(case), dependent=dependent, originals=originals)
