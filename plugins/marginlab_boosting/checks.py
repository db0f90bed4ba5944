"""Refusing parameters and weights that cannot be used, in one line that names the fault."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from marginlab import InputError
from marginlab.parameters import check_choice, check_number
from marginlab_boosting.splits import CRITERIA
from marginlab_boosting.vote import standard_layout


def check_trees(model: Any) -> None:
    """Check the parameters that boosting and bagging share."""
    check_number("n_estimators", model.n_estimators, whole=True)
    check_number("min_samples_leaf", model.min_samples_leaf, whole=True)
    check_choice("criterion", model.criterion, CRITERIA)
    if model.max_depth is not None:
        check_number("max_depth", model.max_depth, whole=True)


def weighted_rows(X: Any, y: np.ndarray, sample_weight: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    """Return X, y and the weights, without the rows of weight 0, which must not even place a threshold."""
    rows = len(y)
    if sample_weight is None:
        return X, y, np.ones(rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}; give one weight for each of {rows} rows.")
    if weights.min() < 0:
        raise InputError("Negative values in sample_weight cannot be used; give weights of 0 or more.")
    if weights.max() == 0:
        raise InputError("Every sample weight is zero; give some row a positive weight.")
    kept = weights > 0
    return standard_layout(X[kept]), y[kept], weights[kept]
