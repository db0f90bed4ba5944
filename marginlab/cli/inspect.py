"""marginlab inspect"""

from typing import Annotated

import typer

from marginlab.cli import options as o
from marginlab.cli.console import print_json


def inspect(
    data: Annotated[list[str], typer.Argument(metavar="DATA", help="Files or shipped datasets.")],
    target: o.Target = None,
    test: o.Test = None,
    group: o.Group = None,
    keep: o.Keep = None,
    drop: o.Drop = None,
    sheet: o.Sheet = None,
    seed: o.Seed = None,
    details: o.Details = False,
    json: o.Json = False,
) -> None:
    """Show what was read, and each column's role."""
    datasets = o.experiment(locals()).load()
    from marginlab.engine.runfile import to_json
    from marginlab.report.inspection import inspect_dataset, inspection_document
    from marginlab.report.terminal import show

    inspected = [inspect_dataset(each) for each in datasets]
    if json:
        print_json(to_json(datasets=inspected))
    else:
        show(inspection_document(inspected, details))
