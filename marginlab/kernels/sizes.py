"""What a kernel machine does by default when the data is too large for a Gaussian kernel on every row."""

import math
from collections.abc import Mapping
from typing import Any

from scipy.sparse import issparse

from marginlab.kernels.sparse import Matrix

MOST_ROWS = 50_000


def suits_linear_kernel(X: Matrix, params: Mapping[str, Any]) -> bool:
    """Tell whether no kernel is asked for and the rows are like a large text collection.

    There a linear kernel does about as well as any, and its time grows with the rows, not their square.
    """
    return issparse(X) and min(X.shape) > 5000 and not params.keys() & {"kernel", "gamma"}


def affordable_rows(X: Matrix, params: Mapping[str, Any]) -> int | None:
    """Return the most rows that train in under a minute, or None if any number do."""
    if issparse(X) and params.get("kernel") == "linear":
        return None
    values_a_row = max(X.size / X.shape[0], 100)  # A sparse array's size counts its stored values.
    return max(int(round(MOST_ROWS * math.sqrt(100 / values_a_row), -3)), 1000)
