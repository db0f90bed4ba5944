"""How many ways a class of classifiers can label m rows of p features, and its VC dimension."""

import math
from collections.abc import Callable


def sauer_bound(m: int, d: int) -> int:
    """Bound the number of labellings of m rows by a class of VC dimension d."""
    return sum(math.comb(m, size) for size in range(min(m, d) + 1))


def log_growth(m: int, d: int) -> float:
    """Bound the logarithm of `sauer_bound`, by that of (e m / d)^d once m >= d, and of 2^m before."""
    return d * math.log(math.e * m / d) if m >= d else m * math.log(2)


def kernel_dimension(form: str, p: int, degree: int = 1, coef0: float = 0.0) -> int | None:
    """Give the VC dimension of a "linear", "poly" or "rbf" machine with a bias. None stands for infinity."""
    if form == "linear":
        return p + 1
    if form == "poly":
        return math.comb(p + degree, degree) if coef0 else math.comb(p + degree - 1, degree) + 1
    return None


def log_tree_growth(m: int, p: int, depth: int = 1) -> float:
    """Bound the logarithm of the number of labellings by trees: a cut for each node, a class a leaf."""
    if depth == 1:
        return math.log(2 * p * m)
    leaves = 2 ** min(depth, 60)
    return min((leaves - 1) * math.log(p * m) + leaves * math.log(2), m * math.log(2))


def stump_vote_dimension(p: int, rounds: int) -> int:
    """Bound that of a vote of stumps more tightly: count choices of stumps, then labellings by weights."""
    return _largest(lambda n: n <= rounds * math.log2(2 * math.e * p * n**2 / rounds), rounds)


def tree_vote_dimension(p: int, rounds: int, depth: int) -> int:
    """Bound the VC dimension of a vote of trees, by the same count as for stumps."""
    if depth == 1:
        return stump_vote_dimension(p, rounds)
    leaves = 2 ** min(depth, 60)
    return _largest(
        lambda n: n <= rounds * ((leaves - 1) * math.log2(p * n) + leaves + math.log2(math.e * n / rounds)),
        rounds,
    )


def _largest(holds: Callable[[int], bool], low: int) -> int:
    """Find the last whole number for which a condition holds, given one that it holds for."""
    high = 2 * low
    while holds(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
