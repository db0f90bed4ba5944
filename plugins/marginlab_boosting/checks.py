"""Refusing parameters and weights that cannot be used, in one line that names the fault."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array

from marginlab import InputError
from marginlab_boosting.splits import CRITERIA


def check_count(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")


def check_positive(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}.")


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_trees(model: Any) -> None:
    """The parameters that boosting and bagging share."""
    check_count("n_estimators", model.n_estimators)
    check_count("min_samples_leaf", model.min_samples_leaf)
    check_choice("criterion", model.criterion, CRITERIA)
    if model.max_depth is not None:
        check_count("max_depth", model.max_depth)


def weighted_rows(X: np.ndarray, y: np.ndarray, sample_weight: Any) -> tuple[np.ndarray, ...]:
    """X, y and the weights, without the rows of weight 0, which must not even place a threshold."""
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
    return X[kept], y[kept], weights[kept]
