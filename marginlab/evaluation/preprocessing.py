"""Imputing, encoding and scaling, learnt from training rows alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from marginlab.arrays import dense
from marginlab.errors import LearnerFault
from marginlab.evaluation.text import Texts, Words, fit_words
from marginlab.settings import Scale

# A category gets a column for each of its commonest levels. Rarer and unseen levels are all zeros.
MOST_LEVELS = 200
# A matrix is kept sparse if it has more columns than this, and less than this share of it is filled.
WIDE, FILLED = 256, 0.1
# The most cells that are made dense for a learner that takes no sparse rows: a gigabyte.
MOST_DENSE_CELLS = 2**27


@dataclass(frozen=True, eq=False)
class Columns:
    """Encodes a table. Output j is input `source[j]`, or a test of it for `level[j]` if that is a number."""

    fill: np.ndarray
    source: np.ndarray
    level: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    is_sparse: bool = False

    def __call__(self, X: Any) -> Any:
        return self._sparse(dense(X)) if self.is_sparse else self._dense(dense(X))

    def _sparse(self, X: np.ndarray) -> Any:
        """Store one value for each input: a number, or the test of the level that a category has."""
        inputs, starts = np.unique(self.source, return_index=True)
        X = np.where(np.isnan(X), self.fill, X)[:, inputs]
        outputs = np.empty(X.shape, np.int32)
        for at, levels in enumerate(np.split(self.level, starts[1:])):
            outputs[:, at] = starts[at] + np.searchsorted(levels[:-1], X[:, at])
        level = self.level[outputs]
        values = np.where(np.isnan(level), (X - self.centre[outputs]) / self.spread[outputs], level == X)
        ends = np.arange(len(X) + 1, dtype=np.int32) * len(inputs)
        out = sparse.csr_array((values.ravel(), outputs.ravel(), ends), (len(X), len(self.source)))
        out.eliminate_zeros()
        return out

    def _dense(self, X: np.ndarray) -> np.ndarray:
        out = np.take(X, self.source, axis=1)
        np.copyto(out, self.fill[self.source], where=np.isnan(out))
        tests = ~np.isnan(self.level)
        out[:, tests] = out[:, tests] == self.level[tests]
        out -= self.centre
        out /= self.spread
        return out


@dataclass(frozen=True, eq=False)
class SparseColumns:
    """Scales a sparse matrix without centring it, which would fill it."""

    spread: np.ndarray

    @property
    def source(self) -> np.ndarray:
        return np.arange(len(self.spread))

    @property
    def level(self) -> np.ndarray:
        return np.full(len(self.spread), np.nan)

    def __call__(self, X: Any) -> Any:
        X = sparse.csr_array(X, dtype=float, copy=True)
        X.data = np.nan_to_num(X.data) / self.spread[X.indices]
        return X


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Turns rows coded as in `Dataset.X` into a float matrix: the table's columns, then each text's words."""

    columns: Columns | SparseColumns
    words: Mapping[int, Words] = field(default_factory=dict)

    def __call__(self, X: Any, texts: Texts | None = None) -> Any:
        if not (self.words and texts):
            return self.columns(X)
        # A text weighs as much as all the other columns together, so that neither drowns the other.
        weight = np.sqrt(max(1, len(np.unique(self.columns.source))))
        parts = [weight * words(X[:, column], texts[column]) for column, words in self.words.items()]
        table = [sparse.csr_array(self.columns(X))] if len(self.columns.source) else []
        joined = sparse.csr_array(sparse.hstack([*table, *parts], format="csr"))
        joined.sort_indices()
        return joined

    def names(self, features: Sequence[Any]) -> list[str]:
        """Name each output column after its feature, as `age`, `colour=red` or `review: good`."""
        names = [
            features[at].name if np.isnan(level) else f"{features[at].name}={features[at].levels[int(level)]}"
            for at, level in zip(self.columns.source, self.columns.level, strict=True)
        ]
        return names + [f"{features[at].name}: {w}" for at, words in self.words.items() for w in words.terms]


def fit_preprocessor(
    X: Any, categorical: np.ndarray, scale: Scale, texts: Texts | None = None
) -> Preprocessor:
    """Learn the preprocessing. A missing number becomes the median, and a missing category the commonest."""
    if sparse.issparse(X) and _stays_sparse(X.nnz / X.shape[0], X.shape[1]):
        largest = np.zeros(X.shape[1])
        np.fmax.at(largest, X.indices, np.abs(X.data))
        return Preprocessor(SparseColumns(np.where((largest > 0) & (scale != "none"), largest, 1.0)))
    X, texts = dense(X), texts or {}
    words = {column: fit_words(X[:, column], levels) for column, levels in texts.items()}
    return Preprocessor(_fit_columns(X, categorical, scale, texts), words)


def as_dense(X: Any) -> np.ndarray:
    """Give dense rows to a learner or a step that takes no others, if they fit."""
    if sparse.issparse(X) and (cells := X.shape[0] * X.shape[1]) > MOST_DENSE_CELLS:
        raise LearnerFault(
            f"it needs dense rows, and {X.shape[0]:,} x {X.shape[1]:,} would take {cells / 2**27:,.1f} GB. "
            "Put pca+ before its name, or set accepts_sparse = True if it takes SciPy's sparse arrays",
            "memory",
        )
    return dense(X)


def _stays_sparse(filled: float, width: int) -> bool:
    return width > WIDE and filled < FILLED * width


def _fit_columns(X: np.ndarray, categorical: np.ndarray, scale: Scale, texts: Texts) -> Columns:
    fill, centre, spread = np.zeros(X.shape[1]), np.zeros(X.shape[1]), np.ones(X.shape[1])
    # A few columns at a time, so that a large table is never copied whole.
    for block in np.array_split(np.arange(X.shape[1]), min(X.shape[1], X.size // 2**21 + 1)):
        part = np.take(X, block, axis=1)
        fill[block] = _medians(part)
        if scale != "none":
            centre[block], spread[block] = _scaling(part, fill[block], scale)
    source: list[int] = []
    level: list[float] = []
    for column in range(X.shape[1]):
        levels = [] if column in texts else [np.nan]
        if levels and categorical[column] and (known := ~np.isnan(X[:, column])).any():
            values, counts = np.unique(X[known, column], return_counts=True)
            commonest = values[np.argsort(-counts, kind="stable")]
            fill[column] = commonest[0]
            levels = [values[1]] if len(values) == 2 else sorted(commonest[:MOST_LEVELS])
            # Its tests are 0 and 1, or -1 and 1 in the range. The test for an only level is constant.
            as_range = (0.5, 0.5) if scale == "range" else (0.0, 1.0)
            centre[column], spread[column] = (1.0, 1.0) if len(values) == 1 and scale != "none" else as_range
        source += [column] * len(levels)
        level += levels
    at = np.array(source, dtype=int)
    columns = Columns(fill, at, np.array(level), centre[at], spread[at])
    if not _stays_sparse(X.shape[1], len(at)):
        return columns
    tests = ~np.isnan(columns.level)
    centre, spread = np.where(tests, 0.0, columns.centre), np.where(tests, 1.0, columns.spread)
    return replace(columns, centre=centre, spread=spread, is_sparse=True)


def _medians(X: np.ndarray) -> np.ndarray:
    ordered, present, columns = np.sort(X, axis=0), (~np.isnan(X)).sum(axis=0), np.arange(X.shape[1])
    return np.nan_to_num(ordered[(present - 1) // 2, columns] / 2 + ordered[present // 2, columns] / 2)


def _scaling(X: np.ndarray, fill: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Find each column's centre and spread."""
    missing = np.isnan(X)
    X = np.where(missing, fill, X)
    low, high = X.min(axis=0), X.max(axis=0)
    # A column that varies only by rounding is constant, and must not be blown up into noise.
    constant = high - low <= 4 * np.finfo(float).eps * np.abs(high)
    width = np.where(constant, 1.0, high - low)
    if scale == "range":
        return low / 2 + high / 2, np.where(constant, 1.0, width / 2)
    # A two-valued column becomes 0 and 1. Dividing by its deviation would make a rare value enormous.
    two_valued = ((low == X) | (high == X) | missing).all(axis=0) | constant
    unit = (X - low) / width  # In 0..1, so that squares neither overflow nor lose digits.
    centre = np.where(two_valued, low, low + width * unit.mean(axis=0))
    return centre, np.where(two_valued, width, width * unit.std(axis=0))
