"""A decision tree on weighted rows, grown greedily as in CART (Breiman et al., 1984). A stump has depth 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab_boosting.loops import Array, inner_loop, loop
from marginlab_boosting.splits import CRITERIA, ROW, TIE, best_split, weigh_two
from marginlab_boosting.sweeps import divide, key_of, row_of, sort_columns, start_of

# A row goes to node `left` if its value in `column` is at most `threshold`, and otherwise to `left + 1`.
# A leaf predicts `label`. Its threshold is infinite and its `left` is itself, so rows stay there.
NODE = np.dtype([("threshold", "f8"), ("column", "u4"), ("left", "u4"), ("label", "u4"), ("depth", "u4")])
# Where a node's entries are, and as much spare room again. Its children share out both.
SPAN = np.dtype([("start", "i8"), ("size", "i8"), ("spare", "i8")])
# Where a column's entries are, how many trees were offered it, and what their cuts on it gained.
COLUMN = np.dtype([("start", "i8"), ("stop", "i8"), ("offers", "f8"), ("gain", "f8")])

# A node's entries end with one for each of its rows, which has this highest of keys.
EVERY_ROW = np.uint64((2**32 - 1) << 32)
# The columns start with this much gain among them, so that a few lucky trees cannot shut most of them out.
STARTING_GAIN = 8.0
# A node is pure when the other classes hold less than this share of its weight: any gain would be a tie.
PURE = 100 * TIE
# Rows go down a tree this many at a time, so that the processor need not wait for each comparison.
BLOCK = 512


@dataclass(frozen=True, eq=False)
class Tree:
    """A fitted tree, whose root is the first of its nodes."""

    nodes: Array

    @property
    def depth(self) -> int:
        return int(self.nodes["depth"].max())

    def predict(self, X: Any) -> Array:
        """Label the rows of an array, or of a CSR matrix."""
        labels = np.zeros(X.shape[0], np.int64)
        if isinstance(X, Array):
            descend(self.nodes, X.T, labels)
        else:
            scratch = np.zeros(X.shape[1]), np.full(X.shape[1], len(self.nodes))
            descend_sparse(self.nodes, X.data, X.indices, X.indptr, scratch, labels)
        return labels


def stump(column: int, threshold: float, below: int, above: int) -> Tree:
    leaves = [(np.inf, 0, 1, below, 1), (np.inf, 0, 2, above, 1)]
    return Tree(np.array([(threshold, column, 1, 0, 0), *leaves], NODE))


class Grower:
    """Grows any number of trees on one set of rows, which it sorts only once."""

    def __init__(self, X: Any, y: Array, criterion: str, min_leaf: int, colsample: float = 1.0) -> None:
        (entries, *keys), (n, p) = sort_columns(X), X.shape
        edges, columns = np.searchsorted(entries, keys[2][::2] << np.uint64(32)), np.ones(p, COLUMN)
        columns["start"], columns["stop"], columns["gain"] = edges[:-1], edges[1:], STARTING_GAIN / p
        # The first third has the sorted entries, which outlast every tree. The rest is for a tree's own.
        room, nodes = np.empty(3 * (len(entries) + n), np.uint64), np.empty(2 * n, NODE)
        np.concatenate([entries, EVERY_ROW | np.arange(n, dtype=np.uint64)], out=room[: len(room) // 3])
        by_row = np.empty(n, ROW)
        by_row["label"] = y
        scratch = room, np.empty(2 * n, SPAN), np.empty(n, bool), np.empty((2, y.max() + 1))
        rules = CRITERIA.index(criterion), int(min(min_leaf, n)), float(colsample)
        self.luck, self.random = np.empty(p if colsample < 1 else 0), np.random.default_rng(0)
        self.fixed = tuple(keys), by_row, rules, columns, self.luck, scratch, nodes
        self.node_bytes = nodes.view(np.uint8)  # NumPy copies bytes far faster than it does fields.

    def __call__(self, weights: Array, max_depth: int | None) -> Tree:
        """Grow a tree on the rows whose weight is positive."""
        self.random.random(out=self.luck)
        size = grow(self.fixed, weights, int(min(max_depth or len(weights), len(weights))))
        return Tree(np.frombuffer(self.node_bytes[: size * NODE.itemsize].copy(), NODE))


@loop()
def grow(fixed: tuple[Any, ...], weights: Array, max_depth: int) -> int:
    """Fill in the nodes, level by level. Returns their number."""
    keys, by_row, (criterion, min_leaf, colsample), columns, luck, scratch, nodes = fixed
    room, spans, goes_right, classes = scratch
    root, third, shares = spans[0], len(room) // 3, classes[0]
    is_whole = colsample == 1
    for i in range(len(weights)):
        by_row[i].weight, goes_right[i] = weights[i], weights[i] == 0
        is_whole &= weights[i] > 0
    root.start, root.size = (0, third) if is_whole else sample(room, goes_right, columns, colsample, luck)
    root.spare, nodes[0].depth, index, size = 2 * third, 0, 0, 1
    while index < size:
        node, span = nodes[index], spans[index]
        node.threshold, node.column, node.left = np.inf, 0, index
        index += 1
        own = room[span.start : span.start + span.size]
        first_row = start_of(own, EVERY_ROW)
        entries, rows = own[:first_row], own[first_row:]
        node.label, whole = weigh_classes(rows, by_row, shares)
        if node.depth == max_depth or shares[node.label] >= 1 - PURE or len(rows) < 2 * min_leaf:
            continue
        rules = criterion, min_leaf, len(rows) - min_leaf
        last, gain = best_split(keys, entries, by_row, whole, classes, rules)
        if last < 0:
            continue
        node.column, node.threshold = cut(keys, rows, entries, last, goes_right)
        columns[node.column].gain += gain * whole
        # Children at the depth limit need only their rows.
        moved, left, right = own if node.depth + 1 < max_depth else rows, spans[size], spans[size + 1]
        left.start, right.start = max(span.start, third), span.spare
        left.size = divide(moved, goes_right, room[left.start :], room[right.start :])
        right.size = len(moved) - left.size
        left.spare, right.spare = right.start + right.size, left.start + left.size
        nodes[size].depth = nodes[size + 1].depth = node.depth + 1
        node.left, size = size, size + 2
    return size


@inner_loop()
def sample(room: Array, dropped: Array, columns: Array, share: float, luck: Array) -> Any:
    """Gather the root's entries, from about this share of the columns. Returns their start and their number.

    A column's chance is in proportion to its gain an offer, so useless columns fade.
    """
    third, total, size = len(room) // 3, 0.0, 0
    out, waste = room[third:], room[2 * third :]
    if share == 1:
        return (third, divide(room[:third], dropped, out, waste))
    for column in columns:
        total += column.gain / column.offers
    for j, column in enumerate(columns):
        if luck[j] * total < share * len(columns) * column.gain / column.offers:
            column.offers += 1
            size += divide(room[column.start : column.stop], dropped, out[size:], waste)
    return third, size + divide(room[columns[-1].stop : third], dropped, out[size:], waste)


@inner_loop()
def weigh_classes(rows: Array, by_row: Array, shares: Array) -> tuple[int, float]:
    """Fill in each class's share of the weight. Returns the heaviest, the first on a tie, and the weight."""
    whole, heaviest = 0.0, 0
    if len(shares) == 2:
        shares[0], shares[1] = weigh_two(rows, np.uint64(0), len(rows), by_row)
    else:
        for k in range(len(shares)):
            shares[k] = 0.0
        for entry in rows:
            shares[np.uint32(by_row[row_of(entry)].label)] += by_row[row_of(entry)].weight
    for total in shares:
        whole += total
    for k in range(len(shares)):
        shares[k] *= 1 / whole
        if shares[k] > shares[heaviest] + TIE:
            heaviest = k
    return heaviest, whole


@inner_loop()
def cut(keys: Any, rows: Array, entries: Array, last: int, goes_right: Array) -> tuple[np.int64, float]:
    """Mark each row's side of the cut that follows entry `last`. Returns the column and the threshold."""
    value, sweep, first_key, commonest = keys
    s = np.int64(sweep[key_of(entries[last])])
    column, descending = s >> 1, s & 1 == 1
    up = start_of(entries, first_key[2 * column] << 32)
    down = start_of(entries, first_key[2 * column + 1] << 32)
    end = start_of(entries, first_key[2 * column + 2] << 32)
    for row in rows:
        goes_right[row_of(row)] = not descending
    for entry in entries[down if descending else up : last + 1]:
        goes_right[row_of(entry)] = descending
    # The next value is in this sweep, or is the commonest, or if no row here has that, ends the other sweep.
    if last + 1 < (end if descending else down):
        beyond = value[key_of(entries[last + 1])]
    elif end - up < len(rows):
        beyond = commonest[column]
    else:
        beyond = value[key_of(entries[(down if descending else end) - 1])]
    edge = value[key_of(entries[last])]
    return column, between(beyond, edge) if descending else between(edge, beyond)


@loop()
def between(low: float, high: float) -> float:
    """Place a threshold just above the midpoint, so that a value there goes left however it was scaled."""
    middle = low + (high / 2 - low / 2) * (1 + 1e-8)
    return middle if middle < high else low


@loop()
def descend(nodes: Array, columns: Array, labels: Array) -> None:
    """Fill in each row's label. Until then, `labels` holds the node that the row is at, starting from 0."""
    depth = 0
    for node in nodes:
        depth = max(depth, node.depth)
    for start in range(0, len(labels), BLOCK):
        at, block = labels[start : start + BLOCK], columns[:, start:]
        for _ in range(depth):
            for i in range(len(at)):
                node = nodes[np.uint64(at[i])]
                at[i] = node.left + (block[node.column, i] > node.threshold)
        for i in range(len(at)):
            at[i] = nodes[np.uint64(at[i])].label


@loop()
def descend_sparse(
    nodes: Array, values: Array, columns: Array, edges: Array, scratch: tuple[Array, Array], labels: Array
) -> None:
    """Fill in the label of each row of a CSR matrix.

    A row goes the way of a row of zeros until a node asks about a column that it stores, so it starts there.
    """
    (row, first_asked), leaf = scratch, 0
    while nodes[leaf].threshold < np.inf:
        node = nodes[leaf]
        first_asked[node.column] = min(first_asked[node.column], leaf)
        leaf = node.left + (node.threshold < 0)
    for i in range(len(labels)):
        start, stored = leaf, range(np.uint64(edges[i]), np.uint64(edges[i + 1]))
        for k in stored:
            start = min(start, first_asked[np.uint32(columns[k])])
        node = nodes[start]
        if start != leaf:
            for k in stored:
                row[np.uint32(columns[k])] = values[k]
            while node.threshold < np.inf:
                node = nodes[node.left + 1] if row[node.column] > node.threshold else nodes[node.left]
            for k in stored:
                row[np.uint32(columns[k])] = 0.0
        labels[i] = node.label
