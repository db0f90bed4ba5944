"""Each column is sorted once a fit, so that no tree ever sorts.

To try every threshold on a column, walk its rows in order and keep running totals. We walk in from both
ends and stop at the column's commonest value, whose rows are never visited: they are whatever is left.
One such walk is a sweep. On counts and one-hot columns this skips nearly every row, and loses no threshold.
"""

from typing import NamedTuple

import numpy as np

from marginlab.compiled import compiled

# Positions are unsigned throughout, which spares numba its test for a negative index.
ONE = np.uint64(1)


class Sweeps(NamedTuple):
    """Sweep s visits the rows `order[edges[s]:edges[s + 1]]`, by their value in `values[column[s]]`.

    `values` is X transposed. One last stretch of `order`, which is not a sweep, lists every row.
    """

    values: np.ndarray
    column: np.ndarray
    descending: np.ndarray
    order: np.ndarray
    edges: np.ndarray

    def keeping(self, kept: np.ndarray) -> "Sweeps":
        """The same sweeps over only the rows that a mask keeps."""
        stays = kept[self.order]
        position = np.concatenate([[0], np.cumsum(stays)]).astype(np.uint32)
        return self._replace(order=self.order[stays], edges=position[self.edges])


def sort_columns(X: np.ndarray) -> Sweeps:
    values = np.array(X.T, order="C")
    column, descending, walks = [], [], []
    for j, x in enumerate(values):
        rows = np.argsort(x).astype(np.uint32)
        ordered = x[rows]
        runs = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        commonest = np.diff(runs).argmax()
        below, above = rows[: runs[commonest]], rows[runs[commonest + 1] :]
        for walk, downwards in (below, False), (above[::-1], True):
            if len(walk):
                column.append(j)
                descending.append(downwards)
                walks.append(walk)
    walks.append(np.arange(len(X), dtype=np.uint32))
    edges = np.cumsum([0, *map(len, walks)], dtype=np.uint32)
    return Sweeps(
        values, np.array(column, np.uint32), np.array(descending, bool), np.concatenate(walks), edges
    )


@compiled()
def divide(
    order: np.ndarray, edges: np.ndarray, goes_right: np.ndarray, spare: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rearrange a node's sweeps into its left child's and then its right child's. Returns their edges."""
    left, right = edges.copy(), np.zeros_like(edges)
    front, aside = np.uint64(edges[0]), np.uint64(0)
    for s in range(1, len(edges)):
        for i in range(edges[s - 1], edges[s]):
            # Writing to both places and advancing one is faster than a branch that cannot be predicted.
            row = order[i]
            order[front] = spare[aside] = row
            step = np.uint64(goes_right[row])
            aside += step
            front += ONE - step
        left[s], right[s] = front, aside
    for i in range(aside):
        order[front + i] = spare[i]
    for s in range(len(edges)):
        right[s] += front
    return left, right
