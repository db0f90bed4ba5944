"""How numbers and lists are written, in every format."""

import math
from typing import Any


def percent(fraction: float) -> str:
    """Write a fraction as a percentage, and never as 0.0% unless it is zero."""
    return f"{100 * fraction:.1g}%" if 0 < fraction < 0.0005 else f"{100 * fraction:z.1f}%"


def percent_range(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:z.1f} - {100 * interval[1]:z4.1f}"


def score(value: float, as_percent: bool) -> str:
    """Write a metric's value."""
    return percent(value) if as_percent else f"{value:z.3f}"


def score_range(interval: tuple[float, float], as_percent: bool) -> str:
    """Write the interval of a metric's value."""
    between = " to " if interval[0] < 0 else " - "
    return percent_range(interval) if as_percent else between.join(score(end, False) for end in interval)


def gap(difference: float, as_percent: bool, within: float | None = None) -> str:
    """Write the size of a difference in a metric, to as many decimals as show it, with any doubt."""
    scale, decimals = (100, 1) if as_percent else (1, 3)
    sizes = [abs(difference) * scale, *([] if within is None else [within * scale])]
    decimals = max(decimals, *(-math.floor(math.log10(size)) if size else 0 for size in sizes))
    return " ± ".join(f"{size:.{decimals}f}" for size in sizes) + (" points" if as_percent else "")


def p_cell(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_value(p: float) -> str:
    return f"p {p_cell(p)}" if p < 0.001 else f"p = {p_cell(p)}"


def margin(value: float) -> str:
    """Write a margin to two decimals, or two significant digits where kernel margins are small."""
    if abs(value) >= 1e6:
        return f"{value:.1e}"
    if value == 0 or abs(value) >= 0.0995:
        return f"{value + 0.0:.2f}"
    return f"{value:.{1 - math.floor(math.log10(abs(value)))}f}" if abs(value) >= 1e-4 else f"{value:.1e}"


def value(item: Any) -> str:
    """Write a parameter or a fact."""
    if isinstance(item, bool):
        return "yes" if item else "no"
    if isinstance(item, int) or (isinstance(item, float) and 100 <= abs(item) < 1e9):
        return f"{item:,.0f}"
    return f"{item:.3g}" if isinstance(item, float) else str(item)
