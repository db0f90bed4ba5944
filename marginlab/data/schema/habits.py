"""Checking new rows against what the training rows were like."""

from collections.abc import Iterator

import numpy as np

from marginlab.data.dataset import Dataset, Habit, Schema
from marginlab.words import quote

_SAMPLE = 20_000
_CHANCE = 1e-4  # A column is odd if rows like the training rows would be so this seldom.


def habits_of(data: Dataset) -> tuple[Habit, ...]:
    """Describe each feature of a dense table, but for sentences."""
    if data.schema.sparse:
        return ()
    X, habits = data.X[:: 1 + len(data.y) // _SAMPLE], []
    sizes = np.sort(np.where(X == 0, np.nan, abs(X)), axis=0)
    small = np.nan_to_num(sizes[np.isfinite(sizes).sum(axis=0) // 20, np.arange(X.shape[1])])
    low, high = np.nan_to_num(np.fmin.reduce(data.X, axis=0)), np.nan_to_num(np.fmax.reduce(data.X, axis=0))
    for at, (feature, missing) in enumerate(
        zip(data.features, np.isnan(X).mean(axis=0).tolist(), strict=True)
    ):
        if feature.levels is None:
            habits.append(Habit(feature.name, missing, float(low[at]), float(high[at]), float(small[at])))
        elif not feature.is_text:
            counts = np.unique(X[:, at], return_counts=True)[1]
            habits.append(Habit(feature.name, missing + float(np.sum(counts == 1)) / len(X)))
    return tuple(habits)


def is_far(values: np.ndarray, habit: Habit) -> np.ndarray:
    """Tell which numbers are far outside the training range, or far smaller than any in it."""
    reach = 3 * (habit.high - habit.low) or np.inf
    is_tiny = (values != 0) & (abs(values) < habit.small / 20)
    return (values < habit.low - reach) | (values > habit.high + reach) | is_tiny


def oddities(schema: Schema, X: np.ndarray, unseen: dict[str, str]) -> Iterator[str]:
    """Describe each column that is mostly unseen, empty or far out of range. `unseen` has examples."""
    places, rows = {feature.name: at for at, feature in enumerate(schema.features)}, X.shape[0]
    for habit in schema.habits:
        values, name = X[:, places[habit.name]], quote(habit.name)
        unknown, far = np.isnan(values).mean(), values[is_far(values, habit)]
        usual = min(1, habit.unknown + 0.1)
        if unknown > max(0.5, usual) and _is_unlikely(unknown, usual, rows):
            if example := unseen.get(habit.name):
                yield f"column {name} mostly has values that training never saw, such as {example}"
            else:
                yield f"column {name} is mostly empty"
        elif len(far) > max(1, np.count_nonzero(np.nan_to_num(values)) / 2):
            yield f"column {name} has {far[0]:g}, where training had {habit.low:g} to {habit.high:g}"


def _is_unlikely(share: float, usual: float, rows: int) -> bool:
    """Apply Chernoff's bound to a share of so many rows."""
    rest = (1 - share) * np.log((1 - share) / (1 - usual)) if share < 1 else 0
    return bool(np.exp(-rows * (share * np.log(share / usual) + rest)) < _CHANCE)
