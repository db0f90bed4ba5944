"""How well `--split auto` tells dependent rows from independent ones, and what the checks cost.

The learners are fitted in this process, and the verdict is the product's own.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

import marginlab
from marginlab.engine.splitting import make_splits
from marginlab.settings import Settings

DRAWS = 300
Maker = Callable[[np.random.Generator], pd.DataFrame]


class NearestNeighbour:
    """The learner that gains most from a leak."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.X, self.y = X, y

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.y[((self.X**2).sum(axis=1) - 2 * X @ self.X.T).argmin(axis=1)]


def table(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(label=np.array(["no", "yes", "maybe"])[y])


def subjects(rng: np.random.Generator, count: int = 40, each: int = 10) -> pd.DataFrame:
    who = np.repeat(np.arange(count), each)
    X = rng.normal(size=(count, 6))[who] + 0.3 * rng.normal(size=(len(who), 6))
    return table(X, rng.integers(2, size=count)[who]).assign(subject=[f"P{n:02}" for n in who])


def walks(rng: np.random.Generator, rows: int = 750) -> pd.DataFrame:
    X, y = rng.normal(size=(rows, 5)).cumsum(axis=0), np.repeat(rng.integers(2, size=rows // 25), 25)
    return table(X, y).assign(date=pd.date_range("2020-01-01", periods=rows).astype(str))


NO_SIGNAL: dict[str, Maker] = {
    "subjects, named, in any order": lambda rng: subjects(rng).sample(frac=1, random_state=rng),
    "subjects, unnamed, together": lambda rng: subjects(rng).drop(columns="subject"),
    "random walks, dated, in any order": lambda rng: walks(rng).sample(frac=1, random_state=rng),
    "random walks, undated": lambda rng: walks(rng).drop(columns="date"),
}


def independent(rng: np.random.Generator) -> pd.DataFrame:
    """Correlated columns, one of them discrete, and a class with a wavy boundary."""
    rows, columns = rng.choice([100, 400, 2000]), rng.choice([2, 3, 10])
    X = rng.normal(size=(rows, columns)) + rng.uniform(0, 2) * rng.normal(size=(rows, 1))
    X[:, -1] = np.round(X[:, -1] * rng.choice([1, 3]))
    score = np.sin(2 * X[:, 0]) + 0.5 * X[:, -1] / X[:, -1].std() + 0.3 * rng.normal(size=rows)
    return table(X, np.searchsorted(np.quantile(score, [0.4, rng.choice([0.7, 1])]), score))


def sortings(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    features = frame.drop(columns="label")
    yield "not sorted", frame
    yield "by class", frame.sort_values("label", kind="stable")
    yield "by a feature", frame.sort_values("x0", ascending=False)
    yield "by class, then a feature", frame.sort_values(["label", "x0"])
    yield "by a discrete feature", frame.sort_values(features.columns[-1], kind="stable")
    yield "by every column", frame.sort_values(list(features.columns[::-1]))
    yield "by a sum that is not in the file", frame.iloc[np.argsort(features.sum(axis=1).to_numpy())]


def main(draws: int = DRAWS) -> None:
    for name, make in NO_SIGNAL.items():
        runs = (
            marginlab.compare(
                make(np.random.default_rng(seed)), NearestNeighbour, target="label", executor="inline"
            )
            for seed in range(draws)
        )
        found = [(data.split, data.results[0].beats_baseline) for run in runs for data in run.datasets]
        kinds, beaten = zip(*found, strict=True)
        chosen = ", ".join(f"{kind} {kinds.count(kind)}" for kind in sorted(set(kinds)))
        print(f"{name:<36}beats the baseline in {np.mean(beaten):.1%} (target 7%)  {chosen}", flush=True)

    given_up: dict[str, list[bool]] = {}
    for seed in range(draws):
        for name, frame in sortings(independent(np.random.default_rng(seed))):
            splits = make_splits(marginlab.load_dataset(frame, target="label"), Settings())
            given_up.setdefault(name, []).append(splits.kind != "shuffled")
    for name, flags in given_up.items():
        print(f"independent rows, {name:<34}not shuffled in {np.mean(flags):.1%} (target 2%)")

    rng = np.random.default_rng(0)
    for name, frame in ("subjects", subjects(rng, 3000)), ("random walks", walks(rng, 30_000)):
        data, seconds = marginlab.load_dataset(frame, target="label"), []
        for each, split in (data, "auto"), (replace(data, groups=None), "shuffled"):
            start = time.perf_counter()
            make_splits(each, Settings(split=split))
            seconds.append(time.perf_counter() - start)
        print(f"30,000 rows of {name:<21}auto takes {seconds[0]:.2f} s, and shuffled {seconds[1]:.2f} s")
