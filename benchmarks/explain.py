"""Does `explain` find what was planted, and nothing where nothing was?

`python -m benchmarks.explain PART...` runs only some of causes, null, slices and labels.
"""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import marginlab

DRAWS, NULL_DRAWS, ROWS = 25, 100, 500
FLIPPED, FLIPPED_ROWS = 0.05, 2000
Draw = tuple[np.ndarray, np.ndarray]


def two_clouds(rng: np.random.Generator, columns: int = 4, apart: float = 4.0) -> Draw:
    y = rng.integers(2, size=ROWS)
    return rng.normal(size=(ROWS, columns)) + apart / np.sqrt(columns) * (y[:, None] - 0.5), y


def two_spreads(rng: np.random.Generator, rows: int = ROWS) -> Draw:
    """Four columns in which one class is spread wider. Unspoilt, it suits an SVM and AdaBoost alike."""
    y = rng.integers(2, size=rows)
    return rng.normal(size=(rows, 4)) * (1 + 2.5 * y[:, None]), y


def skewed(rng: np.random.Generator) -> Draw:
    X, y = two_spreads(rng)
    return np.exp(X * rng.uniform(1, 2, size=4)), y


def useless(rng: np.random.Generator, rows: int = ROWS, noise: int = 50) -> Draw:
    X, y = two_spreads(rng, rows)
    return np.hstack([X, rng.normal(size=(rows, noise))]), y


def slanting(rng: np.random.Generator) -> Draw:
    """The classes lie either side of a thin slab, which is turned away from the axes at random."""
    X, y = two_clouds(rng, 1)
    turn = np.linalg.qr(rng.normal(size=(12, 12))).Q
    return np.hstack([X, 6 * rng.normal(size=(ROWS, 11))]) @ turn, y


def mislabelled(rng: np.random.Generator) -> Draw:
    X, y = two_clouds(rng, apart=5)
    return X, y ^ (rng.random(ROWS) < 0.2)


PLANTED: dict[str, tuple[Callable[[np.random.Generator], Draw], list[str]]] = {
    "rank": (skewed, ["svm", "adaboost"]),
    "relevant": (useless, ["svm", "adaboost"]),
    "oblique": (slanting, ["svm", "adaboost"]),
    "clean": (mislabelled, ["svm", "knn:n_neighbors=1"]),
}


def explained(draw: Callable, learners: list[str], draws: int, **options: object) -> list:
    data = {str(seed): draw(np.random.default_rng(seed)) for seed in range(draws)}
    return marginlab.explain(data, learners, **options).datasets


def causes() -> bool:
    met = True
    for step, (draw, learners) in PLANTED.items():
        found = explained(draw, learners, DRAWS)
        leads = Counter(d.causes[0].step if d.causes and d.causes[0].confirmed else "none" for d in found)
        print(f"planted {step}: leads, confirmed, in {leads[step]} of {DRAWS} (target 90%). {dict(leads)}")
        met &= leads[step] >= 0.9 * DRAWS
        for learner in learners if step == "relevant" else ():
            first = [
                set(list(d.importance[learner])[:4]) == {f"column {k}" for k in (1, 2, 3, 4)} for d in found
            ]
            print(f"  the 4 planted columns of 54 lead {learner}'s importances in {sum(first)} of {DRAWS}")
    return met


def null() -> bool:
    met = True
    pairs = {
        "two one-pass perceptrons": [
            f"perceptron:kernel=linear,max_iter=1,random_state={seed}" for seed in (1, 2)
        ],
        "logistic and lda": ["logistic", "lda"],
    }
    for name, learners in pairs.items():
        found = explained(partial(two_clouds, apart=2), learners, NULL_DRAWS, tune=False)
        false = sum(any(cause.confirmed for cause in d.causes) or bool(d.slices) for d in found)
        print(f"no gap, {name}: a cause or a slice is confirmed in {false} of {NULL_DRAWS} (at most 5%)")
        met &= false <= 0.05 * NULL_DRAWS
    return met


def with_slice(rng: np.random.Generator, rows: int = 1000) -> tuple[pd.DataFrame, np.ndarray]:
    """Over the age of 65, a quarter of the rows, the rule for the class is reversed."""
    table = pd.DataFrame(rng.normal(size=(rows, 6)), columns=list("abcdef"))
    table["age"] = rng.integers(21, 81, size=rows)
    return table, (table.a + 0.3 * rng.normal(size=rows) > 0).to_numpy() ^ (table.age > 65).to_numpy()


def slices() -> bool:
    found = explained(with_slice, ["lda", "adaboost:max_depth=3,n_estimators=30"], DRAWS, tune=False, folds=5)
    rules = [d.slices[0].rule if d.slices else "none" for d in found]
    hits = sum(rule in [f"age > {age}" for age in range(63, 68)] for rule in rules)
    print(f"planted slice, age > 65: leads, to within 2 years, in {hits} of {DRAWS}. {dict(Counter(rules))}")
    return hits >= 0.9 * DRAWS


def flips_found(name: str, seed: int) -> list[float]:
    """Flip 5% of the labels. Give the flips' share of as many top suspects: ours, then each of the peer's."""
    from cleanlab.rank import get_label_quality_scores

    data, rng = marginlab.load_dataset(name), np.random.default_rng(seed)
    rows, classes = rng.permutation(len(data.y))[:FLIPPED_ROWS], len(data.classes)
    X, y, flips = data.X[rows], data.y[rows], rng.permutation(len(rows))[: round(FLIPPED * len(rows))]
    y[flips] = (y[flips] + rng.integers(1, classes, size=len(flips))) % classes
    rankings = [[each.line - 1 for each in marginlab.compare((X, y)).datasets[0].suspect_labels]]
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    for peer in (logistic, HistGradientBoostingClassifier()):
        probabilities = cross_val_predict(peer, X, y, cv=10, method="predict_proba")
        rankings.append(np.argsort(get_label_quality_scores(y, probabilities)))
    return [np.isin(ranking[: len(flips)], flips).sum() / len(flips) for ranking in rankings]


def labels() -> bool:
    """Each table is drawn again until it has had 100 flips, since a small one has too few to judge by."""
    shares = []
    print("flips among the top suspects: ours, then cleanlab over logistic regression and gradient boosting")
    for name, draws in {"breast-cancer": 4, "ionosphere": 6, "vehicle": 3, "digits": 2, "spam": 1}.items():
        shares.append(np.mean([flips_found(name, seed) for seed in range(draws)], axis=0))
        print(f"  {name:<14}", *(f"{share:5.1%}" for share in shares[-1]), flush=True)
    ours, *theirs = np.mean(shares, axis=0)
    print(f"  {'mean':<14}", *(f"{share:5.1%}" for share in (ours, *theirs)), "(target 80%, and no less)")
    return bool(ours >= max(0.8, *theirs))


PARTS = {part.__name__: part for part in (causes, null, slices, labels)}


def main(names: list[str] | None = None) -> bool:
    results = [PARTS[name]() for name in names or PARTS]
    return all(results)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
