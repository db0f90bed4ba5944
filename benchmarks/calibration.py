"""How often the verdict names a false difference, how often the interval covers, and the test's power.

Splits and verdicts are the product's own. The learners are small numpy ones, so that thousands of whole
comparisons take minutes. Each sees its own columns, all drawn alike, so they are truly equal.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from marginlab.analysis import verdict
from marginlab.data.dataset import Dataset, Feature
from marginlab.evaluation.splits import make_splits
from marginlab.settings import Settings

COLUMNS = 5
FRESH_ROWS = 400

# (training rows by learner, their labels, new rows by learner) -> predictions by learner
Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def nearest_mean(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    first, second = (X[:, y == label].mean(axis=1, keepdims=True) for label in (0, 1))
    return (((new - (first + second) / 2) * (second - first)).sum(axis=2) > 0).astype(int)


def nearest_neighbour(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    return y[((X**2).sum(axis=2)[:, None] - 2 * new @ X.transpose(0, 2, 1)).argmin(axis=2)]


@dataclass(frozen=True)
class Scenario:
    """`signal` is the distance between the class means, and `lead` how much further the first learner's
    are."""

    name: str
    rows: int = 200
    learners: int = 3
    signal: float = 0.0
    lead: float = 0.0
    minority: float = 0.5
    repeats: int = 1
    balanced: bool = False
    test_rows: int = 0
    rule: Rule = nearest_mean


@dataclass(frozen=True)
class Rates:
    """named: draws in which a report calls any learner worse than another, or an equal baseline beaten."""

    named: float
    covered: float
    gap: float


EQUAL = (
    Scenario("label-free"),
    Scenario("label-free, 1-NN", rule=nearest_neighbour),
    Scenario("label-free, 3 repeats", repeats=3),
    Scenario("label-free, 10 repeats", repeats=10),
    Scenario("label-free, 12 rows", rows=12),
    Scenario("label-free, 30 rows", rows=30),
    Scenario("label-free, 30 rows, 10 repeats", rows=30, repeats=10),
    Scenario("label-free, 5% minority", minority=0.05),
    Scenario("label-free, 15% minority", minority=0.15),
    Scenario("label-free, 2% minority", rows=1000, minority=0.02),
    Scenario("label-free, 5% minority, balanced", minority=0.05, balanced=True),
    Scenario("label-free, 30 learners", learners=30),
    Scenario("equal", signal=2),
    Scenario("equal, 2 learners", signal=2, learners=2),
    Scenario("equal, 1-NN", signal=2, rule=nearest_neighbour),
    Scenario("equal, 10 repeats", signal=2, repeats=10),
    Scenario("equal, two 1-NN, 10 repeats", 100, 2, signal=2, repeats=10, rule=nearest_neighbour),
    Scenario("equal, 30 rows", signal=2, rows=30),
    Scenario("equal, 5% minority, balanced", signal=2, minority=0.05, balanced=True),
    Scenario("equal, 30 learners", signal=2, learners=30),
    Scenario("equal, one test set", signal=2, rows=600, test_rows=200),
)
UNEQUAL = (
    Scenario("200 rows, small lead", signal=2, lead=0.5),
    Scenario("200 rows, large lead", signal=2, lead=1.2),
    Scenario("200 rows, large lead, 3 repeats", signal=2, lead=1.2, repeats=3),
    Scenario("1,000 rows, small lead", rows=1000, signal=2, lead=0.5),
    Scenario("1,000 rows, large lead", rows=1000, signal=2, lead=1.2),
)


def simulate(scenario: Scenario, draws: int, seed: int = 0) -> Rates:
    """The truth that an interval should cover is the error on fresh rows, averaged over folds and draws."""
    rng = np.random.default_rng(seed)
    named, intervals, truths = 0, [], []
    for draw in range(draws):
        X, y = _sample(scenario, scenario.rows, rng)
        features = tuple(Feature(str(column)) for column in range(COLUMNS))
        data = Dataset("", X[0], y, ("a", "b"), features, test_rows=scenario.test_rows)
        splits = make_splits(data, Settings(repeats=scenario.repeats, seed=draw))
        predictions = np.zeros((scenario.learners + 1, scenario.repeats, scenario.rows), dtype=int)
        for split in range(len(splits)):
            train, test = splits.rows(split)
            repeat = split * scenario.repeats // len(splits)
            predictions[:-1, repeat, test] = scenario.rule(X[:, train], y[train], X[:, test])
            predictions[-1, repeat, test] = np.bincount(y[train]).argmax()
        fresh, labels = _sample(scenario, FRESH_ROWS, rng)
        weights = 1 / np.bincount(labels)[labels] if scenario.balanced else None
        truths.append(np.average(scenario.rule(X[:, train], y[train], fresh) != labels, 1, weights))
        tested = splits.folds[0] >= 0
        held = verdict.HeldOut(y[tested], splits.folds[:, tested], balanced=scenario.balanced)
        rows = list(predictions[:, :, tested])
        named += _names_a_difference(scenario, verdict.judge(held, rows))
        intervals += [verdict.interval(held, each) for each in rows[1:-1][:3]]
    first, *others = np.mean(truths, axis=0)
    low, high = np.array(intervals).T
    truth = np.mean(others)
    return Rates(named / draws, float(np.mean((low <= truth) & (truth <= high))), float(truth - first))


def _sample(scenario: Scenario, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Labels are drawn too, again until each class has three rows in the part that is trained on."""
    y = np.zeros(rows, dtype=int)
    while np.bincount(y[: max(12, rows - scenario.test_rows)], minlength=2).min() < 3:
        y = (rng.random(rows) < scenario.minority).astype(int)
    X = rng.normal(size=(scenario.learners, rows, COLUMNS))
    X[:, :, 0] += scenario.signal * y
    X[0, :, 0] += scenario.lead * y
    return X, y


def _names_a_difference(scenario: Scenario, judgement: verdict.Judgement) -> bool:
    learners, baseline = range(scenario.learners), scenario.learners
    if scenario.lead:
        return judgement.beats(0, 1)
    rivals = [*learners] if scenario.signal else [*learners, baseline]
    return any(judgement.beats(first, second) for first in learners for second in rivals)


def main(draws: int = 1000) -> bool:
    """True unless a rate misses its target by more than two standard errors of the simulation."""
    slack = 2 * math.sqrt(0.05 * 0.95 / draws)
    sound = True
    print(f"{draws} draws each. Targets: false differences at most 5%, coverage at least 94%.")
    for scenario in EQUAL:
        rates = simulate(scenario, draws)
        sound &= rates.named <= 0.05 + slack and rates.covered >= 0.94 - slack
        print(
            f"{scenario.name:<36} false difference {rates.named:5.1%}  coverage {rates.covered:5.1%}",
            flush=True,
        )
    for scenario in UNEQUAL:
        rates = simulate(scenario, draws)
        print(
            f"{scenario.name:<36} true gap {100 * rates.gap:4.1f} points  found {rates.named:5.1%}",
            flush=True,
        )
    return sound
