"""The `shatter` study: the labellings that each machine can realise, against 2^m and Sauer's bound."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from marginlab.analysis.capacity import kernel_dimension, sauer_bound
from marginlab.analysis.shattering import count_labellings
from marginlab.data.dataset import Dataset
from marginlab.errors import InputError, LearnerFault, UsageError
from marginlab.execution.jobs import Job
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Panel, Series, Table, Text
from marginlab.studies.findings import Bench, Findings, Row

POINTS, DIMENSIONS = 10, 2
# The time doubles with each point.
MOST_POINTS = 16
MOST_DIMENSIONS = 1000
MOST_DEGREE = 20


@dataclass(frozen=True)
class Counts:
    """`labellings[m - 1]` is for the first m points. A `dimension` of None is infinite."""

    dimension: int | None
    labellings: list[int]

    def sauer(self, m: int) -> int:
        return sauer_bound(m, self.dimension or m)


def shatter(
    bench: Bench,
    data: Dataset | None,
    points: int | None = None,
    dimensions: int | None = None,
    point: Sequence[str | Sequence[float]] = (),
) -> Findings:
    chosen, origin = _choose(data, points, dimensions, point, bench.settings.seed)
    answers = bench.run(lambda learner, _: Job(partial(count, learner, chosen), Counts), [0])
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
    table = Table(["m", "2^m", *counts], "r" * (2 + len(counts)), cells)
    lead = Text("Labellings of the first m points that are realised, and (Sauer's bound):")
    blocks: list[Block] = [lead, table, _chart(counts, sizes)]
    title = (
        f"Shattering {numbers.count(len(chosen), 'point')} in {numbers.count(len(chosen[0]), 'dimension')}"
    )
    conclusion = " ".join(_conclusion(label, each) for label, each in counts.items())
    return bench.findings(title, f"{origin}, counted exactly", blocks, rows, conclusion)


def count(learner: Learner, points: list[list[float]]) -> Counts:
    """A machine is known by its parameters `kernel`, `degree` and `coef0`. Nothing is fitted."""
    model = load_learner(learner)()
    form, degree, coef0 = (getattr(model, name, None) for name in ("kernel", "degree", "coef0"))
    if form not in ("linear", "poly", "rbf"):
        raise LearnerFault("only a machine whose kernel is linear, poly or rbf can be counted")
    if form == "poly" and not (isinstance(degree, int) and 1 <= degree <= MOST_DEGREE):
        raise UsageError(f"To count labellings, degree must be from 1 to {MOST_DEGREE}, not {degree!r}.")
    kernel = degree or 1, coef0 or 0.0
    labellings = [count_labellings(points[:m], form, *kernel) for m in range(1, len(points) + 1)]
    return Counts(kernel_dimension(form, len(points[0]), *kernel), labellings)


def _choose(
    data: Dataset | None,
    size: int | None,
    dimensions: int | None,
    given: Sequence[str | Sequence[float]],
    seed: int,
) -> tuple[list[list[float]], str]:
    """The points, and where they came from."""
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
    X = data.X[:, [each.levels is None for each in data.features]]
    X = X[~np.isnan(X).any(axis=1)][:size]
    if not X.size:
        raise InputError(f"{data.name} has no row that is complete in its numeric features.")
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


def _chart(counts: dict[str, Counts], sizes: list[int]) -> Chart:
    realised = [
        Series(label, sizes, [c.labellings[m - 1] / 2**m for m in sizes]) for label, c in counts.items()
    ]
    limits = [Series(label, sizes, [c.sauer(m) / 2**m for m in sizes]) for label, c in counts.items()]
    axes = "points, m", "share of the 2^m labellings"
    return Chart(
        "",
        [
            Panel("Realised", *axes, realised, percent=True),
            Panel("Sauer's bound", *axes, limits, percent=True),
        ],
    )


def _conclusion(label: str, counts: Counts) -> str:
    whole = sum(labellings == 2**m for m, labellings in enumerate(counts.labellings, start=1))
    named = f"{label} (VC dimension {f'{counts.dimension:,}' if counts.dimension else 'infinite'})"
    if whole == len(counts.labellings):
        return f"{named} shatters the {numbers.count(whole, 'point')}: {2**whole:,} of {2**whole:,}."
    return (
        f"{named} realises {2**whole:,} of {2**whole:,} labellings of {numbers.count(whole, 'point')}, but "
        f"{counts.labellings[whole]:,} of {2 ** (whole + 1):,} for {whole + 1}."
    )
