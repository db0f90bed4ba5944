"""Reading a command's arguments and options from the signature of its function."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import click


@dataclass(frozen=True)
class Usage:
    """How a parameter is typed, and its help. An argument has no flags."""

    flags: tuple[str, ...]
    metavar: str | None = None
    help: str = ""
    heading: str | None = None


def option(names: str, metavar: str | None, help: str, heading: str | None = None) -> Usage:
    """Declare an option. With a heading, only --help-all describes it."""
    return Usage(tuple(names.split()), metavar or None, help, heading)


def argument(metavar: str, help: str) -> Usage:
    """Declare an argument."""
    return Usage((), metavar, help, "Arguments")


def read_parameter(parameter: inspect.Parameter) -> tuple[click.Parameter, Usage]:
    """Make click's parameter. With no `Usage`, it is an option if it has a default, and else an argument."""
    name, kind, is_required = parameter.name, parameter.annotation, parameter.default is parameter.empty
    usage = argument(name.upper(), "") if is_required else option(f"--{name.replace('_', '-')}", None, "")
    if get_origin(kind) is Annotated:
        kind, usage = get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        [kind] = set(get_args(kind)) - {NoneType}
    if is_list := get_origin(kind) is list:
        [kind] = get_args(kind)
    how: dict[str, Any] = {"type": kind if kind in (int, float, Path) else None, "required": is_required}
    if is_list:
        how["callback"] = lambda _, __, values: list(values) or None
    if not is_required:
        how["default"] = parameter.default
    if not usage.flags:
        shown = usage.metavar if is_required else f"[{usage.metavar}]"
        metavar = f"{shown}..." if is_list else shown
        return click.Argument([name], nargs=-1 if is_list else 1, metavar=metavar, **how), usage
    if kind is bool:
        how["is_flag"] = True
    return click.Option([*usage.flags, name], multiple=is_list, metavar=usage.metavar, **how), usage
