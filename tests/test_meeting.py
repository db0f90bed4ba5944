"""Where features meet: any command, split, metric, column, learner and output keeps the same promises."""

import json

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import marginlab

ROWS = 240
NEAREST = """
class Nearest:
    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X):
        return self.y[((self.X**2).sum(axis=1) - 2 * X @ self.X.T).argmin(axis=1)]
"""
COLUMNS = {
    "number": lambda rng: np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(size=ROWS)),
    "category": lambda rng: rng.choice(["red", "=green", "blue"], ROWS),
    "percent": lambda rng: [f"{each}%" for each in rng.integers(100, size=ROWS)],
    "text": lambda rng: [
        " ".join(rng.choice(["so", "far", "no", "good", "news", "yet"], 7)) for _ in range(ROWS)
    ],
    "identifier": lambda rng: [f"c{each}" for each in rng.permutation(ROWS)],
}


def noise(split, column, rng):
    """Make a table whose labels cannot be predicted, though related rows share them, and its options."""
    source = np.arange(ROWS) // (1 if split in ("shuffled", "test") else 6)
    X = rng.normal(size=(ROWS, 4))[source] + (0 if split == "copies" else 0.1) * rng.normal(size=(ROWS, 4))
    frame = (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(extra=np.array(COLUMNS[column](rng))[source if split == "copies" else ...])
    )
    related = {"groups": {"who": source}, "time": {"when": pd.date_range("2020", periods=ROWS).astype(str)}}
    frame = frame.assign(**related.get(split, {}), label=rng.permutation(np.arange(ROWS) % 2)[source])
    return frame if split == "blocks" else frame.sample(frac=1, random_state=rng)


def numbers(result):
    """Give all that a result says of its datasets, but for the times."""
    datasets = json.loads(result.to_json())["datasets"]
    for each in datasets[0]["results"]:
        del each["seconds"]
    return datasets


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    command=st.sampled_from(["compare", "explain", "predict"]),
    split=st.sampled_from(["shuffled", "copies", "groups", "blocks", "time", "test"]),
    metric=st.sampled_from(["auto", "balanced", "auc", "f1", "log-loss"]),
    column=st.sampled_from(list(COLUMNS)),
    origin=st.sampled_from(["plugin", "step", "path", "file", "model"]),
    ending=st.sampled_from([".html", ".md", ".csv"]),
    seed=st.integers(0, 99),
)
def test_the_promises_hold(
    on_shared_workers, tmp_path_factory, command, split, metric, column, origin, ending, seed
):
    folder, frame = tmp_path_factory.mktemp("meeting"), noise(split, column, np.random.default_rng(seed))
    data, new, mine = folder / "data.csv", folder / "new.csv", folder / "mine.py"
    frame[: -60 if split == "test" else None].to_csv(data, index=False)
    frame[-60:].to_csv(new, index=False)
    mine.write_text(NEAREST)
    learner = {
        "plugin": "svm",
        "step": "rank+adaboost:n_estimators=20",
        "path": "sklearn.tree.DecisionTreeClassifier",
        "file": str(mine),
        "model": KNeighborsClassifier(1),
    }[origin]
    before = [each.read_bytes() for each in (data, new, mine)]
    options = {"metric": metric, "target": "label", **({"test": new} if split == "test" else {"folds": 5})}
    first, second = folder / f"first{ending}", folder / f"second{ending}"

    def run(*arguments, **more):
        return on_shared_workers(getattr(marginlab, command), *arguments, **more)

    if command == "predict":
        model = folder / "model.joblib"
        fresh = run(data, new, learner, output=[first, model], **options).to_frame()
        for _ in range(2):
            pd.testing.assert_frame_equal(run(data, new, learner, **options).to_frame(), fresh)
        pd.testing.assert_frame_equal(run(model, new).to_frame(), fresh)
    else:
        fresh = run(data, [learner], cache=False, output=[first, folder / "run.json"], **options)
        assert not fresh.datasets[0].results[0].beats_baseline
        run(data, [learner], **options)
        cached = run(data, [learner], **options)
        assert numbers(cached) == numbers(fresh) and cached.provenance.reused == cached.provenance.jobs
        type(fresh).load(folder / "run.json").save(second)
        assert second.read_bytes() == first.read_bytes()
    assert [each.read_bytes() for each in (data, new, mine)] == before
