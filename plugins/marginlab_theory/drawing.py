"""One learner in a plane: the job that fits it, and the panel that shows the fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.analysis.margins import own
from marginlab.report.document import Panel
from marginlab.toolkit import Answer, Case, Learner, MarginBand, Problem, Support, measure, offers, train
from marginlab.words import counted
from marginlab_theory.plane import Grid, marks
from marginlab_theory.weights import row_weights

MOST_POINTS = 1000
# Up to this many rows are a diagram, and not a sample: all of them train, and as they are.
FEW_ROWS = 30
FIRST_ROUNDS = 1, 2, 3, 4
# All the discs of weight together cover at most as much as this many rings.
MOST_AREA = 50


@dataclass(frozen=True)
class Line:
    """The boundary w.x + b = 0. `alphas` are those of the support vectors, and `width` is an SVM's."""

    w: list[float]
    b: float
    alphas: list[float]
    width: float | None

    def __str__(self) -> str:
        first, second, b = (f"{round(each, 9):z.3g}" for each in (*self.w, self.b))
        line = f"w = ({first}, {second}), b = {b}"
        return f"{line}, margin width 2/|w| = {self.width:.3g}" if self.width else line


@dataclass(frozen=True, eq=False)
class Drawing:
    """What a fit is made of. Rows are numbered as the job got them.

    Attributes:
        rings: The rows that it keeps, which it calls `kept`.
        weights: The rows' weights after each of the first rounds and the last, by round.
    """

    kept: str
    support_size: int | None
    rings: list[int]
    band: float | None
    weights: dict[int, list[float]]
    line: Line | None

    @property
    def made_of(self) -> str:
        if self.support_size is not None:
            return f"{self.support_size:,} {self.kept}"
        return counted(max(self.weights), "round") if self.weights else ""


def draw(learner: Learner, problem: Problem) -> Answer[Drawing]:
    """Fit a learner and predict these rows. Its band is its own, or else reaches the nearest training row."""
    training = problem.training
    if learner.spec.name == "svm" and len(training.y) <= FEW_ROWS:
        # The numbers will be checked by hand, and the default tolerance leaves their third digit in doubt.
        learner = learner.with_spec(params={**learner.spec.params, "tol": 1e-8})
    model = train(learner, problem)
    estimator, answer = model.estimator, measure(model, problem.X_test)
    band = 0.0
    if answer.fit.margin_unit:
        its_own = estimator.margin_band_ if offers(estimator, MarginBand) else None
        band = its_own or answer.fit.train_margins[0]
    support = np.arange(len(training.y))[estimator.support_] if offers(estimator, Support) else None
    # A perceptron keeps the rows that it erred on, which need not be anywhere near the margin.
    has_margin = "updates" not in model.facts
    weights: dict[int, np.ndarray] = {}
    rings: list[int] = []
    line = None
    if np.array_equal(model.trained[0], training.y):  # Positions mean nothing once a step has dropped rows.
        X, y = model.transform(training.X), np.unique(training.y, return_inverse=True)[1]
        rings = [] if support is None else support.tolist()
        weights = row_weights(estimator, X, y, FIRST_ROUNDS)
        if np.array_equal(X, training.X):
            line = _line(estimator, X, len(rings), has_margin)
    drawing = Drawing(
        "support vectors" if has_margin else "rows updated on",
        None if support is None else len(support),
        rings,
        float(band) if band > 0 else None,
        {count: each[:MOST_POINTS].tolist() for count, each in weights.items()},
        line,
    )
    return replace(answer, extra=drawing)


def _line(estimator: Any, X: np.ndarray, support_size: int, has_margin: bool) -> Line | None:
    """Read a two-class line under scikit-learn's names, if it is indeed what the model predicts by."""
    w, b, signed = (np.ravel(getattr(estimator, name, ())) for name in ("coef_", "intercept_", "dual_coef_"))
    if (len(w), len(b)) != (2, 1) or not w.any():
        return None
    if ((X @ w + b) * np.where(estimator.predict(X), 1, -1) < -1e-9).any():
        return None
    alphas = abs(signed).tolist() if len(signed) == support_size else []
    return Line(w.tolist(), float(b[0]), alphas, float(2 / np.hypot(*w)) if alphas and has_margin else None)


def plane_panel(title: str, case: Case, grid: Grid, answer: Answer[Drawing] | None) -> Panel:
    """Draw the training rows and any fit to them, which has predicted the test rows and then the grid."""
    training, drawing = case.training(case.train), answer.extra if answer else None
    X, y = training.X[:MOST_POINTS], training.y[:MOST_POINTS]
    sizes, field, rings = np.empty(0), None, []
    if answer and drawing:
        regions, margins = np.array(answer.predictions[len(case.test) :]), answer.class_margins
        margins = None if margins is None else own(margins[len(case.test) :], regions)
        field = grid.field(regions, margins, drawing.band)
        if drawing.weights:
            sizes = min(len(y), MOST_AREA) * np.array(drawing.weights[max(drawing.weights)])
        if ringed := [row for row in drawing.rings if row < MOST_POINTS]:
            rings = [marks(drawing.kept, X[ringed], "rings")]
    points = [
        marks(f"class {name}", X[y == label], "points", sizes[y == label].tolist() if len(sizes) else ())
        for label, name in enumerate(case.data.classes)
    ]
    across, up = case.data.features
    return Panel(title, across.name, up.name, [*points, *rings], field=field, equal=grid.equal)
