"""The problems and known slips by which `check --as adaboost` judges two-class AdaBoost over stumps."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from marginlab import Exercise, Family, UsageError, Variant
from marginlab.parameters import check_choice, check_number
from marginlab_boosting.reference import AdaBoost

EXERCISES, ROWS, FEATURES = 6, 80, 4
# Features take these few values, and new rows take no others. So cuts at midpoints, at values and on a grid
# all give the same stumps.
LEVELS = np.arange(-2.5, 3)
# A learner is asked for so many rounds, but may have its own number built in.
ROUNDS, MOST_ROUNDS = 30, 200

_ROUNDS_NAMES = (
    "T M rounds n_rounds num_rounds n_clf n_classifiers n_learners n_stumps num_estimators n_iter n_iters "
    "num_iters n_iterations num_iterations iterations max_iter"
)
_COST, _SIDES = "np.minimum(plus, minus).sum(axis=0)", "np.where(plus[:, k] > minus[:, k], 1, -1)"
_UPDATE, _ALPHA = "D * np.exp(-alpha * y * h(X))", "np.log((1 - epsilon) / epsilon) / 2"
_TOTAL = "(plus + minus + 1e-300)"
CONVENTIONS = {
    "error": [
        Variant("stumps of least error"),
        Variant(
            "stumps that always split",
            {
                "np.append((values[:-1] + values[1:]) / 2, np.inf)": "(values[:-1] + values[1:]) / 2",
                _COST: "np.minimum(plus[0] + minus[1], minus[0] + plus[1])",
                _SIDES: "np.array([1, -1]) * np.sign(plus[0, k] + minus[1, k] - minus[0, k] - plus[1, k])",
            },
        ),
    ],
    "gini": [Variant("stumps by Gini impurity", {_COST: f"(plus * minus / {_TOTAL}).sum(axis=0)"})],
    "entropy": [
        Variant(
            "stumps by entropy",
            {_COST: f"-sum(w * np.log(w / {_TOTAL} + 1e-300) for w in (plus, minus)).sum(axis=0)"},
        )
    ],
}
SLIPS = [
    Variant(f"an AdaBoost {description}", edits)
    for description, edits in {
        "whose first stump decides all, as when weights or stumps ignore the updates": {_UPDATE: "D"},
        "that ignores its votes, or makes them nearly equal": {"append((alpha, h))": "append((1.0, h))"},
        "whose weights are not renormalised": {"D = D / D.sum()": "pass"},
        "that updates its weights with the wrong sign": {"np.exp(-alpha": "np.exp(alpha"},
        "whose alpha lacks the 1/2 that exp(-alpha y h) calls for": {_ALPHA: f"2 * {_ALPHA}"},
        "whose update is half as large as its alpha calls for": {"np.exp(-alpha": "np.exp(-alpha / 2"},
        "whose alpha has a logarithm to base 10": {"np.log((1 -": "np.log10((1 -"},
        "whose alpha has a logarithm to base 2": {"np.log((1 -": "np.log2((1 -"},
        "whose alpha has no logarithm": {"np.log((1 -": "((1 -"},
        "whose alpha is far off, as when its fraction is upside down or lacks its logarithm": {
            "alpha = np.log": "alpha = -np.log"
        },
        "whose epsilon counts rows, not weights": {"D @ (h(X) != y)": "np.mean(h(X) != y)"},
        "whose weights start afresh in each round": {_UPDATE: "np.exp(-alpha * y * h(X))"},
        "whose stumps only ever predict +1 above the cut": {
            _COST: "np.where(cuts < np.inf, plus[0] + minus[1], minus[0])",
            _SIDES: "(-1 if cuts[k] < np.inf else 1, 1)",
        },
        "whose reversed stumps put the rows at the threshold on the wrong side, by > in place of >=": {
            "X: np.where(X[:, j] <= cut": "X, s=1: np.where(X[:, j] <= cut + s * (left > right)",
            "D @ (h(X) != y)": "D @ (h(X, 0) != y)",
        },
        "whose stumps never use the last feature": {"enumerate(X.T)": "enumerate(X.T[:-1])"},
    }.items()
]


def family(given: Mapping[str, Any], rng: np.random.Generator) -> Family:
    """Judge AdaBoost. Any number of rounds and any usual criterion is right, unless the user sets it."""
    params = Family.settle(given, n_estimators=ROUNDS, max_depth=1, criterion=None, learning_rate=1.0)
    check_number("n_estimators", params["n_estimators"], whole=True)
    check_choice("criterion", params["criterion"] or "error", tuple(CONVENTIONS))
    if (params["max_depth"], params["learning_rate"]) != (1, 1):
        raise UsageError("AdaBoost can be judged only with stumps, at a learning rate of 1.")
    if criterion := params["criterion"]:
        conventions = CONVENTIONS[criterion]
    else:
        conventions = [each for group in CONVENTIONS.values() for each in group]
        del params["criterion"]
    is_fixed = "n_estimators" in given
    longer = {} if is_fixed else {"range(self.n_estimators)": f"range({MOST_ROUNDS})"}
    exercises: list[Exercise] = []
    while len(exercises) < EXERCISES:
        exercise = _draw(rng)
        if all(_has_no_tie(each, exercise) for each in conventions):
            exercises.append(exercise)
    slips, rounds = list(SLIPS), params["n_estimators"]
    if is_fixed and rounds > 1:
        one_less = {"range(self.n_estimators)": "range(self.n_estimators - 1)"}
        slips.append(Variant(f"an AdaBoost that plays {rounds - 1} rounds", one_less))
    return Family(
        "AdaBoost",
        AdaBoost,
        params,
        exercises,
        slips,
        [Variant(each.description, {**each.edits, **longer}) for each in conventions],
        {"n_estimators": _ROUNDS_NAMES},
        partial(_matches, is_fixed),
    )


def _draw(rng: np.random.Generator) -> Exercise:
    X = rng.choice(LEVELS, (ROWS, FEATURES))
    weights = rng.uniform(0.6, 1, FEATURES) * rng.permutation(np.arange(FEATURES) % 2 * 2 - 1)
    y = np.where(X @ weights + rng.normal(0, 1, ROWS) > 0, 1, -1)
    return Exercise(X, y, rng.choice(LEVELS, (500, FEATURES)))


def _has_no_tie(convention: Variant, exercise: Exercise) -> bool:
    """Tell whether the first rounds choose the same stumps when the weights are nudged in opposite ways."""
    votes = []
    for nudge in "+-":
        start = {"np.full(len(y), 1 / len(y))": f"(1 {nudge} 1e-9 * np.sin(np.arange(len(y)) ** 2)) / len(y)"}
        model = Variant("", {**convention.edits, **start}).fit(AdaBoost, {"n_estimators": 8}, exercise)
        votes.append(model.decision_function(exercise.X_new))
    return np.allclose(votes[0], votes[1], atol=1e-5)


def _matches(is_fixed: bool, model: Any, exercise: Exercise, predictions: np.ndarray) -> bool:
    """Tell whether the predictions are the vote's after its last round, or if rounds are free, after any."""
    votes = np.array([alpha * h(exercise.X_new) for alpha, h in model.rounds])
    stages = np.cumsum(votes, axis=0)
    # Nearly every faulty version gets its first stumps right, so matching one of those shows nothing.
    is_new = (np.sign(stages)[:, None] != np.sign(votes[:2])).any(axis=2).all(axis=1)
    stages = stages[is_new] if is_new.any() and not is_fixed else stages[-1:]
    is_tied = np.abs(stages) < 1e-4
    is_same = ((stages * predictions > 0) | is_tied).all(axis=1)
    return bool((is_same & (is_tied.mean(axis=1) < 0.5)).any())
