"""The `shatter` study: the labellings that each machine can realise, against 2^m and Sauer's bound."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from marginlab.analysis.capacity import kernel_dimension, sauer_bound
from marginlab.analysis.shattering import count_labellings, impossible_labelling
from marginlab.errors import InputError, LearnerFault, UsageError
from marginlab.options import require
from marginlab.report.document import Block, Chart, Panel, Series, Table, Text
from marginlab.toolkit import Dataset, Learner, Trial, load_learner
from marginlab.words import counted
from marginlab_theory.catalogue import Options
from marginlab_theory.findings import Findings, Row, Runner
from marginlab_theory.plane import Grid, marks

POINTS, DIMENSIONS = 10, 2
# The time doubles with each point.
MOST_POINTS = 16
MOST_DIMENSIONS = 1000
MOST_DEGREE = 20
_DRAWN = (
    "Each machine is shown the fewest points that it cannot shatter, with labels that no weights can all "
    "get right. One that shatters every point is shown realising one labelling of them."
)


@dataclass(frozen=True)
class Counts:
    """What one machine can realise.

    Attributes:
        kernel: Its form, degree and coef0.
        dimension: Its VC dimension, or None if that is infinite.
        labellings: How many it realises of the first point, of the first two, and so on.
    """

    kernel: tuple[str, int, float]
    dimension: int | None
    labellings: list[int]

    @property
    def shattered(self) -> int:
        return sum(count == 2**m for m, count in enumerate(self.labellings, start=1))

    @property
    def name(self) -> str:
        form, degree, coef0 = self.kernel
        if form != "poly":
            return "A linear boundary" if form == "linear" else "A Gaussian kernel"
        if coef0:
            return f"A polynomial of degree {degree}"
        return f"A polynomial with terms of degree {degree} only"

    def sauer(self, m: int) -> int:
        return sauer_bound(m, self.dimension or m)


def shatter(runner: Runner, data: Dataset | None) -> Findings:
    """Count each machine's labellings of the first point, the first two, and so on."""
    points, origin = _choose(data, runner.options, runner.settings.seed)
    trials = [Trial(each, None, partial(count, points=points), Counts) for each in runner.learners]
    counts = {label: each for label, [each] in runner.run(trials).items()}
    machines = list(counts.values())
    rows: list[Row] = [
        {"learner": label, "points": m, "labellings": realised, "all_labellings": 2**m}
        | {"sauer_bound": each.sauer(m), "vc_dimension": each.dimension}
        for label, each in counts.items()
        for m, realised in enumerate(each.labellings, start=1)
    ]
    cells = [
        [str(m), f"{2**m:,}", *(f"{each.labellings[m - 1]:,} ({each.sauer(m):,})" for each in machines)]
        for m in range(1, len(points) + 1)
    ]
    columns = ["points", "labellings", *(each.name.removeprefix("A ") for each in machines)]
    lead = Text("The labellings that each machine realises, and (Sauer's bound):")
    blocks: list[Block] = [*_pictures(machines, points), lead, Table(columns, "r" * len(columns), cells)]
    if panels := [_against_sauer(each) for each in machines if each.shattered < len(points)]:
        blocks.append(Chart("", panels))
    which = counted(len(points), "point" if data or runner.options.point else "random point")
    if data:
        which += f" of {data.name}"
    title = f"Shattering {which} in {counted(len(points[0]), 'dimension')}"
    conclusion = " ".join(_conclusion(label, each) for label, each in counts.items())
    return runner.findings(title, f"{origin}, counted exactly", blocks, rows, conclusion)


def count(learner: Learner, points: list[list[float]]) -> Counts:
    """Count a machine's labellings from its parameters `kernel`, `degree` and `coef0`. Nothing is fitted."""
    model = load_learner(learner)()
    form, degree, coef0 = (getattr(model, name, None) for name in ("kernel", "degree", "coef0"))
    if form not in ("linear", "poly", "rbf"):
        raise LearnerFault("only a machine whose kernel is linear, poly or rbf can be counted")
    if form != "poly":
        degree = 1
    if not (isinstance(degree, int) and 1 <= degree <= MOST_DEGREE):
        raise UsageError(f"To count labellings, degree must be from 1 to {MOST_DEGREE}, not {degree!r}.")
    kernel = form, degree, float(coef0 or 0)
    labellings = [count_labellings(points[:m], *kernel) for m in range(1, len(points) + 1)]
    return Counts(kernel, kernel_dimension(form, len(points[0]), *kernel[1:]), labellings)


def _choose(data: Dataset | None, options: Options, seed: int) -> tuple[list[list[float]], str]:
    """Choose the points, and say where they came from."""
    if options.point and any(each is not None for each in (data, options.points, options.dimensions)):
        raise InputError("--point gives the points, so leave out DATA, --points and --dimensions.")
    if data is not None and options.dimensions is not None:
        raise InputError("The data's features are the dimensions, so leave out --dimensions.")
    size = len(options.point) or (POINTS if options.points is None else options.points)
    require(1 <= size <= MOST_POINTS, f"Labellings are counted for 1 to {MOST_POINTS} points, not {size:,}.")
    if options.point:
        points = [_coordinates(each) for each in options.point]
        require(len(set(map(len, points))) == 1, "Every --point needs the same number of coordinates.")
        return points, "The given points"
    if data is None:
        dimensions = DIMENSIONS if options.dimensions is None else options.dimensions
        require(1 <= dimensions <= MOST_DIMENSIONS, f"--dimensions must be from 1 to {MOST_DIMENSIONS:,}.")
        drawn = np.random.default_rng(seed).uniform(-1, 1, (size, dimensions)).round(9)
        return drawn.tolist(), f"Random points, seed {seed}"
    X = data.X[:, np.flatnonzero([each.levels is None for each in data.features])]
    X = X[~np.isnan(X).any(axis=1)][:size] if isinstance(X, np.ndarray) else X[:size].toarray()
    require(X.size > 0, f"{data.name} has no numeric features, or no row in which all have values.")
    return X.tolist(), f"The numeric features of the first complete rows of {data.name}"


def _coordinates(point: str | Sequence[float]) -> list[float]:
    items = point.strip("()[] ").split(",") if isinstance(point, str) else point
    try:
        values = [float(each) for each in items]
    except ValueError:
        values = []
    if not values or not all(map(math.isfinite, values)):
        raise InputError(f"--point takes numbers with commas between, such as 0,1.5, not '{point}'.")
    return values


def _pictures(machines: list[Counts], points: list[list[float]]) -> Iterator[Chart]:
    """Draw a labelling for each machine, or all eight of three points for the first that realises them."""
    if len(points[0]) != 2:
        return
    able = [each for each in machines if each.shattered == len(points) == 3]
    if able:
        panels = [
            _labelling(f"Labelling {number} of 8", able[0], points, labels)
            for number, labels in enumerate(itertools.product((1, -1), repeat=3), start=1)
        ]
        yield Chart(f"{able[0].name} realises all eight labellings of these three points.", panels)
    panels = []
    for each in machines:
        m = each.shattered
        if m < len(points):
            labels = impossible_labelling(points[: m + 1], *each.kernel)
            panels.append(_labelling(f"{each.name} fails on {counted(m + 1, 'point')}", each, points, labels))
        elif not able:
            labels = [(-1) ** at for at in range(m)]
            panels.append(_labelling(f"{each.name} fits {counted(m, 'point')}", each, points, labels))
    if panels:
        yield Chart(_DRAWN, panels)


def _labelling(title: str, counts: Counts, points: list[list[float]], labels: Sequence[int]) -> Panel:
    """Draw the first points with these labels, and a boundary that fits those that the machine shatters."""
    m, (form, degree, coef0) = counts.shattered, counts.kernel
    X, y, grid = np.array(points[: len(labels)]), np.array(labels), Grid.around(np.array(points), equal=False)
    # Only a kernel with no lower powers depends on where the origin is.
    at = np.vstack([X, grid.points]) - (0 if form == "poly" and not coef0 else X.mean(axis=0))
    at /= abs(at[: len(X)]).max() or 1
    if form == "rbf":
        gram = np.exp(-m * ((at[:, None] - at[:m]) ** 2).sum(axis=2))
    else:
        gram = (at @ at[:m].T + bool(coef0)) ** degree + 1
    scores = gram @ np.linalg.lstsq(gram[:m], y[:m], rcond=None)[0]
    field = grid.field((scores[len(X) :] < 0).astype(int), abs(scores[len(X) :]))
    series = [marks(f"{sign:+}", X[y == sign], "points") for sign in (1, -1)]
    if len(X) > m:
        series.append(marks("wrong", X[m:], "rings"))
    return Panel(title, "x1", "x2", series, field=field if (scores[:m] * y[:m] > 0).all() else None)


def _against_sauer(counts: Counts) -> Panel:
    sizes = list(range(1, len(counts.labellings) + 1))
    realised = Series("realised", sizes, [counts.labellings[m - 1] / 2**m for m in sizes])
    bound = Series("Sauer's bound", sizes, [counts.sauer(m) / 2**m for m in sizes])
    return Panel(counts.name, "points", "share of all labellings", [realised, bound], percent=True)


def _conclusion(label: str, counts: Counts) -> str:
    whole = counts.shattered
    dimension = f"{counts.dimension:,}" if counts.dimension else "infinite"
    named = f"{label} (VC dimension {dimension})"
    if whole == len(counts.labellings):
        return f"{named} shatters the {counted(whole, 'point')}: {2**whole:,} of {2**whole:,}."
    return (
        f"{named} realises {2**whole:,} of {2**whole:,} labellings of {counted(whole, 'point')}, but "
        f"{counts.labellings[whole]:,} of {2 ** (whole + 1):,} for {whole + 1}."
    )
