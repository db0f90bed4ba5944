"""Error among the rows that a learner is surest of. It needs only the order of margins, so it has no unit."""

from collections.abc import Sequence

import numpy as np

from marginlab.analysis.margins import own
from marginlab.analysis.predictions import Predictions

SHARES = np.arange(2, 21) / 20


def selective_errors(y: np.ndarray, folds: np.ndarray, repeats: Sequence[Predictions]) -> list[float] | None:
    """Compute the error when only the surest 10%, 15%, ... 100% of rows are decided.

    Each fit has a scale of its own, so rows are ranked within their fold. Tied rows share their mistakes.

    Args:
        y: The labels of the held-out rows.
        folds: Shape (repeats, rows): each row's fold.
        repeats: One learner's predictions in each repeat.

    Returns:
        The error at each of `SHARES`, or None if the learner has no margins.
    """
    if any(each.margins is None for each in repeats):
        return None
    mistakes = np.zeros(len(SHARES))
    for fold_of, each in zip(folds, repeats, strict=True):
        assert each.margins is not None
        doubt, wrong = -np.nan_to_num(own(each.margins, each.labels)), each.labels != y
        for rows in (fold_of == fold for fold in np.unique(fold_of)):
            level = np.unique(doubt[rows], return_inverse=True)[1] + 1
            decided, missed = np.bincount(level).cumsum(), np.bincount(level, wrong[rows]).cumsum()
            mistakes += np.interp(SHARES * decided[-1], decided, missed)
    return (mistakes / (SHARES * folds.size)).round(6).tolist()
