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
from marginlab.report.document import Block, Chart, Panel, Series, Table, Text
from marginlab.toolkit import Dataset, Learner, Trial, load_learner
from marginlab.words import counted
from marginlab_theory.catalogue import Points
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
        return (
            f"A polynomial of degree {degree}"
            if coef0
            else f"A polynomial with terms of degree {degree} only"
        )

    def sauer(self, m: int) -> int:
        return sauer_bound(m, self.dimension or m)


def shatter(runner: Runner, data: Dataset | None, options: Points) -> Findings:
    """Count each machine's labellings of the first point, the first two, and so on."""
    chosen, origin = _choose(data, options.points, options.dimensions, options.point, runner.settings.seed)
    answers = runner.run(
        [Trial(each, None, partial(count, points=chosen), Counts) for each in runner.learners]
    )
    counts = {label: each for label, [each] in answers.items()}
    sizes = list(range(1, len(chosen) + 1))
    rows: list[Row] = [
        {"learner": label, "points": m, "labellings": each.labellings[m - 1], "all_labellings": 2**m}
        | {"sauer_bound": each.sauer(m), "vc_dimension": each.dimension}
        for label, each in counts.items()
        for m in sizes
    ]
    cells = [
        [
            str(m),
            f"{2**m:,}",
            *(f"{each.labellings[m - 1]:,} ({each.sauer(m):,})" for each in counts.values()),
        ]
        for m in sizes
    ]
    columns = ["points", "labellings", *(each.name.removeprefix("A ") for each in counts.values())]
    table = Table(columns, "r" * len(columns), cells)
    lead = Text("The labellings that each machine realises, and (Sauer's bound):")
    blocks: list[Block] = [*_pictures(list(counts.values()), chosen), lead, table]
    if limited := [each for each in counts.values() if each.shattered < len(chosen)]:
        blocks.append(Chart("", [_against_sauer(each, sizes) for each in limited]))
    kind = "point" if options.point or data else "random point"
    title = f"Shattering {counted(len(chosen), kind)}{f' of {data.name}' if data else ''}"
    title += f" in {counted(len(chosen[0]), 'dimension')}"
    conclusion = " ".join(_conclusion(label, each) for label, each in counts.items())
    return runner.findings(title, f"{origin}, counted exactly", blocks, rows, conclusion)


def count(learner: Learner, points: list[list[float]]) -> Counts:
    """Count a machine's labellings from its parameters `kernel`, `degree` and `coef0`. Nothing is fitted."""
    model = load_learner(learner)()
    form, degree, coef0 = (getattr(model, name, None) for name in ("kernel", "degree", "coef0"))
    if form not in ("linear", "poly", "rbf"):
        raise LearnerFault("only a machine whose kernel is linear, poly or rbf can be counted")
    if form == "poly" and not (isinstance(degree, int) and 1 <= degree <= MOST_DEGREE):
        raise UsageError(f"To count labellings, degree must be from 1 to {MOST_DEGREE}, not {degree!r}.")
    kernel = form, int(degree or 1) if form == "poly" else 1, float(coef0 or 0)
    labellings = [count_labellings(points[:m], *kernel) for m in range(1, len(points) + 1)]
    return Counts(kernel, kernel_dimension(form, len(points[0]), *kernel[1:]), labellings)


def _choose(
    data: Dataset | None,
    size: int | None,
    dimensions: int | None,
    given: Sequence[str | Sequence[float]],
    seed: int,
) -> tuple[list[list[float]], str]:
    """Choose the points, and say where they came from."""
    if given and not (data is None and size is None and dimensions is None):
        raise InputError("--point gives the points, so leave out DATA, --points and --dimensions.")
    if data is not None and dimensions is not None:
        raise InputError("The data's features are the dimensions, so leave out --dimensions.")
    size = len(given) or (POINTS if size is None else size)
    dimensions = DIMENSIONS if dimensions is None else dimensions
    if not 1 <= size <= MOST_POINTS:
        raise InputError(f"Labellings are counted for 1 to {MOST_POINTS} points, not {size:,}.")
    if not 1 <= dimensions <= MOST_DIMENSIONS:
        raise InputError(f"--dimensions must be from 1 to {MOST_DIMENSIONS:,}.")
    if given:
        points = [_coordinates(each) for each in given]
        if len({len(each) for each in points}) > 1:
            raise InputError("Every --point needs the same number of coordinates.")
        return points, "The given points"
    if data is None:
        drawn = np.random.default_rng(seed).uniform(-1, 1, (size, dimensions)).round(9)
        return drawn.tolist(), f"Random points, seed {seed}"
    X = data.X[:, np.flatnonzero([each.levels is None for each in data.features])]
    X = X[~np.isnan(X).any(axis=1)][:size] if isinstance(X, np.ndarray) else X[:size].toarray()
    if not X.size:
        raise InputError(f"{data.name} has no numeric features, or no row in which all have values.")
    return X.tolist(), f"The numeric features of the first complete rows of {data.name}"


def _coordinates(point: str | Sequence[float]) -> list[float]:
    try:
        values = [
            float(each) for each in (point.strip("()[] ").split(",") if isinstance(point, str) else point)
        ]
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
        if (m := each.shattered) < len(points):
            title = f"{each.name} fails on {counted(m + 1, 'point')}"
            panels.append(
                _labelling(title, each, points, impossible_labelling(points[: m + 1], *each.kernel))
            )
        elif not able:
            panels.append(
                _labelling(f"{each.name} fits {counted(m, 'point')}", each, points, ([1, -1] * m)[:m])
            )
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


def _against_sauer(counts: Counts, sizes: list[int]) -> Panel:
    realised = Series("realised", sizes, [counts.labellings[m - 1] / 2**m for m in sizes])
    bound = Series("Sauer's bound", sizes, [counts.sauer(m) / 2**m for m in sizes])
    return Panel(counts.name, "points", "share of all labellings", [realised, bound], percent=True)


def _conclusion(label: str, counts: Counts) -> str:
    whole = counts.shattered
    named = f"{label} (VC dimension {f'{counts.dimension:,}' if counts.dimension else 'infinite'})"
    if whole == len(counts.labellings):
        return f"{named} shatters the {counted(whole, 'point')}: {2**whole:,} of {2**whole:,}."
    return (
        f"{named} realises {2**whole:,} of {2**whole:,} labellings of {counted(whole, 'point')}, but "
        f"{counts.labellings[whole]:,} of {2 ** (whole + 1):,} for {whole + 1}."
    )
