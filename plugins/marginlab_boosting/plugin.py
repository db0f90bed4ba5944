"""Registers the votes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import marginlab
from marginlab import LearnerSpec

# Up to so many training rows, tuning tries these values. On many rows, deep trees chase the noise unless
# their votes are damped, which no sample that is small enough to tune on would show.
GRIDS: dict[float, dict[str, Sequence[float]]] = {
    1000: {"max_depth": (1, 6), "n_estimators": (25, 250)},
    10_000: {"max_depth": (3, 6, 12), "n_estimators": (400,), "learning_rate": (0.7,)},
    math.inf: {"max_depth": (4, 12), "n_estimators": (400,), "learning_rate": (0.5,)},
}
# On sparse rows a cut sets few rows apart, so a tree is a chain, and takes this many levels to reach most.
CHAIN_DEPTH = 48
# Up to this many rows, every tree is grown on all the rows and columns.
FEW_ROWS = 50


def adaboost_grid(X: Any, params: Mapping[str, Any]) -> dict[str, Sequence[float]]:
    """List the values to tune over. Samples make tuning several times faster, and about as accurate."""
    from scipy.sparse import issparse

    if params.get("estimator") is not None:
        return {"n_estimators": (10, 25, 50, 100)}
    rows, columns = X.shape
    grid = next(values for most, values in GRIDS.items() if rows <= most)
    if issparse(X):
        grid = {**grid, "max_depth": (*grid["max_depth"], CHAIN_DEPTH)}
    if {"max_depth", "n_estimators"} <= params.keys() or params.get("subsample") == 1 or rows <= FEW_ROWS:
        return {name: grid[name] for name in ("max_depth", "n_estimators")}
    colsample = min(max(2.5 / math.sqrt(columns), 0.1), 1.0)
    return {"subsample": (0.5,), "colsample": (round(colsample, 2),), **grid}


@marginlab.hookimpl
def marginlab_learners() -> list[LearnerSpec]:
    return [
        LearnerSpec(
            "adaboost",
            "AdaBoost over stumps and small trees",
            "marginlab_boosting.adaboost:PlainAdaBoost",
            grid=adaboost_grid,
            climb="max_depth",
            preload="marginlab_boosting.warmup",
            stateless=True,
            lineup=2,
            family="marginlab_boosting.family:family",
            studies={
                "rounds": {"adaboost:n_estimators=2000": 1},
                "noise": {"adaboost:max_depth=3": 2},
                "boundary": {"adaboost:max_depth=2": 5},
            },
        ),
        LearnerSpec(
            "bagging",
            "An equal vote of trees, each on a bootstrap sample",
            "marginlab_boosting.bagging:Bagging",
            grid={"min_samples_leaf": (1, 3, 10)},
            preload="marginlab_boosting.warmup_estimators",
            stateless=True,
            studies={"noise": {"bagging": 3}},
        ),
        LearnerSpec(
            "lpboost",
            "The vote of stumps with the largest margin, by linear programming",
            "marginlab_boosting.lpboost:LPBoost",
            max_rows=3000,  # The program's time grows nearly as the cube of the rows.
            preload="marginlab_boosting.warmup_estimators",
            stateless=True,
        ),
    ]
