"""The `boundary` study: where each learner divides a plane, with its margin band and support vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from marginlab.analysis.margins import own
from marginlab.analysis.screening import dense
from marginlab.errors import InputError, suggest
from marginlab.report import numbers
from marginlab.report.document import Chart, Field, Panel, Series, Table
from marginlab.toolkit import (
    Answer,
    Dataset,
    Feature,
    Learner,
    MarginBand,
    Problem,
    Support,
    Training,
    Trial,
    measure,
    offers,
    train,
)
from marginlab.words import listed
from marginlab_theory.catalogue import Plane
from marginlab_theory.findings import Findings, Row, Runner, error
from marginlab_theory.parts import divide

GRID = 120
MOST_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Drawing:
    """One learner's support vectors and margin band. `rings` are training rows."""

    support_size: int | None
    rings: list[int]
    band: float | None


def boundary(runner: Runner, data: Dataset, options: Plane) -> Findings:
    """Draw each learner's boundary. With --product, draw the first again with x1*x2 as a third feature."""
    plane = _plane(data, options.feature, runner.notes)
    case = divide(data, runner.settings, set_aside=False)
    runner.disclose(case.splits)
    axes, grid = plane_grid(plane.X)
    case = replace(case, data=plane, new=np.vstack([plane.X[case.test], grid]))
    training, names = case.training(case.train), [each.name for each in plane.features]
    trials = [Trial(each, case, draw, Answer[Drawing]) for each in runner.learners]
    if options.product:
        derived = replace(runner.learners[0], label=f"{runner.learners[0].label} + {names[0]}*{names[1]}")
        wider = replace(plane, X=_with_product(plane.X, training.X), features=(*plane.features, Feature("")))
        with_product = replace(case, data=wider, new=_with_product(case.new, training.X))
        trials.insert(1, replace(trials[0], learner=derived, case=with_product))
    rows: list[Row] = []
    panels, cells, tested = [], [], len(case.test)
    for label, [answer] in runner.run(trials).items():
        fit, drawing, test_error = (
            answer.fit,
            answer.extra,
            error(answer.predictions[:tested], data.y[case.test]),
        )
        # A perceptron keeps the rows that it erred on, which need not be anywhere near the margin.
        kept = "rows updated on" if "updates" in fit.facts else "support vectors"
        points = _points(training, data, kept, drawing.rings)
        panels.append(
            Panel(label, names[0], names[1], points, field=_field(answer, drawing.band, axes, tested))
        )
        row: Row = {"learner": label, "train_error": fit.train_error, "test_error": test_error}
        row |= {"support_vectors": drawing.support_size, "margin_band": drawing.band}
        rows.append(row | {"margin_unit": fit.margin_unit})
        support = "" if drawing.support_size is None else f"{drawing.support_size:,} {kept}"
        cells.append([label, numbers.percent(fit.train_error), numbers.percent(test_error), support])
    table = Table(["learner", "training error", "test error", "made of"], "lrrl", cells)
    if len(case.train) > MOST_POINTS:
        runner.notes.append(f"Only {MOST_POINTS:,} of the training rows are drawn.")
    title = f"Boundaries on {data.name}: {names[0]} and {names[1]}"
    method = f"{len(case.train):,} rows train and are drawn, {tested:,} test, {runner.method_ending()}"
    return runner.findings(title, method, [Chart("", panels), table], rows, _conclusion(rows))


def draw(learner: Learner, problem: Problem) -> Answer[Drawing]:
    """Fit a learner and predict these rows. Its band is its own, or else reaches the nearest training row."""
    model, training = train(learner, problem), problem.training
    estimator, answer = model.estimator, measure(model, problem.X_test)
    band = answer.fit.train_margins[0] if answer.fit.margin_unit else 0
    if answer.fit.margin_unit and offers(estimator, MarginBand):
        band = estimator.margin_band_ or band
    support = np.arange(len(training.y))[estimator.support_] if offers(estimator, Support) else None
    # Positions mean nothing to us once a step has dropped rows.
    rings = support.tolist() if support is not None and np.array_equal(model.trained[0], training.y) else []
    size = None if support is None else len(support)
    return replace(answer, extra=Drawing(size, rings, float(band) if band > 0 else None))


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
            hint = suggest(name, usable) or f" It has {listed(usable)}."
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
    return replace(data, X=dense(data.X[:, columns]), features=tuple(data.features[c] for c in columns))


def plane_grid(X: np.ndarray) -> tuple[tuple[list[float], list[float]], np.ndarray]:
    """Lay a grid a little wider than some points in a plane. Give its two axes, and its points row by row."""
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    room = np.where(high > low, 0.06 * (high - low), 1.0)
    x, y = np.linspace(low - room, high + room, GRID).T.tolist()
    return (x, y), np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)


def _with_product(X: np.ndarray, X_train: np.ndarray) -> np.ndarray:
    """Add the product about the training rows' middle. Far from the origin it would be nearly a sum."""
    return np.column_stack([X, (X - np.nanmedian(X_train, axis=0)).prod(axis=1)])


def _field(answer: Answer, band: float | None, axes: tuple[list[float], list[float]], tested: int) -> Field:
    regions = np.array(answer.predictions[tested:])
    margins = None
    if answer.class_margins is not None:
        margins = own(answer.class_margins[tested:], regions).reshape(GRID, GRID).tolist()
    return Field(*axes, regions.reshape(GRID, GRID).tolist(), margins, band)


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
        return f"No boundary separates the training rows: {listed(short)}."
    separated = f"The training rows are separated by {listed(exact)}"
    return f"{separated}, but not by {listed(short)}." if short else f"{separated}."
