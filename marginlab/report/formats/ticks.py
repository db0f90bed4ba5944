"""Where an axis has its ticks."""

import math


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """Choose round numbers from `low` to `high`, with at most `most` gaps between them."""
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in (unit, 2 * unit, 5 * unit, 10 * unit, 20 * unit):
        ticks = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(ticks) <= most + 1:
            break
    return [min(high, max(low, tick * step)) for tick in ticks]


def log_ticks(low: float, high: float, most: int) -> list[float]:
    """Choose round numbers for a logarithmic axis. The limits and the ticks are powers of ten."""
    for multiples in ((1,), (1, 3), (1, 2, 5), range(1, 10)):
        powers = range(math.floor(low), math.ceil(high) + 1)
        ticks = [tick for p in powers for m in multiples if low <= (tick := p + math.log10(m)) <= high]
        if len(ticks) >= 3:
            break
    return ticks[:: max(1, math.ceil(len(ticks) / (most + 1)))]
