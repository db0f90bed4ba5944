"""Rows as points in a plane: which two features, which rows train, and a grid to predict on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from marginlab.arrays import dense
from marginlab.errors import InputError, suggest
from marginlab.report.document import Field, Series
from marginlab.toolkit import TRAIN_ONLY, Case, Dataset, Settings, Splits
from marginlab.words import listed

# Axes can be equal if neither feature's range is more than this many times the other's.
MOST_STRETCH = 10


def two_features(data: Dataset, wanted: Sequence[str], notes: list[str]) -> Dataset:
    """Keep two numeric features: those wanted, or else the first with over two values, or the fullest."""
    sparse = not isinstance(data.X, np.ndarray)
    usable = {
        each.name: column
        for column, each in enumerate(data.features)
        if each.levels is None and (sparse or not np.isnan(data.X[:, column]).all())
    }
    if len(usable) < 2:
        raise InputError(f"A boundary needs two numeric features, and {data.name} has {len(usable)}.")
    for name in wanted:
        if name not in usable:
            hint = suggest(name, usable) or f" It has {listed(usable)}."
            raise InputError(f"{data.name} has no numeric feature '{name}'.{hint}")
    if wanted and not len(wanted) == len(set(wanted)) == 2:
        raise InputError("Give --feature twice, with two different features.")
    columns = [usable[name] for name in wanted or usable]
    if not wanted and len(data.features) > 2:
        notes.append(
            f"Only two of the {len(data.features):,} features are used. --feature, twice, picks others."
        )
        merit = (data.X != 0).sum(axis=0) if sparse else [len(np.unique(each)) > 2 for each in data.X.T]
        columns = sorted(columns, key=lambda column: merit[column], reverse=True)[:2]
    return replace(data, X=dense(data.X[:, columns]), features=tuple(data.features[c] for c in columns))


def undivided(plane: Dataset, settings: Settings) -> Case:
    """Make the case that trains on every row, but for those of a given test set."""
    rows = np.arange(len(plane.y))
    train, test = np.split(rows, [len(rows) - plane.test_rows])
    splits = Splits(np.where(rows < len(train), TRAIN_ONLY, 0)[None], rows)
    return Case(plane, splits, settings, train, test, settings.seed)


def suits_equal_axes(X: np.ndarray) -> bool:
    """Tell whether the two features have ranges of like size. A constant one suits any."""
    narrow, wide = sorted(np.nanmax(X, axis=0) - np.nanmin(X, axis=0))
    return bool(narrow == 0 or wide <= MOST_STRETCH * narrow)


def marks(name: str, X: np.ndarray, kind: Literal["points", "rings"], sizes: Sequence[float] = ()) -> Series:
    """Make a series of the rows of X."""
    return Series(name, X[:, 0].tolist(), X[:, 1].tolist(), kind, sizes=sizes)


@dataclass(frozen=True, eq=False)
class Grid:
    """The places at which a classifier is drawn. If it is `equal`, a unit is as long on both axes."""

    x: list[float]
    y: list[float]
    equal: bool

    @classmethod
    def around(cls, X: np.ndarray, equal: bool, size: int = 120, room: float = 0.08) -> "Grid":
        """Lay a grid over some points, with a share of their range to spare on each side."""
        low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
        equal = equal and suits_equal_axes(X)
        span = (high - low).max() if equal else high - low
        middle, reach = (low + high) / 2, np.where(span > 0, (0.5 + room) * span, 1.0)
        x, y = np.linspace(middle - reach, middle + reach, size).T.tolist()
        return cls(x, y, equal)

    def through(self, X: np.ndarray) -> "Grid":
        """Add lines through some points, so that none can lie in a region too thin to be drawn."""
        return Grid(np.union1d(self.x, X[:, 0]).tolist(), np.union1d(self.y, X[:, 1]).tolist(), self.equal)

    @property
    def points(self) -> np.ndarray:
        return np.stack(np.meshgrid(self.x, self.y), axis=-1).reshape(-1, 2)

    def field(self, regions: np.ndarray, margins: np.ndarray | None, band: float | None = None) -> Field:
        """Arrange the class that is predicted at each of `points`, and its margin."""
        shape = len(self.y), len(self.x)
        heights = None if margins is None else margins.reshape(shape).tolist()
        return Field(self.x, self.y, regions.reshape(shape).tolist(), heights, band)
