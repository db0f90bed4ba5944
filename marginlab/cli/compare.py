"""marginlab compare"""

from typing import Annotated

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver, say


def compare(
    data: o.Data = None,
    learners: o.Learners = None,
    target: o.Target = None,
    test: o.Test = None,
    group: o.Group = None,
    keep: o.Keep = None,
    drop: o.Drop = None,
    sheet: o.Sheet = None,
    folds: o.Folds = None,
    repeats: o.Repeats = None,
    seed: o.Seed = None,
    no_tune: o.NoTune = False,
    scale: o.Scale = None,
    metric: o.Metric = None,
    jobs: o.Jobs = None,
    time_limit: o.TimeLimit = None,
    memory_limit: o.MemoryLimit = None,
    scheduler: o.Scheduler = None,
    details: o.Details = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
    resume: Annotated[bool, typer.Option("--resume", help="Run only what the -o JSON file lacks.")] = False,
) -> None:
    """Compare learners on your data, or on a few shipped sets.

    An output called NAME.rows.csv gets each row's prediction and margin.
    """
    experiment = o.experiment(locals())
    from marginlab.api import run_experiment

    try:
        run = run_experiment(experiment, outputs or [], resume)
    except KeyboardInterrupt:
        saved = any(path.suffix.lower() == ".json" and path.exists() for path in outputs or [])
        say("Stopped. Add --resume to carry on." if saved else "Stopped.")
        raise
    deliver(run, json, details, outputs)
    raise typer.Exit(0 if run.any_learner_ran else 1)
