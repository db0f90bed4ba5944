"""One pass of the perceptron over the rows, in each of its forms (Rosenblatt, 1958).

Start from zero. Whenever y_i f(x_i) <= 0, add y_i to the bias and row i to the weights: in the primal form
w += y_i x_i, and in the dual form alpha_i += 1. A pass writes the positions in `order` at which it updated
to `mistakes`, and returns how many there were.
"""

import numpy as np

from marginlab.compiled import compiled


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
    table: np.ndarray,
    slots: np.ndarray,
    y: np.ndarray,
    order: np.ndarray,
    outputs: np.ndarray,
    b: float,
    mistakes: np.ndarray,
) -> tuple[int, int]:
    """Keeps outputs = K @ (alpha y) up to date, so a row that is right costs one comparison.

    Row i of K is `table[slots[i]]`. The pass stops short at a mistake whose row is not there, and so also
    returns the position that it reached.
    """
    count = 0
    for position, i in enumerate(order):
        if y[i] * (outputs[i] + b) <= 0:
            if slots[i] < 0:
                return count, position
            row, sign = table[slots[i]], y[i]
            for t in range(len(outputs)):
                outputs[t] += sign * row[t]
            b += sign
            mistakes[count] = position
            count += 1
    return count, len(order)
