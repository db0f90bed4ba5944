"""marginlab report"""

from pathlib import Path
from typing import Annotated

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver


def report(
    file: Annotated[Path, typer.Argument(metavar="RUN.json", help="A file saved by compare -o.")],
    details: o.Details = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
) -> None:
    """Draw a saved run again, in any format, without refitting."""
    from marginlab.api import Run

    run = Run.load(file)
    Run.check_outputs(outputs or [], run.inputs)
    deliver(run, json, details, outputs)
    raise typer.Exit(0 if run.any_learner_ran else 1)
