"""marginlab inspect"""

from typing import Annotated, Any

import typer

from marginlab.cli import options as o
from marginlab.cli.console import print_json


@o.shared_options(
    o.Reading, o.Settings, without=("folds", "repeats", "tune", "scale", "metric", "positive", "cost")
)
def inspect(
    options: dict[str, Any],
    data: Annotated[list[str], typer.Argument(metavar="DATA", help="Files, folders or shipped datasets.")],
    details: o.Details = False,
    json: o.Json = False,
) -> None:
    """Show what was read, and each column's role."""
    experiment = o.experiment(data, None, options)
    datasets = experiment.load()
    from marginlab.report.inspection import inspect_dataset, inspection_document
    from marginlab.report.terminal import show
    from marginlab.results.runfile import to_json

    inspected = [inspect_dataset(each, experiment.settings) for each in datasets]
    if json:
        print_json(to_json(datasets=inspected, unreadable=experiment.unreadable))
    else:
        show(inspection_document(inspected, experiment.unreadable, details))
