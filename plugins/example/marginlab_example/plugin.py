"""What this package offers. Every marginlab command imports this file, so it imports nothing heavy."""

from collections.abc import Mapping
from typing import Any

from marginlab import CommandSpec, DatasetSpec, LearnerSpec, hookimpl


def grid(X: Any, params: Mapping[str, Any]) -> dict[str, list[float]]:
    """Squared distances grow with the number of features, so the widths follow it."""
    return {"alpha": [0.001, 0.01, 0.1, 1, 10], "gamma": [each / X.shape[1] for each in (0.1, 0.3, 1, 3, 10)]}


@hookimpl
def marginlab_learners() -> list[LearnerSpec]:
    return [
        LearnerSpec(
            name="kernel-ridge",
            summary="Least squares with a Gaussian kernel",
            factory="marginlab_example.ridge:KernelRidge",
            grid=grid,
            preload="marginlab_example.ridge",
        )
    ]


@hookimpl
def marginlab_datasets() -> list[DatasetSpec]:
    return [
        DatasetSpec(
            name="spirals",
            summary="300 x 2, 2 classes: two arms that wind round each other",
            factory="marginlab_example.spirals:spirals",
            params={"rows": 300, "noise": 0.05, "seed": 0},
            source="Generated from a seed",
            credit="A textbook example",
            licence="No third-party data",
        )
    ]


@hookimpl
def marginlab_commands() -> list[CommandSpec]:
    return [
        CommandSpec("fit-times", "Time each learner on one split.", "marginlab_example.fit_times:fit_times")
    ]
