"""Registers `svm` and its tuning grid."""

from collections.abc import Mapping
from typing import Any

from marginlab import LearnerSpec, hookimpl

# C weighs a sum over rows, so more rows need less of it. Each further step would also double the time.
COSTS = (0.1, 1, 10, 100, 1000, 10_000)
MOST_C_TIMES_ROWS = 10**7


def grid(X: Any, params: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Return the values to try. Gamma is placed by the spread of the rows, so that they suit any scaling."""
    from marginlab.kernels import gamma_grid, suits_linear_kernel

    if suits_linear_kernel(X, params):
        return {"kernel": ["linear"], "C": [0.01, 0.1, 1, 10, 100]}
    kernel = params.get("kernel", "rbf")
    if kernel == "rbf":
        costs = [C for C in COSTS if C <= 100 or C * X.shape[0] <= MOST_C_TIMES_ROWS]
        return {"C": costs, "gamma": gamma_grid(kernel, X, [0.003, 0.03, 0.1, 0.3, 1, 3, 10])}
    if kernel == "poly":
        return {"C": [0.01, 0.1, 1, 10, 100], "gamma": gamma_grid(kernel, X, [0.1, 0.3, 1, 3]), "coef0": [1]}
    return {"C": [0.001, 0.01, 0.1, 1, 10, 100]}


def max_rows(X: Any, params: Mapping[str, Any]) -> int | None:
    """Return the most rows to train on."""
    from marginlab.kernels import affordable_rows

    return affordable_rows(X, params)


@hookimpl
def marginlab_learners() -> list[LearnerSpec]:
    return [
        LearnerSpec(
            name="svm",
            summary="Support vector machine, with a Gaussian kernel unless told otherwise",
            factory="marginlab_svm.core:SVMCore",
            grid=grid,
            max_rows=max_rows,
            rare_params={"class_weight": "balanced"},
            preload="marginlab_svm.preload",
            stateless=True,
            lineup=1,
            family="marginlab_svm.family:family",
            studies={
                "capacity": {"svm:loss=squared_hinge": 1},
                "noise": {"svm": 1},
                "boundary": {"svm:kernel=poly,degree=2,C=10": 3, "svm:C=10": 4},
                "shatter": {
                    "svm:kernel=linear": 1,
                    "svm:kernel=poly,degree=2,coef0=1": 2,
                    "svm:kernel=rbf": 3,
                },
            },
        )
    ]
