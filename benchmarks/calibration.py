"""How often the verdict names a false difference, how often an interval covers, and the verdict's power.

Folds, thresholds, calibration, metrics and verdicts are the product's own. Most learners are small NumPy
ones, so that thousands of whole comparisons take minutes. Each sees its own columns, all drawn alike, so
they are truly equal.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from marginlab import Metric, Predictions, Task
from marginlab.analysis.margins import gaps, two_sided
from marginlab.analysis.predictions import concatenate
from marginlab.analysis.scoring import HeldOut, Scored, measure, score, with_flat_scores
from marginlab.analysis.verdict import judge
from marginlab.data.dataset import Dataset, Feature
from marginlab.engine.splits import Splits
from marginlab.engine.splitting import make_splits
from marginlab.evaluation.decision import Decision, fit_decision, needs_decision
from marginlab.evaluation.folds import inner_splits
from marginlab.evaluation.job import run_fold
from marginlab.evaluation.training import CALIBRATING_FOLDS, Problem, Training
from marginlab.plugin.learners import resolve_learner
from marginlab.plugin.metrics import make_metric
from marginlab.settings import Settings

COLUMNS = 5
FRESH_ROWS = 2000
RUN = 20  # Rows in a group, or in a stretch of time, that share a quirk.

# (training rows by learner, their labels, new rows by learner, classes) -> scores (learners, rows, classes)
Rule = Callable[[np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]


def _means(X: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    members = np.eye(classes)[y].T
    return members @ X / np.maximum(members.sum(axis=1, keepdims=True), 1)


def _nearness(means: np.ndarray, new: np.ndarray) -> np.ndarray:
    return new @ means.transpose(0, 2, 1) - (means**2).sum(axis=2)[:, None] / 2


def nearest_mean(X: np.ndarray, y: np.ndarray, new: np.ndarray, classes: int) -> np.ndarray:
    return _nearness(_means(X, y, classes), new)


def tuned(X: np.ndarray, y: np.ndarray, new: np.ndarray, classes: int) -> np.ndarray:
    """The nearest mean in the two columns that look best: a choice that all folds tend to share."""
    means = _means(X, y, classes)
    spread = means.var(axis=1, keepdims=True)
    return _nearness(means * (spread >= np.sort(spread)[..., -2:-1]), new)


def nearest_neighbour(X: np.ndarray, y: np.ndarray, new: np.ndarray, classes: int) -> np.ndarray:
    nearness = _nearness(X, new)
    return np.stack([nearness[..., y == k].max(axis=2, initial=-99) for k in range(classes)], axis=2)


def ours(*names: str) -> Rule:
    """The product's own learners, on two classes."""

    def rule(X: np.ndarray, y: np.ndarray, new: np.ndarray, classes: int) -> np.ndarray:
        from marginlab_boosting import AdaBoost
        from marginlab_perceptron import Perceptron
        from marginlab_svm import SVM

        makers = {
            "svm": lambda seed: SVM(),
            "adaboost": lambda seed: AdaBoost(n_estimators=20),
            "perceptron": lambda seed: Perceptron(random_state=seed),
            "one pass": lambda seed: Perceptron(
                kernel="linear", max_iter=1, average=False, random_state=seed
            ),
        }
        models = [makers[name](k).fit(X[k], y) for k, name in enumerate(names)]
        return np.array([two_sided(model.decision_function(new[k])) / 2 for k, model in enumerate(models)])

    return rule


def really_tuned(name: str) -> Rule:
    """One of the product's learners, tuned on its grid as in a comparison."""

    def rule(X: np.ndarray, y: np.ndarray, new: np.ndarray, classes: int) -> np.ndarray:
        task, kinds = Task(tuple(map(str, range(classes))), None, (1.0,) * classes), np.zeros(COLUMNS, bool)
        problems = (
            Problem(
                Training(rows, y, np.arange(len(y)), kinds, task, make_metric("error", task)),
                held,
                Settings(),
                0,
            )
            for rows, held in zip(X, new, strict=True)
        )
        said = [run_fold(resolve_learner(name), problem).as_predictions() for problem in problems]
        return np.array(
            [np.eye(classes)[each.labels] if each.margins is None else each.margins for each in said]
        )

    return rule


@dataclass(frozen=True)
class Scenario:
    """A kind of data, of split and of learner.

    Attributes:
        signal: How far a class's mean is from the first class's.
        lead: How much further it is for the first learner.
        shared: The share of the noise that all learners see, so that they make the same mistakes.
        minority: The last class's share of the rows. By default classes are even.
        split: shuffled, groups, blocks, time or test.
    """

    name: str
    metrics: tuple[str, ...] = ("error",)
    rows: int = 200
    learners: int = 2
    classes: int = 2
    signal: float = 0.0
    lead: float = 0.0
    shared: float = 0.0
    minority: float | None = None
    folds: int = 10
    repeats: int = 1
    split: str = "shuffled"
    rule: Rule = nearest_mean

    @property
    def is_dependent(self) -> bool:
        return self.split in ("groups", "blocks", "time")


TWO = ("error", "auc")
ALL = (*TWO, "balanced", "average-precision", "f1", "mcc", "log-loss", "cost")
EQUAL = (
    Scenario("label-free, 3 learners", TWO, learners=3),
    Scenario("label-free, 1-NN", TWO, rule=nearest_neighbour),
    Scenario("label-free, 12 rows", rows=12, folds=4),
    Scenario("label-free, 30 rows, 10 repeats", rows=30, repeats=10),
    Scenario("label-free, 10 positives", minority=0.05),
    Scenario("label-free, 2% positives", TWO, rows=1200, minority=0.02),
    Scenario("label-free, 30 learners", TWO, learners=30, folds=5),
    Scenario("label-free, 10 groups", TWO, split="groups"),
    Scenario("label-free, 20 groups", TWO, rows=400, split="groups"),
    Scenario("label-free, time", TWO, rows=600, folds=5, split="time"),
    Scenario("label-free, 5% positives, tuned", ALL, rows=500, minority=0.05, folds=5, rule=tuned),
    Scenario(
        "label-free, our three", TWO, 100, 3, shared=1, folds=5, rule=ours("svm", "adaboost", "perceptron")
    ),
    Scenario("equal, tuned", ALL, signal=0.7, folds=5, rule=tuned),
    Scenario("equal, 5% positives, tuned", ALL, rows=1000, signal=1, minority=0.05, folds=5, rule=tuned),
    Scenario("equal, 3 classes, one of 10%", ALL, rows=300, classes=3, signal=1, minority=0.1, folds=4),
    Scenario("equal, 2 repeats", ALL, rows=100, signal=1, folds=4, repeats=2),
    Scenario("equal, 1-NN, 10 repeats", rows=100, signal=2, repeats=10, rule=nearest_neighbour),
    Scenario("equal, 30 learners", learners=30, signal=2),
    Scenario("equal, one test set", ALL, rows=600, signal=1.5, minority=0.2, split="test"),
    Scenario("equal, 6 groups", TWO, rows=120, signal=2, folds=6, split="groups"),
    Scenario("equal, 20 groups", ALL, rows=400, signal=1, folds=5, split="groups"),
    Scenario("equal, blocks", ALL, rows=600, signal=1.5, minority=0.3, folds=5, split="blocks"),
    Scenario("equal, time", ALL, rows=600, signal=1.5, minority=0.3, folds=5, split="time"),
    *(
        Scenario(f"equal, our {name}", TWO, rows=100, signal=1.5, folds=5, rule=ours(name, name))
        for name in ("svm", "adaboost", "perceptron")
    ),
    *(
        Scenario(f"equal, really tuned {name}", rows=100, signal=1.2, folds=5, rule=really_tuned(name))
        for name in ("svm", "adaboost", "perceptron")
    ),
    Scenario(
        "equal, 3 classes, really tuned", rows=120, classes=3, signal=1.5, folds=4, rule=really_tuned("svm")
    ),
    Scenario("equal, 10 groups, really tuned", signal=1.5, folds=5, split="groups", rule=really_tuned("svm")),
    Scenario("equal, one-pass perceptrons", TWO, 10_000, signal=2, shared=1, rule=ours(*["one pass"] * 2)),
)
UNEQUAL = (
    Scenario("200 rows", learners=3, signal=2, lead=1.2),
    Scenario("1,000 rows", TWO, rows=1000, learners=3, signal=2, lead=0.5),
    Scenario("1,000 rows, shared mistakes", TWO, rows=1000, learners=3, signal=2, lead=0.5, shared=0.6),
)


@dataclass(frozen=True)
class Rates:
    """Shares of the draws on which the metric gave a verdict.

    Attributes:
        named: Those that call a learner worse than its equal or, with a lead, name the true winner.
        covered: Those whose interval holds the learner's mean score on fresh rows.
        gap: The first learner's true lead.
    """

    named: float
    covered: float
    gap: float
    draws: int


def simulate(scenario: Scenario, draws: int, seed: int = 0) -> dict[str, Rates]:
    """Run whole comparisons, and give the rates for each metric that gave a verdict."""
    named, intervals, truths = defaultdict(list), defaultdict(list), defaultdict(list)
    rng = np.random.default_rng(seed)
    for _ in range(draws):
        for name, scores, truth in draw(scenario, rng):
            truths[name].append(truth)
            if scores[0].held.is_calibrated(scores[0].metric):
                named[name].append(names_a_difference(scenario, scores))
                intervals[name].append(scores[1].interval)
    rates = {}
    for name, outcomes in named.items():
        (first, second), (low, high) = np.nanmean(truths[name], axis=0), np.transpose(intervals[name])
        covered = np.mean((low <= second) & (second <= high))
        rates[name] = Rates(float(np.mean(outcomes)), float(covered), abs(first - second), len(outcomes))
    return rates


def names_a_difference(scenario: Scenario, scores: list[Scored]) -> bool:
    judgement = judge(scores, baseline=scenario.learners)
    if scenario.lead:
        return judgement.winner == 0
    false_rival = judgement.best != scenario.learners and "worse" in judgement.verdicts[:-1]
    return false_rival or (not scenario.signal and any(judgement.beats_baseline))


def draw(scenario: Scenario, rng: np.random.Generator) -> Iterator[tuple[str, list[Scored], list[float]]]:
    """Make one comparison, whose fits all its metrics share.

    Yields:
        A metric's name, the scores of the learners and then the baseline, and what two learners' fits from
        one of the folds score on fresh rows.
    """
    count = scenario.classes
    task = Task(tuple(map(str, range(count))), 1 if count == 2 else None, (*[1.0] * (count - 1), 5.0))
    metrics = {name: make_metric(name, task) for name in scenario.metrics}
    X, y, runs = _sample(scenario, scenario.rows, rng)
    fresh, fresh_y, _ = _sample(scenario, FRESH_ROWS, rng)
    splits = _splits(scenario, y, runs, X[0], int(rng.integers(2**31)))
    probed = rng.integers(splits.fold_count)
    parts, truths = defaultdict(list), {}
    for split in range(len(splits)):
        (train, test), repeat = splits.rows(split), split // splits.fold_count
        is_probed, size = split == probed, len(test)
        new = np.concatenate([X[:, test], fresh], axis=1) if is_probed else X[:, test]
        answers = _fit(scenario, metrics, X[:, train], y[train], splits, train, new)
        for name, said in answers.items():
            parts[name, repeat].append([each.take(slice(size)) for each in said] if is_probed else said)
            if is_probed:
                truths[name] = [
                    _truth(
                        metrics[name],
                        fresh_y,
                        each.take(slice(size, None)),
                        size if scenario.is_dependent else FRESH_ROWS,
                    )
                    for each in said[:2]
                ]
    held = splits.held_out(y)
    places = np.argsort(np.argsort(held.folds, kind="stable"))
    for name, metric in metrics.items():
        by_learner = [
            [concatenate([said[k] for said in parts[name, r]]).take(rows) for r, rows in enumerate(places)]
            for k in range(scenario.learners + 1)
        ]
        by_learner[-1] = [with_flat_scores(held, each, count) for each in by_learner[-1]]
        yield name, [score(held, metric, each) for each in by_learner], truths[name]


def _truth(metric: Metric, y: np.ndarray, said: Predictions, fold_size: int) -> float:
    """Measure fresh rows. The AUC of dependent rows is averaged over folds, and depends on their size."""
    if metric.pools_scores:
        return metric.value(y, replace(said, margins=said.probabilities))
    return measure(HeldOut(y, (np.arange(len(y)) // fold_size)[None]), metric, [said])


def _fit(
    scenario: Scenario,
    metrics: dict[str, Metric],
    X: np.ndarray,
    y: np.ndarray,
    splits: Splits,
    train: np.ndarray,
    new: np.ndarray,
) -> dict[str, list[Predictions]]:
    """Predict new rows with each learner and the baseline, under each metric's decision."""
    count, rows = scenario.classes, new.shape[1]
    raw = [_predictions(each) for each in scenario.rule(X, y, new, count)]
    commonest = np.bincount(y).argmax()
    answers = dict.fromkeys(metrics, (*raw, Predictions(np.full(rows, commonest))))
    if deciding := [name for name, metric in metrics.items() if needs_decision(metric)]:
        pairs = list(
            inner_splits(
                y, splits.units[train], splits.kind == "time", CALIBRATING_FOLDS, np.random.default_rng(0)
            )
        )
        scores = np.concatenate([scenario.rule(X[:, a], y[a], X[:, b], count) for a, b in pairs], axis=1)
        y = y[np.concatenate([b for _, b in pairs])]
        inner = [*map(_predictions, scores), Predictions(np.full(len(y), commonest))]
        for name in deciding:
            decisions = [fit_decision(metrics[name], metrics[name].task, y, each) for each in inner]
            answers[name] = tuple(map(Decision.__call__, decisions, answers[name]))
    return {name: list(said) for name, said in answers.items()}


def _predictions(scores: np.ndarray) -> Predictions:
    return Predictions(scores.argmax(axis=1), gaps(scores))


def _sample(scenario: Scenario, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Draw features, labels and runs. Dependent rows come in runs, which share a shift and most labels."""
    count, shape = scenario.classes, (scenario.learners, rows, COLUMNS)
    last = scenario.minority or 1 / count
    shares = [*[(1 - last) / (count - 1)] * (count - 1), last]
    is_dependent = scenario.is_dependent
    # Runs differ in length. Blocks and time do not know where they end.
    runs = (
        np.sort(rng.choice(rows // RUN, rows, p=rng.dirichlet([4] * (rows // RUN))))
        if is_dependent
        else np.arange(rows)
    )
    y = np.zeros(rows, dtype=int)
    while np.bincount(y, minlength=count).min() < 3:
        y = rng.choice(count, rows, p=shares)
        if is_dependent:
            y = np.where(rng.random(rows) < 0.7, rng.choice(count, rows, p=shares)[runs], y)
    X = math.sqrt(1 - scenario.shared) * rng.normal(size=shape)
    X += math.sqrt(scenario.shared) * rng.normal(size=shape[1:])
    if is_dependent:
        X = 0.7 * (X + rng.normal(size=shape)[:, runs])
    means = np.eye(count, COLUMNS, -1)[y]
    X += scenario.signal * means
    X[0] += scenario.lead * means
    return X, y, runs


def _splits(scenario: Scenario, y: np.ndarray, runs: np.ndarray, X: np.ndarray, seed: int) -> Splits:
    """Split the rows as the product does, when it is told their kind."""
    features = tuple(Feature(str(column)) for column in range(COLUMNS))
    data = Dataset("", X, y, tuple(map(str, range(scenario.classes))), features)
    if scenario.split == "test":
        return make_splits(replace(data, test_rows=len(y) // 3), Settings())
    data = replace(data, groups=runs if scenario.split == "groups" else None)
    kind = "shuffled" if scenario.split == "groups" else scenario.split
    return make_splits(data, Settings(min(scenario.folds, len(set(runs))), scenario.repeats, seed, kind))


def main(draws: int = 1000) -> bool:
    """Print every rate, and say whether all meet their targets to within two standard errors."""
    sound = True
    print(f"{draws} draws each. Targets: false differences at most 5%, coverage at least 94%.")
    for scenario in (*EQUAL, *UNEQUAL):
        for name, rates in simulate(scenario, draws).items():
            slack = 2 * math.sqrt(0.05 * 0.95 / rates.draws)
            if scenario.lead:
                found = f"true gap {100 * rates.gap:4.1f} points  winner named {rates.named:5.1%}"
            else:
                met = rates.named <= 0.05 + slack and rates.covered >= 0.94 - slack
                found = f"false {rates.named:5.1%}  coverage {rates.covered:6.1%}" + "  MISSED" * (not met)
                sound &= met
            print(f"{scenario.name:<33}{name:<19}{rates.draws:5} verdicts  {found}", flush=True)
    return sound
