"""How numbers and lists are written, in every format."""

import math
from collections.abc import Iterable
from typing import Any


def percent(fraction: float) -> str:
    """Never 0.0% for what is not zero."""
    return f"{100 * fraction:.1g}%" if 0 < fraction < 0.0005 else f"{100 * fraction:.1f}%"


def percent_range(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.1f} - {100 * interval[1]:4.1f}"


def points(fraction: float) -> str:
    return f"{percent(abs(fraction))[:-1]} points"


def p_cell(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_value(p: float) -> str:
    return f"p {p_cell(p)}" if p < 0.001 else f"p = {p_cell(p)}"


def margin(value: float) -> str:
    """Two decimals, or two significant digits where kernel margins are small."""
    if abs(value) >= 1e6:
        return f"{value:.1e}"
    if value == 0 or abs(value) >= 0.0995:
        return f"{value + 0.0:.2f}"
    return f"{value:.{1 - math.floor(math.log10(abs(value)))}f}" if abs(value) >= 1e-4 else f"{value:.1e}"


def value(item: Any) -> str:
    """A parameter or a fact."""
    if isinstance(item, bool):
        return "yes" if item else "no"
    if isinstance(item, int) or (isinstance(item, float) and 100 <= abs(item) < 1e9):
        return f"{item:,.0f}"
    return f"{item:.3g}" if isinstance(item, float) else str(item)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def listing(names: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, or the first few and how many more."""
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
