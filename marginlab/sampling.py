"""Taking a sample of the rows, for work that cannot afford them all."""

import numpy as np


def subsample(y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Pick about `size` rows in their own order, stratified, with a rare class keeping up to ten."""
    if len(y) <= size:
        return np.arange(len(y))
    classes = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
    return np.sort(np.concatenate([rows[: max(10, round(len(rows) * size / len(y)))] for rows in classes]))
