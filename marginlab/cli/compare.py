"""marginlab compare"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver, say

if TYPE_CHECKING:
    from marginlab.api import Run


@o.shared_options(o.Reading, o.Settings, o.Resources)
def compare(
    options: dict[str, Any],
    data: o.Data = None,
    learners: o.Learners = None,
    details: o.Details = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
    resume: o.Resume = False,
) -> None:
    """Compare learners on your data, or on a few shipped sets.

    An output called NAME.rows.csv gets each row's prediction and margin.
    """
    experiment = o.experiment(data, learners, options)
    from marginlab.api import run_experiment

    run_and_deliver(partial(run_experiment, experiment), resume, json, details, outputs)


def run_and_deliver(
    carry_out: "Callable[[Sequence[Path], bool], Run]",
    resume: bool,
    json: bool,
    details: bool,
    outputs: Sequence[Path] | None,
) -> None:
    """Carry out a run that can be resumed, show and save it, and exit."""
    try:
        run = carry_out(outputs or [], resume)
    except KeyboardInterrupt:
        saved = any(path.suffix.lower() == ".json" and path.exists() for path in outputs or [])
        say("Stopped. Add --resume to carry on." if saved else "Stopped.")
        raise
    deliver(run, json, details, outputs)
    raise typer.Exit(0 if run.any_learner_ran else 1)
