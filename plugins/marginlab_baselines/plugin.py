"""Registers the baseline."""

import marginlab
from marginlab import LearnerSpec


@marginlab.hookimpl
def marginlab_learners() -> list[LearnerSpec]:
    return [
        LearnerSpec(
            "majority",
            "Always the commonest class: the row to beat",
            "marginlab_baselines.majority:Majority",
            preload="marginlab_baselines.majority",
            baseline=True,
        )
    ]
