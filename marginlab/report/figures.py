"""Pictures by matplotlib. Line styles and markers tell curves apart, so that they read in greyscale."""

import contextlib
import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from marginlab.report.document import Chart, Field, Intervals, Panel, Picture, Ranks, breakable, printable

# The colours are Okabe and Ito's, which readers with any colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 3)))
_MARKERS = "os^DvPX*"
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "marginlab",
}
_PANEL_INCHES = (3.7, 2.9)

Piece = tuple[Panel, Sequence[str]] | Intervals | Ranks


class _Figure(Figure):
    """A notebook shows a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with _style():
            self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def pieces(pictures: Sequence[Picture]) -> list[Piece]:
    """One for each pair of axes. A panel comes with its chart's names, which fix each curve's look."""
    found: list[Piece] = []
    for picture in pictures:
        found += (
            [(panel, picture.names) for panel in picture.panels] if isinstance(picture, Chart) else [picture]
        )
    return found


def figure(parts: Sequence[Piece]) -> Figure:
    """Up to four parts are as wide as a page's text, so that nothing need shrink. An odd one gets the top."""
    columns = min(len(parts), 2 if len(parts) <= 4 else 3)
    spare = int(len(parts) == 3)
    rows = math.ceil(len(parts) / columns)
    width = 7.0 if len(parts) == 1 and isinstance(parts[0], Ranks) else _PANEL_INCHES[0]
    with _style():
        result = _Figure(figsize=(width * columns, max(map(_height, parts)) * rows), layout="constrained")
        for index, part in enumerate(parts, start=1):
            axes = result.add_subplot(rows, columns, (1 if index == 1 else index + spare, index + spare))
            if isinstance(part, Intervals):
                _intervals(axes, part)
            elif isinstance(part, Ranks):
                _ranks(axes, part)
            else:
                _panel(axes, *part)
    return result


def to_bytes(parts: Sequence[Piece], format: str) -> bytes:
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with _style():
        figure(parts).savefig(buffer, format=format, dpi=200, metadata=undated)
    return buffer.getvalue()


@contextlib.contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _height(part: Piece) -> float:
    if isinstance(part, Ranks):
        return 1.4 + 0.3 * math.ceil(len(part.ranks) / 2) + 0.12 * len(part.ties)
    if isinstance(part, Intervals):
        lines = max((_label(row[0], 18).count("\n") + 1 for row in part.rows), default=1)
        return max(_PANEL_INCHES[1], 1 + (0.1 + 0.15 * lines) * len(part.rows))
    return _PANEL_INCHES[1] + (0.9 + 0.09 * len(part[0].series) if part[0].field else 0)


def _label(text: str, width: int = 24) -> str:
    return textwrap.fill(breakable(printable(text), width), width, max_lines=4, placeholder="...")


def _panel(axes: Axes, panel: Panel, names: Sequence[str]) -> None:
    if panel.field:
        _field(axes, panel.field)
    handles = []
    for series in panel.series:
        index = names.index(series.name)
        look: dict[str, Any] = {
            "color": _COLOURS[index % len(_COLOURS)],
            "marker": _MARKERS[index % len(_MARKERS)],
        }
        if series.kind == "line":
            every = max(1, len(series.x) // 8)
            look |= {
                "linestyle": _DASHES[index % len(_DASHES)],
                "markevery": (index % every, every),
                "ms": 3.5,
            }
        elif series.kind == "points":
            look |= {"linestyle": "", "ms": 3.5, "markerfacecolor": "white" if index % 2 else look["color"]}
        else:
            look = {"linestyle": "", "marker": "o", "ms": 8, "mfc": "none", "mec": "0.25", "mew": 0.6}
        handles += axes.plot(np.array(series.x, dtype=float), np.array(series.y, dtype=float), **look)
    labels = [series.name for series in panel.series]
    if panel.field and panel.field.band:
        handles += axes.plot([], [], color="0.3", linewidth=0.7, linestyle="--")
        labels.append("edge of the margin")
    if panel.zero:
        axes.axvline(0, color="0.4", linewidth=0.8, zorder=0)
    if panel.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.tick_params(axis="x", which="minor", labelbottom=False)
    elif all(isinstance(x, int) for series in panel.series for x in series.x):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if panel.percent:
        if not panel.zero:
            axes.set_ylim(bottom=-0.03 * axes.get_ylim()[1])
        axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 9):g}%")
    axes.set(
        title=_label(panel.title, 44), xlabel=_label(panel.x_label, 50), ylabel=_label(panel.y_label, 40)
    )
    # Labels are set afterwards, since matplotlib would drop one that starts with an underscore.
    below: dict[str, Any] = (
        {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15 if panel.field else -0.2), "ncols": 2}
        if len(handles) > 3 or panel.field
        else {}
    )
    legend = axes.legend(handles, ["x"] * len(handles), frameon=False, fontsize=8, handlelength=3, **below)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(_label(label, 24 if below or panel.zero else 34))


def _field(axes: Axes, field: Field) -> None:
    """A class's margin changes sign at the edge of its region, which places the line between grid points."""
    regions = np.array(field.regions)
    margins = np.ones(regions.shape) if field.margins is None else np.maximum(field.margins, 1e-12)
    for label in np.unique(regions).tolist():
        signed = np.where(regions == label, margins, -margins)
        colour = _COLOURS[label % len(_COLOURS)]
        axes.contourf(field.x, field.y, signed, levels=[0, np.inf], colors=[colour], alpha=0.13)
        if field.band and signed.min() < field.band < signed.max():
            axes.contour(
                field.x, field.y, signed, [field.band], colors="0.3", linewidths=0.7, linestyles="--"
            )
        if signed.min() < 0:
            axes.contour(field.x, field.y, signed, [0], colors="black", linewidths=1.3)
    axes.set(xlim=(field.x[0], field.x[-1]), ylim=(field.y[0], field.y[-1]))


def _intervals(axes: Axes, picture: Intervals) -> None:
    for place, (_, middle, low, high) in enumerate(picture.rows):
        axes.plot([low, high], [place, place], color=_COLOURS[0], marker="|")
        axes.plot(middle, place, color=_COLOURS[0], marker="o")
    axes.set_yticks(range(len(picture.rows)), [_label(row[0], 18) for row in picture.rows])
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title=_label(picture.title, 36), xlabel=picture.x_label, ylim=(len(picture.rows) - 0.5, -0.5))
    axes.set_xlim(left=0)
    axes.grid(axis="x", color="0.9")


def _ranks(axes: Axes, diagram: Ranks) -> None:
    """Demšar's layout: the better half is labelled on the left, the rest on the right."""
    count, half = len(diagram.ranks), math.ceil(len(diagram.ranks) / 2)
    overhang, top = 0.04 * (count - 1), 0.5 * len(diagram.ties) + 0.8
    ink: dict[str, Any] = {"color": "black", "linewidth": 0.8, "clip_on": False}
    axes.plot([1, count], [0, 0], **ink)
    for tick in range(1, count + 1, math.ceil(count / 10)):
        axes.plot([tick, tick], [0, -0.2], **ink)
        axes.text(tick, -0.3, str(tick), ha="center", va="bottom")
    for place, (name, rank) in enumerate(diagram.ranks):
        left = place < half
        end, depth = (1 - overhang, top + place) if left else (count + overhang, top + count - 1 - place)
        axes.plot([rank, rank, end], [0, depth, depth], **ink)
        side: dict[str, Any] = {"xytext": (-3 if left else 3, 0), "ha": "right" if left else "left"}
        label = _label(f"{name} ({rank:.2f})", 34)
        axes.annotate(label, (end, depth), textcoords="offset points", va="center", **side)
    bold: dict[str, Any] = ink | {"linewidth": 3.5}
    for row, (first, last) in enumerate(diagram.ties, start=1):
        axes.plot([diagram.ranks[first][1], diagram.ranks[last][1]], [0.5 * row] * 2, **bold)
    reach = min(count, 1 + diagram.critical_difference)
    axes.plot([1, reach], [-1.4, -1.4], marker="|", markevery=[0] if reach == count else None, **ink)
    axes.text((1 + reach) / 2, -1.55, f"CD = {diagram.critical_difference:.2f}", ha="center", va="bottom")
    axes.set(xlim=(1 - overhang, count + overhang), ylim=(top + half - 0.5, -2.4))
    note = "A bar joins learners that Wilcoxon's test, Holm-corrected, cannot tell apart. CD is for scale."
    axes.text(0.5, 0, note, transform=axes.transAxes, ha="center", va="top", size=7, color="0.3")
    axes.set_axis_off()
