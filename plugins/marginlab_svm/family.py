"""The problems and known slips by which `check --as svm` judges a two-class SVM."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from marginlab import Exercise, Family, Observation, Variant
from marginlab.parameters import check_choice, check_number
from marginlab_svm.reference import SVM

EXERCISES, DRAWS = 12, 300
# The first few exercises are set again at the end, with their rows in the opposite order.
REPEATS = 4
# A solver that stops a little early may put the boundary anywhere within this much of f(x) = 0.
TOLERANCE = 0.15
# Such a solver may also come near a slip or another C by chance, so those are named only on a closer match.
CLOSE, MOST = 0.05, 0.6
# Other values of C, as multiples. Above the largest that is plain, each gives much the same answers.
FACTORS, PLAIN = 2 ** np.arange(-1.5, 5, 0.25), 14
# Where gradient descent may have stopped: the sum of its steps, as a multiple of C. Past the early stops, one
# with no penalty on w may have come to rest, and it looks the same.
STOPS, EARLY = 2 ** np.arange(-3, 5, 0.125), 4

_C, _B = "self.K(X, X), self.C,", "-(E[i] + E[j]) / 2"
_KEEP, _SCORE = "self.X, self.y, self.alpha,", "self.K(X, self.X) @ (self.alpha * self.y) + self.b"
_ASCENT = """for k in [*range(len(y))] * 40:
            alpha[k] = np.clip(alpha[k] + (1 - y[k] * K[k] @ (alpha * y)) / K[k, k], 0, C)
        """
SLIPS = [
    Variant(f"an SVM {description}", edits)
    for description, edits in {
        # The first four are the nearest to the right answer, and the exercises are chosen to show them.
        "whose b is a mean over all its support vectors, even those at C": {_B: "-E[alpha > 1e-9].mean()"},
        "whose scores leave out b": {_B: "0.0"},
        "that penalises b as it does w, by taking it for the weight of a constant feature": {
            _C: "self.K(X, X) + 1, self.C,",
            _KEEP: _ASCENT + _KEEP,
            _B: "alpha @ y",
        },
        "whose b is a mean over all the rows, not those on the margin": {_B: "-E.mean()"},
        "whose alpha has no upper bound, or whose C is too large to bind": {
            _C: "self.K(X, X), 1e9,",
            # Where classes overlap it has no optimum, and would use every iteration in each fit.
            "range(self.max_iter)": "range(2000)",
        },
        "that squares its slacks": {_C: "self.K(X, X) + np.eye(len(y)) / (2 * self.C), 1e9,"},
        "whose b has the wrong sign": {_B: "(E[i] + E[j]) / 2"},
        "without the constraint sum(alpha y) = 0, and so with b = 0": {_KEEP: _ASCENT + _KEEP, _B: "0.0"},
        "whose scores sum alpha K, without y": {"(self.alpha * self.y)": "self.alpha"},
        "whose scores have the wrong sign": {_SCORE: f"-({_SCORE})"},
    }.items()
]
_PENALISED_B = SLIPS[2]


class _Nearest(NamedTuple):
    """The candidate nearest to some predictions: how far it is in all, and on how many exercises close."""

    distance: float
    close: int
    position: int


def family(given: Mapping[str, Any], rng: np.random.Generator) -> Family:
    """Judge an SVM. Unless the user sets them, the kernel is linear, and any C near enough to 1 is right."""
    params = Family.settle(given, kernel="linear", C=1.0, gamma=1.0, degree=3, coef0=1.0)
    check_choice("kernel", params["kernel"], ("linear", "poly", "rbf"))
    check_number("C", params["C"], infinite=True)
    check_number("gamma", params["gamma"])
    check_number("degree", params["degree"], whole=True)
    params |= {"C": min(params["C"], 1e9)}
    drawn = sorted((_draw(params, rng) for _ in range(DRAWS)), key=lambda each: -each[0])
    exercises = [exercise for _, exercise in drawn[:EXERCISES]]
    exercises += [Exercise(each.X[::-1].copy(), each.y[::-1], each.X_new) for each in exercises[:REPEATS]]
    return Family(
        "an SVM",
        SVM,
        params,
        exercises,
        SLIPS if params["C"] < 1e9 else [*SLIPS[1:4], *SLIPS[6:]],  # The others take a C that binds.
        aliases={"C": "cost", "kernel": "kernel_type kernel_name"},
        matches=partial(_matches, TOLERANCE),
        share=0.5,
        matches_slip=partial(_matches, CLOSE),
        observe=partial(_observe, params, "C" in given, exercises),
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
    right = SVM(**quick).fit(X, y)
    scores = right.decision_function(exercise.X_new)
    # With no multiplier inside the box, b is not unique.
    is_free = (right.alpha > 0.1 * right.alpha.max()) & (right.alpha < 0.9 * C)
    if not is_free.any() or min(np.mean(scores > 0.3), np.mean(scores < -0.3)) < 0.03:
        return -1, exercise
    if C < 1e9:
        wrong = [SVM(**quick | {"C": factor * C}).fit(X, y) for factor in (2, 0.5)]
        wrong += [slip.fit(SVM, quick, exercise) for slip in SLIPS[:4]]
    else:
        wrong = [slip.fit(SVM, quick, exercise) for slip in SLIPS[1:4]]
    distances = (_distance(scores, model.predict(exercise.X_new)) for model in wrong)
    return sum(min(each, 2.5 * TOLERANCE) for each in distances), exercise


def _distance(scores: np.ndarray, predictions: np.ndarray) -> Any:
    """Measure how far f(x) would have to move to give these predictions, on all but a few rows."""
    return np.quantile(np.maximum(0, -predictions * scores), 0.99, axis=-1)


def _matches(tolerance: float, model: Any, exercise: Exercise, predictions: np.ndarray) -> bool:
    return bool(_distance(model.decision_function(exercise.X_new), predictions) <= tolerance)


@cache
def _optima(exercise: Exercise, penalises_b: bool, C: float, **kernel: Any) -> np.ndarray:
    """Give an SVM's scores for the new rows, at each of the other values of C."""
    version, quick = _PENALISED_B if penalises_b else Variant(""), {**kernel, "tol": 1e-4, "max_iter": 1000}
    models = (version.fit(SVM, {**quick, "C": factor * C}, exercise) for factor in FACTORS)
    return np.array([model.decision_function(exercise.X_new) for model in models])


@cache
def _descent(factor: float, exercise: Exercise, C: float, **kernel: Any) -> np.ndarray:
    """Give the scores of gradient descent on the primal, with `factor` times C, at each of the stops.

    With w = sum(alpha y x), a step shrinks every alpha, and adds to those of the rows inside the margin.
    Once the steps add up to its C it is near the optimum, so later stops are left out.
    """
    y, svm = exercise.y, SVM(**kernel)
    K, K_new = svm.K(exercise.X, exercise.X), svm.K(exercise.X_new, exercise.X)
    alpha, b, scores = np.zeros(len(y)), 0.0, []
    for start, stop in pairwise([0, *STOPS[factor >= STOPS]]):
        step = (stop - start) * C / 10
        for _ in range(10):
            is_inside = y * (K @ (alpha * y) + b) < 1
            alpha += step * (is_inside - alpha / (factor * C))
            b += step * (is_inside @ y)
        scores.append(K_new @ (alpha * y) + b)
    return np.array(scores)


def _nearest(candidates: Sequence[np.ndarray], predictions: Sequence[np.ndarray]) -> _Nearest:
    """Choose among candidates, whose scores are `candidates[exercise][candidate]`."""
    distances = np.array([_distance(*pair) for pair in zip(candidates, predictions, strict=True)])
    totals = np.minimum(distances, TOLERANCE).sum(axis=0)
    best = totals.argmin()
    return _Nearest(totals[best], int((distances[:, best] <= CLOSE).sum()), best)


def _observe(
    params: Mapping[str, Any], is_set: bool, exercises: Sequence[Exercise], predictions: Sequence[np.ndarray]
) -> Observation | None:
    """Look for another C, as when a learner takes a lambda in its place, or for a solver that stops short."""
    # Right and wrong code alike can say one class everywhere, so that is no evidence for any version.
    if (flat := sum(np.ptp(each) == 0 for each in predictions)) > MOST * len(exercises):
        reason = f"it predicts one class for every row of {flat} small problems, which shows too little"
        return Observation(f"{reason}. Try a larger C, a smaller lambda or more steps", flat)
    optimum = _nearest([_optima(each, False, **params) for each in exercises], predictions)
    descent = min(
        _nearest([_descent(factor, each, **params) for each in exercises], predictions)
        for factor in (1, 4, 16, 64)
    )
    if optimum.close >= MOST * len(exercises) and optimum.close + 1 >= descent.close:
        return _other_C(params["C"], FACTORS[optimum.position], optimum.close, is_set)
    if descent.close >= MOST * len(exercises):
        # Stopping early keeps b small, much as a penalty on b does. Whichever is nearer is the answer.
        penalised = _nearest([_optima(each, True, **params) for each in exercises], predictions)
        if penalised.distance < descent.distance:
            return None
        doubt = "" if STOPS[descent.position] <= EARLY else ", or has no penalty on w"
        reason = f"it has not converged{doubt}: it predicts as gradient descent stopped early does"
        return Observation(reason, descent.close)
    # The optimum depends neither on the order of the rows nor on chance.
    changed = np.not_equal(predictions[:REPEATS], predictions[-REPEATS:]).mean(axis=1)
    if np.median(changed) > 0.02:
        return Observation("it has not converged, since the same rows in another order give another answer")
    return None


def _other_C(asked: float, factor: float, count: int, is_set: bool) -> Observation | None:
    C = float(f"{factor * asked:.2g}")
    if factor > PLAIN:
        return None  # That looks the same as no upper bound, which is among the slips.
    if is_set:
        return Observation(f"it is an SVM with a C of about {C:g}, where {asked:g} was asked for", count)
    return Observation(f"it is an SVM with a C of about {C:g}", count, is_right=True)
