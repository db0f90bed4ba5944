"""Two questions about the convex hull of rows in a kernel's space, which are one quadratic program:

    minimise beta.Q.beta - linear.beta, where beta >= 0 and sum(beta) = 1.

Each answer is read off the rows themselves, so a search that is cut short is loose, but never wrong.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

Column = Callable[[int], np.ndarray]

MOST_STEPS = 20_000
_CACHED_VALUES = 2**24


def enclosing_ball(column: Column, diagonal: np.ndarray, tolerance: float = 1e-4) -> float:
    """Find the squared radius of the smallest ball round the rows. `column(i)` is K(x, x_i) for each x."""
    beta, products = _minimise(column, diagonal, diagonal, tolerance)
    return max(0.0, float((diagonal - 2 * products).max() + beta @ products))


def widest_margin(column: Column, diagonal: np.ndarray, y: np.ndarray, tolerance: float = 1e-4) -> float:
    """Find the largest least y f(x) over unit weights with no bias, or 0 if no separator is found.

    It is the distance from the origin to the hull of the points y x.
    """
    beta, products = _minimise(lambda i: y[i] * y * column(i), diagonal, np.zeros(len(y)), tolerance)
    separates = products.min() > 1e-12 * diagonal.max()
    return float(products.min() / math.sqrt(beta @ products)) if separates else 0.0


def _minimise(
    column: Column, diagonal: np.ndarray, linear: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Solve for beta and Q.beta. As in SMO, a step moves weight between the two rows that gain most."""
    column = lru_cache(max(2, _CACHED_VALUES // len(diagonal)))(column)
    rounding = 1e-13 * abs(diagonal).max()
    beta = np.zeros(len(diagonal))
    beta[0], products = 1.0, column(0).copy()
    for _ in range(MOST_STEPS):
        gradient = 2 * products - linear
        to = int(gradient.argmin())
        slopes = gradient - gradient[to]
        if beta @ slopes <= tolerance * abs(beta @ (products - linear)) + rounding:
            break
        curvatures = np.maximum(diagonal + diagonal[to] - 2 * column(to), rounding)
        source = int(((beta > 0) * slopes**2 / curvatures).argmax())
        moved = min(beta[source], slopes[source] / (2 * curvatures[source]))
        beta[to] += moved
        beta[source] -= moved
        products += moved * (column(to) - column(source))
    return beta, products
