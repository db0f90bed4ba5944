"""marginlab compare"""

from collections.abc import Callable, Sequence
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

    def carry_out(paths: Sequence[Path], resume: bool) -> "Run":
        from marginlab.execution.pool import open_pool
        from marginlab.plugin.learners import modules_to_preload

        # The workers take longest to load their libraries, so they start before this process loads its own.
        with open_pool(experiment.resources, modules_to_preload(experiment.learners)) as pool:
            from marginlab.api import run_experiment

            return run_experiment(experiment, paths, resume, pool)

    run_and_deliver(carry_out, resume, json, details, outputs)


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
