"""Counting the labellings that a kernel machine can realise, in whole numbers, so that nothing is rounded.

Each point rules out a hyperplane of weights, those that give it a score of 0. A labelling is a region
between these hyperplanes, and a new hyperplane adds one region for each that the others cut it into.
"""

import math
from collections.abc import Sequence
from fractions import Fraction


def count_labellings(
    points: Sequence[Sequence[float]], form: str = "linear", degree: int = 1, coef0: float = 0.0
) -> int:
    """Count the labellings that a "linear", "poly" or "rbf" machine with a bias can realise."""
    if form == "rbf":  # Distinct points are linearly independent in a Gaussian kernel's space.
        return 2 ** len(set(map(tuple, points)))
    return _regions(_gram(points, form, degree, coef0))


def impossible_labelling(
    points: Sequence[Sequence[float]], form: str = "linear", degree: int = 1, coef0: float = 0.0
) -> list[int]:
    """Give labels, -1 or +1, that the machine cannot realise, where it shatters all but the last point.

    The last point's features are then a sum of the others', with weights c. Labelling those by the sign of
    c forces a positive score on it, so it is labelled -1. This is Radon's argument.
    """
    if form == "rbf":  # The last point repeats another.
        return [1] * (len(points) - 1) + [-1]
    rows = [list(map(Fraction, row)) for row in _gram(points, form, degree, coef0)[:-1]]
    for at in range(len(rows)):  # Gauss-Jordan elimination. No pivot of a positive definite matrix is 0.
        pivot = [value / rows[at][at] for value in rows[at]]
        rows = [[a - row[at] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[at] = pivot
    return [*(1 if row[-1] > 0 else -1 for row in rows), -1]


def _gram(points: Sequence[Sequence[float]], form: str, degree: int, coef0: float) -> list[list[int]]:
    """Compute K + 1, whose rows depend on each other exactly as the points' features, with the bias, do.

    A coordinate is the decimal that it prints as. The size of gamma and of coef0 only stretches the space.
    """
    exact = [[Fraction(str(value)) for value in point] for point in points]
    unit = math.lcm(*(value.denominator for point in exact for value in point))
    whole = [[int(value * unit) for value in point] for point in exact]
    power, shift = (degree, int(coef0 != 0)) if form == "poly" else (1, 0)
    return [[(_dot(a, b) + shift) ** power + 1 for b in whole] for a in whole]


def _dot(a: Sequence[int], b: Sequence[int]) -> int:
    return sum(left * right for left, right in zip(a, b, strict=True))


def _regions(normals: list[list[int]], divisor: int = 1) -> int:
    """Count the regions between hyperplanes. Restricting to one is a step of Bareiss's exact elimination."""
    if not all(map(any, normals)):
        return 0
    if len(normals) <= 1:
        return 2 ** len(normals)
    last, others = normals[-1], normals[:-1]
    axis = next(index for index, value in enumerate(last) if value)
    within = [
        [(a * last[axis] - b * normal[axis]) // divisor for a, b in zip(normal, last, strict=True)]
        for normal in others
    ]
    return _regions(others, divisor) + _regions(within, last[axis])
