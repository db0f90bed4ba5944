"""Labels that may be wrong, found from the held-out margins of all the learners together."""

from collections.abc import Sequence

import numpy as np

from marginlab.analysis.margins import own
from marginlab.analysis.predictions import Predictions

_DEVIATIONS = 1.5 * 1.4826  # One and a half standard deviations, in median absolute deviations.


def suspects(
    y: np.ndarray, folds: np.ndarray, learners: Sequence[Sequence[Predictions]]
) -> tuple[np.ndarray, np.ndarray]:
    """Find the rows that the learners get wrong, and whose margins are unusually low for their own class.

    Args:
        y: The labels of the held-out rows.
        folds: Shape (repeats, rows): each row's fold.
        learners: Each one's predictions in each repeat. Those that err least count most.

    Returns:
        The rows' positions, the lowest margin first, and the likelier class of each.
    """
    classes = 1 + max(y.max(), *(each.labels.max() for repeats in learners for each in repeats))
    margins = np.zeros((len(y), classes))
    for repeats in learners:
        for fold_of, each in zip(folds, repeats, strict=True):
            trust = (np.mean(each.labels != y) + 1 / len(y)) ** -4
            margins += trust * _on_one_scale(each, fold_of, classes)
    owned, limits = own(margins, y), np.zeros(classes)
    for label in np.unique(y):
        usual = np.median(within := owned[y == label])
        # Most rows of a rare class may be misjudged. One of them must then be twice as far out as is usual.
        limits[label] = min(0, 2 * usual, usual - _DEVIATIONS * np.median(abs(within - usual)))
    rows = np.flatnonzero((owned < limits[y]) & (margins.argmax(axis=1) != y))
    rows = rows[np.argsort(owned[rows], kind="stable")]
    return rows, margins[rows].argmax(axis=1)


def _on_one_scale(predictions: Predictions, fold_of: np.ndarray, classes: int) -> np.ndarray:
    """Divide each fit's margins by their mean for the predicted class. With no margins, give 1 and -1."""
    votes = np.where(predictions.labels[:, None] == np.arange(classes), 1.0, -1.0)
    if predictions.margins is None:
        return votes
    sizes = np.nan_to_num(abs(own(predictions.margins, predictions.labels)))
    unit = (np.bincount(fold_of, sizes) / np.bincount(fold_of))[fold_of, None]
    scaled = predictions.margins[:, :classes] / np.where(unit > 0, unit, np.nan)
    return np.where(np.isnan(scaled), votes, scaled)
