"""From what the user wrote to a Learner: a recipe that travels to a job. Nothing is imported here."""

import importlib.util
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cloudpickle

from marginlab.errors import InputError, describe, suggest
from marginlab.parameters import check_number
from marginlab.plugin.files import ENDINGS, LearnerFile, read_learner_file
from marginlab.plugin.naming import parse
from marginlab.plugin.registry import installed, lineup
from marginlab.plugin.signatures import find_methods
from marginlab.plugin.specs import LearnerSpec, StepSpec
from marginlab.words import distinct_names, listed

# Libraries that are slow to import and safe to import once, ahead of all jobs.
_SHARED_LIBRARIES = {"sklearn", "scipy", "pandas", "numba"}


@dataclass(frozen=True)
class Learner:
    """The recipe for one row of a comparison.

    Attributes:
        label: Its name in the report.
        spec: Its plugin's. A file, a class or a ready model is the factory of a spec made for it.
        params: What is set, and so never tuned.
        steps: What transforms the rows before it sees them, in order.
        guard: Called in the job before any of the learner's code, to confine it.
        offered: Values for whichever of these parameters it turns out to have, in any spelling.
        registered: It comes from a plugin, which promises to keep the contract.
        written: How `-l` would name it, if it can.
    """

    label: str
    spec: LearnerSpec
    params: Mapping[str, Any] = field(default_factory=dict)
    steps: tuple[StepSpec, ...] = ()
    guard: Callable[[], None] | None = None
    offered: Mapping[str, Any] = field(default_factory=dict)
    registered: bool = False
    written: str = field(default="", compare=False)

    @property
    def baseline(self) -> bool:
        return self.spec.baseline and not self.steps

    @property
    def file(self) -> LearnerFile | None:
        return self.spec.factory if isinstance(self.spec.factory, LearnerFile) else None

    @property
    def outside(self) -> bool:
        """Whether it is a file of another program's predictions, whose path is then its factory."""
        return isinstance(self.spec.factory, Path)

    @property
    def specs(self) -> tuple[LearnerSpec | StepSpec, ...]:
        return self.spec, *self.steps

    def modules(self) -> set[str]:
        """Collect the modules that its code and its steps' code are in, or that its file imports."""
        named = self.file.imports() if self.file else set()
        for factory in (spec.factory for spec in self.specs):
            path = factory if isinstance(factory, str) else getattr(factory, "__module__", None) or ""
            named.add(path.partition(":")[0])
        return named

    def with_spec(self, **changes: Any) -> "Learner":
        """Copy it, with these fields of its spec changed."""
        return replace(self, spec=replace(self.spec, **changes))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle it. In a pipeline that version 0.2 saved, it holds its spec's fields itself."""
        if "spec" not in state:
            own = {name: state.pop(name) for name in ("grid", "climb", "baseline", "stateless", "max_rows")}
            state["spec"] = LearnerSpec("", "", state.pop("origin"), state.pop("defaults"), **own)
        vars(self).update(state)


def resolve_learners(wanted: Any = None) -> list[Learner]:
    """List the rows of a comparison, in order, each with its own label, and the baseline last.

    `wanted` is one learner, a list of them, or a mapping from label to learner.
    """
    specs = installed().learners
    if isinstance(wanted, Mapping):
        learners = [replace(resolve_learner(item), label=str(label)) for label, item in wanted.items()]
    else:
        items = wanted if isinstance(wanted, list | tuple) else [] if wanted is None else [wanted]
        learners = [resolve_learner(item) for item in items or lineup(specs.values())]
    baselines = [resolve_learner(spec) for spec in specs.values() if spec.baseline][:1]
    learners = [learner.with_spec(baseline=False) for learner in learners if learner not in baselines]
    labels = distinct_names([learner.label for learner in baselines + learners])[len(baselines) :]
    return [
        replace(learner, label=label) for learner, label in zip(learners, labels, strict=True)
    ] + baselines


def resolve_learner(wanted: Any) -> Learner:
    """Make the recipe for a name, a file, a spec, a class or a model."""
    if isinstance(wanted, Learner):
        return wanted
    if isinstance(wanted, LearnerSpec):
        return Learner(wanted.name, wanted, registered=True)
    return parse_learner(str(wanted)) if isinstance(wanted, str | Path) else _object(wanted)


def parse_learner(text: str, folder: Path = Path(), params: Mapping[str, Any] | None = None) -> Learner:
    """Read a learner as `-l` takes it: `svm:C=2`, `pca:components=5+mine.py`, or `label=svm`.

    Args:
        folder: Where a file's path starts from.
        params: More parameters, which override those in the text.
    """
    label, named = text, re.fullmatch(r"([^:=/]+)=(.+)", text)
    if named and not (folder / text.partition(":")[0]).is_file():
        label, text = named.groups()
    steps, rest = _leading_steps(text, folder)
    name, given = parse(rest)
    learner, given = _named(name, folder), {**given, **(params or {})}
    if learner.spec.max_rows and "max_rows" in given:
        learner = learner.with_spec(max_rows=given.pop("max_rows"))
        if learner.spec.max_rows is not None:
            check_number("max_rows", learner.spec.max_rows, whole=True)
    if learner.outside and (steps or given):
        raise InputError(f"{name} holds finished predictions, so it takes no step and no parameter.")
    if (learner.file or learner.outside) and folder != Path():
        text = text.removesuffix(rest) + os.path.join(folder, rest)
    return replace(learner, label=label, params=given, steps=steps, written="" if params else text)


def _leading_steps(text: str, folder: Path) -> tuple[tuple[StepSpec, ...], str]:
    """Read the steps that stand before a learner, and give the rest of the text."""
    steps = installed().steps
    for plus in re.finditer(r"(?<![\d.][eE])\+", text):
        before = text[: plus.start()]
        name = before.partition(":")[0].strip().lower()
        if name in steps:
            step, given = steps[name], parse(before)[1]
            if unknown := sorted(given.keys() - step.params.keys()):
                hint = suggest(unknown[0], step.params) or f" It takes {listed(step.params) or 'none'}."
                raise InputError(f"The step {name} has no parameter '{unknown[0]}'.{hint}")
            others, rest = _leading_steps(text[plus.end() :], folder)
            return (replace(step, params={**step.params, **given}), *others), rest
        is_word = name.isidentifier() and name == before.lower()
        if is_word and not (folder / parse(text)[0].partition("::")[0]).exists():
            hint = suggest(name, steps) or " `marginlab learners` lists them."
            raise InputError(f"Unknown step '{name}'.{hint}")
    return (), text


def with_step(step: StepSpec, learner: Learner) -> Learner:
    """Put a step in front of a learner."""
    return replace(learner, label=f"{step.name}+{learner.label}", steps=(step, *learner.steps))


def modules_to_preload(learners: Iterable[Learner], *others: str) -> list[str]:
    """List what workers should import ahead of these learners' jobs.

    For code with no plugin, that is the shared libraries' subpackages and the plugins that it imports.
    """
    warm_ups = {spec.preload for spec in installed().learners.values() if spec.preload}
    preload = ["marginlab.evaluation.preload", *others]
    for learner in learners:
        preload += [spec.preload for spec in learner.specs if spec.preload]
        if learner.registered or learner.outside:
            continue
        for module in sorted(learner.modules()):
            top, *below = module.split(".")
            if top in _SHARED_LIBRARIES:
                preload.append(".".join([top, *(part for part in below[:1] if not part.startswith("_"))]))
            preload += sorted(warm_up for warm_up in warm_ups if warm_up.partition(".")[0] == top)
    return list(dict.fromkeys(preload))


def _named(name: str, folder: Path) -> Learner:
    specs = installed().learners
    for spelling in (name, name.lower()):
        if spelling in specs:
            return resolve_learner(specs[spelling])
    path, _, member = name.partition("::")
    if path.endswith(ENDINGS):
        return unregistered(name, read_learner_file(folder / Path(path).expanduser(), member or None))
    if name.lower().endswith((".csv", ".tsv", ".csv.gz", ".xlsx")):
        return unregistered(name, folder / Path(name).expanduser())
    module, _, attribute = name.rpartition(".")
    if module and all(part.isidentifier() for part in name.split(".")):
        top = module.partition(".")[0]
        if importlib.util.find_spec(top) is None:
            raise InputError(f"Unknown learner '{name}': no package '{top}' is installed.")
        return unregistered(name, f"{module}:{attribute}")
    if all(part.strip() in specs for part in name.split(",")):
        raise InputError(f"Unknown learner '{name}'. Give each its own -l.")
    hint = suggest(name, [*specs, *map(str, Path().glob("*.py"))]) or " `marginlab learners` lists them."
    raise InputError(f"Unknown learner '{name}'.{hint}")


def unregistered(label: str, code: Any) -> Learner:
    """Make the recipe for code with no plugin: a LearnerFile, a `module:name` path, a class or a model."""
    return Learner(label, LearnerSpec("", "", code))


def _object(wanted: Any) -> Learner:
    name = getattr(wanted, "__name__", type(wanted).__name__)
    if not callable(wanted) and not hasattr(wanted, "fit") and not find_methods(wanted):
        advice = "Give a name, a file, a class, or a model with fit."
        advice = "Give the data as one pair: compare((X, y))." if hasattr(wanted, "shape") else advice
        raise InputError(f"A {name} is no learner. {advice}")
    try:
        cloudpickle.dumps(wanted)
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker process: {describe(error)}") from None
    return unregistered(name, wanted)
