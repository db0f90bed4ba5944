"""exp(-gamma d) over a matrix, in a form that the compiler turns into vector instructions.

A Gaussian kernel spends much of its time here. With x = k ln 2 + r and |r| <= ln(2) / 2, exp(x) is
2^k exp(r): the first factor is written straight into a float's exponent, and the second is a short series.
"""

from math import factorial, log
from typing import Any

import numpy as np
from numba.extending import overload

from marginlab.compiled import compiled

LOG2_E = 1 / log(2)
LN2_HEAD, LN2_TAIL = 0.693359375, -2.1219444005469057e-4  # The head is short, so k * head is exact.
# By bits: the float, an integer of its size, the terms of the series, and the x below which exp(x) is 0.
PRECISIONS: dict[int, Any] = {32: (np.float32, np.int32, 8, -80), 64: (np.float64, np.int64, 14, -700)}


def gaussian(distances: np.ndarray, gamma: float, out: np.ndarray) -> np.ndarray:
    """Write exp(-gamma * distances) to `out`. Both are contiguous, and they may be the same array."""
    _decay(distances.reshape(-1), out.dtype.type(gamma), out.reshape(-1), out is distances)
    return out


@compiled(fastmath={"contract"})
def _decay(source: np.ndarray, gamma: float, target: np.ndarray, in_place: bool) -> None:
    if in_place:  # The compiler vectorises a loop over two arrays only if they do not overlap.
        for t in range(len(target)):
            target[t] = _exp(-gamma * target[t])
    else:
        for t in range(len(target)):
            target[t] = _exp(-gamma * source[t])


def _exp(x: float) -> float:
    raise NotImplementedError("Only compiled code calls this, and gets the version for its precision.")


@overload(_exp, jit_options={"fastmath": {"contract"}})
def _exp_in_precision(x: Any) -> Any:
    real, whole, terms, least = PRECISIONS[x.bitwidth]
    bias, digits = np.finfo(real).maxexp - 1, np.finfo(real).nmant
    # Terms go in pairs, highest first, so that Horner's rule has half as many steps that wait for each other.
    series = tuple((real(1 / factorial(n)), real(1 / factorial(n + 1))) for n in range(terms - 2, -1, -2))

    def exp(x: Any) -> Any:
        x = min(x, real(0))
        k = np.rint(x * real(LOG2_E))
        r = x - k * real(LN2_HEAD) - k * real(LN2_TAIL)
        total = real(0)
        for even, odd in series:
            total = total * (r * r) + (even + odd * r)
        power = whole((whole(np.int32(k)) + bias) << digits).view(real)
        return total * power if x > real(least) else real(0)

    return exp
