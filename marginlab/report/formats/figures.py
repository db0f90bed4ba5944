"""Pictures by matplotlib. Line styles and markers tell curves apart, so that they read in greyscale."""

import contextlib
import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from marginlab.errors import InputError
from marginlab.report.document import (
    Bars,
    Chart,
    Document,
    Field,
    Heading,
    Intervals,
    Panel,
    Picture,
    Ranks,
    Series,
    breakable,
    flatten,
    printable,
)
from marginlab.report.formats.ticks import log_ticks
from marginlab.words import listed

# Okabe and Ito's colours, which readers with any colour blindness can tell apart, and then Tol's.
_COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #000000 #882255 #999933 #332288".split()  # noqa: SIM905
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "||||")
_DASHES = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 3)))
_MARKERS = "os^DvPX*"
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.4,
    "pdf.fonttype": 42,
    "svg.hashsalt": "marginlab",
}
_KINDS = {Intervals: "scores", Bars: "importance", Ranks: "ranks"}
# In inches. Two panels are as wide as a page's text.
_WIDTH, _HEIGHT, _LEGEND_LINE = 3.6, 2.7, 0.13

# What one pair of axes shows. A panel comes with its chart, which settles how each series looks.
Piece = tuple[Panel, Chart] | Intervals | Bars | Ranks

CHARTS = "scores", "margins", "roc", "surest", "ranks", "importance"


class _Figure(Figure):
    """A figure that a notebook displays even if pyplot has not been used."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with style():
            self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def pieces(document: Document) -> list[Piece]:
    """List what each pair of axes shows, for all of a document's pictures."""
    found: list[Piece] = []
    for picture in document.pictures:
        found += [(panel, picture) for panel in picture.panels] if isinstance(picture, Chart) else [picture]
    return found


def named(document: Document, *words: str) -> list[Piece]:
    """Find the chart or panel, even a folded one, whose own name or whose section's is each word.

    If several sections have one, as several datasets do, each is given under its section's name.
    """
    place, by_place = "", dict[str, list[Piece]]()
    for block in flatten(document.blocks):
        place = block.text if isinstance(block, Heading) and block.level == 1 else place
        if not isinstance(block, Picture):
            continue
        parts = pieces(Document("", [block]))
        choices = [(block.name if isinstance(block, Chart) else _KINDS[type(block)], parts)]
        choices += [(part[0].title, [part]) for part in parts if isinstance(part, tuple)]
        for title, found in choices:
            if {word.lower() for word in words} <= {_first_word(title), _first_word(place)}:
                by_place.setdefault(place.partition(":")[0], found)
    if len(by_place) == 1 or "" in by_place:
        return next(iter(by_place.values()))
    return [_under(name, piece) for name, found in by_place.items() for piece in found]


def _under(name: str, piece: Piece) -> Piece:
    if isinstance(piece, tuple):
        return replace(piece[0], title=f"{name}: {piece[0].title}"), piece[1]
    return replace(piece, title=f"{name}: {piece.title}") if isinstance(piece, Intervals | Bars) else piece


def _first_word(text: str) -> str:
    return re.split(r"[ .:,]", text.lower())[0]


def figure(document: Document, names: Sequence[str] = ()) -> Figure:
    """Draw a document's pictures as one figure, between its title and their captions, or one chart bare."""
    if names:
        if not (parts := named(document, *names)):
            has = listed(each for each in CHARTS if named(document, each)) or "none of its own name"
            raise InputError(f"This result has no chart called {'.'.join(names)}. It has {has}.")
        return _draw(parts, document.learners)
    if not (parts := pieces(document)):
        raise InputError("There is nothing to draw as a figure.")
    captioned = [each for each in document.pictures if not isinstance(each, Intervals) and each.caption]
    captions = [(f"{_name(each)}: " if len(captioned) > 1 else "") + each.caption for each in captioned]
    return _draw(parts, document.learners, document.title, captions)


def to_bytes(drawn: Figure, format: str) -> bytes:
    """Save a figure as png, svg or pdf. The same figure gives the same bytes."""
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with style():
        drawn.savefig(buffer, format=format, dpi=200, metadata=undated)
    return buffer.getvalue()


def page_image(piece: Piece, learners: Sequence[str]) -> bytes:
    """Draw one piece as SVG whose text a browser sets, so that it shows any script."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        return to_bytes(_draw([piece], learners), "svg")


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Set the look of what is made or drawn inside, and keep its text from being read as mathematics."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _name(picture: Chart | Bars | Ranks) -> str:
    if isinstance(picture, Chart):
        return ", ".join(dict.fromkeys(panel.title for panel in picture.panels))
    return picture.title if isinstance(picture, Bars) else "Ranks"


def _draw(
    parts: Sequence[Piece], learners: Sequence[str], title: str = "", captions: Sequence[str] = ()
) -> Figure:
    """Lay pieces out in rows. Panels are all one size, and an odd picture of another kind has its own row."""
    alone = int(len(parts) in (1, 3, 5, 7, 10) and not isinstance(parts[0], tuple))
    rest = parts[alone:]
    columns = max(1, len(rest)) if len(rest) <= 3 else 2 if len(rest) == 4 else 3
    rows = ([parts[:1]] if alone else []) + [rest[at : at + columns] for at in range(0, len(rest), columns)]
    least = 6.2 if isinstance(parts[0], Ranks) else 4.6 if alone else 0
    width = max(least, _WIDTH * columns)
    heights = [max(map(_height, row)) for row in rows]
    title = textwrap.fill(printable(title), int(10 * width))
    caption = "\n".join(textwrap.fill(printable(each), int(16 * width)) for each in captions)
    extra = 0.25 * len(title.splitlines()) + 0.16 * len(caption.splitlines())
    with style():
        result = _Figure(figsize=(width, sum(heights) + extra), layout="constrained")
        cells = result.add_gridspec(len(rows), columns, height_ratios=heights)
        for at, row in enumerate(rows):
            for place, part in enumerate(row):
                axes = result.add_subfigure(cells[at, :] if at < alone else cells[at, place]).add_subplot()
                if isinstance(part, Intervals):
                    _intervals(axes, part, learners)
                elif isinstance(part, Bars):
                    _bars(axes, part, learners)
                elif isinstance(part, Ranks):
                    _ranks(axes, part)
                else:
                    _panel(axes, part[0], part[1].looks(learners))
                    if max(map(_height, row)) > _height(part) + 1:
                        axes.set(box_aspect=1, anchor="N")
        if title:
            result.suptitle(title, size=11, weight="bold")
        if caption:
            result.supxlabel(caption, x=0.01, ha="left", size=7.5, color="0.3")
    return result


def _height(part: Piece) -> float:
    if isinstance(part, Ranks):
        return 1.2 + 0.3 * math.ceil(len(part.ranks) / 2) + 0.12 * len(part.ties)
    if isinstance(part, Intervals):
        return 0.9 + len(part.rows) * (0.17 + 0.07 * _most_lines([row[0] for row in part.rows]))
    if isinstance(part, Bars):
        group = max(0.06 + 0.08 * len(part.values), 0.16 * _most_lines(part.names))
        return 0.9 + len(part.names) * group + _LEGEND_LINE * len(part.values)
    taller = 1.3 if part[0].equal else 0.7 if part[0].field else 0  # A square must never lack height.
    return _HEIGHT + taller + _LEGEND_LINE * len(_entries(part[0]))


def _label(text: str, width: int = 26) -> str:
    return textwrap.fill(breakable(printable(text), width), width, max_lines=4, placeholder="...")


def _most_lines(names: Sequence[str]) -> int:
    return max((_label(name).count("\n") + 1 for name in names), default=1)


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _entries(panel: Panel) -> list[str]:
    band = ["edge of the margin"] if panel.field and panel.field.band else []
    return [*(series.name for series in panel.series if series.name), *band]


def _legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Put a legend under the axes, where no curve can cross it. The layout makes room for it."""
    look: dict[str, Any] = {"frameon": False, "fontsize": 8, "handlelength": 2.5, "columnspacing": 1}
    columns = 2 if max(map(len, names), default=0) < 19 else 1
    legend = axes.figure.legend(
        handles, ["x"] * len(handles), loc="outside lower center", ncols=columns, **look
    )
    # Names are set afterwards, since matplotlib would drop one that starts with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(_label(name, 40))


def _percent(share: float, _: Any) -> str:
    return f"{round(100 * share, 9) + 0:g}%"


def _x_ticks(axes: Axes, percent: bool, integer: bool = False) -> None:
    """Keep ticks few enough that their labels cannot collide."""
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=integer))
    if percent:
        axes.xaxis.set_major_formatter(_percent)
    else:
        axes.ticklabel_format(axis="x", scilimits=(-4, 5))


def _look(series: Series, colour: int, pattern: int) -> dict[str, Any]:
    if series.kind == "guide":
        return {"color": "0.6", "linewidth": 0.8, "linestyle": (0, (2, 2)), "zorder": 1}
    if series.kind == "rings":
        return {"linestyle": "", "marker": "o", "ms": 8, "mfc": "none", "mec": "0.25", "mew": 0.7}
    look = {"color": _colour(colour), "marker": _MARKERS[pattern % len(_MARKERS)], "ms": 3.5}
    if series.kind == "points":
        return look | {"linestyle": "", "mfc": "white" if pattern % 2 else look["color"]}
    every = max(1, len(series.x) // 8)
    return look | {"linestyle": _DASHES[pattern % len(_DASHES)], "markevery": (pattern % every, every)}


def draw_marks(axes: Axes, panel: Panel, looks: dict[str, tuple[int, int]]) -> list[Any]:
    """Draw what lies inside a panel's axes, and give the handles for its legend."""
    if panel.field:
        _field(axes, panel.field)
    handles = []
    for series in panel.series:
        x, y = np.array(series.x, dtype=float), np.array(series.y, dtype=float)
        look = _look(series, *looks.get(series.name, (0, 0)))
        handles += axes.plot(x, y, **look)[: bool(series.name)]
        if series.sizes:
            axes.scatter(x, y, 60 * np.array(series.sizes), color=look["color"], alpha=0.3, linewidths=0)
    if panel.field and panel.field.band:
        handles += axes.plot([], [], color="0.3", linewidth=0.7, linestyle="--")
    if panel.zero:
        axes.axvline(0, color="0.4", linewidth=0.8, zorder=0)
    if panel.equal:
        axes.set_aspect("equal")
    return handles


def _panel(axes: Axes, panel: Panel, looks: dict[str, tuple[int, int]]) -> None:
    handles = draw_marks(axes, panel, looks)
    if panel.log_x:
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.set_xticks([10**tick for tick in log_ticks(math.log10(low), math.log10(high), 5)])
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.tick_params(axis="x", which="minor", labelbottom=False)
    else:
        _x_ticks(axes, panel.percent_x, all(isinstance(x, int) for each in panel.series for x in each.x))
    if panel.percent:
        top = max(axes.get_ylim()[1], 0.01)
        axes.set_ylim(-0.03 * top, top)
        axes.yaxis.set_major_formatter(_percent)
    axes.set(
        title=_label(panel.title, 40), xlabel=_label(panel.x_label, 46), ylabel=_label(panel.y_label, 34)
    )
    _legend(axes, handles, _entries(panel))


def _field(axes: Axes, field: Field) -> None:
    """Shade each class's region. Its margin changes sign at the edge, which places the boundary finely."""
    regions = np.array(field.regions)
    margins = np.ones(regions.shape) if field.margins is None else np.maximum(field.margins, 1e-12)
    for label in np.unique(regions).tolist():
        signed = np.where(regions == label, margins, -margins)
        axes.contourf(field.x, field.y, signed, levels=[0, np.inf], colors=[_colour(label)], alpha=0.13)
        if field.band and signed.min() < field.band < signed.max():
            axes.contour(
                field.x, field.y, signed, [field.band], colors="0.3", linewidths=0.7, linestyles="--"
            )
        if signed.min() < 0:
            axes.contour(field.x, field.y, signed, [0], colors="black", linewidths=1.3)
    axes.set(xlim=(field.x[0], field.x[-1]), ylim=(field.y[0], field.y[-1]))


def _name_rows(axes: Axes, picture: Intervals | Bars, names: Sequence[str], percent: bool) -> None:
    axes.set_yticks(range(len(names)), [_label(name) for name in names])
    axes.set(title=_label(picture.title, 36), xlabel=_label(picture.x_label, 40))
    axes.set(ylim=(len(names) - 0.5, -0.5), axisbelow=True)
    axes.grid(axis="x", color="0.9")
    _x_ticks(axes, percent)


def _intervals(axes: Axes, picture: Intervals, learners: Sequence[str]) -> None:
    for place, (name, middle, low, high) in enumerate(picture.rows):
        owner = picture.colours_of[place] if picture.colours_of else name
        colour = _colour(learners.index(owner)) if owner in learners else "0.3"
        axes.plot([low, high], [place, place], color=colour, marker="|")
        axes.plot(middle, place, color=colour, marker="o")
    _name_rows(axes, picture, [row[0] for row in picture.rows], picture.percent)
    if any(low < 0 for _, _, low, _ in picture.rows):
        axes.axvline(0, color="0.4", linewidth=0.8)
    elif picture.percent:
        axes.set_xlim(left=0)


def _bars(axes: Axes, picture: Bars, learners: Sequence[str]) -> None:
    order, thickness = list(dict.fromkeys([*learners, *picture.values])), 0.8 / len(picture.values)
    handles = []
    for at, (learner, values) in enumerate(picture.values.items()):
        places = np.arange(len(values)) - 0.4 + (at + 0.5) * thickness
        number = order.index(learner)
        look: dict[str, Any] = {"color": _colour(number), "hatch": _HATCHES[number % len(_HATCHES)]}
        handles.append(axes.barh(places, values, thickness, linewidth=0, edgecolor="white", **look))
    _name_rows(axes, picture, picture.names, picture.number.endswith("%"))
    _legend(axes, handles, list(picture.values))


def _ranks(axes: Axes, diagram: Ranks) -> None:
    """Draw ranks as Demšar does: the better half is labelled on the left, the rest on the right."""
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
    axes.set_axis_off()
