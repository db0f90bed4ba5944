"""Making a command of a function, with the options that commands share. Public, for any plugin."""

import functools
import inspect
import sys
import types
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Annotated, Any

import click

from marginlab.cli.console import name_broken_plugins, say
from marginlab.cli.parameters import argument as argument
from marginlab.cli.parameters import option as option
from marginlab.cli.prompt import ask_target
from marginlab.data.options import Reading
from marginlab.engine.history import is_new
from marginlab.execution.launch import end_unused_servers, start_server_early
from marginlab.execution.resources import DEFAULT_EXECUTOR, Resources
from marginlab.options import declared, flag
from marginlab.report.outputs import NotSaved, Reportable
from marginlab.settings import Settings
from marginlab.words import listed

SHARED = Reading, Settings, Resources
_HEADINGS: dict[type, str] = {Reading: "Reading the data", Settings: "Method", Resources: "Running"}
_MAIN = {"target", "metric"}


Data = Annotated[
    list[str] | None, argument("DATA", "Files, folders, shipped datasets, or an experiment.toml.")
]
Learners = Annotated[
    list[str] | None,
    option(
        "-l --learner", "LEARNER", "svm, svm:C=2,gamma=2, rank+svm, mine.py or package.Class. Repeatable."
    ),
]


def command(
    *groups: type, without: Collection[str] = (), endings: Collection[str] = Reportable.endings
) -> Callable[[Callable[..., Reportable]], Callable[..., None]]:
    """Make a command of a function that saves and returns a result, which is then shown.

    The function's first parameter, `options`, gets the keywords for `make_experiment`: `output`, `ask`, and
    the options that the user set. Its other parameters are read as any command's are.

    Args:
        groups: Dataclasses whose options it takes, but for those in `without`.
        endings: The formats that its help names.
    """
    fields = [(group, *each) for group in groups for each in declared(group) if each[0].name not in without]

    def parameters() -> Iterator[tuple[str, Any, Any]]:
        yield "details", bool, option("-d --details", None, "Show the detailed view.")
        yield "json", bool, option("--json", None, "Print JSON instead of the report.", "Output")
        formats = listed(endings, len(endings), "or")
        yield "output", list[Path], option("-o --output", "FILE", f"Save as {formats}. Repeatable.")
        for group, field, spec in fields:
            kind = types.GenericAlias(list, spec.kind) if spec.repeatable else spec.kind
            help = f"{spec.help} Repeatable." if spec.repeatable else spec.help
            heading = None if field.name in _MAIN else _HEADINGS.get(group)
            yield field.name, kind, option(flag(field), spec.metavar, help, heading)

    def decorate(function: Callable[..., Reportable]) -> Callable[..., None]:
        @functools.wraps(function)
        def run(details: bool, json: bool, output: list[Path] | None, **arguments: Any) -> None:
            options = {"output": output or [], "ask": ask_target}
            for _, field, spec in fields:
                if (value := arguments.pop(field.name)) is not None:
                    options[field.name] = not field.default if spec.kind is bool else value
            if Resources in groups:
                _get_ahead(options)
            name_broken_plugins()
            _deliver(functools.partial(function, options, **arguments), output or [], json, details)

        own = list(inspect.signature(function, eval_str=True).parameters.values())[1:]
        own += [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, how]
            )
            for name, kind, how in parameters()
        ]
        run.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        return run

    return decorate


def _get_ahead(options: dict[str, Any]) -> None:
    """Start the fork server before the libraries are imported here, unless the cache may have every job."""
    is_cached = options.get("cache", True)
    forks = options.get("executor", DEFAULT_EXECUTOR) == "fork" == DEFAULT_EXECUTOR
    if forks and "scheduler" not in options and (not is_cached or is_new(sys.argv[1:])):
        start_server_early(is_cached)
        click.get_current_context().call_on_close(end_unused_servers)


def _deliver(make: Callable[[], Reportable], outputs: list[Path], json: bool, details: bool) -> None:
    """Show a result and exit. It is saved first, so neither a closed pipe nor a failed write loses it."""
    problem = None
    try:
        result = make()
    except NotSaved as error:
        result, outputs, problem = error.result, error.written, error
    if json:
        sys.stdout.buffer.write(result.to_json().encode())  # As UTF-8, whatever the console's encoding.
    else:
        result.show(bool(details))
    for path in outputs:
        say(f"Wrote {path}", "dim")
    if problem:
        say(f"Error: {problem}", "red")
    sys.exit(1 if not result.succeeded else 2 if problem else 0)
