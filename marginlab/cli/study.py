"""marginlab study"""

from typing import Annotated, Any

import typer

from marginlab.cli import options as o
from marginlab.cli.bounds import Delta
from marginlab.cli.console import deliver, name_broken_plugins
from marginlab.report.document import Document, Table, Text
from marginlab.studies.catalogue import STUDIES, plan_study, run_study


def _own(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


@o.shared_options(
    o.Reading, o.Settings, o.Resources, without=("folds", "repeats", "metric", "positive", "cost", "tune")
)
def study(
    options: dict[str, Any],
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help=f"{', '.join(STUDIES)}.", show_default=False)
    ] = None,
    data: Annotated[
        str | None, typer.Argument(metavar="DATA", help="A file, or a shipped dataset.", show_default=False)
    ] = None,
    learners: o.Learners = None,
    sweep: Annotated[str | None, _own("--sweep", "NAME[=VALUES]", "capacity: C, or C=0.1,1,10.")] = None,
    delta: Delta = None,
    feature: Annotated[
        list[str] | None, _own("--feature", "COLUMN", "boundary: an axis. Give it twice.")
    ] = None,
    product: Annotated[
        bool | None, _own("--product", None, "boundary: also give the first learner the features' product.")
    ] = None,
    points: Annotated[int | None, _own("--points", "N", "shatter: how many points. Default: 10.")] = None,
    dimensions: Annotated[
        int | None, _own("--dimensions", "N", "shatter: for random points. Default: 2.")
    ] = None,
    point: Annotated[
        list[str] | None, _own("--point", "X,Y", "shatter: a point of your own. Repeatable.")
    ] = None,
    folds: Annotated[int | None, _own("--folds", "N", "rounds and noise. Default: 5.")] = None,
    tune: Annotated[bool, _own("--tune/--no-tune", None, "Tune at every step. Default: no.")] = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
) -> None:
    """Run an experiment that shows one idea. With no name, list them."""
    options |= {"sweep": sweep, "delta": delta, "feature": feature, "product": product, "points": points}
    options |= {"dimensions": dimensions, "point": point, "folds": folds, "tune": tune}
    if name is None:
        return _list_studies()
    name_broken_plugins()
    experiment, own = plan_study(name, data, learners, options)
    from marginlab.report.outputs import Reportable

    Reportable.check_outputs(outputs or [], experiment.inputs())
    findings = run_study(name, experiment, own)
    deliver(findings, json, False, outputs if findings.any_learner_ran else None)
    raise typer.Exit(0 if findings.any_learner_ran else 1)


def _list_studies() -> None:
    from marginlab.report.terminal import show

    rows = [[name, each.summary, each.data or "random points"] for name, each in STUDIES.items()]
    table = Table(["study", "shows", "default data"], "lll", rows)
    show(Document("Studies", [table, Text("Run one with: marginlab study NAME [DATA]", "faint")]))
