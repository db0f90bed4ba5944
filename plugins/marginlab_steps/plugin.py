"""Registers the steps, each with the cause that it stands for."""

from marginlab import StepSpec, hookimpl

FOREST = "marginlab_steps.preload"


@hookimpl
def marginlab_steps() -> list[StepSpec]:
    return [
        StepSpec(
            "rank",
            "ranks in place of values",
            "marginlab_steps.rank:Rank",
            cause="the features are skewed or have outliers",
            stateless=True,
        ),
        StepSpec(
            "relevant",
            "weak features turned down",
            "marginlab_steps.forest:Relevant",
            cause="many features are of little or no use",
            preload=FOREST,
            stateless=True,
        ),
        StepSpec(
            "oblique",
            "sums of features added",
            "marginlab_steps.projections:Oblique",
            cause="the boundary slants across the features",
            stateless=True,
        ),
        StepSpec(
            "clean",
            "doubtful rows left out",
            "marginlab_steps.forest:Clean",
            cause="the classes overlap, and the rows where they do mislead it",
            cause_if_noisy="some labels are wrong or noisy",
            preload=FOREST,
            stateless=True,
        ),
        StepSpec(
            "pca",
            "principal components in place of features",
            "marginlab_steps.projections:PCA",
            params={"components": 10},
            stateless=True,
        ),
    ]
