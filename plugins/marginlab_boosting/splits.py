"""The best split of one node: over every column and threshold, the largest gain in purity.

With p a set's class shares by weight, its impurity is 1 - sum(p^2) (Gini), -sum(p ln p) (entropy) or
1 - max(p) (error). A split's gain is the node's impurity less the weighted mean of its two sides'.
Of equal gains, the first column and then the lowest threshold wins.

A sweep moves rows one by one from the inner side of the cut to the outer.
"""

from typing import Any

import numpy as np

from marginlab_boosting.loops import Array, inner_loop
from marginlab_boosting.sweeps import ONE, ZERO, key_of, row_of

CRITERIA = ("gini", "entropy", "error")
GINI, ENTROPY, ERROR = range(3)

# Shares of a weight that are this close count as equal, so that the order of a sum decides nothing.
TIE = 1e-12
# What a search needs of a row, side by side, since it meets the rows in no useful order.
ROW = np.dtype([("weight", "f8"), ("label", "f8")])
# With two classes, the search tries to pass over this many rows at once.
STRIDE = 12


@inner_loop(fastmath={"contract", "reassoc"})
def gain_of(outer: Array, w_outer: float, shares: Array, criterion: int) -> float:
    """Compute a cut's gain. `outer` has each class's weight on the outer side, as a share of the node's."""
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
                    total += part * np.log(part / (side * shares[k]))
        return total
    most = most_outer = most_inner = 0.0
    for k in range(len(shares)):
        most = max(most, shares[k])
        most_outer = max(most_outer, outer[k])
        most_inner = max(most_inner, shares[k] - outer[k])
    return most_outer + most_inner - most


@inner_loop(fastmath={"contract"})
def best_split(keys: Any, entries: Array, by_row: Array, whole: float, classes: Array, rules: Any) -> Any:
    """Find the last entry that the best cut moves, or -1 if no cut is allowed, and the cut's gain.

    `classes` has each class's share of the `whole` weight, and then room for as many numbers.
    `rules` has the criterion, and the fewest and the most rows that a side may hold.
    """
    (_, sweep, first_key, _), shares, outer = keys, classes[0], classes[1]
    criterion, fewest, most = rules
    is_gini_of_two, scale, purity = criterion == GINI and len(shares) == 2, 1 / whole, 0.0
    for share in shares:
        purity += share * share
    best, best_last, i, stop = -1.0, np.int64(-1), ZERO, np.uint64(len(entries))
    # No gain is left once both sides are pure.
    while i < stop and (criterion != GINI or best + TIE < 1 - purity):
        start, s, next_stride = i, sweep[key_of(entries[i])], i
        next_sweep, to_beat = first_key[s + ONE] << 32, best + TIE
        w_outer = excess = squares = overlap = 0.0
        for k in range(len(shares)):
            outer[k] = 0.0
        while i < stop and entries[i] < next_sweep:
            if is_gini_of_two and i == next_stride:
                next_stride += np.uint64(STRIDE)
                if next_stride < stop and entries[next_stride] < next_sweep:
                    zeros, ones = weigh_two(entries, i, STRIDE, by_row)
                    rise, fall = ones * scale * shares[0], zeros * scale * shares[1]
                    # No cut in the stride gains more than if one class came first, and weighed nothing.
                    reach, w_end = max(excess + rise, fall - excess), w_outer + (zeros + ones) * scale
                    needed = to_beat * min(w_outer * (1 - w_outer), w_end * (1 - w_end))
                    if 2 * reach * reach < needed or key_of(entries[i]) == key_of(entries[next_stride]):
                        excess, w_outer, i = excess + rise - fall, w_end, next_stride
                        continue
            entry, i = entries[i], i + ONE
            label, w = by_row[row_of(entry)].label, by_row[row_of(entry)].weight * scale
            w_outer += w
            # Gini's gain is spread / (w_outer w_inner). Running sums for it rule out most cuts at once.
            if is_gini_of_two:
                excess += w * (label - shares[1])
                spread = 2 * excess * excess
            else:
                c = np.uint32(label)
                squares += w * (2 * outer[c] + w)
                overlap += w * shares[c]
                outer[c] += w
                spread = squares - w_outer * (2 * overlap - w_outer * purity)
            if criterion == GINI and spread + TIE < to_beat * (w_outer - w_outer * w_outer):
                continue
            if (i < stop and key_of(entry) == key_of(entries[i])) or not fewest <= i - start <= most:
                continue
            if is_gini_of_two:
                gain = spread / (w_outer * max(1.0 - w_outer, TIE))
            else:
                gain = gain_of(outer, w_outer, shares, criterion)
            if gain > to_beat:
                best, best_last = gain, np.int64(i - ONE)
                to_beat = gain - TIE if s & 1 else gain + TIE
    return best_last, best


@inner_loop(fastmath={"contract"}, forceinline=True)
def weigh_two(entries: Array, start: Any, count: int, by_row: Array) -> tuple[float, float]:
    """Add up the weights of two classes over some entries, in sums that stay in registers."""
    both = ones = 0.0
    for step in range(count):
        row = by_row[row_of(entries[start + np.uint64(step)])]
        both, ones = both + row.weight, ones + row.weight * row.label
    return both - ones, ones
