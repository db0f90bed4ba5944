"""A decision tree on weighted rows, grown greedily as in CART (Breiman et al., 1984). A stump has depth 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab.compiled import compiled
from marginlab_boosting.splits import CRITERIA, GINI, ROW, TIE, best_gini_split_of_two, best_split
from marginlab_boosting.sweeps import Sweeps, divide, keep, key_of, row_of, sort_columns

# A row goes to node `left` if its value in `column` is at most `threshold`, and otherwise to `left + 1`.
# A leaf predicts `label`. Its threshold is infinite and its `left` is itself, so rows stay there.
NODE = np.dtype([("threshold", "f8"), ("column", "u4"), ("left", "u4"), ("label", "u4"), ("depth", "u4")])

# A node is pure when the other classes hold less than this share of its weight: any gain would be a tie.
PURE = 100 * TIE
# Rows go down a tree this many at a time, so that the processor need not wait for each comparison.
BLOCK = 512


@dataclass(frozen=True, eq=False)
class Tree:
    """A fitted tree, whose root is the first of its nodes."""

    nodes: np.ndarray

    @property
    def depth(self) -> int:
        return int(self.nodes["depth"].max())

    def predict(self, X: Any) -> np.ndarray:
        """Label the rows of an array, or of a CSR matrix with sorted indices."""
        labels = np.empty(X.shape[0], np.int64)
        if isinstance(X, np.ndarray):
            descend(self.nodes, X.T, labels)
        else:
            descend_sparse(self.nodes, X.data, X.indices, X.indptr, labels)
        return labels


def stump(column: int, threshold: float, below: int, above: int) -> Tree:
    leaves = [(np.inf, 0, 1, below, 1), (np.inf, 0, 2, above, 1)]
    return Tree(np.array([(threshold, column, 1, 0, 0), *leaves], NODE))


class Grower:
    """Grows any number of trees on one set of rows, which it sorts only once."""

    def __init__(self, X: Any, y: np.ndarray, criterion: str, min_leaf: int) -> None:
        sweeps, n = sort_columns(X), len(y)
        # Compiled code fills arrays that we make: Ctrl-C becomes a SystemError if numba is returning one.
        self.nodes, room = np.empty(2 * n, NODE), np.empty((2, len(sweeps.entries)), np.uint64)
        self.fixed = *sweeps, y, CRITERIA.index(criterion), int(min(min_leaf, n)), self.nodes, room

    def __call__(self, weights: np.ndarray, max_depth: int | None) -> Tree:
        """Grow a tree on the rows whose weight is positive."""
        size = grow(*self.fixed, weights, int(min(max_depth or len(weights), len(weights))))
        return Tree(self.nodes[:size].copy())


@compiled(error_model="numpy")
def grow(
    entries: np.ndarray,
    value: np.ndarray,
    sweep: np.ndarray,
    first_key: np.ndarray,
    commonest: np.ndarray,
    y: np.ndarray,
    criterion: int,
    min_leaf: int,
    nodes: np.ndarray,
    room: np.ndarray,
    weights: np.ndarray,
    max_depth: int,
) -> int:
    """Fill in `nodes`, depth first. Returns the number of nodes."""
    n, sweeps = len(y), Sweeps(entries, value, sweep, first_key, commonest)
    goes_right, totals = weights > 0, np.empty(y.max() + 1)
    scratch = np.empty(n, np.uint32), np.empty(n, ROW)
    rows, right_rows = np.arange(n).view(np.uint64), np.empty(n, np.uint64)
    if not goes_right.all():
        rows, entries = keep(rows, goes_right, rows), keep(entries, goes_right, room[0])

    # Each node has its entries, and as much spare room again. Its children share out both.
    pending, size = [(0, 0, rows, entries, room[1, : len(entries)])], 1
    while pending:
        index, depth, rows, entries, spare = pending.pop()
        label, pure = weigh_classes(rows, y, weights, totals)
        node = nodes[index]
        node.threshold, node.column, node.left, node.label, node.depth = np.inf, 0, index, label, depth
        if depth == max_depth or pure or len(rows) < 2 * min_leaf:
            continue
        last = search(sweeps, rows, entries, y, weights, totals, criterion, min_leaf, scratch)
        if last < 0:
            continue
        node.column, node.threshold = cut(sweeps, rows, entries, last, goes_right)
        node.left = size
        lefts = divide(rows, goes_right, rows, right_rows)
        for i in range(len(rows) - lefts):
            rows[lefts + i] = right_rows[i]
        # The root's entries must outlast this tree. Children at the depth limit need none.
        home = entries if index else room[0, : len(entries)]
        left = divide(entries, goes_right, home, spare) if depth + 1 < max_depth else 0
        right = len(entries) - left
        pending.append((size + 1, depth + 1, rows[lefts:], spare[:right], home[left:]))
        pending.append((size, depth + 1, rows[:lefts], home[:left], spare[right:]))
        size += 2
    return size


@compiled()
def weigh_classes(
    rows: np.ndarray, y: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> tuple[int, bool]:
    """Fill in each class's weight. Returns the heaviest, the first on a tie, and whether it is alone."""
    totals[:] = whole = 0.0
    for row in rows:
        totals[np.uint64(y[row])] += weights[row]
        whole += weights[row]
    heaviest = 0
    for k in range(len(totals)):
        if totals[k] > totals[heaviest] + TIE * whole:
            heaviest = k
    return heaviest, totals[heaviest] >= (1 - PURE) * whole


@compiled(error_model="numpy")
def search(
    sweeps: Sweeps,
    rows: np.ndarray,
    entries: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    criterion: int,
    min_leaf: int,
    scratch: tuple[np.ndarray, np.ndarray],
) -> int:
    """Find the node's best split. Its classes are numbered afresh, since a deep node holds few of them."""
    label, by_row = scratch
    scale = 1 / totals.sum()
    number, shares, present = np.empty(len(totals), np.uint32), np.empty(len(totals)), 0
    for k in range(len(totals)):
        number[k], shares[present] = present, totals[k] * scale
        present += totals[k] > 0
    for row in rows:
        k, weight = number[np.uint64(y[row])], weights[row] * scale
        label[row], by_row[row].weight, by_row[row].residual = k, weight, weight * (k - shares[1])
    if criterion == GINI and present == 2:
        return best_gini_split_of_two(sweeps, entries, by_row, shares[1], min_leaf, len(rows))
    return best_split(sweeps, entries, label, by_row, shares[:present], criterion, min_leaf, len(rows))


@compiled()
def cut(
    sweeps: Sweeps, rows: np.ndarray, entries: np.ndarray, last: int, goes_right: np.ndarray
) -> tuple[np.int64, float]:
    """Mark each row's side of the cut that follows entry `last`. Returns the column and the threshold."""
    column, descending = divmod(np.int64(sweeps.sweep[key_of(entries[last])]), 2)
    up = np.searchsorted(entries, sweeps.first_key[2 * column] << 32)
    down = np.searchsorted(entries, sweeps.first_key[2 * column + 1] << 32)
    end = np.searchsorted(entries, sweeps.first_key[2 * column + 2] << 32)
    for row in rows:
        goes_right[row] = not descending
    for entry in entries[down if descending else up : last + 1]:
        goes_right[row_of(entry)] = descending
    # The next value is in this sweep, or is the commonest, or if no row here has that, ends the other sweep.
    if last + 1 < (end if descending else down):
        beyond = sweeps.value[key_of(entries[last + 1])]
    elif end - up < len(rows):
        beyond = sweeps.commonest[column]
    else:
        beyond = sweeps.value[key_of(entries[(down if descending else end) - 1])]
    edge = sweeps.value[key_of(entries[last])]
    return column, between(min(edge, beyond), max(edge, beyond))


@compiled()
def between(low: float, high: float) -> float:
    """Place a threshold just above the midpoint, so that a value there goes left however it was scaled."""
    middle = low + (high / 2 - low / 2) * (1 + 1e-8)
    return middle if middle < high else low


@compiled()
def descend(nodes: np.ndarray, columns: np.ndarray, labels: np.ndarray) -> None:
    """Fill in each row's label, moving a block of rows down one level at a time."""
    at, depth = np.empty(BLOCK, np.uint32), 0
    for node in nodes:
        depth = max(depth, node.depth)
    for start in range(0, len(labels), BLOCK):
        block, out = columns[:, start : start + BLOCK], labels[start : start + BLOCK]
        at[:] = 0
        for _ in range(depth):
            for i in range(len(out)):
                node = nodes[at[i]]
                at[i] = node.left + (block[node.column, i] > node.threshold)
        for i in range(len(out)):
            out[i] = nodes[at[i]].label


@compiled()
def descend_sparse(
    nodes: np.ndarray, values: np.ndarray, columns: np.ndarray, edges: np.ndarray, labels: np.ndarray
) -> None:
    """Fill in the label of each row of a CSR matrix."""
    for i in range(len(labels)):
        node, stored = nodes[0], columns[edges[i] : edges[i + 1]]
        while node.threshold < np.inf:
            place = np.searchsorted(stored, np.int64(node.column))
            found = place < len(stored) and stored[place] == node.column
            node = nodes[node.left + ((values[edges[i] + place] if found else 0.0) > node.threshold)]
        labels[i] = node.label
