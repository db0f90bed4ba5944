"""The best split of one node: over every column and threshold, the largest gain in purity.

With p a set's class shares by weight, its impurity is 1 - sum(p^2) (Gini), -sum(p ln p) (entropy) or
1 - max(p) (error). A split's gain is the node's impurity less the weighted mean of its two sides'.
Of equal gains, the first column and then the lowest threshold wins.

A sweep moves rows one by one from the inner side of the cut to the outer. Both searches return the position,
among the node's entries, of the last row that the best cut moves, or -1 if no cut is allowed.
"""

import numpy as np

from marginlab.compiled import compiled
from marginlab_boosting.sweeps import ONE, ZERO, Sweeps, key_of, row_of

CRITERIA = ("gini", "entropy", "error")
GINI, ENTROPY, ERROR = range(3)

# Shares of a weight that are this close count as equal, so that the order of a sum decides nothing.
TIE = 1e-12
# What a search needs of a row, side by side, since it meets the rows in no useful order.
ROW = np.dtype([("weight", "f8"), ("residual", "f8")])


@compiled(error_model="numpy", fastmath={"contract", "reassoc"}, inline="always")
def gain_of(outer: np.ndarray, w_outer: float, shares: np.ndarray, criterion: int) -> float:
    """Compute the gain, up to a constant of the node. `outer` has each class's share of the node's weight."""
    w_inner = max(1.0 - w_outer, TIE)
    total = 0.0
    if criterion == GINI:
        for k in range(len(shares)):
            total += (outer[k] - w_outer * shares[k]) ** 2
        return total / (w_outer * w_inner)
    if criterion == ENTROPY:
        for k in range(len(shares)):
            for part, side in (outer[k], w_outer), (shares[k] - outer[k], w_inner):
                if part > 0.0:
                    total += part * np.log(part / side)
        return total
    most_outer = most_inner = 0.0
    for k in range(len(shares)):
        most_outer = max(most_outer, outer[k])
        most_inner = max(most_inner, shares[k] - outer[k])
    return most_outer + most_inner


@compiled(error_model="numpy", fastmath={"contract", "reassoc"})
def best_split(
    sweeps: Sweeps,
    entries: np.ndarray,
    label: np.ndarray,
    by_row: np.ndarray,
    shares: np.ndarray,
    criterion: int,
    min_leaf: int,
    rows: int,
) -> np.int64:
    """Search by any criterion. `label` indexes `shares`, and the weights sum to 1 over the node's rows."""
    outer, purity = np.empty(len(shares)), 0.0
    for share in shares:
        purity += share * share
    best, best_last, i, stop = -np.inf, np.int64(-1), ZERO, np.uint64(len(entries))
    while i < stop:
        start, s = i, sweeps.sweep[key_of(entries[i])]
        next_sweep, to_beat = sweeps.first_key[s + ONE] << 32, best + TIE
        outer[:] = w_outer = squares = overlap = 0.0
        while i < stop and entries[i] < next_sweep:
            entry, i = entries[i], i + ONE
            k, w = label[row_of(entry)], by_row[row_of(entry)].weight
            squares += w * (2 * outer[k] + w)
            overlap += w * shares[k]
            outer[k] += w
            w_outer += w
            # Gini's sum over classes, multiplied out into running sums, rules out most cuts at once.
            spread = squares - w_outer * (2 * overlap - w_outer * purity)
            if criterion == GINI and spread + TIE < to_beat * (w_outer - w_outer * w_outer):
                continue
            if (
                i < stop and key_of(entry) == key_of(entries[i])
            ) or not min_leaf <= i - start <= rows - min_leaf:
                continue
            gain = gain_of(outer, w_outer, shares, criterion)
            if gain > to_beat:
                best, best_last = gain, np.int64(i - ONE)
                to_beat = gain - TIE if s % 2 else gain + TIE
    return best_last


@compiled(error_model="numpy", fastmath={"contract"})
def best_gini_split_of_two(
    sweeps: Sweeps,
    entries: np.ndarray,
    by_row: np.ndarray,
    mean: float,
    min_leaf: int,
    rows: int,
) -> np.int64:
    """Search by Gini for two classes, where most of the time goes, with only two running sums.

    With residual = weight * (label - the node's mean label), the gain is 2 sum(residual)^2 / (w (1 - w)),
    where the sum and the weight w are the outer side's. No gain is left once both sides are pure.
    """
    best, best_last, i, stop = -1.0, np.int64(-1), ZERO, np.uint64(len(entries))
    while i < stop and best + TIE / 2 < mean * (1 - mean):
        start, s = i, sweeps.sweep[key_of(entries[i])]
        next_sweep, to_beat = sweeps.first_key[s + ONE] << 32, best + TIE / 2
        excess = w_outer = 0.0
        while i < stop and entries[i] < next_sweep:
            entry, i = entries[i], i + ONE
            excess += by_row[row_of(entry)].residual
            w_outer += by_row[row_of(entry)].weight
            if excess * excess <= to_beat * (w_outer - w_outer * w_outer):
                continue
            if (
                i < stop and key_of(entry) == key_of(entries[i])
            ) or not min_leaf <= i - start <= rows - min_leaf:
                continue
            half_gain = excess * excess / (w_outer * max(1.0 - w_outer, TIE))
            if half_gain > to_beat:
                best, best_last = half_gain, np.int64(i - ONE)
                to_beat = best - TIE / 2 if s % 2 else best + TIE / 2
    return best_last
