"""Is any guarantee broken more often than its delta allows? Draw many samples, and count.

Each draw goes through `bounds`' own three-way split and job. The true error is measured on many more rows
from the same generator. As a control, training error is offered as if it were a guarantee, and should fail.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import binom

from marginlab.execution.pool import Pool, open_pool
from marginlab.execution.resources import Resources
from marginlab.plugin.learners import modules_to_preload, resolve_learner
from marginlab.settings import Settings
from marginlab.studies.parts import divide
from marginlab.studies.trial import on_test_rows, trial_job
from marginlab_datasets import load

# Between them, these meet the conditions of every guarantee.
LEARNERS = {
    "twonorm": ["svm", "svm:kernel=linear", "perceptron:average=false", "adaboost:max_depth=1"],
    "xor": ["svm:kernel=poly,degree=2,C=1000", "adaboost:n_estimators=5,max_depth=2"],
}
CONTROL = "control: training error"


@dataclass(frozen=True)
class Tally:
    """One guarantee of one learner, over the draws in which it applied."""

    generator: str
    learner: str
    bound: str
    draws: int
    broken: int
    median_bound: float
    median_truth: float

    def holds(self, delta: float) -> bool:
        """Whether so many breaks would be no surprise, at the 0.1% level, if each had chance delta."""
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
    for generator, names in learners.items():
        for seed in range(draws):
            settings = Settings(seed=seed, tune=tune)
            data = load(generator, rows=rows + fresh_rows, seed=seed)
            parts = divide(replace(data, X=data.X[:rows], y=data.y[:rows]), settings)
            tested, fresh = len(parts.test), np.arange(rows, len(data.y))
            both = replace(parts, test=np.concatenate([parts.test, fresh]))
            jobs = [trial_job(resolve_learner(name), data, both, settings, delta) for name in names]
            for name, outcome in zip(names, pool.map(jobs), strict=True):
                if outcome.value is None:
                    raise RuntimeError(f"{name} on {generator}, seed {seed}: {outcome.message}")
                answer = outcome.value.answer
                truth = float(np.mean(data.y[fresh] != answer.predictions[tested:]))
                for bound in (
                    on_test_rows(answer.predictions[:tested], data, parts, delta),
                    *outcome.value.bounds,
                ):
                    if bound.kind == "guarantee" and bound.value is not None:
                        seen[generator, name, bound.name].append((bound.value, truth))
                seen[generator, name, CONTROL].append((answer.fit.train_error, truth))
    return [
        Tally(*key, len(pairs), sum(truth > bound for bound, truth in pairs), *np.median(pairs, axis=0))
        for key, pairs in sorted(seen.items())
    ]


def main(draws: int = 200, delta: float = 0.05) -> bool:
    learners = [resolve_learner(name) for names in LEARNERS.values() for name in names]
    with open_pool(Resources(), modules_to_preload(learners, trial_job.__module__), quiet=True) as pool:
        tallies = simulate(pool, LEARNERS, draws, delta)
    print(f"{'data':<9}{'learner':<37}{'bound':<25}{'broken':>9}{'median':>9}{'truth':>7}")
    for each in tallies:
        print(
            f"{each.generator:<9}{each.learner:<37}{each.bound:<25}{f'{each.broken}/{each.draws}':>9}"
            f"{each.median_bound:>9.1%}{each.median_truth:>7.1%}"
            f"{'' if each.holds(delta) else '  too often'}"
        )
    return all(each.holds(delta) for each in tallies if each.bound != CONTROL)
