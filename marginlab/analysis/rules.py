"""Searching for a short rule that picks out the rows on which some quantity is high."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

Relation = Literal["<=", ">", "=", "!=", "missing"]

_CUTS = np.arange(1, 20) / 20
_SLACK = 0.015  # A cut may move past this share of the rows, to reach a rounder number.
_MOST_LEVELS = 20
_PRIOR_ROWS = 4
_LARGEST_SHARE = 0.7
_BEAM = 12


@dataclass(frozen=True)
class Condition:
    """A test of one column. A missing value passes none but "missing"."""

    column: int
    relation: Relation
    value: float = 0.0

    def holds(self, X: np.ndarray) -> np.ndarray:
        x = X[:, self.column]
        if self.relation == "missing":
            return np.isnan(x)
        test = {"<=": np.less_equal, ">": np.greater, "=": np.equal, "!=": np.not_equal}[self.relation]
        return test(x, self.value) & ~np.isnan(x)


Rule = tuple[Condition, ...]


def covered(rule: Rule, X: np.ndarray) -> np.ndarray:
    """Mark the rows that meet all of a rule's conditions."""
    return np.logical_and.reduce([condition.holds(X) for condition in rule])


def best_rule(X: np.ndarray, categorical: Sequence[bool], gain: np.ndarray) -> tuple[Rule, float]:
    """Find the one or two conditions under which the gain is furthest above both zero and its mean.

    Args:
        X: The rows, with NaN for a missing value.
        categorical: For each column, whether its values are only names.
        gain: A number for each row.

    Returns:
        The rule and its z score, which is flattered by the search. With no rule to be had, () and zero.
    """
    conditions = [each for at, named in enumerate(categorical) for each in _conditions(X[:, at], at, named)]
    if not conditions or not gain.std():
        return (), 0.0
    masks = np.array([condition.holds(X) for condition in conditions], dtype=np.float32)
    largest = abs(gain).max()

    def scores(within: np.ndarray) -> np.ndarray:
        rows, total = (masks @ np.column_stack([within, within * gain]).astype(np.float32)).T
        # Where most gains are zero, a few lucky rows would look striking. So more rows are taken to be there.
        variance = gain.var() * rows * (1 - rows / len(gain)) + _PRIOR_ROWS * largest**2
        z = np.maximum(total - rows * max(gain.mean(), 0), 0) / np.sqrt(variance)
        return np.where(rows <= _LARGEST_SHARE * len(gain), z, 0)

    alone = scores(np.ones(len(gain)))
    ranked = np.argsort(-alone, kind="stable")
    starts: dict[tuple[int, str], int] = {}
    for at in ranked:
        starts.setdefault((conditions[at].column, conditions[at].relation), at)
    pairs = []
    for start in list(starts.values())[:_BEAM]:
        second = scores(masks[start]).argmax()
        again = scores(masks[second])  # The first condition was chosen alone, and may now do better.
        pairs.append((float(again.max()), (again.argmax(), second)))
    z, pair = max(pairs)
    # The best of m useless conditions would add about log m to the square of z, and more where z is large.
    if z**2 > 1.2 * alone.max() ** 2 + np.log(len(conditions)):
        return tuple(conditions[at] for at in sorted(pair)), z
    return (conditions[ranked[0]],), float(alone.max())


def _conditions(x: np.ndarray, column: int, categorical: bool) -> Iterator[Condition]:
    known = x[~np.isnan(x)]
    values, counts = np.unique(known, return_counts=True)
    if len(known) < len(x):
        yield Condition(column, "missing")
    if categorical or len(values) <= 2:
        for value in values[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]].tolist():
            yield Condition(column, "=", value)
            if len(values) > 2:
                yield Condition(column, "!=", value)
        return
    ends = np.quantile(known, [_CUTS - _SLACK, _CUTS + _SLACK], method="lower").T.tolist()
    for cut in sorted({_roundest(low, high) for low, high in ends}):
        yield from [Condition(column, "<=", cut), Condition(column, ">", cut)]


def _roundest(low: float, high: float) -> float:
    """Find a number from `low` to `high` with few digits."""
    shortened = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 17))
    return next((value for value in (0.0, *shortened) if low <= value <= high), low)
