"""What to compare, on what, and how. It comes from options, or from one TOML file."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from marginlab.data.dataset import Dataset
from marginlab.data.options import Reading, UnclearTarget
from marginlab.data.sources import resolve_dataset
from marginlab.engine.experiment_file import Source, read_experiment
from marginlab.errors import InputError, suggest
from marginlab.execution.resources import Resources
from marginlab.options import command_line, declared, flag, override
from marginlab.plugin.learners import Learner, resolve_learners
from marginlab.plugin.registry import installed, lineup
from marginlab.settings import Settings
from marginlab.words import distinct_names

# What a folder of datasets may also hold: hidden and temporary files, documentation and code.
_NOT_DATA = re.compile(r"[.~].*|(readme|licen[cs]e)(\..*)?|.*\.(md|names|toml|py|ipynb)|thumbs\.db", re.I)


@dataclass(frozen=True)
class Experiment:
    """What to run.

    Attributes:
        tables: The file's keys, among which a command finds its own table.
        ask: Gives the target where a dataset leaves it unclear, or raises the error.
        arguments: The data and the options that bear on results, as typed. None if they are Python objects.
        named: The learners that were asked for, likewise.
        typed: Each command that `command` has given, and its form with whole paths.
    """

    sources: list[Source]
    learners: list[Learner]
    settings: Settings
    resources: Resources
    file: Path | None = None
    tables: dict[str, Any] = field(default_factory=dict)
    outputs: Sequence[Path] = ()
    ask: Callable[[UnclearTarget], str] | None = None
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

    def load(self) -> tuple[list[Dataset], dict[str, str]]:
        """Read the datasets, and say why any file of a folder was passed over. At least one must be read."""
        datasets, unreadable = [], {}
        for source in self.sources:
            try:
                datasets.append(self._read(source))
            except InputError as error:
                if not source.in_folder:
                    raise
                unreadable[source.data.name] = str(error)
        if unreadable and not datasets:
            raise InputError(f"No file in the folder can be read. {next(iter(unreadable.values()))}")
        names = distinct_names(data.name for data in datasets)
        return [replace(data, name=name) for data, name in zip(datasets, names, strict=True)], unreadable

    def _read(self, source: Source) -> Dataset:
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
            *(each.spec.factory for each in self.learners if each.outside),
            *(each for s in self.sources for each in (s.data, s.reading.test, s.reading.target)),
        ]
        files = [each.file for each in self.learners if each.file]
        code = [file.path.parent / name for file in files for name in file.sources]
        return [*(Path(each).expanduser() for each in named if isinstance(each, str | Path)), *code]


def make_experiment(
    data: Any = None,
    learners: Any = None,
    *,
    output: str | Path | Sequence[str | Path] = (),
    ask: Callable[[UnclearTarget], str] | None = None,
    without: Collection[str] = (),
    **options: Any,
) -> Experiment:
    """Gather what a command or a Python call was given into an Experiment.

    Args:
        data: One dataset, a list of them, or a mapping from name to dataset. With an experiment file among
            them, the others replace the file's own.
        without: The options that mean nothing to this command.
        options: The fields of Reading, Settings and Resources. They override an experiment file's.
    """
    known = {each.name for group in (Reading, Settings, Resources) for each, _ in declared(group)} - {
        *without
    }
    if unknown := sorted(options.keys() - known):
        raise InputError(f"There is no option '{unknown[0]}' here.{suggest(unknown[0], known)}")
    given = {name: value for name, value in options.items() if not _unset(value)}
    sources = _sources(data)
    files = [Path(source.data) for source in sources if _is_experiment_file(source.data)]
    if len(files) > 1:
        raise InputError("Give one experiment file at a time.")
    its_sources, its_learners, keys = read_experiment(files[0]) if files else ([], [], {})
    sources = [source for source in sources if not _is_experiment_file(source.data)] or its_sources
    sources = sources or [Source(name) for name in lineup(installed().datasets.values())]
    sources = [each for source in sources for each in _files_of(source)]
    if not sources:
        raise InputError("No data was given, and no plugin offers any.")
    if "test" in given and len(sources) > 1:
        raise InputError("--test goes with one dataset. To give each its own, write an experiment file.")
    sources = [replace(source, reading=override(source.reading, given)) for source in sources]
    settings = override(Settings(), keys | ({"folds": None, "repeats": 1} if "test" in given else {}) | given)
    if (settings.folds or settings.repeats > 1) and any(s.reading.test is not None for s in sources):
        raise InputError("A test file gives one split, so --folds and --repeats do not apply. Leave one out.")
    return Experiment(
        sources,
        resolve_learners(its_learners if _unset(learners) else learners),
        settings,
        override(Resources(), keys | given),
        files[0] if files else None,
        keys,
        [Path(path).expanduser() for path in _listed(output)],
        ask,
        _typed([*_listed(data), *_flags(given)]),
        _typed(_listed(learners)),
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
