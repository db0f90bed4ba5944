"""Registers `perceptron` and its tuning grid."""

from collections.abc import Mapping
from typing import Any

from marginlab import LearnerSpec, hookimpl


def grid(X: Any, params: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Return the values to try. Gamma is placed by the spread of the rows, so that they suit any scaling."""
    from marginlab.kernels import gamma_grid, suits_linear_kernel

    if suits_linear_kernel(X, params):
        return {"kernel": ["linear"]}
    kernel = params.get("kernel", "rbf")
    if kernel == "rbf":
        return {"gamma": gamma_grid(kernel, X, [0.03, 0.1, 0.3, 1, 3, 10])}
    if kernel == "poly":
        return {"gamma": gamma_grid(kernel, X, [0.1, 0.3, 1, 3]), "coef0": [1]}
    return {}


def max_rows(X: Any, params: Mapping[str, Any]) -> int | None:
    """Return the most rows to train on."""
    from marginlab.kernels import affordable_rows

    return affordable_rows(X, params)


@hookimpl
def marginlab_learners() -> list[LearnerSpec]:
    return [
        LearnerSpec(
            name="perceptron",
            summary="Dual perceptron, averaged, with a Gaussian kernel unless told otherwise",
            factory="marginlab_perceptron.core:PerceptronCore",
            params={"average": True},
            grid=grid,
            max_rows=max_rows,
            preload="marginlab_perceptron.preload",
            stateless=True,
            lineup=3,
            family="marginlab_perceptron.family:family",
            studies={"boundary": {"perceptron:kernel=linear": 1, "perceptron:kernel=poly,degree=2": 2}},
        )
    ]
