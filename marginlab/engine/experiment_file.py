"""Reading an experiment from a TOML file."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from marginlab.data.options import Reading
from marginlab.errors import InputError
from marginlab.execution.resources import Resources
from marginlab.options import declared, override
from marginlab.plugin.learners import Learner, parse_learner
from marginlab.plugin.registry import installed
from marginlab.settings import Settings


@dataclass(frozen=True)
class Source:
    data: Any
    reading: Reading = field(default_factory=Reading)
    name: str | None = None
    in_folder: bool = False


def _with_options(name: str, own: list[Any], *groups: type, without: Collection[str] = ()) -> Any:
    """Make the type of a TOML table that has these keys, and the options of these dataclasses."""
    shared = [
        (each.name, (spec.kind if each.type is Any else each.type) | None, None)  # type: ignore[operator]
        for group in groups
        for each, spec in declared(group)
        if each.name not in without
    ]
    return msgspec.defstruct(name, [*own, *shared], forbid_unknown_fields=True)


def _given(table: Any) -> dict[str, Any]:
    return {name: value for name, value in msgspec.structs.asdict(table).items() if value is not None}


_DatasetEntry = _with_options("dataset", [("data", str), ("name", str | None, None)], Reading)


class _LearnerEntry(msgspec.Struct, forbid_unknown_fields=True):
    learner: str
    name: str | None = None
    params: dict[str, Any] = msgspec.field(default_factory=dict)
    grid: dict[str, list[Any]] | None = None


def read_experiment(path: Path) -> tuple[list[Source], list[Learner], dict[str, Any]]:
    """Read a file's datasets, its learners, and its other keys. Paths in it are taken from its own folder."""
    own: list[Any] = [
        ("datasets", tuple[str | _DatasetEntry, ...], ()),  # type: ignore[valid-type]
        ("learners", tuple[str | _LearnerEntry, ...], ()),
        *((each.table, dict[str, Any], {}) for each in installed().commands.values() if each.table),
    ]
    of_a_machine = ("jobs", "scheduler", "executor", "cache", "resume")
    shape = _with_options("experiment", own, Settings, Resources, without=of_a_machine)
    try:
        file = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=shape)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}.") from None
    datasets = [_DatasetEntry(each) if isinstance(each, str) else each for each in file.datasets]
    learners = [_LearnerEntry(each) if isinstance(each, str) else each for each in file.learners]
    folder = path.parent
    return (
        [_source(each, folder) for each in datasets],
        [_learner(each, folder) for each in learners],
        _given(file),
    )


def _source(entry: Any, folder: Path) -> Source:
    def locate(name: str) -> Path:
        return folder / os.path.expanduser(name)

    registered = entry.data.partition(":")[0] in installed().datasets and not locate(entry.data).is_file()
    test = locate(entry.test) if entry.test else None
    reading = override(Reading(), _given(entry) | {"test": test})
    if isinstance(reading.target, str) and locate(reading.target).is_file():
        reading = replace(reading, target=str(locate(reading.target)))
    return Source(entry.data if registered else locate(entry.data), reading, entry.name)


def _learner(entry: _LearnerEntry, folder: Path) -> Learner:
    learner = parse_learner(entry.learner, folder, entry.params)
    learner = replace(learner, label=entry.name or learner.label)
    if entry.grid is None:
        return learner
    if not all(entry.grid.values()):
        raise InputError(f"The grid of {learner.label} has a parameter with no values.")
    if both := sorted(entry.grid.keys() & learner.params.keys()):
        raise InputError(f"{learner.label} both sets {both[0]} and has a grid for it. Leave one out.")
    return replace(learner, written="").with_spec(grid=entry.grid, climb=None)
