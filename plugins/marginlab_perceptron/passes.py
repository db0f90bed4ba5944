"""One pass of the perceptron over the rows, in each of its forms (Rosenblatt, 1958).

Start from zero. Whenever y_i f(x_i) <= 0, add y_i to the bias and row i to the weights: in the primal form
w += y_i x_i, and in the dual form alpha_i += 1. A pass writes the positions in `order` at which it updated
to `mistakes`, and returns how many there were.
"""

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels import add_rows


@compiled()
def primal_pass(
    X: np.ndarray, y: np.ndarray, order: np.ndarray, w: np.ndarray, b: float, mistakes: np.ndarray
) -> int:
    count = 0
    for position, i in enumerate(order):
        output = 0.0
        for k in range(len(w)):
            output += w[k] * X[i, k]
        if y[i] * (output + b) <= 0:
            for k in range(len(w)):
                w[k] += y[i] * X[i, k]
            b += y[i]
            mistakes[count] = position
            count += 1
    return count


@compiled()
def dual_pass(
    gram: np.ndarray, y: np.ndarray, order: np.ndarray, outputs: np.ndarray, b: float, mistakes: np.ndarray
) -> int:
    """Keeps outputs = K @ (alpha y) up to date, so a row that is right costs one comparison."""
    count = 0
    for position, i in enumerate(order):
        if y[i] * (outputs[i] + b) <= 0:
            row, sign = gram[i], y[i]
            for t in range(len(outputs)):
                outputs[t] += sign * row[t]
            b += sign
            mistakes[count] = position
            count += 1
    return count


@compiled()
def cached_dual_pass(
    table: np.ndarray,
    slots: np.ndarray,
    y: np.ndarray,
    order: np.ndarray,
    outputs: np.ndarray,
    b: float,
    mistakes: np.ndarray,
) -> tuple[int, int]:
    """`dual_pass` for long kernel rows, of which row i is `table[slots[i]]`.

    It stops short at a mistake whose row is not there, and so also returns the position that it reached.
    Updates wait until there are four, since memory serves four rows together faster than in turn.
    """
    waiting_slots, waiting_signs = np.empty(4, np.int64), np.empty(4)
    count, reached = 0, len(order)
    for position, i in enumerate(order):
        output = outputs[i]
        for k in range(count % 4):
            output += waiting_signs[k] * table[waiting_slots[k], i]
        if y[i] * (output + b) <= 0:
            if slots[i] < 0:
                reached = position
                break
            waiting_slots[count % 4], waiting_signs[count % 4] = slots[i], y[i]
            b += y[i]
            mistakes[count] = position
            count += 1
            if count % 4 == 0:
                add_rows(table, waiting_slots, waiting_signs, outputs)
    add_rows(table, waiting_slots[: count % 4], waiting_signs, outputs)
    return count, reached
