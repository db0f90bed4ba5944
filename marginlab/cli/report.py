"""marginlab report"""

from pathlib import Path
from typing import Annotated

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver
from marginlab.errors import InputError


def report(
    file: Annotated[
        Path, typer.Argument(metavar="RUN.json", help="A file saved by compare, explain or bounds with -o.")
    ],
    details: o.Details = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
) -> None:
    """Draw a saved run again, in any format, without refitting."""
    from marginlab.api import Run
    from marginlab.explanation.run import Explanation
    from marginlab.results.runfile import written_by
    from marginlab.studies.bounds import BoundsRun

    command = written_by(file.expanduser())
    if command not in ("compare", "explain", "bounds"):
        raise InputError(
            f"{file} holds only the numbers of `{command}`. To draw them, run that again with -o."
        )
    kind = Explanation if command == "explain" else Run
    run = BoundsRun.load(file) if command == "bounds" else kind.load(file)
    run.check_outputs(outputs or [], run.inputs)
    deliver(run, json, details, outputs)
    raise typer.Exit(0 if run.any_learner_ran else 1)
