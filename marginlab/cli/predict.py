"""marginlab predict"""

from typing import Annotated, Any

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver, say
from marginlab.errors import LearnerFault


@o.shared_options(o.Reading, o.Settings, o.Resources)
def predict(
    options: dict[str, Any],
    data: Annotated[str, typer.Argument(metavar="DATA", help="The labelled rows to train on.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A file of rows to label.")],
    learners: o.Learners = None,
    details: o.Details = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
) -> None:
    """Train on DATA, and label the rows of NEW.

    With one -l, that learner is used. Otherwise the learners are compared first, and the best is used.
    -o FILE.csv saves every row's prediction, margins and probabilities.
    """
    experiment = o.experiment([data], learners, options)
    from marginlab.prediction import run_prediction

    try:
        labelling = run_prediction(experiment, new, outputs or [])
    except LearnerFault as fault:
        say(f"Error: {fault}", "red")
        raise typer.Exit(1) from None
    deliver(labelling, json, details, outputs)
