"""A decision tree on weighted rows, grown greedily as in CART (Breiman et al., 1984). A stump has depth 1."""

from dataclasses import dataclass

import numpy as np

from marginlab.compiled import compiled
from marginlab_boosting.splits import CRITERIA, GINI, TIE, best_gini_split_of_two, best_split
from marginlab_boosting.sweeps import Sweeps, divide

# A row goes to node `left` if its value in `column` is at most `threshold`, and otherwise to `left + 1`.
# A leaf has `left` 0, and predicts `label`.
NODE = np.dtype([("threshold", "f8"), ("column", "u4"), ("left", "u4"), ("label", "u4"), ("depth", "u4")])

# A node is pure when the other classes hold less than this share of its weight: any gain would be a tie.
PURE = 100 * TIE


@dataclass(frozen=True, eq=False)
class Tree:
    nodes: np.ndarray

    @property
    def depth(self) -> int:
        return int(self.nodes["depth"].max())

    def predict(self, X: np.ndarray) -> np.ndarray:
        labels = np.empty(len(X), np.int64)
        descend(self.nodes, X, labels)
        return labels


def stump(column: int, threshold: float, below: int, above: int) -> Tree:
    return Tree(np.array([(threshold, column, 1, 0, 0), (0, 0, 0, below, 1), (0, 0, 0, above, 1)], NODE))


def grow_tree(
    sweeps: Sweeps, y: np.ndarray, weights: np.ndarray, max_depth: int | None, criterion: str, min_leaf: int
) -> tuple[Tree, np.ndarray]:
    """The tree, and its label for each row in `sweeps`. Those rows' weights must be positive."""
    n = len(y)
    depth, leaf = int(min(max_depth or n, n)), int(min(min_leaf, n))
    # Compiled code fills arrays that we make: Ctrl-C becomes a SystemError if numba is returning one.
    nodes, fitted = np.empty(2 * n, NODE), np.empty(n, np.int64)
    size = grow(*sweeps, y, weights, depth, CRITERIA.index(criterion), leaf, nodes, fitted)
    return Tree(nodes[:size].copy()), fitted


@compiled(error_model="numpy")
def grow(
    values: np.ndarray,
    column: np.ndarray,
    descending: np.ndarray,
    order: np.ndarray,
    edges: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    max_depth: int,
    criterion: int,
    min_leaf: int,
    nodes: np.ndarray,
    fitted: np.ndarray,
) -> int:
    """Fill in `nodes` and `fitted`, depth first. Returns the number of nodes."""
    n = len(y)
    sweeps = Sweeps(values, column, descending, order.copy(), edges)
    goes_right, spare = np.empty(n, np.uint8), np.empty_like(order)
    totals = np.empty(y.max() + 1)
    scratch = np.empty(n, np.uint32), np.empty(n), np.empty(n)

    pending, size = [(0, 0, edges)], 1
    while pending:
        index, depth, edges = pending.pop()
        rows = sweeps.order[edges[-2] : edges[-1]]
        label, pure = weigh_classes(rows, y, weights, totals)
        node = nodes[index]
        node.threshold, node.column, node.left, node.label, node.depth = 0.0, 0, 0, label, depth

        s = last = -1
        if depth < max_depth and not pure and len(rows) >= 2 * min_leaf:
            s, last = search(sweeps, edges, y, weights, totals, criterion, min_leaf, scratch)
        if s < 0:
            for row in rows:
                fitted[row] = label
            continue

        x = values[column[s]]
        node.threshold, node.column, node.left = halfway(x, rows, x[last], descending[s]), column[s], size
        for row in rows:
            goes_right[row] = x[row] > node.threshold
        # Children at the depth limit will not be searched, so only their list of rows is divided.
        needed = edges if depth + 1 < max_depth else edges[-2:]
        left, right = divide(sweeps.order, needed, goes_right, spare)
        pending.append((size + 1, depth + 1, right))
        pending.append((size, depth + 1, left))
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
    edges: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    criterion: int,
    min_leaf: int,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> tuple[int, int]:
    """The node's best split. Its classes are numbered afresh, since a deep node holds few of them."""
    label, weight, residual = scratch
    scale = 1 / totals.sum()
    number, shares, present = np.empty(len(totals), np.uint32), np.empty(len(totals)), 0
    for k in range(len(totals)):
        number[k], shares[present] = present, totals[k] * scale
        present += totals[k] > 0
    for row in sweeps.order[edges[-2] : edges[-1]]:
        label[row], weight[row] = number[np.uint64(y[row])], weights[row] * scale
        residual[row] = weight[row] * (label[row] - shares[1])
    if criterion == GINI and present == 2:
        return best_gini_split_of_two(sweeps, edges, residual, weight, shares[1], min_leaf)
    return best_split(sweeps, edges, label, weight, shares[:present], criterion, min_leaf)


@compiled()
def halfway(x: np.ndarray, rows: np.ndarray, edge: float, descending: bool) -> float:
    """The threshold between `edge` and the next value that a sweep would meet among these rows."""
    sign = -1.0 if descending else 1.0
    beyond = np.inf
    for row in rows:
        beyond = min(beyond, sign * x[row] if sign * x[row] > sign * edge else np.inf)
    return between(min(edge, sign * beyond), max(edge, sign * beyond))


@compiled()
def between(low: float, high: float) -> float:
    """A hair above the midpoint, so that a value exactly there goes left however its column was scaled."""
    middle = low + (high / 2 - low / 2) * (1 + 1e-8)
    return middle if middle < high else low


@compiled()
def descend(nodes: np.ndarray, X: np.ndarray, labels: np.ndarray) -> None:
    for i in range(len(X)):
        node = nodes[0]
        while node.left:
            node = nodes[node.left + np.uint32(X[i, node.column] > node.threshold)]
        labels[i] = node.label
