"""Registers the votes."""

from collections.abc import Mapping, Sequence
from typing import Any

import marginlab
from marginlab import LearnerSpec

ROUNDS = (10, 25, 50, 100, 200, 400)
DEPTHS = (1, 3, 6, 12)


def adaboost_grid(X: Any, params: Mapping[str, Any]) -> dict[str, Sequence[int]]:
    """Depth is tuned only for our own trees."""
    if params.get("estimator") is not None:
        return {"n_estimators": ROUNDS[:4]}
    return {"max_depth": DEPTHS, "n_estimators": ROUNDS}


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
            lineup=2,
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
            studies={"noise": {"bagging": 3}},
        ),
        LearnerSpec(
            "lpboost",
            "The vote of stumps with the largest margin, by linear programming",
            "marginlab_boosting.lpboost:LPBoost",
            preload="marginlab_boosting.warmup",
        ),
    ]
