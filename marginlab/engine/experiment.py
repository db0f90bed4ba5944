"""What to compare, on what, and how. It comes from options or from one TOML file, an assignment's too."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from marginlab.data.options import Reading
from marginlab.engine.settings import Metric, Protocol, Resources, Scale
from marginlab.errors import InputError
from marginlab.plugin.files import LearnerFile
from marginlab.plugin.learners import Learner, resolve_learner, resolve_learners
from marginlab.plugin.naming import parse
from marginlab.plugin.registry import installed, lineup

if TYPE_CHECKING:
    from marginlab.data.dataset import Dataset


@dataclass(frozen=True)
class Source:
    data: Any
    reading: Reading = field(default_factory=Reading)
    name: str | None = None


@dataclass(frozen=True)
class Experiment:
    """`assignment` is the file's [assignment] table, which only grading reads."""

    sources: list[Source]
    learners: list[Learner]
    protocol: Protocol
    resources: Resources
    file: Path | None = None
    assignment: dict[str, Any] = field(default_factory=dict)

    def load(self) -> list["Dataset"]:
        # Imported late, so that workers start loading their libraries before this process loads pandas.
        from marginlab.plugin.sources import resolve_dataset

        datasets = []
        for source in self.sources:
            data = resolve_dataset(source.data, source.reading, self.protocol.seed)
            datasets.append(replace(data, name=source.name) if source.name else data)
        return datasets

    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        named = [self.file, *(each for s in self.sources for each in (s.data, s.reading.test))]
        files = [each.origin for each in self.learners if isinstance(each.origin, LearnerFile)]
        code = [file.path.parent / name for file in files for name in file.sources]
        return [*(Path(each).expanduser() for each in named if isinstance(each, str | Path)), *code]


def make_experiment(data: Any = None, learners: Any = None, **options: Any) -> Experiment:
    """`options` are the fields of Reading, Protocol and Resources. Those given override an experiment file's.

    `data` is one dataset, a list of them, or a mapping from name to dataset. With a file among them, the
    others replace the file's own.
    """
    given = {name: value for name, value in options.items() if not _unset(value)}
    sources = _sources(data)
    files = [source for source in sources if _is_experiment_file(source.data)]
    if len(files) > 1:
        raise InputError("Give one experiment file at a time.")
    base = read_experiment(Path(files[0].data)) if files else Experiment([], [], Protocol(), Resources())
    sources = [source for source in sources if not _is_experiment_file(source.data)] or base.sources
    sources = sources or [Source(name) for name in lineup(installed().datasets.values())]
    if not sources:
        raise InputError("No data was given, and no plugin offers any.")
    if "test" in given and len(sources) > 1:
        raise InputError("--test goes with one dataset. To give each its own, write an experiment file.")
    sources = [replace(source, reading=_override(source.reading, given)) for source in sources]
    from_file = replace(base.protocol, folds=None, repeats=1) if "test" in given else base.protocol
    protocol = _override(from_file, given)
    if (protocol.folds or protocol.repeats > 1) and any(s.reading.test is not None for s in sources):
        raise InputError("A test file gives one split, so --folds and --repeats do not apply. Leave one out.")
    learners = resolve_learners(base.learners if _unset(learners) else learners)
    return Experiment(
        sources, learners, protocol, _override(base.resources, given), base.file, base.assignment
    )


def _unset(value: Any) -> bool:
    return value is None or (isinstance(value, list | tuple) and not value)


def _override(settings: Any, given: Mapping[str, Any]) -> Any:
    changes = {each.name: given[each.name] for each in fields(settings) if each.name in given}
    for name in changes.keys() & {"keep", "drop"}:
        changes[name] = (changes[name],) if isinstance(changes[name], str | int) else tuple(changes[name])
    return replace(settings, **changes)


def _sources(data: Any) -> list[Source]:
    if isinstance(data, Mapping):
        return [Source(each, name=str(name)) for name, each in data.items()]
    is_pair = isinstance(data, tuple | list) and len(data) == 2 and _is_labels(data[1])
    if isinstance(data, list | tuple) and not is_pair:
        return [Source(each) for each in data]
    return [] if data is None else [Source(tuple(data) if is_pair else data)]


def _is_labels(value: Any) -> bool:
    return isinstance(value, list) or (hasattr(value, "shape") and tuple(value.shape[1:]) in ((), (1,)))


def _is_experiment_file(data: Any) -> bool:
    return isinstance(data, str | Path) and str(data).lower().endswith(".toml")


class _DatasetEntry(msgspec.Struct, forbid_unknown_fields=True):
    data: str
    name: str | None = None
    test: str | None = None
    target: str | int | None = None
    group: str | int | None = None
    keep: tuple[str | int, ...] = ()
    drop: tuple[str | int, ...] = ()
    sheet: str | int | None = None


class _LearnerEntry(msgspec.Struct, forbid_unknown_fields=True):
    learner: str
    name: str | None = None
    params: dict[str, Any] = msgspec.field(default_factory=dict)
    grid: dict[str, list[Any]] | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    datasets: tuple[str | _DatasetEntry, ...] = ()
    learners: tuple[str | _LearnerEntry, ...] = ()
    folds: int | None = None
    repeats: int | None = None
    seed: int | None = None
    tune: bool | None = None
    scale: Scale | None = None
    metric: Metric | None = None
    time_limit: float | None = None
    memory_limit: float | None = None
    assignment: dict[str, Any] = msgspec.field(default_factory=dict)


def read_experiment(path: Path) -> Experiment:
    """Paths in the file are taken from its own folder."""
    try:
        file = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=_File)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}.") from None
    given = {name: value for name, value in msgspec.structs.asdict(file).items() if value is not None}
    return Experiment(
        [
            _source(_DatasetEntry(each) if isinstance(each, str) else each, path.parent)
            for each in file.datasets
        ],
        [
            _learner(_LearnerEntry(each) if isinstance(each, str) else each, path.parent)
            for each in file.learners
        ],
        _override(Protocol(), given),
        _override(Resources(), given),
        path,
        file.assignment,
    )


def _source(entry: _DatasetEntry, folder: Path) -> Source:
    def locate(name: str) -> Path:
        return folder / os.path.expanduser(name)

    registered = entry.data.partition(":")[0] in installed().datasets and not locate(entry.data).is_file()
    test = locate(entry.test) if entry.test else None
    reading = Reading(entry.target, test, entry.group, entry.keep, entry.drop, entry.sheet)
    return Source(entry.data if registered else locate(entry.data), reading, entry.name)


def _learner(entry: _LearnerEntry, folder: Path) -> Learner:
    in_file = parse(entry.learner)[0].partition("::")[0].endswith(".py")
    learner = resolve_learner(os.path.join(folder, entry.learner) if in_file else entry.learner)
    learner = replace(learner, label=entry.name or entry.learner, params={**learner.params, **entry.params})
    if entry.grid is None:
        return learner
    if not all(entry.grid.values()):
        raise InputError(f"The grid of {learner.label} has a parameter with no values.")
    for name in entry.grid.keys() & learner.params.keys():
        raise InputError(f"{learner.label} both sets {name} and has a grid for it. Leave one out.")
    return replace(learner, grid=entry.grid, climb=None)
