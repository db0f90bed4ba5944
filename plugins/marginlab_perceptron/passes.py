"""One pass of the perceptron over the rows, in each of its forms (Rosenblatt, 1958).

The hypothesis is f(x) = sum_i alpha_i y_i K(x_i, x) + b, where alpha_i counts the mistakes on row i. Start
from zero. Whenever y_i f(x_i) <= 0, add 1 to alpha_i and y_i to b.

For the averaged hypothesis, `delays[i]` sums the times of row i's updates, counted in visits from `clock`.
A pass changes its state in place, and returns b and the time of its last update, or -1 if it made none.
The dual pass also returns how many rows it visited.
"""

import numpy as np

from marginlab.compiled import compiled

State = tuple[np.ndarray, np.ndarray, np.ndarray]  # alpha, delays, and either K @ (alpha y) or w.


@compiled()
def dual_pass(
    gram: tuple[np.ndarray, ...], y: np.ndarray, order: np.ndarray, state: State, b: float, clock: int
) -> tuple[float, int, int]:
    """Pass over the rows, keeping outputs = K @ (alpha y) so that a correct row costs one comparison.

    Row i of K is `table[slots[i]]`. The pass stops short at a mistake whose slot is -1.
    """
    (table, slots), (alpha, delays, outputs), last = gram, state, -1
    for visit in range(len(order)):
        i = order[visit]
        if y[i] * (outputs[i] + b) <= 0:
            if slots[i] < 0:
                return b, last, visit
            alpha[i] += 1
            b += y[i]
            K_i, y_i = table[slots[i]], y[i]
            for t in range(len(outputs)):
                outputs[t] += y_i * K_i[t]
            last = clock + visit
            delays[i] += last
    return b, last, len(order)


@compiled()
def primal_pass(
    X: tuple[np.ndarray, ...], y: np.ndarray, order: np.ndarray, state: State, b: float, clock: int
) -> tuple[float, int]:
    """Pass over the rows of a CSR array, keeping w = sum(alpha_i y_i x_i) for the linear kernel."""
    (starts, columns, values), (alpha, delays, w), last = X, state, -1
    for time, i in enumerate(order, clock):
        output = 0.0
        for k in range(starts[i], starts[i + 1]):
            output += w[columns[k]] * values[k]
        if y[i] * (output + b) <= 0:
            alpha[i] += 1
            b += y[i]
            for k in range(starts[i], starts[i + 1]):
                w[columns[k]] += y[i] * values[k]
            delays[i] += time
            last = time
    return b, last
