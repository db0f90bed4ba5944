"""How well `--split auto` tells dependent rows from independent ones, and what the checks cost.

The learners are fitted in this process, and the verdict is the product's own.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import marginlab
from marginlab.engine.splitting import make_splits
from marginlab.settings import Settings

DRAWS = 200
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


def oversampled(rng: np.random.Generator) -> pd.DataFrame:
    """Yes/no answers with random labels, of which the rarer were copied until the classes were even."""
    frame = table(rng.integers(2, size=(300, rng.choice([9, 15]))), (np.arange(300) < 50).astype(int))
    return pd.concat([frame, frame[:50].sample(200, replace=True, random_state=rng)]).sample(
        frac=1, random_state=rng
    )


def panel(rng: np.random.Generator, by_customer: bool = False) -> pd.DataFrame:
    """Customers on each of many dates. The date sets features and labels, or for some labels the customer."""
    count = 24 if by_customer else 12
    day, who = np.divmod(np.arange(60 * count), count)
    X = np.c_[rng.normal(size=(60, 3))[day], by_customer * rng.normal(size=(count, 3))[who]]
    y = np.where(
        by_customer & (rng.random(len(day)) < 0.5),
        rng.integers(2, size=count)[who],
        rng.integers(2, size=60)[day],
    )
    dates = pd.date_range("2020-01-01", periods=60).astype(str)
    return table(X + 0.05 * rng.normal(size=X.shape), y).assign(date=dates[day], customer_id=who + 100)


def shared_rows(rng: np.random.Generator) -> pd.DataFrame:
    """Subjects, each of whose rows is also filed under another subject."""
    frame = subjects(rng)
    return pd.concat([frame, frame.assign(subject=rng.permutation(frame.subject.to_numpy()))])


def regions(rng: np.random.Generator, count: int = 30, form: str = "{}") -> pd.DataFrame:
    """Independent rows, with a category that shifts their class and, a little, their features."""
    region = rng.integers(count, size=600)
    X = rng.normal(size=(600, 4)) + 0.7 * rng.normal(size=(count, 4))[region]
    y = (2 * rng.normal(size=count)[region] + 0.5 * X[:, 0] + rng.logistic(size=600) > 0).astype(int)
    return table(X, y).assign(region=["r" + form.format(each) for each in region])


NO_SIGNAL: dict[str, Maker] = {
    "oversampled yes/no answers": oversampled,
    "customers by date": panel,
    "customers by date, both telling": lambda rng: panel(rng, by_customer=True),
    "subjects with copied rows": shared_rows,
    "random walks, dated, with copies": lambda rng: walks(rng).sample(1000, replace=True, random_state=rng),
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
        print(f"{name:<36}beats the baseline in {np.mean(beaten):.1%} (target 5%)  {chosen}", flush=True)

    given_up: dict[str, list[bool]] = {}
    for seed in range(draws):
        for name, frame in sortings(independent(np.random.default_rng(seed))):
            splits = make_splits(marginlab.load_dataset(frame, target="label"), Settings())
            given_up.setdefault(name, []).append(splits.kind != "shuffled")
        for count in 12, 30:
            frame = regions(np.random.default_rng(seed), count)
            for name, rows in ("unsorted", frame), ("sorted", frame.sort_values("region")):
                data = marginlab.load_dataset(rows, target="label")
                is_lost = data.X.shape[1] < 5 or make_splits(data, Settings()).kind != "shuffled"
                given_up.setdefault(f"{count} useful regions, {name}", []).append(is_lost)
    for name, flags in given_up.items():
        print(f"independent rows, {name:<34}not shuffled in {np.mean(flags):.1%} (target 2%)")

    for name, make in ("subjects", lambda rng, rows: subjects(rng, rows // 10)), ("random walks", walks):
        seconds = []
        for rows in 30_000, 300_000:
            frame, start = make(np.random.default_rng(0), rows), time.perf_counter()
            make_splits(marginlab.load_dataset(frame, target="label"), Settings())
            seconds.append(time.perf_counter() - start)
        print(f"Checking {name}: {seconds[0]:.2f} s for 30,000 rows, and {seconds[1]:.2f} s for 300,000")
