"""The best split of one node: over every column and threshold, the largest gain in purity.

With p a set's class shares by weight, its impurity is 1 - sum(p^2) (Gini), -sum(p ln p) (entropy) or
1 - max(p) (error). A split's gain is the node's impurity less the weighted mean of its two sides'.
Of equal gains, the first column and then the lowest threshold wins.

A sweep moves rows one by one from the inner side of the cut to the outer. Both searches return the best
sweep, or -1 if no cut is allowed, and the last row that it moved.
"""

import numpy as np

from marginlab.compiled import compiled
from marginlab_boosting.sweeps import ONE, Sweeps

CRITERIA = ("gini", "entropy", "error")
GINI, ENTROPY, ERROR = range(3)

# Shares of a weight that are this close count as equal, so that the order of a sum decides nothing.
TIE = 1e-12


@compiled(error_model="numpy", fastmath={"contract", "reassoc"})
def gain_of(outer: np.ndarray, w_outer: float, shares: np.ndarray, criterion: int) -> float:
    """The gain, up to a constant of the node. Weights are shares of the node's; `outer` has each class's."""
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
    edges: np.ndarray,
    label: np.ndarray,
    weight: np.ndarray,
    shares: np.ndarray,
    criterion: int,
    min_leaf: int,
) -> tuple[int, int]:
    """For any criterion. `label` indexes `shares`, and `weight` sums to 1 over the node's rows."""
    values, column, descending, order, _ = sweeps
    most_moved = np.uint64(edges[-1] - edges[-2]) - np.uint64(min_leaf)
    outer, purity = np.empty(len(shares)), 0.0
    for share in shares:
        purity += share * share
    best, best_sweep, best_row = -np.inf, -1, 0
    for s in range(len(column)):
        start, stop, j = np.uint64(edges[s]), np.uint64(edges[s + 1]), column[s]
        outer[:] = w_outer = squares = overlap = 0.0
        to_beat = best + TIE
        for i in range(start, min(stop, start + most_moved)):
            row = order[i]
            k, w = label[row], weight[row]
            squares += w * (2 * outer[k] + w)
            overlap += w * shares[k]
            outer[k] += w
            w_outer += w
            # Gini's sum over classes, multiplied out into running sums, rules out most cuts at once.
            spread = squares - w_outer * (2 * overlap - w_outer * purity)
            if criterion == GINI and spread + TIE < to_beat * (w_outer - w_outer * w_outer):
                continue
            if (i + ONE < stop and values[j, row] == values[j, order[i + ONE]]) or i + ONE - start < min_leaf:
                continue
            gain = gain_of(outer, w_outer, shares, criterion)
            if gain > to_beat:
                best, best_sweep, best_row = gain, s, row
                to_beat = gain - TIE if descending[s] else gain + TIE
    return best_sweep, best_row


@compiled(error_model="numpy", fastmath={"contract"})
def best_gini_split_of_two(
    sweeps: Sweeps, edges: np.ndarray, residual: np.ndarray, weight: np.ndarray, mean: float, min_leaf: int
) -> tuple[int, int]:
    """The same answer for Gini and two classes, where most of the time goes, from two running sums.

    With residual = weight * (label - the node's mean label), the gain is 2 sum(residual)^2 / (w (1 - w)),
    where the sum and the weight w are the outer side's.
    """
    values, column, descending, order, _ = sweeps
    most_moved = np.uint64(edges[-1] - edges[-2]) - np.uint64(min_leaf)
    best, best_sweep, best_row = -1.0, -1, 0
    for s in range(len(column)):
        start, stop, j = np.uint64(edges[s]), np.uint64(edges[s + 1]), column[s]
        excess = w_outer = 0.0
        to_beat = best + TIE / 2
        for i in range(start, min(stop, start + most_moved)):
            row = order[i]
            excess += residual[row]
            w_outer += weight[row]
            if excess * excess <= to_beat * (w_outer - w_outer * w_outer):
                continue
            if (i + ONE < stop and values[j, row] == values[j, order[i + ONE]]) or i + ONE - start < min_leaf:
                continue
            half_gain = excess * excess / (w_outer * max(1.0 - w_outer, TIE))
            if half_gain > to_beat:
                best, best_sweep, best_row = half_gain, s, row
                to_beat = best - TIE / 2 if descending[s] else best + TIE / 2
        if best + TIE / 2 >= mean * (1 - mean):
            break  # Both sides are pure.
    return best_sweep, best_row
