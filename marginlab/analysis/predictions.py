"""What a model says of some rows: each row's label, every class's margin, and any probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answers for some rows. Classes are numbered as in the dataset.

    Attributes:
        labels: The predicted class of each row.
        margins: Shape (rows, classes), or None for a learner with no scores. A class's margin is its score
            for ranking rows. It is NaN for a class that the training rows lacked.
        probabilities: Shape (rows, classes), or None.
    """

    labels: np.ndarray
    margins: np.ndarray | None = None
    probabilities: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Any) -> "Predictions":
        """Select rows by position or by mask."""
        return replace(self, **{name: part[rows] for name, part in vars(self).items() if part is not None})


def concatenate(parts: Sequence[Predictions]) -> Predictions:
    """Join predictions end to end. Margins or probabilities that some parts lack are NaN there."""

    def joined(name: str) -> np.ndarray | None:
        arrays = [getattr(part, name) for part in parts]
        width = next((array.shape[1] for array in arrays if array is not None), 0)
        filled = [
            np.full((len(part), width), np.nan) if array is None else array
            for part, array in zip(parts, arrays, strict=True)
        ]
        return np.concatenate(filled) if width else None

    labels = np.concatenate([part.labels for part in parts])
    return Predictions(labels, joined("margins"), joined("probabilities"))
