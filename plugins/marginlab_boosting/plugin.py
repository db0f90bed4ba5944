"""Registers the votes."""

from collections.abc import Mapping, Sequence
from typing import Any

import marginlab
from marginlab import LearnerSpec

ROUNDS = (10, 25, 50, 100, 200, 400, 800)
DEPTHS = (1, 3, 6, 12)
# Up to this many rows, every tree is grown on all of them.
FEW_ROWS = 250


def adaboost_grid(X: Any, params: Mapping[str, Any]) -> dict[str, Sequence[float]]:
    """List the values to tune over. Samples make tuning several times faster, and about as accurate.

    More rows want more rounds. A short run that wins on the inner folds of large data has won by chance.
    """
    if params.get("estimator") is not None:
        return {"n_estimators": ROUNDS[:4]}
    rows = X.shape[0]
    fewest, most = min(rows / 25, 800), 400 if rows <= 1000 else 800
    grid: dict[str, Sequence[float]] = {
        "max_depth": DEPTHS,
        "n_estimators": [rounds for rounds in ROUNDS if fewest <= rounds <= most],
    }
    nothing_to_tune = grid.keys() <= params.keys()
    return grid if nothing_to_tune or rows <= FEW_ROWS else {"subsample": (0.5,), **grid}


@marginlab.hookimpl
def marginlab_learners() -> list[LearnerSpec]:
    return [
        LearnerSpec(
            "adaboost",
            "AdaBoost over stumps and small trees",
            "marginlab_boosting.adaboost:AdaBoost",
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
            preload="marginlab_boosting.warmup",
            stateless=True,
            studies={"noise": {"bagging": 3}},
        ),
        LearnerSpec(
            "lpboost",
            "The vote of stumps with the largest margin, by linear programming",
            "marginlab_boosting.lpboost:LPBoost",
            max_rows=3000,  # The program's time grows nearly as the cube of the rows.
            preload="marginlab_boosting.warmup",
            stateless=True,
        ),
    ]
