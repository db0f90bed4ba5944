"""marginlab compare"""

from typing import Annotated, Any

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver, say


@o.shared_options(o.Reading, o.Settings, o.Resources)
def compare(
    options: dict[str, Any],
    data: o.Data = None,
    learners: o.Learners = None,
    details: o.Details = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
    resume: Annotated[bool, typer.Option("--resume", help="Run only what the -o JSON file lacks.")] = False,
) -> None:
    """Compare learners on your data, or on a few shipped sets.

    An output called NAME.rows.csv gets each row's prediction and margin.
    """
    experiment = o.experiment(data, learners, options)
    from marginlab.api import run_experiment

    try:
        run = run_experiment(experiment, outputs or [], resume)
    except KeyboardInterrupt:
        saved = any(path.suffix.lower() == ".json" and path.exists() for path in outputs or [])
        say("Stopped. Add --resume to carry on." if saved else "Stopped.")
        raise
    deliver(run, json, details, outputs)
    raise typer.Exit(0 if run.any_learner_ran else 1)
