"""marginlab bounds"""

from typing import Annotated, Any

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver

Delta = Annotated[
    float | None,
    typer.Option(
        "--delta",
        metavar="CHANCE",
        help="The chance that a guarantee fails. Default: 0.05.",
        show_default=False,
    ),
]


@o.shared_options(
    o.Reading, o.Settings, o.Resources, without=("folds", "repeats", "metric", "positive", "cost")
)
def bounds(
    options: dict[str, Any],
    data: Annotated[list[str], typer.Argument(metavar="DATA", help="Files, or shipped datasets.")],
    learners: o.Learners = None,
    delta: Delta = None,
    no_set_aside: Annotated[
        bool,
        typer.Option(
            "--no-set-aside", help="Scale and tune on the training rows. Their bounds become estimates."
        ),
    ] = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
) -> None:
    """Show test error beside every bound that applies.

    A fifth of the rows fixes scaling and tuning, half train, and the rest test.
    """
    experiment = o.experiment(data, learners, options)
    from marginlab.studies.bounds import DELTA, BoundsRun, run_bounds

    BoundsRun.check_outputs(outputs or [], experiment.inputs())
    run = run_bounds(experiment, DELTA if delta is None else delta, not no_set_aside)
    deliver(run, json, False, outputs)
    raise typer.Exit(0 if run.any_learner_ran else 1)
