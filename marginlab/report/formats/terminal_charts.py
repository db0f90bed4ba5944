"""Charts in characters. Markers, not colours, tell curves apart, and users' text never reaches plotext."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import plotext
from rich.columns import Columns
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text as Line

from marginlab.report.document import Chart, Field, Panel, Ranks, printable
from marginlab.report.formats.terminal import COLOURS
from marginlab.report.formats.ticks import log_ticks, round_ticks

_MARKERS = "ox*#=@&$vszcwunhktabdfgjlmpqry"
_LETTERS = "oxvszcwunhktabdfgjlmpqry"
_NARROWEST_PANEL = 36
_HEIGHT = 11

# A marker and a colour for each name.
Looks = dict[str, tuple[str, str]]
# x, y, a marker, and whether the points are joined.
Layer = tuple[np.ndarray, np.ndarray, str, bool]


def draw(picture: Chart | Ranks, learners: Sequence[str], width: int) -> Table:
    """Draw a picture in at most `width` columns."""
    return _ranks(picture, width) if isinstance(picture, Ranks) else _chart(picture, learners, width)


def _chart(picture: Chart, learners: Sequence[str], width: int) -> Table:
    series = [each for panel in picture.panels for each in panel.series]
    markers = _LETTERS if any(each.kind in ("points", "rings") for each in series) else _MARKERS
    looks = {each.name: ("·", "dim") for each in series if each.kind == "guide"} | {
        name: (markers[pattern % len(markers)], COLOURS[colour % len(COLOURS)])
        for name, (colour, pattern) in picture.looks(learners).items()
    }
    abreast = max(1, min(len(picture.panels), (width + 2) // (_NARROWEST_PANEL + 2)))
    widest = 50 if picture.panels and picture.panels[0].equal else 78  # A field is square up to 50 columns.
    size = min(widest, (width + 2) // abreast - 2)
    table = Table.grid(*(Column(width=size, overflow="fold") for _ in range(abreast)), padding=(0, 2, 0, 0))
    for start in range(0, len(picture.panels), abreast):
        panels = picture.panels[start : start + abreast]
        if start:
            table.add_row()
        if len({panel.title for panel in picture.panels}) > 1:
            table.add_row(*(Line.styled(printable(panel.title), "bold") for panel in panels))
        table.add_row(*(Group(*_panel(panel, looks, size)) for panel in panels))
    return table


def _panel(panel: Panel, looks: Looks, width: int) -> Iterator[Line | Columns]:
    if not panel.zero:  # A margin curve's caption says what its height is.
        yield Line(printable(panel.y_label), style="dim")
    for row in _plot(panel, looks, width):
        line = Line(row, no_wrap=True, overflow="crop")
        for marker, colour in looks.values():
            line.highlight_regex(f"[{marker}{marker.upper()}]+", colour)
        line.highlight_regex("[┌┐└┘├┤┬┴┼─│]+", "dim")
        yield line
    yield Line(printable(panel.x_label), justify="center")
    named = [each.name for each in panel.series if len(each.x) and each.name]
    entries = [Line.assemble(" ", looks.get(name, "capital:"), " ", printable(name)) for name in named]
    if panel.field:
        entries += [Line(" # boundary"), *([Line(" . margin band")] if panel.field.band else [])]
    yield Columns(entries)


def _plot(panel: Panel, looks: Looks, width: int) -> list[str]:
    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    height = min(25, width // 2) if panel.field else _HEIGHT if panel.zero else _HEIGHT + 3
    figure.plot_size(width, height)
    layers = [*(_field(panel.field, width - 6, height - 3) if panel.field else ()), *_series(panel, looks)]
    layers = [(x[ok], y[ok], *look) for x, y, *look in layers if (ok := np.isfinite(x + y)).any()]
    if not layers:
        return ["(nothing to draw)"]
    for x, y, marker, joined in layers:
        figure.draw(figure.signal(x.tolist(), y.tolist(), marker=marker).lines(joined))
    xs = np.concatenate([*(layer[0] for layer in layers), [0.0] if panel.zero else []])
    ys = np.concatenate([*(layer[1] for layer in layers), [0.0] if panel.percent else []])
    if panel.zero:
        figure.line(0, orientation="vertical")
    for axis, values, most in (("x", xs, width // 9), ("y", ys, 3 if panel.zero else 5)):
        low, high = float(values.min()), float(values.max())
        low, high = (low, high) if high > low else (low, low + (abs(low) or 1.0))
        logarithmic = axis == "x" and panel.log_x
        ticks = log_ticks(low, high, most) if logarithmic else round_ticks(low, high, most)
        while axis == "x" and not logarithmic and most > 2 and _is_crowded(ticks, high - low, width - 7):
            ticks = round_ticks(low, high, most := most - 1)
        if axis == "x" and not logarithmic and all(isinstance(x, int) for s in panel.series for x in s.x):
            ticks = [tick for tick in ticks if tick == round(tick)]
        shown = [10**tick if logarithmic else tick for tick in ticks]
        percent = panel.percent if axis == "y" else panel.percent_x
        labels = [f"{100 * value:g}%" if percent else f"{value:g}" for value in shown]
        figure.ruler(axis).lim(low, high)
        figure.ruler(axis).ticks(ticks, labels)
    return list(figure.build().string(True).rstrip("\n").splitlines())


def _is_crowded(ticks: list[float], span: float, width: int) -> bool:
    """Tell whether any two labels would be less than three characters apart."""
    return any((b - a) / span * width < len(f"{a:g}{b:g}") / 2 + 3 for a, b in itertools.pairwise(ticks))


def _field(field: Field, columns: int, rows: int) -> Iterator[Layer]:
    """Draw a classifier's regions. The band is sampled once a character, or it would look too wide."""
    regions = np.array(field.regions)
    x, y = np.meshgrid(field.x, field.y)
    yield x[[0, -1], [0, -1]], y[[0, -1], [0, -1]], " ", False  # So that the axes span the field.
    at = np.ix_(
        *(np.linspace(0, n - 1, k).round().astype(int) for n, k in zip(x.shape, (rows, columns), strict=True))
    )
    if field.band and field.margins:
        inside = np.array(field.margins)[at] < field.band
        yield x[at][inside], y[at][inside], ".", False
    edge = np.zeros(regions.shape, bool)
    edge[1:] |= regions[1:] != regions[:-1]
    edge[:, 1:] |= regions[:, 1:] != regions[:, :-1]
    yield x[edge], y[edge], "#", False


def _series(panel: Panel, looks: Looks) -> Iterator[Layer]:
    """Draw the curves and points. A character cannot be circled, so a ringed point is a capital."""
    rings = {at for each in panel.series if each.kind == "rings" for at in zip(each.x, each.y, strict=True)}
    capitals: list[Layer] = []
    for series in sorted(panel.series, key=lambda each: each.kind != "guide"):
        if series.kind != "rings":
            x, y = np.array(series.x, dtype=float), np.array(series.y, dtype=float)
            ringed = np.array([at in rings for at in zip(series.x, series.y, strict=True)], dtype=bool)
            x, marker = np.log10(x) if panel.log_x else x, looks[series.name][0]
            yield x, y, marker, series.kind != "points"
            capitals.append((x[ringed], y[ringed], marker.upper(), False))
    yield from capitals


def _ranks(diagram: Ranks, width: int) -> Table:
    count, span = len(diagram.ranks), min(50, width // 2)
    table = Table.grid(
        Column(overflow="fold"), Column(justify="right"), Column(no_wrap=True), padding=(0, 2, 0, 0)
    )

    def at(rank: float) -> int:
        return round((rank - 1) / (count - 1) * (span - 1))

    table.add_row("", "", f"1{count:>{span - 1}}", style="dim")
    for name, rank in diagram.ranks:
        table.add_row(
            Line(printable(name)), f"{rank:.2f}", "─" * at(rank) + "o" + "─" * (span - 1 - at(rank))
        )
    for first, last in diagram.ties:
        start, end = at(diagram.ranks[first][1]), at(diagram.ranks[last][1])
        table.add_row("", "", " " * start + "━" * (end - start + 1), style="bold")
    reach = at(1 + diagram.critical_difference) + 1
    ruler = "├" + "─" * max(0, min(reach, span) - 2) + ("┤" if reach <= span else ">")
    table.add_row("CD", f"{diagram.critical_difference:.2f}", ruler, style="dim")
    return table
