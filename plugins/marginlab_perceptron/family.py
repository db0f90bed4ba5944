"""The problems and known slips by which `check --as perceptron` judges a two-class perceptron."""

import math
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from marginlab import Exercise, Family, UsageError, Variant
from marginlab.parameters import check_choice, check_number
from marginlab_perceptron.reference import Perceptron

EXERCISES = 12
# Rows this long make the bias and a random start negligible beside one update.
LONG = 1e4
# An average depends on when each mistake came. There are too many orders to list, so this many are drawn.
ORDERS = 2000

_ALIASES = {
    "max_iter": "epochs n_epochs num_epochs max_epochs n_iter n_iters num_iters n_iterations num_iterations "
    "iterations max_iters max_iterations passes max_passes T",
    "learning_rate": "lr eta rate",  # It only rescales w, but a small one is slow to leave a random start.
    "average": "averaged",
    "kernel": "kernel_type",
}
_TEST, _BIAS, _STEP = "y[i] * f <= 0", "b += y[i]", "alpha[i] += 1"
_RIGHT = Variant("the reference")
_ALWAYS = Variant("a perceptron that updates on every row, right or wrong", {_TEST: "True"})
_NO_BIAS = Variant("a perceptron with no bias", {_BIAS: "pass"})
# What is done with a score of exactly 0, how large the bias's steps are, and when the updates are applied.
CONVENTIONS = [
    _RIGHT,
    Variant("0 predicts +1", {_TEST: "(f >= 0) != (y[i] > 0)"}),
    Variant("0 predicts -1", {_TEST: "(f > 0) != (y[i] > 0)"}),
    Variant(
        "0 is half a mistake",
        {_STEP: "alpha[i] += 1 - (f == 0) / 2", _BIAS: "b += y[i] * (1 - (f == 0) / 2)"},
    ),
    Variant("the bias moves by R^2", {_BIAS: "b += y[i] * K.diagonal().max()"}),
    Variant(
        "a pass's updates are applied together",
        {
            "mistakes = 0\n": "mistakes, scores = 0, K @ (alpha * y) + b\n",
            "f = K[i] @ (alpha * y) + b": "f = scores[i]",
        },
    ),
]
_AVERAGES = [
    {"if self.average else": "if True else"},
    {"if self.average else": "if True else", "if mistakes == 0": "if False"},
]
SLIPS = [
    Variant(f"a perceptron {description}", edits)
    for description, edits in {
        "that stops after one pass": {"range(self.max_iter)": "range(1)"},
        "that stops after its first update": {_TEST: f"{_TEST} and not alpha.any()"},
        "that takes a score of 0 for right, and so never leaves zero": {_TEST: "y[i] * f < 0"},
        "whose bias moves the wrong way": {_BIAS: "b -= y[i]"},
        "whose bias only ever grows": {_BIAS: "b += 1"},
        "whose predictions leave out the bias": {"self.y) + self.b": "self.y)"},
        "that also updates on rows that are right, but within a margin of 1": {_TEST: "y[i] * f < 1"},
        "that updates on the rows that it gets right": {_TEST: "y[i] * f >= 0"},
        "whose updates have the wrong sign": {_STEP: "alpha[i] -= 1", _BIAS: "b -= y[i]"},
        "whose updates add x without its label": {"alpha * y": "alpha", "self.alpha * self.y": "self.alpha"},
        "that learns only from its mistakes on class +1": {_TEST: f"{_TEST} < y[i]"},
        "that keeps only its last update": {_STEP: "alpha = np.eye(len(y))[i]"},
        "that sets alpha to 1, where it should add 1": {_BIAS: "b = alpha @ y", _STEP: "alpha[i] = 1"},
    }.items()
]


def family(given: Mapping[str, Any], rng: np.random.Generator) -> Family:
    """Judge a perceptron. Any order of rows is right, and averaging or not, unless the user sets them."""
    defaults = {"kernel": "linear", "gamma": 1.0, "degree": 3, "coef0": 1.0, "max_iter": 50}
    if given.get("average"):  # After many passes, the average is too near the last hypothesis to tell.
        defaults["max_iter"] = 10
    params = Family.settle(given, **defaults, average=False, shuffle=False, dual=True)
    check_choice("kernel", params["kernel"], ("linear", "poly", "rbf"))
    check_number("gamma", params["gamma"])
    for name in "degree", "max_iter":
        check_number(name, params[name], whole=True)
    del params["dual"]  # Both forms make the same updates.
    is_linear = params["kernel"] == "linear"
    rules = CONVENTIONS if is_linear else [*CONVENTIONS, _NO_BIAS]
    # A learner may end with its last hypothesis or with an average, unless the user says which.
    endings: list[dict[str, str]] = []
    shuffled = []
    if not params["average"]:
        endings.append({})
        shuffled.append(partial(_in_some_order, params))
    if given.get("average", True):
        endings += _AVERAGES
        shuffled.append(partial(_averaged_in_some_order, params))

    def in_any_order(exercise: Exercise, predictions: np.ndarray) -> bool:
        return any(matches(exercise, predictions) for matches in shuffled)

    return Family(
        "a perceptron",
        Perceptron,
        params | {"shuffle": False, "learning_rate": 1.0},
        [_draw(params, rng, is_linear and at % 2 == 0) for at in range(EXERCISES)],
        [_NO_BIAS, _ALWAYS, *SLIPS] if is_linear else [_ALWAYS, *SLIPS],
        [Variant(rule.description, {**rule.edits, **ending}) for ending in endings for rule in rules],
        _ALIASES,
        otherwise=in_any_order if given.get("shuffle", True) else None,
    )


def _draw(params: Mapping[str, Any], rng: np.random.Generator, needs_bias: bool) -> Exercise:
    """Draw a problem that takes a few passes, and some row more than one update.

    Either its classes are apart only with a bias, or it is so small that every order of updates can be tried.
    """
    if needs_bias:
        rows, width, scale = 12, 2, 1.0
    elif params["kernel"] == "linear":
        rows, width, scale = 4, 3, LONG
    else:
        rows, width, scale = 4, 2, 0.5 / math.sqrt(params["gamma"])
    for _ in range(20_000):
        X = rng.normal(size=(rows, width)) * (1 if needs_bias else rng.uniform(0.3, 2, (rows, 1)))
        w, b = rng.normal(size=width), rng.choice([-1, 1])
        scores = X @ w + b if needs_bias else X @ w
        y = rng.choice([-1, 1], rows) if params["kernel"] == "rbf" else np.where(scores > 0, 1, -1)
        if abs(y.mean()) <= 0.5:
            X, X_new = X * scale, 1.5 * scale * rng.normal(size=(1000 if scale == LONG else 400, width))
            # The training rows are predicted too, since every order of updates gets those right.
            exercise = Exercise(X, y, np.vstack([X, X_new]))
            if _is_telling(params, exercise, needs_bias):
                return exercise
    raise UsageError("No small problem suits a perceptron with these parameters.")


def _is_telling(params: Mapping[str, Any], exercise: Exercise, needs_bias: bool) -> bool:
    """Tell whether the conventions solve a problem in a few passes, where the likeliest slips do not."""

    def separates(variant: Variant, passes: int) -> bool:
        model = variant.fit(Perceptron, {**params, "max_iter": passes, "average": False}, exercise)
        return bool((exercise.y * model.decision_function(exercise.X) > 0).all() and model.alpha.max() > 1)

    if not separates(_RIGHT, 4) or separates(_RIGHT, 1) or separates(_ALWAYS, 2):
        return False
    if not all(separates(each, 9) for each in CONVENTIONS[1:4]):
        return False
    return not separates(_NO_BIAS, 30) if needs_bias else 0 < len(_endings(params, exercise)) < 60


def _kernel(params: Mapping[str, Any]) -> Any:
    return Perceptron(params["kernel"], params["gamma"], params["degree"], params["coef0"]).K


def _endings(params: Mapping[str, Any], exercise: Exercise) -> list[tuple[np.ndarray, int]]:
    """List each alpha at which an order of mistakes ends, with a bias and without, unless too many."""
    y, K, endings = exercise.y, _kernel(params)(exercise.X, exercise.X), []
    for bias in 0, 1:
        steps, seen = np.eye(len(y)), set()
        waiting = [*steps, *steps / 2]
        while waiting:
            alpha = waiting.pop()
            if (key := alpha.tobytes()) not in seen:
                seen.add(key)
                wrong = y * ((K + bias) @ (alpha * y)) <= 0
                waiting += list(alpha + steps[wrong])
                if not wrong.any():
                    endings.append((alpha, bias))
            if len(seen) > 400:
                return []
    return endings


def _in_some_order(params: Mapping[str, Any], exercise: Exercise, predictions: np.ndarray) -> bool:
    """Tell whether the training rows are all right and, in a tiny problem, some order gives this answer."""
    X, y, X_new = exercise.X, exercise.y, exercise.X_new
    if (predictions[: len(y)] != y).any():
        return False
    if len(y) > 4:
        return True
    K = _kernel(params)(X_new, X)
    answers = (np.sign((K + bias) @ (alpha * y)) for alpha, bias in _endings(params, exercise))
    return any(np.mean(answer != predictions) < 0.003 for answer in answers)


@cache
def _averages(exercise: Exercise, **params: Any) -> np.ndarray:
    """Give the answers of averaged perceptrons that shuffle, stopped at a clean pass or at a usual limit."""
    y, rng, runs = exercise.y, np.random.default_rng(0), np.arange(ORDERS)
    kernel = _kernel(params)
    K, bias = kernel(exercise.X, exercise.X), 1 if params["kernel"] == "linear" else runs[:, None] % 2
    alpha, total, early = np.zeros((3, ORDERS, len(y)))
    is_running, totals = np.ones(ORDERS, bool), [early]
    for passes in range(1, params["max_iter"] + 1):
        before = alpha.copy()
        for i in rng.random(alpha.shape).argsort(axis=1).T:
            alpha[runs, i] += y[i] * ((K[i] + bias) * alpha * y).sum(axis=1) <= 0
            total += alpha
        early[is_running] = total[is_running]
        is_running &= (alpha != before).any(axis=1)
        if passes in (5, 10, 20, params["max_iter"]):
            totals.append(total.copy())
    weights = np.array(totals) * y
    scores = weights @ kernel(exercise.X, exercise.X_new) + bias * weights.sum(axis=2, keepdims=True)
    return np.vstack(scores > 0)


def _averaged_in_some_order(params: Mapping[str, Any], exercise: Exercise, predictions: np.ndarray) -> bool:
    return bool((_averages(exercise, **params) != (predictions > 0)).mean(axis=1).min() < 0.003)
