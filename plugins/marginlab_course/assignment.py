"""The [assignment] table of an experiment file: what a submission may import, and what earns points."""

import importlib.util
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from marginlab.errors import InputError, suggest
from marginlab.toolkit import Experiment, Judge, installed, parse_source
from marginlab_course.imports import ImportRules
from marginlab_course.testing import InstructorTests, find_tests

Points = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

# These hold an SVM, AdaBoost and a perceptron whose answers are as true as a reference's.
READY_MADE = ("sklearn.svm", "sklearn.ensemble", "sklearn.linear_model")


class ErrorRule(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Points for a score near a reference's. With none named, the best on each dataset sets the mark."""

    points: Points
    reference: str | None = None
    within: Share = 0.02


class MarginRule(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Points for held-out margins near a reference's."""

    points: Points
    reference: str
    within: Share = 0.02


class AlgorithmRule(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Points for computing what `like` does. A known slip earns the `partial` share of them."""

    points: Points
    like: str
    partial: Share = 0.5


class PytestRule(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Points for the instructor's tests: each test's own, or one number that they share equally."""

    file: str
    points: Points | dict[str, Points]


class Rubric(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """What earns points."""

    checks: Points = 0
    algorithm: AlgorithmRule | None = None
    tests: PytestRule | None = None
    error: ErrorRule | None = None
    margins: MarginRule | None = None

    @property
    def total(self) -> float:
        total = self.checks
        for rule in self.algorithm, self.tests, self.error, self.margins:
            if rule:
                total += sum(rule.points.values()) if isinstance(rule.points, dict) else rule.points
        return total


class _AssignmentTable(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    name: str | None = None
    file: str | None = None
    forbidden: tuple[str, ...] | None = None
    allowed: tuple[str, ...] = ()
    params: dict[str, Any] = {}
    adapter: str | None = None
    rubric: Rubric = Rubric(checks=40, error=ErrorRule(points=60))


@dataclass(frozen=True)
class Assignment:
    """An assignment, checked and with its files read.

    Attributes:
        file: The name of the learner's file, for a submission that has several.
        params: Values for any submission that has parameters of these names.
        adapter: Lines that run after each submission's own.
        judge, tests: For the rubric's lines `algorithm` and `tests`.
        files: Where the adapter and the tests were read from.
    """

    name: str
    file: str | None
    imports: ImportRules
    rubric: Rubric
    params: Mapping[str, Any]
    adapter: bytes | None
    judge: Judge | None
    tests: InstructorTests | None
    files: list[Path]


def read_assignment(experiment: Experiment) -> Assignment:
    """Read an experiment's [assignment] table, and refuse any mistake in it."""
    place = f"{experiment.file}, [assignment]"
    try:
        table = msgspec.convert(experiment.tables.get("assignment", {}), _AssignmentTable)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {error}.") from None
    for module in (*(table.forbidden or ()), *table.allowed):
        if not all(part.isidentifier() for part in module.split(".")):
            raise InputError(f"{place}: write '{module}' as it is imported, as sklearn is for scikit-learn.")
    rubric = table.rubric
    if not rubric.total:
        raise InputError(f"{place}: the rubric gives no points. Give some to checks, error or algorithm.")
    labels = [learner.label for learner in experiment.learners]
    for rule in rubric.error, rubric.margins:
        if rule and rule.reference is not None and rule.reference not in labels:
            hint = suggest(rule.reference, labels) or f" They are {', '.join(labels)}."
            raise InputError(f"{place}: the reference '{rule.reference}' is not among the learners.{hint}")
    home = experiment.file.parent if experiment.file else Path()
    files = [home / name for name in (table.adapter, rubric.tests.file if rubric.tests else None) if name]
    return Assignment(
        name=table.name or (experiment.file.stem if experiment.file else "Assignment"),
        file=table.file,
        imports=_import_rules(table, experiment),
        rubric=rubric,
        params=table.params,
        adapter=_read_python(home / table.adapter) if table.adapter else None,
        judge=Judge(rubric.algorithm.like, experiment.settings.seed) if rubric.algorithm else None,
        tests=_tests(home / rubric.tests.file, rubric.tests, table.file) if rubric.tests else None,
        files=files,
    )


def _import_rules(table: _AssignmentTable, experiment: Experiment) -> ImportRules:
    """Forbid what the instructor chose, and also the plugins, their answers and the references' packages."""
    chosen = table.forbidden
    if chosen is None:
        chosen = READY_MADE if table.rubric.margins or table.rubric.algorithm else ()
    homes = [_home(each.spec.factory) for each in experiment.learners if isinstance(each.spec.factory, str)]
    allowed = tuple(name for name in table.allowed if name not in answer_modules())
    return ImportRules((*chosen, *plugin_packages(), *answer_modules(), *homes), allowed)


def _read_python(path: Path) -> bytes:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}, which the assignment names: {error.strerror}.") from None
    if parse_source(source) is None:
        raise InputError(f"{path} has a syntax error. Running it with python shows the place.")
    return source


def _tests(path: Path, rule: PytestRule, submission: str | None) -> InstructorTests:
    source = _read_python(path)
    if not importlib.util.find_spec("pytest"):
        raise InputError("The rubric's tests need pytest. Install it with `pip install pytest`.")
    if not (names := find_tests(parse_source(source))):  # type: ignore[arg-type]
        raise InputError(f"{path} has no tests. Their names start with test.")
    points = rule.points if isinstance(rule.points, dict) else dict.fromkeys(names, rule.points / len(names))
    if name := min(points.keys() - names, default=None):
        raise InputError(f"The rubric gives points to {name}, which is not in {path}.{suggest(name, names)}")
    return InstructorTests(path, source, points, ("submission", Path(submission or "submission").stem))


def answer_modules() -> list[str]:
    """List each family's module, and the reference beside it. No assignment can allow them."""
    families = [spec.family.partition(":")[0] for spec in installed().learners.values() if spec.family]
    return [*families, *(f"{name.rpartition('.')[0]}.reference" for name in families if "." in name)]


def plugin_packages() -> list[str]:
    """List the plugins' packages, which hold ready-made learners and the labels of the shipped datasets."""
    registry = installed()
    factories = [spec.factory for spec in registry.learners.values()]
    factories += [spec.factory for spec in registry.datasets.values()]
    modules = [plugin.module for plugin in registry.plugins] + [f for f in factories if isinstance(f, str)]
    return sorted({_home(module) for module in modules} - {"marginlab", __package__})


def _home(origin: str) -> str:
    """Name the package that a learner comes from, or of scikit-learn, the part that holds it."""
    parts = origin.partition(":")[0].split(".")
    return ".".join(parts[: 2 if parts[0] == "sklearn" else 1])
