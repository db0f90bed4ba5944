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
    """For a "linear", "poly" or "rbf" machine with a bias. A coordinate is the decimal it prints as."""
    exact = [tuple(Fraction(str(value)) for value in point) for point in points]
    if form == "rbf":
        return 2 ** len(set(exact))  # Distinct points are linearly independent in a Gaussian kernel's space.
    unit = math.lcm(*(value.denominator for point in exact for value in point))
    whole = [[int(value * unit) for value in point] for point in exact]
    # The size of gamma and of coef0 only stretches the space. Rows of K + 1 depend on each other exactly
    # as the points' features, with the bias, do.
    power, shift = (degree, int(coef0 != 0)) if form == "poly" else (1, 0)
    return _regions([[(_dot(a, b) + shift) ** power + 1 for b in whole] for a in whole])


def _dot(a: Sequence[int], b: Sequence[int]) -> int:
    return sum(left * right for left, right in zip(a, b, strict=True))


def _regions(normals: list[list[int]], divisor: int = 1) -> int:
    """Restricting to a hyperplane is a step of Bareiss's elimination, whose division is always exact."""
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
