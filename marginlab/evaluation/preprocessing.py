"""Imputing, encoding and scaling, learnt from training rows alone."""

from dataclasses import dataclass

import numpy as np

from marginlab.settings import Scale

# A category gets a column for each of its commonest levels. Rarer and unseen levels are all zeros.
MOST_LEVELS = 200


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Output column j is input column `source[j]`, or a test of it for `level[j]` if that is a number."""

    fill: np.ndarray
    source: np.ndarray
    level: np.ndarray
    centre: np.ndarray | float = 0.0
    spread: np.ndarray | float = 1.0

    def __call__(self, X: np.ndarray) -> np.ndarray:
        out = np.take(np.where(np.isnan(X), self.fill, X), self.source, axis=1)
        tests = ~np.isnan(self.level)
        out[:, tests] = out[:, tests] == self.level[tests]
        out -= self.centre
        out /= self.spread
        return out


def fit_preprocessor(X: np.ndarray, categorical: np.ndarray, scale: Scale) -> Preprocessor:
    """A missing number becomes the median, and a missing category the commonest."""
    missing = np.isnan(X)
    ordered, present = np.sort(X, axis=0), len(X) - missing.sum(axis=0)
    columns = np.arange(X.shape[1])
    fill = np.nan_to_num(ordered[(present - 1) // 2, columns] / 2 + ordered[present // 2, columns] / 2)
    source: list[int] = []
    level: list[float] = []
    for column in range(X.shape[1]):
        levels = [np.nan]
        if categorical[column] and present[column]:
            values, counts = np.unique(ordered[: present[column], column], return_counts=True)
            commonest = values[np.argsort(-counts, kind="stable")]
            fill[column] = commonest[0]
            levels = [values[1]] if len(values) == 2 else sorted(commonest[:MOST_LEVELS])
        source += [column] * len(levels)
        level += levels
    encode = Preprocessor(fill, np.array(source), np.array(level))
    if scale == "none":
        return encode
    return Preprocessor(fill, encode.source, encode.level, *_scaling(encode(X), X, encode, scale))


def _scaling(
    encoded: np.ndarray, X: np.ndarray, encode: Preprocessor, scale: Scale
) -> tuple[np.ndarray, np.ndarray]:
    low, high = encoded.min(axis=0), encoded.max(axis=0)
    # A column that varies only by rounding is constant, and must not be blown up into noise.
    constant = high - low <= 4 * np.finfo(float).eps * np.abs(high)
    width = np.where(constant, 1.0, high - low)
    if scale == "range":
        return low / 2 + high / 2, np.where(constant, 1.0, width / 2)
    # A two-valued column becomes 0 and 1. Dividing by its deviation would make a rare value enormous.
    two_valued = ((encoded == low) | (encoded == high) | np.isnan(X)[:, encode.source]).all(axis=0) | constant
    unit = (encoded - low) / width  # In 0..1, so that squares neither overflow nor lose digits.
    centre = np.where(two_valued, low, low + width * unit.mean(axis=0))
    return centre, np.where(two_valued, width, width * unit.std(axis=0))
