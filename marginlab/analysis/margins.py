"""What a margin is, in each unit, and how a sample of margins is summarised."""

import numpy as np

# Margins in different units are never ranked against each other.
UNITS = {
    "kernel": "the distance from the boundary in the kernel's space, over the data's radius",
    "vote": "the true class's share of the vote, less the largest other share",
    "probability": "the true class's probability, less the largest other",
    "score": "the true class's lead in score, over the largest such gap on training rows",
}

# A distribution is kept as its values at these shares, which include the least, the median and the largest.
QUANTILE_LEVELS = np.linspace(0, 1, 51)


def gaps(scores: np.ndarray) -> np.ndarray:
    """Turn scores into class margins: each class's score less the largest of the others."""
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return scores - np.where(scores == best[:, None], second[:, None], best[:, None])


def two_sided(score: np.ndarray) -> np.ndarray:
    """Give the class margins of a two-class score, which is positive for the second class."""
    return np.column_stack([-score, score])


def own(class_margins: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pick each row's margin for its true class."""
    return class_margins[np.arange(len(y)), y]


def disagreements(class_margins: np.ndarray, predictions: np.ndarray) -> int:
    """Count the rows whose predicted class is not one with the largest margin."""
    return int((own(class_margins, predictions) < np.nanmax(class_margins, axis=1) - 1e-9).sum())
