"""What to compare, on what, and how. It comes from options or from one TOML file, an assignment's too."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from marginlab.data.options import Reading, UnclearTarget
from marginlab.errors import InputError, suggest
from marginlab.execution.resources import Resources
from marginlab.options import command_line, declared, flag, override
from marginlab.plugin.files import ENDINGS, LearnerFile
from marginlab.plugin.learners import Learner, resolve_learner, resolve_learners
from marginlab.plugin.naming import parse
from marginlab.plugin.registry import installed, lineup
from marginlab.settings import Settings

if TYPE_CHECKING:
    from marginlab.data.dataset import Dataset

# What a folder of datasets may also hold: hidden and temporary files, documentation and code.
_NOT_DATA = re.compile(r"[.~].*|(readme|licen[cs]e)(\..*)?|.*\.(md|names|toml|py|ipynb)|thumbs\.db", re.I)


@dataclass(frozen=True)
class Source:
    data: Any
    reading: Reading = field(default_factory=Reading)
    name: str | None = None
    in_folder: bool = False


@dataclass(frozen=True)
class Experiment:
    """What to run.

    Attributes:
        assignment: The file's [assignment] table, which only grading reads.
        ask: Gives the target where a dataset leaves it unclear, or raises the error.
        unreadable: After `load`, the message for each file of a folder that could not be read.
        arguments: The data and the options that bear on results, as typed. None if they are Python objects.
        named: The learners that were asked for, likewise.
        typed: Each command that `command` has given, and its form with whole paths.
    """

    sources: list[Source]
    learners: list[Learner]
    settings: Settings
    resources: Resources
    file: Path | None = None
    assignment: dict[str, Any] = field(default_factory=dict)
    ask: Callable[[UnclearTarget], str] | None = None
    unreadable: dict[str, str] = field(default_factory=dict)
    arguments: list[str] | None = None
    named: list[str] | None = None
    typed: dict[str, str] = field(default_factory=dict)

    def command(self, name: str, learners: list[str] | None, *more: str) -> str:
        """Write a command that runs these learners on the same data, or "" if that cannot be typed.

        It goes into reports, which are shared, so an absolute path is cut down to its last part.
        """
        if self.arguments is None or learners is None or not all(learners):
            return ""
        words = [name, *self.arguments, *(word for learner in learners for word in ("-l", learner)), *more]
        shared = command_line(
            "marginlab", *(Path(word).name if os.path.isabs(word) else word for word in words)
        )
        self.typed[shared] = command_line("marginlab", *words)
        return shared

    def load(self) -> list["Dataset"]:
        """Read the datasets. A folder's unreadable file is passed over, unless nothing else can be read."""
        datasets = []
        for source in self.sources:
            try:
                datasets.append(self._read(source))
            except InputError as error:
                if not source.in_folder:
                    raise
                self.unreadable[source.data.name] = str(error)
        if self.unreadable and not datasets:
            raise InputError(f"No file in the folder can be read. {next(iter(self.unreadable.values()))}")
        return datasets

    def _read(self, source: Source) -> "Dataset":
        # Imported late, so that workers start loading their libraries before this process loads pandas.
        from marginlab.data.sources import resolve_dataset

        try:
            data = resolve_dataset(source.data, source.reading, self.settings.seed)
        except UnclearTarget as error:
            if self.ask is None or source.in_folder:
                raise
            reading = replace(source.reading, target=self.ask(error))
            data = resolve_dataset(source.data, reading, self.settings.seed)
        return replace(data, name=source.name) if source.name else data

    def inputs(self) -> list[Path]:
        """List the files that no output may replace."""
        named = [
            self.file,
            *(each for s in self.sources for each in (s.data, s.reading.test, s.reading.target)),
        ]
        files = [each.origin for each in self.learners if isinstance(each.origin, LearnerFile)]
        code = [file.path.parent / name for file in files for name in file.sources]
        return [*(Path(each).expanduser() for each in named if isinstance(each, str | Path)), *code]


def make_experiment(data: Any = None, learners: Any = None, **options: Any) -> Experiment:
    """Gather what a command or a Python call was given into an Experiment.

    `options` are the fields of Reading, Settings and Resources. Those given override an experiment file's.
    `data` is one dataset, a list of them, or a mapping from name to dataset. With a file among them, the
    others replace the file's own.
    """
    known = [each.name for group in (Reading, Settings, Resources) for each, _ in declared(group)]
    for name in options.keys() - known:
        raise InputError(f"There is no option '{name}' here.{suggest(name, known)}")
    given = {name: value for name, value in options.items() if not _unset(value)}
    sources = _sources(data)
    files = [source for source in sources if _is_experiment_file(source.data)]
    if len(files) > 1:
        raise InputError("Give one experiment file at a time.")
    base = read_experiment(Path(files[0].data)) if files else Experiment([], [], Settings(), Resources())
    sources = [source for source in sources if not _is_experiment_file(source.data)] or base.sources
    sources = sources or [Source(name) for name in lineup(installed().datasets.values())]
    sources = [each for source in sources for each in _files_of(source)]
    if not sources:
        raise InputError("No data was given, and no plugin offers any.")
    if "test" in given and len(sources) > 1:
        raise InputError("--test goes with one dataset. To give each its own, write an experiment file.")
    sources = [replace(source, reading=override(source.reading, given)) for source in sources]
    from_file = replace(base.settings, folds=None, repeats=1) if "test" in given else base.settings
    settings = override(from_file, given)
    if (settings.folds or settings.repeats > 1) and any(s.reading.test is not None for s in sources):
        raise InputError("A test file gives one split, so --folds and --repeats do not apply. Leave one out.")
    return Experiment(
        sources,
        resolve_learners(base.learners if _unset(learners) else learners),
        settings,
        override(base.resources, given),
        base.file,
        base.assignment,
        arguments=_typed([*_listed(data), *_flags(given)]),
        named=_typed(_listed(learners)),
    )


def _flags(given: Mapping[str, Any]) -> Iterator[Any]:
    for each, spec in [*declared(Reading), *declared(Settings)]:
        if (value := given.get(each.name)) is not None and spec.kind is not bool:
            yield from (word for item in _listed(value) for word in (flag(each), item))
        elif value not in (None, each.default):
            yield flag(each)


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _typed(words: list[Any]) -> list[str] | None:
    return [*map(str, words)] if all(isinstance(word, str | Path | int | float) for word in words) else None


def _unset(value: Any) -> bool:
    return value is None or (isinstance(value, list | tuple) and not value)


def _sources(data: Any) -> list[Source]:
    if isinstance(data, Mapping):
        return [Source(each, name=str(name)) for name, each in data.items()]
    is_pair = isinstance(data, tuple | list) and len(data) == 2 and _is_labels(data[1])
    if isinstance(data, list | tuple) and not is_pair:
        return [Source(each) for each in data]
    return [] if data is None else [Source(tuple(data) if is_pair else data)]


def _files_of(source: Source) -> list[Source]:
    """Give a source for each file of a folder. A shipped dataset comes before a folder of its name."""
    if not isinstance(source.data, str | Path) or source.data in installed().datasets:
        return [source]
    if not source.data or not os.path.isdir(folder := Path(source.data).expanduser()):
        return [source]
    try:
        files = sorted(
            each for each in folder.iterdir() if each.is_file() and not _NOT_DATA.fullmatch(each.name)
        )
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check its permissions.") from None
    if not files:
        raise InputError(
            f"The folder {folder} holds no data files. Name a file, or the folder that has them."
        )
    return [Source(file, source.reading, in_folder=True) for file in files]


def _is_labels(value: Any) -> bool:
    return isinstance(value, list) or (hasattr(value, "shape") and tuple(value.shape[1:]) in ((), (1,)))


def _is_experiment_file(data: Any) -> bool:
    return isinstance(data, str | Path) and str(data).lower().endswith(".toml")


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


_File = _with_options(
    "experiment",
    [
        ("datasets", tuple[str | _DatasetEntry, ...], ()),  # type: ignore[valid-type]
        ("learners", tuple[str | _LearnerEntry, ...], ()),
        ("assignment", dict[str, Any], {}),
    ],
    Settings,
    Resources,
    without=("jobs", "scheduler", "executor"),  # These belong to a machine, not to an experiment.
)


def read_experiment(path: Path) -> Experiment:
    """Read a TOML file. Paths in it are taken from its own folder."""
    try:
        file = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=_File)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}.") from None
    given = _given(file)
    return Experiment(
        [
            _source(_DatasetEntry(each) if isinstance(each, str) else each, path.parent)
            for each in file.datasets
        ],
        [
            _learner(_LearnerEntry(each) if isinstance(each, str) else each, path.parent)
            for each in file.learners
        ],
        override(Settings(), given),
        override(Resources(), given),
        path,
        file.assignment,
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
    in_file = parse(entry.learner)[0].partition("::")[0].endswith(ENDINGS)
    learner = resolve_learner(os.path.join(folder, entry.learner) if in_file else entry.learner)
    learner = replace(learner, label=entry.name or entry.learner, params={**learner.params, **entry.params})
    if entry.grid is None:
        return learner
    if not all(entry.grid.values()):
        raise InputError(f"The grid of {learner.label} has a parameter with no values.")
    for name in entry.grid.keys() & learner.params.keys():
        raise InputError(f"{learner.label} both sets {name} and has a grid for it. Leave one out.")
    return replace(learner, grid=entry.grid, climb=None)
