"""ROC, precision-recall and calibration curves, on a fixed number of points."""

import numpy as np

GRID = np.linspace(0, 1, 101)
_CALIBRATION_BINS = 10


def ranking_curves(scores: np.ndarray, is_positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the true positive rate at each false positive rate of GRID, and the precision at each recall."""
    level = np.unique(-np.nan_to_num(scores, nan=-np.inf), return_inverse=True)[1]
    hits, rows = np.bincount(level, is_positive).cumsum(), np.bincount(level).cumsum()
    recall, false_rate = hits / hits[-1], (rows - hits) / (rows[-1] - hits[-1])
    roc = np.interp(GRID, np.append(0, false_rate), np.append(0, recall))
    return roc, (hits / rows)[recall.searchsorted(np.maximum(GRID - 1e-12, 1e-12))]


def calibration_curve(probabilities: np.ndarray, came_true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the mean probability and the share that came true in each of ten bins of about equal size."""
    edges = np.quantile(probabilities, np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1])
    bins = np.unique(edges.searchsorted(probabilities), return_inverse=True)[1]
    sizes = np.bincount(bins)
    return np.bincount(bins, probabilities) / sizes, np.bincount(bins, came_true) / sizes
