"""Is any guarantee broken more often than its delta allows? Draw many samples, and count.

Each draw goes through `bounds`' own three-way split and job. The true error is measured on many more rows
from the same source. Two controls show that the count can fail: training error is offered as a guarantee, and
copies are dropped from a sample before it is divided, which changes its distribution.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import binom

from marginlab import Dataset
from marginlab.engine.cache import Cache
from marginlab.engine.trials import run_trials
from marginlab.execution.pool import Pool, open_pool
from marginlab.execution.resources import Resources
from marginlab.plugin.learners import modules_to_preload, resolve_learner
from marginlab.settings import Settings
from marginlab_datasets import load
from marginlab_theory.parts import divide
from marginlab_theory.trial import TEST_SET, bounds_trial, on_test_rows

# Between them, these meet the conditions of every guarantee.
LEARNERS = {
    "twonorm": ["svm", "svm:kernel=linear", "perceptron:average=false", "adaboost:max_depth=1"],
    "xor": ["svm:kernel=poly,degree=2,C=1000", "adaboost:n_estimators=5,max_depth=2"],
    "discrete": ["svm:kernel=linear", "adaboost:max_depth=1"],
    "rare flags": ["svm:kernel=linear", "adaboost:max_depth=1"],
    "one atom": ["svm", "perceptron:average=false", "adaboost:max_depth=1"],
    "many atoms": ["svm:C=100,gamma=0.2"],
    "duplicated": ["svm:C=100,gamma=0.2"],
    "oversampled": ["svm:C=100,gamma=0.2"],
    "control: one atom, copies dropped": ["svm:kernel=linear"],
}
CONTROL = "control: training error"


def population(source: str, rows: int, seed: int) -> Dataset:
    """Draw independent rows. All but xor start from twonorm, and many rows that recur get random labels."""
    data = load("xor" if source == "xor" else "twonorm", rows=rows, seed=seed)
    X, y, random = data.X.copy(), data.y.copy(), np.random.default_rng([seed, 1])
    noisy = np.zeros(rows, bool)
    if source == "discrete":
        X = (X > 0) * (np.arange(20) < 6) * 1.0
    elif source == "rare flags":
        X = (X > 2) * 1.0
        noisy = ~X.any(axis=1)
    elif "atom" in source:
        atoms = np.random.default_rng(0).normal(size=(200, 20)) if "many" in source else np.zeros((1, 20))
        noisy = random.random(rows) < 0.4
        X[noisy] = random.choice(atoms, noisy.sum())
    elif source in ("duplicated", "oversampled"):
        noisy = random.random(rows) < 0.4
    y[noisy] = random.integers(2, size=noisy.sum())
    return replace(data, X=X, y=y, published=False)


# What is done to a sample before it reaches us: the rows that the file then lists.
EDITS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "duplicated": lambda X, y: np.repeat(np.arange(len(y) // 4), 4),
    "oversampled": lambda X, y: np.repeat(np.arange(len(y) // 4), 1 + 6 * y[: len(y) // 4]),
    "control: one atom, copies dropped": lambda X, y: np.sort(np.unique(X, True, axis=0)[1]),
}


@dataclass(frozen=True)
class Tally:
    """One guarantee of one learner, over the draws in which it applied."""

    source: str
    learner: str
    bound: str
    draws: int
    broken: int
    median_bound: float
    median_truth: float

    @property
    def is_control(self) -> bool:
        return self.bound == CONTROL or self.source.startswith("control")

    def holds(self, delta: float) -> bool:
        """Tell whether so many breaks would be no surprise, at the 0.1% level, at a chance of delta."""
        return bool(binom.sf(self.broken - 1, self.draws, delta) > 0.001)


def simulate(
    pool: Pool,
    learners: Mapping[str, Sequence[str]],
    draws: int,
    delta: float,
    rows: int = 1000,
    fresh_rows: int = 20_000,
    tune: bool = True,
) -> list[Tally]:
    seen: dict[tuple[str, str, str], list[tuple[float, float]]] = defaultdict(list)
    for source, names in learners.items():
        for seed in range(draws):
            settings = Settings(seed=seed, tune=tune)
            data = population(source, rows + fresh_rows, seed)
            listed = EDITS[source](data.X[:rows], data.y[:rows]) if source in EDITS else np.arange(rows)
            listed = np.random.default_rng(seed).permutation(listed)
            sample = replace(data, X=data.X[listed], y=data.y[listed])
            data = replace(data, X=np.vstack([sample.X, data.X[rows:]]), y=np.r_[sample.y, data.y[rows:]])
            case = divide(sample, settings)
            tested, fresh = len(case.test), np.arange(len(listed), len(data.y))
            both = replace(case, data=data, test=np.concatenate([case.test, fresh]))
            trials = [bounds_trial(resolve_learner(name), both, delta) for name in names]
            for name, outcome in zip(
                names, run_trials(trials, pool, Cache(Resources(cache=False))), strict=True
            ):
                if outcome.value is None:
                    raise RuntimeError(f"{name} on {source}, seed {seed}: {outcome.message}")
                answer = outcome.value
                truth = float(np.mean(data.y[fresh] != answer.predictions[tested:]))
                for bound in (
                    on_test_rows(answer.predictions[:tested], case, delta),
                    *answer.extra,
                ):
                    if bound.kind == "guarantee" and bound.value is not None:
                        seen[source, name, bound.name].append((bound.value, truth))
                seen[source, name, CONTROL].append((answer.fit.train_error, truth))
    return [
        Tally(*key, len(pairs), sum(truth > bound for bound, truth in pairs), *np.median(pairs, axis=0))
        for key, pairs in sorted(seen.items())
    ]


def main(draws: int = 200, delta: float = 0.05) -> bool:
    learners = [resolve_learner(name) for names in LEARNERS.values() for name in names]
    with open_pool(Resources(), modules_to_preload(learners, bounds_trial.__module__), quiet=True) as pool:
        tallies = simulate(pool, LEARNERS, draws, delta)
    print(f"{'data':<35}{'learner':<37}{'bound':<25}{'broken':>9}{'median':>9}{'truth':>7}")
    for each in tallies:
        print(
            f"{each.source:<35}{each.learner:<37}{each.bound:<25}{f'{each.broken}/{each.draws}':>9}"
            f"{each.median_bound:>9.1%}{each.median_truth:>7.1%}"
            f"{'' if each.holds(delta) else '  too often'}"
        )
    dropped = [each for each in tallies if each.is_control and each.bound == TEST_SET]
    is_sound = all(each.holds(delta) for each in tallies if not each.is_control)
    return is_sound and not any(each.holds(delta) for each in dropped)
