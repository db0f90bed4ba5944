"""Finding the commands, and their help: the few options that a first run needs, and the rest by name."""

import textwrap
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from marginlab.cli.console import name_broken_plugins
from marginlab.errors import InputError, describe, suggest
from marginlab.lazy import resolve
from marginlab.plugin.registry import installed

_EVERYTHING = "--help-all"
SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}
_GROUPS = ("Everyday", "Results and listings", "Writing learners")


class Commands(TyperGroup):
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
            single = typer.Typer(**SETTINGS)
            single.command(name, cls=Command)(resolve(specs[name].factory))
            return typer.main.get_command(single)
        except Exception as error:
            raise InputError(f"The command {name} failed to load: {describe(error)}") from error

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        specs = installed().commands.values()
        for group in dict.fromkeys([*_GROUPS, *(spec.group for spec in specs)]):
            if rows := [(spec.name.ljust(11), spec.summary) for spec in specs if spec.group == group]:
                with formatter.section(group):
                    formatter.write_dl(rows)


class Command(TyperCommand):
    """Describes an option that has a heading only for --help-all."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[_EVERYTHING] = _EVERYTHING in args
        return super().parse_args(ctx, ["--help"] if _EVERYTHING in args else args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.params:
            if record := parameter.get_help_record(ctx):
                is_argument = parameter.param_type_name == "argument"
                heading = (
                    "Arguments" if is_argument else getattr(parameter, "rich_help_panel", None) or "Options"
                )
                name = record[0].split()[0] if is_argument else record[0]
                sections.setdefault(heading, []).append((name, record[1].removesuffix("[required]").strip()))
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
