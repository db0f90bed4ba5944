"""A whole tuned comparison, start-up included, against scikit-learn's nested GridSearchCV.

The peer gets the same outer folds, grids and cores, and the same rule of going deeper only while the inner
error falls. It searches on its default five inner folds. Where it would take most of an hour it runs one
outer fold, and its time is multiplied by the count.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Row, race
from marginlab.plugin.learners import resolve_learner
from marginlab.plugin.models import load_learner
from marginlab_datasets import load


def command(*arguments: str) -> dict[str, Any]:
    line = [sys.executable, "-m", "marginlab", "compare", *arguments, "--json", "--no-cache"]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


def rows() -> Iterator[Row]:
    command("iris", "--no-tune")  # Compiles, if this is a first run.
    for name, boosted_folds in (("ionosphere", 10), ("spam", 1)):
        ((svm_alone, _),) = race(lambda name=name: command(name, "-l", "svm"), repeats=2)
        ((both, run),) = race(lambda name=name: command(name, "-l", "svm", "-l", "adaboost"), repeats=2)
        svm_seconds, svm_errors = _peer(name, "svm", run, 10)
        boost_seconds, boost_errors = _peer(name, "adaboost", run, boosted_folds)
        agree = all(abs(ours - theirs) < 0.02 for ours, theirs in (svm_errors, boost_errors))
        detail = "(errors: svm {:.1%} v {:.1%}, adaboost {:.1%} v {:.1%})".format(*svm_errors, *boost_errors)
        yield Row(f"compare {name}", both, svm_seconds + boost_seconds, "GridSearchCV", 100, agree, detail)
        yield Row(f"compare {name}, svm alone", svm_alone, svm_seconds, "GridSearchCV", 100, agree)


def _peer(name: str, learner: str, run: dict[str, Any], folds: int) -> tuple[float, tuple[float, float]]:
    """The peer's time for ten folds, then our error and its own on the folds that it ran."""
    data, record = load(name), run["record"]["datasets"][0]
    ours = next(each for each in record["learners"] if each["label"] == learner)["folds"]
    wrong, tested = np.zeros(2), 0
    start = time.perf_counter()
    for fold in range(folds):
        test = np.array(record["folds"][0]) == fold
        X, y = data.X[~test], data.y[~test]
        grid = load_learner(resolve_learner(learner)).grid(scale(X))
        model = _search(SVC(), grid, X, y) if learner == "svm" else _climb(grid, X, y)
        wrong += [
            np.sum(each != data.y[test]) for each in (ours[fold]["predictions"], model.predict(data.X[test]))
        ]
        tested += test.sum()
    return (time.perf_counter() - start) * 10 / folds, tuple(wrong / tested)


def _climb(grid: Any, X: np.ndarray, y: np.ndarray) -> GridSearchCV:
    best = None
    for depth in grid["max_depth"]:
        booster = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), random_state=0)
        shared = {name: values for name, values in grid.items() if name in booster.get_params()}
        search = _search(booster, shared, X, y, refit=False)
        if best and search.best_score_ <= best.best_score_:
            break
        best = search
    return best.estimator.set_params(**best.best_params_).fit(X, y)


def _search(model: Any, grid: Any, X: np.ndarray, y: np.ndarray, refit: bool = True) -> GridSearchCV:
    pipeline = Pipeline([("scale", StandardScaler()), ("model", model)])
    named = {f"model__{name}": values for name, values in grid.items()}
    inner = StratifiedKFold(5, shuffle=True, random_state=0)
    return GridSearchCV(pipeline, named, cv=inner, n_jobs=-1, refit=refit).fit(X, y)
