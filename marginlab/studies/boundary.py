"""The `boundary` study: where each learner divides a plane, with its margin band and support vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from marginlab.analysis.margins import own
from marginlab.data.dataset import Dataset
from marginlab.errors import InputError, suggest
from marginlab.evaluation.comparison import split_seed
from marginlab.evaluation.fitting import fit_model
from marginlab.evaluation.fold import Answer, measure
from marginlab.evaluation.training import Training, training_rows
from marginlab.execution.jobs import Job
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner
from marginlab.report import numbers
from marginlab.report.document import Chart, Field, Panel, Series, Table
from marginlab.settings import Settings
from marginlab.studies.findings import Bench, Findings, Row, error, two_classes
from marginlab.studies.parts import divide

GRID = 120
MOST_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Drawing:
    """`answer` covers the test rows, then the grid. `support` lists training rows."""

    answer: Answer
    support: list[int] | None
    band: float | None


def boundary(bench: Bench, data: Dataset, feature: Sequence[str] = (), product: bool = False) -> Findings:
    """With `product`, the first learner is shown again with the two features' product as a third."""
    plane = _plane(data, feature, bench.notes)
    parts = divide(data, bench.settings, set_aside=False)
    bench.notes.extend(parts.notes)
    training = training_rows(plane, parts, parts.train, bench.settings)
    axes, grid = plane_grid(plane.X)
    new = np.vstack([plane.X[parts.test], grid])
    names = [each.name for each in plane.features]
    first, *others = bench.learners
    derived = replace(first, label=f"{first.label} + {names[0]}*{names[1]}")

    def job(learner: Learner, _: int) -> Job[Drawing]:
        rows, X_new = training, new
        if learner is derived:
            rows = replace(training, X=_with_product(training.X, training.X), categorical=np.zeros(3, bool))
            X_new = _with_product(new, training.X)
        return Job(partial(draw, learner, rows, X_new, bench.settings), Drawing)

    rows: list[Row] = []
    panels, tested = [], len(parts.test)
    for label, [drawing] in bench.run(job, [0], [first, *[derived] * product, *others]).items():
        field = _field(drawing, axes, tested)
        panels.append(Panel(label, names[0], names[1], _points(training, data, drawing.support), field=field))
        rows.append(
            {
                "learner": label,
                "train_error": drawing.answer.fit.train_error,
                "test_error": error(drawing.answer.predictions[:tested], data.y[parts.test]),
                "support_vectors": None if drawing.support is None else len(drawing.support),
                "margin_band": drawing.band,
                "margin_unit": drawing.answer.fit.margin_unit,
            }
        )
    if len(parts.train) > MOST_POINTS:
        bench.notes.append(f"Only {MOST_POINTS:,} of the training rows are drawn.")
    title = f"Boundaries on {data.name}: {names[0]} and {names[1]}"
    method = f"{len(parts.train):,} rows train and are drawn, {tested:,} test, {bench.method_ending()}"
    return bench.findings(title, method, [Chart("", panels), _table(rows)], rows, _conclusion(rows))


def draw(learner: Learner, training: Training, X_new: np.ndarray, settings: Settings) -> Drawing:
    """The band is the learner's own `margin_band_`, or else reaches the nearest training row."""
    two_classes(training.y)
    fitted = fit_model(load_learner(learner, split_seed(settings, 0)), training, settings)
    model, answer = fitted.estimator, measure(fitted, X_new)
    band = (
        getattr(model, "margin_band_", None) or answer.fit.train_margins[0] if answer.fit.margin_unit else 0
    )
    support = getattr(model, "support_", None)
    rows = None if support is None else np.arange(len(training.y))[support].tolist()
    return Drawing(answer, rows, float(band) if band > 0 else None)


def _plane(data: Dataset, wanted: Sequence[str], notes: list[str]) -> Dataset:
    usable = {
        each.name: column
        for column, each in enumerate(data.features)
        if each.levels is None and not np.isnan(data.X[:, column]).all()
    }
    if len(usable) < 2:
        raise InputError(f"A boundary needs two numeric features, and {data.name} has {len(usable)}.")
    for name in wanted:
        if name not in usable:
            hint = suggest(name, usable) or f" It has {numbers.listing(usable)}."
            raise InputError(f"{data.name} has no numeric feature '{name}'.{hint}")
    if wanted and not len(wanted) == len(set(wanted)) == 2:
        raise InputError("Give --feature twice, with two different features.")
    if not wanted and len(data.features) > 2:
        notes.append(
            f"Only two of the {len(data.features):,} features are used. --feature, twice, picks others."
        )
        varied = sorted(usable, key=lambda name: len(np.unique(data.X[:, usable[name]])) <= 2)
        wanted = varied[:2]
    columns = [usable[name] for name in wanted or usable]
    return replace(data, X=data.X[:, columns], features=tuple(data.features[column] for column in columns))


def plane_grid(X: np.ndarray) -> tuple[tuple[list[float], list[float]], np.ndarray]:
    """Lay a grid a little wider than some points in a plane. Give its two axes, and its points row by row."""
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    room = np.where(high > low, 0.06 * (high - low), 1.0)
    x, y = np.linspace(low - room, high + room, GRID).T.tolist()
    return (x, y), np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)


def _with_product(X: np.ndarray, X_train: np.ndarray) -> np.ndarray:
    """About the training rows' middle, since far from the origin a product is nearly a sum."""
    return np.column_stack([X, (X - np.nanmedian(X_train, axis=0)).prod(axis=1)])


def _field(drawing: Drawing, axes: tuple[list[float], list[float]], tested: int) -> Field:
    regions = np.array(drawing.answer.predictions[tested:])
    margins = None
    if drawing.answer.class_margins is not None:
        margins = own(drawing.answer.class_margins[tested:], regions).reshape(GRID, GRID).tolist()
    return Field(*axes, regions.reshape(GRID, GRID).tolist(), margins, drawing.band)


def _points(training: Training, data: Dataset, support: list[int] | None) -> list[Series]:
    X, y = training.X[:MOST_POINTS], training.y[:MOST_POINTS]
    series = [
        Series(f"class {name}", X[y == label, 0].tolist(), X[y == label, 1].tolist(), "points")
        for label, name in enumerate(data.classes)
    ]
    if ringed := [row for row in support or [] if row < MOST_POINTS]:
        series.append(Series("support vector", X[ringed, 0].tolist(), X[ringed, 1].tolist(), "rings"))
    return series


def _table(rows: list[Row]) -> Table:
    cells = [
        [
            str(row["learner"]),
            *(numbers.percent(_number(row, name)) for name in ("train_error", "test_error")),
            "-" if row["support_vectors"] is None else numbers.value(row["support_vectors"]),
        ]
        for row in rows
    ]
    return Table(["learner", "training error", "test error", "support vectors"], "lrrr", cells)


def _number(row: Row, name: str) -> float:
    return float(row[name] or 0)


def _conclusion(rows: list[Row]) -> str:
    exact = [str(row["learner"]) for row in rows if row["train_error"] == 0]
    short = [
        f"{row['learner']} ({numbers.percent(_number(row, 'train_error'))} wrong)"
        for row in rows
        if row["train_error"]
    ]
    if not exact:
        return f"No boundary separates the training rows: {numbers.listing(short)}."
    separated = f"The training rows are separated by {numbers.listing(exact)}"
    return f"{separated}, but not by {numbers.listing(short)}." if short else f"{separated}."
