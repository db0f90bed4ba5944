"""A classification problem with nothing imputed, expanded or scaled yet, and the Schema that read it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Feature:
    """An input column. A category has `levels`, and its values in X are positions among them.

    A column of sentences is held the same way, with `is_text` set and its distinct texts as the levels.
    """

    name: str
    levels: tuple[str, ...] | None = None
    is_text: bool = False


@dataclass(frozen=True)
class NumberRule:
    """How a column's numbers are written.

    Attributes:
        decimal: The decimal mark, or None for large whole numbers, which show none.
        unit: Such as "kg", "%" or "$".
        typical: The usual size of a value. It settles a cell such as 3,076 whose mark is not `decimal`.
        slips: Cells that could be numbers, but are spelt unlike the rest.
    """

    decimal: str | None = "."
    unit: str = ""
    typical: float = 1.0
    slips: tuple[str, ...] = ()


@dataclass(frozen=True)
class Habit:
    """What a feature's training values were like.

    Attributes:
        unknown: The share that were missing or, in a category, that no other row had.
        low, high, small: Of numbers: their range, and a size that few but zeros were under.
    """

    name: str
    unknown: float
    low: float = 0.0
    high: float = 0.0
    small: float = 0.0


@dataclass(frozen=True, eq=False)
class Schema:
    """Each column's role and parse rule, learnt from the training file and applied unchanged to other rows.

    Attributes:
        features, target, classes, sparse: As in the Dataset.
        columns: The names of all the training file's columns, in order.
        named: The file gave those names itself.
        rules: For numeric features, by name.
        first_index: For a LIBSVM file, the index of its first column.
        encoding: That of text files which are not Unicode.
        is_lenient: Stray text among numbers is read as missing.
        habits: What each feature's training values were like, if that is known.
    """

    features: tuple[Feature, ...] = ()
    target: str = "class"
    classes: tuple[str, ...] = ()
    sparse: bool = False
    columns: tuple[str, ...] = ()
    named: bool = True
    rules: Mapping[str, NumberRule] = field(default_factory=dict)
    first_index: int | None = None
    encoding: str | None = None
    is_lenient: bool = False
    habits: tuple[Habit, ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with labels.

    Attributes:
        X: A float64 array with a column a feature, NaN where a value is missing and never infinite. Sparse
            data is a SciPy `csr_array`, which holds only numbers and no NaN.
        y: Positions in `classes`.
        groups: A whole number a row. Rows of one group are never split between training and testing.
        test_rows: How many of the last rows are a given test set.
        lines: Each row's line in its file, counted from 1. Test rows count in the test file.
        ignored: The reason for each column that was left out.
        notes: What the reader did or saw that a user should know, each with the option that changes it.
        sources: The files that were read, the training file first.
        test_name: The name of the data that the user gave for testing, if the test rows come from such.
        times: A number a row that puts the rows in time order, from the column `time_name`.
        inferred: Why "group" or "time" was taken from a column that the user did not name, by those keys.
        caveats: What limits any verdict on this data, such as a feature that nearly tells the class.
        published: The data has a published protocol, so no other split is chosen for it unasked.
        schema: Reads new rows as these were read. It always has the Dataset's own features and classes.
        labels, index: For data in memory, each class as the user's own value, and each row's pandas index.
        identifier: The name and the values of the column that tells rows apart, if one does.
    """

    name: str
    X: Any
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
    schema: Schema = Schema()
    test_name: str | None = None
    labels: Any = None
    index: Any = None
    identifier: tuple[str, np.ndarray] | None = None

    def __post_init__(self) -> None:
        own: dict[str, Any] = {"features": self.features, "target": self.target, "classes": self.classes}
        object.__setattr__(self, "schema", replace(self.schema, sparse=hasattr(self.X, "nnz"), **own))

    def without(self, *columns: int) -> "Dataset":
        """Leave out the features at these positions."""
        rest = np.delete(np.arange(len(self.features)), columns)
        return replace(self, X=self.X[:, rest].copy(), features=tuple(self.features[at] for at in rest))

    def own_labels(self) -> Any:
        """Give each class as the user has it, in a NumPy or pandas array."""
        return typed_labels(self.classes) if self.labels is None else self.labels


def typed_labels(classes: Sequence[str]) -> np.ndarray:
    """Give labels that are numbers or booleans as such. A code such as 007 stays text."""
    if any(re.match(r"[-+]?0\d|.*_", name) for name in classes):
        return np.array(classes, dtype=object)
    if {name.lower() for name in classes} == {"false", "true"}:
        return np.array([name.lower() == "true" for name in classes])
    for kind in (int, float):
        try:
            labels = np.array([kind(name) for name in classes])
        except (ValueError, OverflowError):
            continue
        if len(set(labels)) == len(classes):
            return labels
    return np.array(classes, dtype=object)
