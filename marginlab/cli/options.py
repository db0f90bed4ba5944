"""Each option once, so that it is the same wherever it applies. None leaves a setting as it was."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from marginlab.engine.experiment import Experiment


def _option(*names: str, metavar: str | None = None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


Data = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="DATA", help="Files, shipped datasets, or an experiment.toml.", show_default=False
    ),
]
Learners = Annotated[
    list[str] | None,
    _option(
        "-l",
        "--learner",
        metavar="LEARNER",
        help="svm, svm:C=2,gamma=2, mine.py, mine.py::Class or package.Class. Repeatable.",
    ),
]

Target = Annotated[
    str | None, _option("--target", metavar="COLUMN", help="The column to predict: name or number.")
]
Test = Annotated[
    str | None, _option("--test", metavar="FILE", help="Test on this file, without cross-validation.")
]
Group = Annotated[
    str | None, _option("--group", metavar="COLUMN", help="Rows with the same value share a fold.")
]
Keep = Annotated[
    list[str] | None, _option("--keep", metavar="COLUMN", help="Use a left-out column. Repeatable.")
]
Drop = Annotated[
    list[str] | None, _option("--drop", metavar="COLUMN", help="Leave a column out. Repeatable.")
]
Sheet = Annotated[
    str | None, _option("--sheet", metavar="SHEET", help="The workbook's sheet: name or number.")
]

Folds = Annotated[
    int | None, _option("--folds", metavar="N", help="Default: 10; fewer on tiny or large data.")
]
Repeats = Annotated[
    int | None, _option("--repeats", metavar="N", help="Repeat cross-validation. Default: 1.")
]
Seed = Annotated[int | None, _option("--seed", metavar="N", help="For splits and learners. Default: 0.")]
NoTune = Annotated[bool, _option("--no-tune", help="Use each learner's own defaults.")]
Scale = Annotated[
    str | None, _option("--scale", metavar="HOW", help="standard (the default), range (-1..1) or none.")
]
Metric = Annotated[
    str | None, _option("--metric", metavar="NAME", help="Tune and judge by error (the default) or balanced.")
]

Jobs = Annotated[int | None, _option("--jobs", metavar="N", help="Jobs at once. Default: all cores.")]
TimeLimit = Annotated[
    float | None, _option("--time-limit", metavar="SECONDS", help="For each job. Default: 600.")
]
MemoryLimit = Annotated[
    float | None, _option("--memory-limit", metavar="GB", help="For each job. Default: 4.")
]
Scheduler = Annotated[
    str | None, _option("--scheduler", metavar="ADDRESS", help="Run the jobs on a Dask cluster.")
]

Json = Annotated[bool, _option("--json", help="Print JSON instead of the report.")]
Details = Annotated[bool, _option("-d", "--details", help="Show the detailed view.")]
Outputs = Annotated[
    list[Path] | None,
    _option(
        "-o",
        "--output",
        metavar="FILE",
        help="Save as .json, .html, .md, .tex, .csv, .png, .svg or .pdf. Repeatable.",
    ),
]


def experiment(options: dict[str, Any]) -> "Experiment":
    """The Experiment that a command's options describe. Options that are no part of one are passed over."""
    from marginlab.cli.console import name_broken_plugins
    from marginlab.engine.experiment import make_experiment

    name_broken_plugins()
    return make_experiment(**options, tune=False if options.get("no_tune") else None)
