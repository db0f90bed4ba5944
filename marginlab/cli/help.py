"""Finding the commands, and their help: the few options that a first run needs, and the rest by name."""

import inspect
import signal
import sys
import textwrap
from collections.abc import Callable
from typing import Any

import click

from marginlab.cli.console import name_broken_plugins
from marginlab.cli.parameters import read_parameter
from marginlab.errors import InputError, describe, suggest
from marginlab.lazy import resolve
from marginlab.plugin.registry import installed

_EVERYTHING = "--help-all"
_GROUPS = ("Everyday", "Results and listings", "Writing learners")


class Commands(click.Group):
    """The plugins' commands, listed in groups from their specs alone."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(installed().commands)

    def get_command(self, ctx: Any, name: str) -> Any:
        specs = installed().commands
        if name not in specs:
            name_broken_plugins()
            hint = suggest(name, specs) or " `marginlab --help` lists them."
            raise InputError(f"There is no command '{name}'.{hint}")
        try:
            return Command(name, resolve(specs[name].factory))
        except Exception as error:
            raise InputError(f"The command {name} failed to load: {describe(error)}") from error

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        specs = installed().commands.values()
        for group in dict.fromkeys([*_GROUPS, *(spec.group for spec in specs)]):
            if rows := [(spec.name.ljust(11), spec.summary) for spec in specs if spec.group == group]:
                with formatter.section(group):
                    formatter.write_dl(rows)


class Command(click.Command):
    """A function as a command. It describes an option that has a heading only for --help-all."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        signature = inspect.signature(function, eval_str=True)
        self.usages = dict(map(read_parameter, signature.parameters.values()))
        super().__init__(name, callback=function, params=list(self.usages), help=inspect.getdoc(function))

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[_EVERYTHING] = _EVERYTHING in args
        return super().parse_args(ctx, ["--help"] if _EVERYTHING in args else args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter, usage in self.usages.items():
            record = parameter.get_help_record(ctx) if usage.flags else None
            name = record[0] if record else str(usage.metavar)
            sections.setdefault(usage.heading or "Options", []).append((name, usage.help))
        brief = [] if ctx.meta.get(_EVERYTHING) else list(sections)[2:]
        for heading, records in sections.items():
            if records and heading not in brief:
                with formatter.section(heading):
                    formatter.write_dl(records)
        if brief:
            with formatter.section(f"More options, which {_EVERYTHING} describes"):
                width = formatter.width - max(map(len, brief)) - 6
                formatter.write_dl(
                    [row for heading in brief for row in _rows(heading, sections[heading], width)]
                )


def _rows(heading: str, records: list[tuple[str, str]], width: int) -> list[tuple[str, str]]:
    """List options by their long names, in lines that never break at a hyphen."""
    names = " ".join(next(word for word in name.split() if word.startswith("--")) for name, _ in records)
    lines = textwrap.wrap(names, width, break_on_hyphens=False)
    return [("" if at else heading, line) for at, line in enumerate(lines)]
