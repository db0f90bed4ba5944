"""A command's help: the few options that a first run needs, and the rest by name under headings."""

import textwrap
from typing import Any

from typer.core import TyperCommand

_EVERYTHING = "--help-all"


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
