"""The options that commands share, each written once."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from marginlab.data.options import Reading
from marginlab.execution.resources import Resources
from marginlab.options import declared, flag
from marginlab.settings import Settings
from marginlab.storage import reserve

if TYPE_CHECKING:
    from marginlab.evaluation.experiment import Experiment

Command = Callable[..., None]

_HEADINGS: dict[type, str] = {Reading: "Reading the data", Settings: "Method", Resources: "Running"}
_MAIN = {"target", "metric"}


def option(*names: str, help: str, heading: str | None = None, **more: Any) -> Any:
    """Declare a command's own option. With a heading, only --help-all describes it."""
    return typer.Option(*names, help=help, show_default=False, rich_help_panel=heading, **more)


def reserve_outputs(context: typer.Context, paths: list[Path] | None) -> list[Path] | None:
    """Keep other runs from writing these files until the command ends."""
    context.with_resource(reserve(paths or []))
    return paths


Data = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="DATA", help="Files, folders, shipped datasets, or an experiment.toml.", show_default=False
    ),
]
Learners = Annotated[
    list[str] | None,
    option(
        "-l",
        "--learner",
        metavar="LEARNER",
        help="svm, svm:C=2,gamma=2, rank+svm, mine.py or package.Class. Repeatable.",
    ),
]
Json = Annotated[bool, option("--json", help="Print JSON instead of the report.", heading="Output")]
Resume = Annotated[bool, option("--resume", help="Run only what the -o JSON file lacks.", heading="Output")]
Details = Annotated[bool, option("-d", "--details", help="Show the detailed view.")]
Outputs = Annotated[
    list[Path] | None,
    option(
        "-o",
        "--output",
        metavar="FILE",
        help="Save as .json, .html, .md, .tex, .csv, .png, .svg or .pdf. Repeatable.",
        callback=reserve_outputs,
    ),
]


def shared_options(*groups: type, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command the options of these dataclasses. Those that the user sets arrive in its `options`."""
    shared = [
        (group, field, spec)
        for group in groups
        for field, spec in declared(group)
        if field.name not in without
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> None:
            given = {}
            for _, field, spec in shared:
                if (value := arguments.pop(field.name)) is not None:
                    given[field.name] = not field.default if spec.kind is bool else value
            command(options=given, **arguments)

        parameters = [
            each for each in inspect.signature(command).parameters.values() if each.name != "options"
        ]
        for group, field, spec in shared:
            declaration = option(
                flag(field),
                metavar=spec.metavar or None,
                help=spec.help + " Repeatable." * spec.repeatable,
                heading=None if field.name in _MAIN else _HEADINGS[group],
            )
            kind: Any = list[spec.kind] if spec.repeatable else spec.kind  # type: ignore[name-defined]
            annotation = Annotated[kind | None, declaration]
            parameters.append(
                inspect.Parameter(
                    field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                )
            )
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate


def experiment(data: Any, learners: Any, options: dict[str, Any]) -> "Experiment":
    """Make the Experiment that a command's arguments describe."""
    from marginlab.cli.console import name_broken_plugins
    from marginlab.cli.prompt import ask_target
    from marginlab.evaluation.experiment import make_experiment

    name_broken_plugins()
    return replace(make_experiment(data, learners, **options), ask=ask_target)
