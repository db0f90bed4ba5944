"""Declaring an option once, as a dataclass field that the command line, Python and experiment files share."""

import inspect
import os
import shlex
import subprocess
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, TypeVar

from marginlab.errors import InputError

Group = TypeVar("Group")
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """How a field is written on the command line. A `bool` that is on by default is written --no-NAME."""

    metavar: str
    help: str
    kind: type
    repeatable: bool


def option(default: Any, metavar: str, help: str, kind: type = str) -> Any:
    """Declare a field that users can set. If its default is a tuple, the option is repeatable."""
    return field(default=default, metadata={Option: Option(metavar, help, kind, isinstance(default, tuple))})


def declared(group: Any) -> list[tuple[Field[Any], Option]]:
    """List the fields of a dataclass that are options."""
    return [(each, each.metadata[Option]) for each in fields(group) if Option in each.metadata]


def flag(each: Field[Any]) -> str:
    """Write an option's name as on the command line."""
    return f"--{'no-' if each.default is True else ''}{each.name.replace('_', '-')}"


def override(group: Group, given: Mapping[str, Any]) -> Group:
    """Copy a dataclass with those of the given options that are its own."""
    changes = {}
    for each, spec in declared(group):
        if each.name in given:
            value = given[each.name]
            is_single = not isinstance(value, list | tuple | set | range) and not hasattr(value, "tolist")
            changes[each.name] = value if not spec.repeatable else (value,) if is_single else tuple(value)
    return replace(group, **changes)  # type: ignore[type-var]


def require(holds: bool, message: str) -> None:
    """Raise InputError unless an option's value is usable."""
    if not holds:
        raise InputError(message)


def command_line(*words: str) -> str:
    """Join words as the user's shell would have them typed. Windows' cmd takes only double quotes."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def keywords(*groups: type, without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Show these dataclasses' options, and `output`, in a function's signature, in place of `**options`."""

    def decorate(function: Function) -> Function:
        signature, kind = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        defaults = {"output": ()} | {
            each.name: each.default for group in groups for each, _ in declared(group)
        }
        shown = [name for name in defaults if name not in (*without, *signature.parameters)]
        more = [inspect.Parameter(name, kind, default=defaults[name]) for name in shown]
        function.__signature__ = signature.replace(parameters=[*own, *more])  # type: ignore[attr-defined]
        return function

    return decorate
