"""exp(-gamma d) over a matrix, in a form that the compiler turns into vector instructions.

A Gaussian kernel spends much of its time here. With x = k ln 2 + r and |r| <= ln(2) / 2, exp(x) is
2^k exp(r): the first factor is written straight into a float's exponent, and the second is a short series.
"""

import math

import numpy as np

from marginlab.compiled import compiled

LOG2_E = 1 / math.log(2)
LN2_HEAD, LN2_TAIL = 0.693359375, -2.1219444005469057e-4  # The head is short, so k * head is exact.
# Terms go in pairs, highest first, so that Horner's rule has half as many steps that wait for each other.
SERIES_64 = tuple((1 / math.factorial(n), 1 / math.factorial(n + 1)) for n in range(12, -1, -2))
SERIES_32 = tuple((np.float32(even), np.float32(odd)) for even, odd in SERIES_64[-4:])


def gaussian(distances: np.ndarray, gamma: float, out: np.ndarray) -> np.ndarray:
    """Write exp(-gamma * distances) to `out`. Both are contiguous, and they may be the same array."""
    _decay(distances.reshape(-1), out.dtype.type(gamma), out.reshape(-1), out is distances)
    return out


@compiled(fastmath={"contract"})
def _decay(source: np.ndarray, gamma: float, target: np.ndarray, in_place: bool) -> None:
    if in_place:  # The compiler vectorises a loop over two arrays only if they do not overlap.
        for t in range(len(target)):
            target[t] = _exp_32(-gamma * target[t]) if target.itemsize == 4 else _exp_64(-gamma * target[t])
    else:
        for t in range(len(target)):
            target[t] = _exp_32(-gamma * source[t]) if target.itemsize == 4 else _exp_64(-gamma * source[t])


@compiled(fastmath={"contract"})
def _exp_64(x: float) -> float:
    x = min(x, 0.0)
    k = np.rint(x * LOG2_E)
    r = x - k * LN2_HEAD - k * LN2_TAIL
    series = 0.0
    for even, odd in SERIES_64:
        series = series * (r * r) + (even + odd * r)
    power = np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)
    return series * power if x > -700 else 0.0


@compiled(fastmath={"contract"})
def _exp_32(x: np.float32) -> np.float32:
    zero = np.float32(0)
    x = min(np.float32(x), zero)
    k = np.rint(x * np.float32(LOG2_E))
    r = x - k * np.float32(LN2_HEAD) - k * np.float32(LN2_TAIL)
    series = zero
    for even, odd in SERIES_32:
        series = series * (r * r) + (even + odd * r)
    power = np.int32((np.int32(k) + 127) << 23).view(np.float32)
    return series * power if x > np.float32(-80) else zero
