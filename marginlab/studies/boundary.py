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
from marginlab.evaluation.preprocessing import as_dense
from marginlab.evaluation.training import Training, training_rows
from marginlab.execution.jobs import Job
from marginlab.plugin.capabilities import MarginBand, Support, offers
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner
from marginlab.report import numbers
from marginlab.report.document import Chart, Field, Panel, Series, Table
from marginlab.settings import Settings
from marginlab.studies.findings import Findings, Row, Runner, error, require_two_classes
from marginlab.studies.parts import divide

GRID = 120
MOST_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Drawing:
    """One learner's fit. `answer` covers the test rows and then the grid, and `rings` are training rows."""

    answer: Answer
    support_size: int | None
    rings: list[int]
    band: float | None


def boundary(runner: Runner, data: Dataset, feature: Sequence[str] = (), product: bool = False) -> Findings:
    """Draw each learner's boundary. With `product`, draw the first again with x1*x2 as a third feature."""
    plane = _plane(data, feature, runner.notes)
    parts = divide(data, runner.settings, set_aside=False)
    runner.disclose(parts)
    training = training_rows(plane, parts, parts.train, runner.settings)
    axes, grid = plane_grid(plane.X)
    new = np.vstack([plane.X[parts.test], grid])
    names = [each.name for each in plane.features]
    first, *others = runner.learners
    derived = replace(first, label=f"{first.label} + {names[0]}*{names[1]}")

    def job(learner: Learner, _: int) -> Job[Drawing]:
        rows, X_new = training, new
        if learner is derived:
            rows = replace(training, X=_with_product(training.X, training.X), categorical=np.zeros(3, bool))
            X_new = _with_product(new, training.X)
        return Job(partial(draw, learner, rows, X_new, runner.settings), Drawing)

    rows: list[Row] = []
    panels, cells, tested = [], [], len(parts.test)
    for label, [drawing] in runner.run(job, [0], [first, *[derived] * product, *others]).items():
        fit, test_error = drawing.answer.fit, error(drawing.answer.predictions[:tested], data.y[parts.test])
        # A perceptron keeps the rows that it erred on, which need not be anywhere near the margin.
        kept = "rows updated on" if "updates" in fit.facts else "support vectors"
        points = _points(training, data, kept, drawing.rings)
        panels.append(Panel(label, names[0], names[1], points, field=_field(drawing, axes, tested)))
        row: Row = {"learner": label, "train_error": fit.train_error, "test_error": test_error}
        row |= {"support_vectors": drawing.support_size, "margin_band": drawing.band}
        rows.append(row | {"margin_unit": fit.margin_unit})
        support = "" if drawing.support_size is None else f"{drawing.support_size:,} {kept}"
        cells.append([label, numbers.percent(fit.train_error), numbers.percent(test_error), support])
    table = Table(["learner", "training error", "test error", "made of"], "lrrl", cells)
    if len(parts.train) > MOST_POINTS:
        runner.notes.append(f"Only {MOST_POINTS:,} of the training rows are drawn.")
    title = f"Boundaries on {data.name}: {names[0]} and {names[1]}"
    method = f"{len(parts.train):,} rows train and are drawn, {tested:,} test, {runner.method_ending()}"
    return runner.findings(title, method, [Chart("", panels), table], rows, _conclusion(rows))


def draw(learner: Learner, training: Training, X_new: np.ndarray, settings: Settings) -> Drawing:
    """Fit a learner and predict these rows. Its band is its own, or else reaches the nearest training row."""
    require_two_classes(training.y)
    model = fit_model(load_learner(learner, split_seed(settings, 0)), training, settings)
    estimator, answer = model.estimator, measure(model, X_new)
    band = answer.fit.train_margins[0] if answer.fit.margin_unit else 0
    if answer.fit.margin_unit and offers(estimator, MarginBand):
        band = estimator.margin_band_ or band
    support = np.arange(len(training.y))[estimator.support_] if offers(estimator, Support) else None
    # Positions mean nothing to us once a step has dropped rows.
    rings = support.tolist() if support is not None and np.array_equal(model.trained[0], training.y) else []
    return Drawing(
        answer, None if support is None else len(support), rings, float(band) if band > 0 else None
    )


def _plane(data: Dataset, wanted: Sequence[str], notes: list[str]) -> Dataset:
    """Keep two numeric features: those wanted, or else the first with over two values, or the fullest."""
    sparse = not isinstance(data.X, np.ndarray)
    usable = {
        each.name: column
        for column, each in enumerate(data.features)
        if each.levels is None and (sparse or not np.isnan(data.X[:, column]).all())
    }
    if len(usable) < 2:
        raise InputError(f"A boundary needs two numeric features, and {data.name} has {len(usable)}.")
    for name in wanted:
        if name not in usable:
            hint = suggest(name, usable) or f" It has {numbers.listing(usable)}."
            raise InputError(f"{data.name} has no numeric feature '{name}'.{hint}")
    if wanted and not len(wanted) == len(set(wanted)) == 2:
        raise InputError("Give --feature twice, with two different features.")
    columns = [usable[name] for name in wanted or usable]
    if not wanted and len(data.features) > 2:
        notes.append(
            f"Only two of the {len(data.features):,} features are used. --feature, twice, picks others."
        )
        merit = (data.X != 0).sum(axis=0) if sparse else [len(np.unique(each)) > 2 for each in data.X.T]
        columns = sorted(columns, key=lambda column: -merit[column])[:2]
    return replace(data, X=as_dense(data.X[:, columns]), features=tuple(data.features[c] for c in columns))


def plane_grid(X: np.ndarray) -> tuple[tuple[list[float], list[float]], np.ndarray]:
    """Lay a grid a little wider than some points in a plane. Give its two axes, and its points row by row."""
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    room = np.where(high > low, 0.06 * (high - low), 1.0)
    x, y = np.linspace(low - room, high + room, GRID).T.tolist()
    return (x, y), np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)


def _with_product(X: np.ndarray, X_train: np.ndarray) -> np.ndarray:
    """Add the product about the training rows' middle. Far from the origin it would be nearly a sum."""
    return np.column_stack([X, (X - np.nanmedian(X_train, axis=0)).prod(axis=1)])


def _field(drawing: Drawing, axes: tuple[list[float], list[float]], tested: int) -> Field:
    regions = np.array(drawing.answer.predictions[tested:])
    margins = None
    if drawing.answer.class_margins is not None:
        margins = own(drawing.answer.class_margins[tested:], regions).reshape(GRID, GRID).tolist()
    return Field(*axes, regions.reshape(GRID, GRID).tolist(), margins, drawing.band)


def _points(training: Training, data: Dataset, ring_name: str, rings: list[int]) -> list[Series]:
    X, y = training.X[:MOST_POINTS], training.y[:MOST_POINTS]
    series = [
        Series(f"class {name}", X[y == label, 0].tolist(), X[y == label, 1].tolist(), "points")
        for label, name in enumerate(data.classes)
    ]
    if ringed := [row for row in rings if row < MOST_POINTS]:
        series.append(Series(ring_name, X[ringed, 0].tolist(), X[ringed, 1].tolist(), "rings"))
    return series


def _conclusion(rows: list[Row]) -> str:
    exact = [str(row["learner"]) for row in rows if row["train_error"] == 0]
    wrong = {row["learner"]: float(row["train_error"] or 0) for row in rows}
    short = [f"{label} ({numbers.percent(share)} wrong)" for label, share in wrong.items() if share]
    if not exact:
        return f"No boundary separates the training rows: {numbers.listing(short)}."
    separated = f"The training rows are separated by {numbers.listing(exact)}"
    return f"{separated}, but not by {numbers.listing(short)}." if short else f"{separated}."
