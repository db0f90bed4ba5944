"""A classification problem as the engine takes it: nothing imputed, expanded or scaled yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Feature:
    """An input column. A category has `levels`, and its values in X are positions among them.

    A column of sentences is held the same way, with `is_text` set and its distinct texts as the levels.
    """

    name: str
    levels: tuple[str, ...] | None = None
    is_text: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with labels.

    X: float64, a column a feature, NaN where a value is missing, never infinite.
    y: positions in `classes`.
    groups: a whole number a row. Rows of one group are never split between training and testing.
    test_rows: how many of the last rows are a given test set.
    lines: each row's line in its file, counted from 1. Test rows count in the test file.
    ignored: the reason for each column that was left out.
    notes: what the reader did or saw that a user should know, each with the option that changes it.
    sources: the files that were read, the test file second.
    times: a number a row that puts the rows in time order, from the column `time_name`.
    inferred: why "group" or "time" was taken from a column that the user did not name, by those keys.
    caveats: what limits any verdict on this data, such as a feature that nearly tells the class.
    published: whether it is shipped data, which keeps its published protocol.
    """

    name: str
    X: np.ndarray
    y: np.ndarray
    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    target: str = "class"
    groups: np.ndarray | None = None
    group_name: str | None = None
    test_rows: int = 0
    lines: np.ndarray | None = None
    ignored: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()
    times: np.ndarray | None = None
    time_name: str | None = None
    inferred: Mapping[str, str] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()
    published: bool = False
