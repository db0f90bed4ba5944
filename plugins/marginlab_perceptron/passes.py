"""One pass of the perceptron over the rows, in each of its forms (Rosenblatt, 1958).

The hypothesis is f(x) = sum_i alpha_i y_i K(x_i, x) + b, where alpha_i counts the mistakes on row i. Start
from zero. Whenever y_i f(x_i) <= 0, add 1 to alpha_i and y_i to b.

For the averaged hypothesis, `delays[i]` sums the times of row i's updates, counted in visits from `clock`.
A pass changes its state in place, and returns b and the time of its last update, or -1 if it made none.
"""

import numpy as np

from marginlab.compiled import compiled
from marginlab.kernels import add_rows

State = tuple[np.ndarray, np.ndarray, np.ndarray]  # alpha, delays, and either K @ (alpha y) or w.


@compiled()
def dual_pass(
    gram: np.ndarray, y: np.ndarray, order: np.ndarray, state: State, b: float, clock: int
) -> tuple[float, int]:
    """Pass over the rows, keeping outputs = K @ (alpha y) so that a correct row costs one comparison."""
    (alpha, delays, outputs), last = state, -1
    for time, i in enumerate(order, clock):
        if y[i] * (outputs[i] + b) <= 0:
            alpha[i] += 1
            b += y[i]
            K_i, y_i = gram[i], y[i]
            for t in range(len(outputs)):
                outputs[t] += y_i * K_i[t]
            delays[i] += time
            last = time
    return b, last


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


@compiled()
def cached_dual_pass(
    cache: tuple[np.ndarray, ...], y: np.ndarray, order: np.ndarray, state: State, b: float, clock: int
) -> tuple[float, int, int]:
    """Do as `dual_pass` does for long kernel rows, of which row i is `table[slots[i]]`.

    It stops short at a mistake whose row is not there, and so also returns how many rows it visited.
    Updates wait until there are four, since memory serves four rows together faster than in turn.
    """
    (table, slots), waiting_slots, waiting_signs = cache, np.empty(4, np.int64), np.empty(4)
    (alpha, delays, outputs), waiting, last, visited = state, 0, -1, len(order)
    for time, i in enumerate(order, clock):
        output = outputs[i]
        for k in range(waiting):
            output += waiting_signs[k] * table[waiting_slots[k], i]
        if y[i] * (output + b) <= 0:
            if slots[i] < 0:
                visited = time - clock
                break
            alpha[i] += 1
            b += y[i]
            waiting_slots[waiting], waiting_signs[waiting] = slots[i], y[i]
            waiting = (waiting + 1) % 4
            if waiting == 0:
                add_rows(table, waiting_slots, waiting_signs, outputs)
            delays[i] += time
            last = time
    add_rows(table, waiting_slots[:waiting], waiting_signs, outputs)
    return b, last, visited
