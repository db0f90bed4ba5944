"""The [assignment] table of an experiment file: what a submission may import, and what earns points."""

from dataclasses import dataclass
from typing import Annotated

import msgspec

from marginlab.course.imports import ImportRules
from marginlab.errors import InputError, suggest
from marginlab.evaluation.experiment import Experiment
from marginlab.plugin.registry import installed

Points = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

# These hold an SVM and AdaBoost whose margins are as true as a reference's.
_READY_MADE = ("sklearn.svm", "sklearn.ensemble")


class ErrorRule(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """With no reference named, the one with the lowest error on each dataset sets the mark."""

    points: Points
    reference: str | None = None
    within: Share = 0.02


class MarginRule(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    points: Points
    reference: str
    within: Share = 0.02


class Rubric(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    checks: Points = 0
    error: ErrorRule | None = None
    margins: MarginRule | None = None

    @property
    def total(self) -> float:
        return self.checks + sum(rule.points for rule in (self.error, self.margins) if rule)


class _Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    name: str | None = None
    file: str | None = None
    forbidden: tuple[str, ...] | None = None
    allowed: tuple[str, ...] = ()
    rubric: Rubric = Rubric(checks=40, error=ErrorRule(points=60))


@dataclass(frozen=True)
class Assignment:
    """`file` is the name of the learner's file, for a submission that has several."""

    name: str
    file: str | None
    imports: ImportRules
    rubric: Rubric


def read_assignment(experiment: Experiment) -> Assignment:
    place = f"{experiment.file}, [assignment]"
    try:
        table = msgspec.convert(experiment.assignment, _Table)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {error}.") from None
    for module in (*(table.forbidden or ()), *table.allowed):
        if not all(part.isidentifier() for part in module.split(".")):
            raise InputError(f"{place}: write '{module}' as it is imported, as sklearn is for scikit-learn.")
    rubric = table.rubric
    if not rubric.total:
        raise InputError(f"{place}: the rubric gives no points. Give some to checks, error or margins.")
    labels = [learner.label for learner in experiment.learners]
    for rule in rubric.error, rubric.margins:
        if rule and rule.reference is not None and rule.reference not in labels:
            hint = suggest(rule.reference, labels) or f" They are {', '.join(labels)}."
            raise InputError(f"{place}: the reference '{rule.reference}' is not among the learners.{hint}")
    chosen = table.forbidden if table.forbidden is not None else _READY_MADE if rubric.margins else ()
    imports = ImportRules((*chosen, *plugin_packages(), *_homes(experiment)), table.allowed)
    name = table.name or (experiment.file.stem if experiment.file else "Assignment")
    return Assignment(name, table.file, imports, rubric)


def plugin_packages() -> list[str]:
    """They hold ready-made learners, and the labels of the shipped datasets."""
    registry = installed()
    factories = [spec.factory for spec in registry.learners.values()]
    factories += [spec.factory for spec in registry.datasets.values()]
    modules = [plugin.module for plugin in registry.plugins] + [f for f in factories if isinstance(f, str)]
    return sorted({_home(module) for module in modules} - {"marginlab"})


def _homes(experiment: Experiment) -> list[str]:
    return [_home(learner.origin) for learner in experiment.learners if isinstance(learner.origin, str)]


def _home(origin: str) -> str:
    """The package that a learner comes from. Of scikit-learn, only the part that holds it."""
    parts = origin.partition(":")[0].split(".")
    return ".".join(parts[: 2 if parts[0] == "sklearn" else 1])
