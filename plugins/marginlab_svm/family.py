"""The problems and known slips by which `check --as svm` judges a two-class SVM."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from marginlab import Exercise, Family, Variant
from marginlab.parameters import check_choice, check_number
from marginlab_svm.reference import SVM

EXERCISES, DRAWS = 12, 300
# A solver that stops a little early may put the boundary anywhere within this much of f(x) = 0.
TOLERANCE = 0.15

_C, _B = "self.K(X, X), self.C,", "-(E[i] + E[j]) / 2"
_KEEP, _SCORE = "self.X, self.y, self.alpha,", "self.K(X, self.X) @ (self.alpha * self.y) + self.b"
_ASCENT = """for k in [*range(len(y))] * 40:
            alpha[k] = np.clip(alpha[k] + (1 - y[k] * K[k] @ (alpha * y)) / K[k, k], 0, C)
        """
_RIGHT = Variant("the reference")
SLIPS = [
    Variant(f"an SVM {description}", edits)
    for description, edits in {
        # The first six are the nearest to the right answer, and the exercises are chosen to show them.
        "with twice this C": {_C: "self.K(X, X), 2 * self.C,"},
        "with a smaller C, about half of this one": {_C: "self.K(X, X), self.C / 2,"},
        "whose b is a mean over all its support vectors, even those at C": {_B: "-E[alpha > 1e-9].mean()"},
        "whose scores leave out b": {_B: "0.0"},
        "that penalises b as it does w, by taking it for the weight of a constant feature": {
            _C: "self.K(X, X) + 1, self.C,",
            _KEEP: _ASCENT + _KEEP,
            _B: "alpha @ y",
        },
        "whose b is a mean over all the rows, not those on the margin": {_B: "-E.mean()"},
        "whose alpha has no upper bound": {_C: "self.K(X, X), 1e9,"},
        "with a far larger C": {_C: "self.K(X, X), 10 * self.C,"},
        "that squares its slacks": {_C: "self.K(X, X) + np.eye(len(y)) / (2 * self.C), 1e9,"},
        "whose b has the wrong sign": {_B: "(E[i] + E[j]) / 2"},
        "without the constraint sum(alpha y) = 0, and so with b = 0": {_KEEP: _ASCENT + _KEEP, _B: "0.0"},
        "whose scores sum alpha K, without y": {"(self.alpha * self.y)": "self.alpha"},
        "whose scores have the wrong sign": {_SCORE: f"-({_SCORE})"},
    }.items()
]


def family(given: Mapping[str, Any], rng: np.random.Generator) -> Family:
    """Judge an SVM. What the user leaves unset is a linear kernel and C = 1."""
    params = Family.settle(given, kernel="linear", C=1.0, gamma=1.0, degree=3, coef0=1.0)
    check_choice("kernel", params["kernel"], ("linear", "poly", "rbf"))
    check_number("C", params["C"], infinite=True)
    check_number("gamma", params["gamma"])
    check_number("degree", params["degree"], whole=True)
    params |= {"C": min(params["C"], 1e9)}
    drawn = sorted((_draw(params, rng) for _ in range(DRAWS)), key=lambda each: -each[0])
    return Family(
        "an SVM",
        SVM,
        params,
        [exercise for _, exercise in drawn[:EXERCISES]],
        SLIPS if params["C"] < 1e9 else [*SLIPS[3:6], *SLIPS[9:]],
        aliases={"C": "cost", "kernel": "kernel_type kernel_name"},
        matches=_matches,
        share=0.5,
    )


def _draw(params: Mapping[str, Any], rng: np.random.Generator) -> tuple[float, Exercise]:
    """Draw a problem, and measure how plainly it shows the slips that are hardest to see.

    A line separates the classes, so that even a solver with no upper bound ends. One class is the larger, and
    the rows are close together, so that C binds and the boundary depends on it.
    """
    sign, rare = rng.choice([-1, 1]), rng.integers(2, 6)
    y = sign * rng.permutation(np.where(np.arange(12) < rare, 1, -1))
    X = np.column_stack([y * rng.uniform(0.3, 1.5, 12), rng.normal(0, 1, 12)]) + rng.normal(0, 1.5, 2)
    C = params["C"]
    spread = 1 / math.sqrt(C if C < 1e9 else 0.1)
    if params["kernel"] != "linear":
        spread = spread ** rng.uniform(0, 1.3) * rng.uniform(0.5, 1) / math.sqrt(params["gamma"])
    X = X @ np.linalg.qr(rng.normal(size=(2, 2)))[0] * rng.uniform(0.2, 0.8) * spread
    low, high = X.min(axis=0), X.max(axis=0)
    exercise = Exercise(X, y, rng.uniform(1.5 * low - high / 2, 1.5 * high - low / 2, (400, 2)))
    quick = {**params, "tol": 1e-4, "max_iter": 300}
    right = _RIGHT.fit(SVM, quick, exercise)
    scores, free = (
        right.decision_function(exercise.X_new),
        (right.alpha > 0.1 * right.alpha.max()) & (right.alpha < 0.9 * right.C),
    )
    # With no multiplier inside the box, b is not unique.
    if not free.any() or min(np.mean(scores > 0.3), np.mean(scores < -0.3)) < 0.03:
        return -1, exercise
    slips = SLIPS[:6] if C < 1e9 else SLIPS[3:6]
    answers = (slip.fit(SVM, quick, exercise).predict(exercise.X_new) for slip in slips)
    return sum(min(_distance(scores, each), 2.5 * TOLERANCE) for each in answers), exercise


def _distance(scores: np.ndarray, predictions: np.ndarray) -> float:
    """Measure how far f(x) would have to move to give these predictions, on all but a few rows."""
    return float(np.quantile(np.maximum(0, -predictions * scores), 0.99))


def _matches(model: Any, exercise: Exercise, predictions: np.ndarray) -> bool:
    return _distance(model.decision_function(exercise.X_new), predictions) <= TOLERANCE
