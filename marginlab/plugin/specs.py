"""What a plugin registers: cheap descriptions, whose code is imported only when it is used."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Spec:
    """What users type, and what listings show."""

    name: str
    summary: str

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and isinstance(self.summary, str)) or ":" in self.name:
            raise TypeError("a spec starts with a name, which has no colon, and a summary, both text")
        if not isinstance(getattr(self, "lineup", None), int | None):
            raise TypeError("lineup must be a whole number or None")


@dataclass(frozen=True)
class LearnerSpec(Spec):
    """A learner that `-l NAME` can ask for.

    factory: `"package.module:Class"`, or any callable. It takes the parameters and returns an unfitted model.
    params: defaults for the factory; the user's own override them.
    grid: values to tune over, or `grid(X, params)`, given the prepared training rows and the parameters
        that are set. A parameter that the user sets is never tuned.
    climb: a parameter of the grid whose values are tried in order, only while the inner error falls.
    preload: a module that workers import once, ahead of all jobs. The place to warm up compiled code.
    lineup: its place in the comparison that runs when no learner is named.
    baseline: the row that every comparison ends with.
    studies: for a study that should run it when no learner is named, how it is written and its place, as in
        `{"boundary": {"mine:depth=2": 5}}`.
    family: `"package.module:name"` of the problems and known slips by which `check --as` judges others' code.
    stateless: its code changes nothing outside its own model, so it may share a kept worker with other such
        learners, under either executor.
    max_rows: given more training rows than this, it is fitted on a stratified sample, and the report says so.
        It may be a function, called as `grid` is but with the tuned parameters too.
        A user changes it like a parameter, as in `knn:max_rows=None`.
    rare_params: more defaults, for data with a rare class when the user names no metric.
    """

    factory: str | Callable[..., Any]
    params: Mapping[str, Any] = field(default_factory=dict)
    grid: Grid | Callable[[Any, Mapping[str, Any]], Grid] = field(default_factory=dict)
    climb: str | None = None
    preload: str | None = None
    lineup: int | None = None
    baseline: bool = False
    studies: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    family: str | None = None
    stateless: bool = False
    max_rows: int | Callable[[Any, Mapping[str, Any]], int | None] | None = None
    rare_params: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class DatasetSpec(Spec):
    """A dataset that can be asked for by name.

    factory: `"package.module:function"`, or any callable. It takes `params` and returns a `Dataset`, an
        `(X, y)` pair or a DataFrame.
    params: defaults that the user may override, as in `twonorm:rows=2000`. One called `seed` follows
        `--seed`.
    lineup: its place among the datasets used when none is named.
    """

    factory: str | Callable[..., Any]
    params: Mapping[str, Any] = field(default_factory=dict)
    source: str = ""
    credit: str = ""
    licence: str = ""
    lineup: int | None = None


@dataclass(frozen=True)
class MetricSpec(Spec):
    """A measure that `--metric NAME` can ask for.

    factory: `"package.module:name"`, or any callable. It takes a `marginlab.Task` and returns a
        `marginlab.Metric`.
    """

    factory: str | Callable[..., Any]


@dataclass(frozen=True)
class StepSpec(Spec):
    """A step that can go before any learner, as in `-l NAME+svm`.

    summary: what it does, as a short phrase, such as "ranks in place of values".
    factory: `"package.module:Class"`, or any callable. It takes `params` and returns a `marginlab.Step`.
    cause: what it shows if it closes a gap, as words that follow "because", such as "the features are
        skewed". `explain` tries every step that has one.
    cause_if_noisy: what it shows in place of that, where the margins say that some labels are wrong.
    preload: a module that workers import once, ahead of all jobs.
    stateless: as for a learner.
    """

    factory: str | Callable[..., Any]
    cause: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    preload: str | None = None
    stateless: bool = False
    cause_if_noisy: str = ""


@dataclass(frozen=True)
class CommandSpec(Spec):
    """A command, as in `marginlab NAME`.

    factory: `"package.module:function"`, or the function, whose signature gives its arguments and options.
    group: its heading in `--help`.
    python: `"package.module:function"`, which is then also `marginlab.NAME`.
    opens: `"package.module:Class"`, whose `load(path)` lets `marginlab report` redraw the command's JSON.
    table: the name of a table in experiment files, which the command finds in `Experiment.tables`.
    """

    factory: str | Callable[..., Any]
    group: str = "More commands"
    python: str | None = None
    opens: str | None = None
    table: str | None = None
