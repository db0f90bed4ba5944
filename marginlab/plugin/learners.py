"""From what the user wrote to a Learner: a recipe that travels to a job. Nothing is imported here."""

import hashlib
import importlib.util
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
from marginlab.plugin.specs import Grid, LearnerSpec, StepSpec

# Libraries that are slow to import and safe to import once, ahead of all jobs.
_SHARED_LIBRARIES = {"sklearn", "scipy", "pandas", "numba"}


@dataclass(frozen=True)
class Learner:
    """The recipe for one row of a comparison.

    Attributes:
        label: Its name in the report.
        origin: A `module:name` path, a file, a class, a factory or a ready model.
        params: What is set, and so never tuned.
        guard: Called in the job before any of the learner's code, to confine it.
        steps: What transforms the rows before it sees them, in order.
        written: How `-l` would name it, if it can.
        offered: Values for whichever of these parameters it turns out to have, in any spelling.
        registered: It comes from a plugin, which promises to keep the contract.
    """

    label: str
    origin: str | LearnerFile | Any
    params: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    grid: Grid | Callable[[Any, Mapping[str, Any]], Grid] = field(default_factory=dict)
    climb: str | None = None
    preload: tuple[str, ...] = ()
    baseline: bool = False
    guard: Callable[[], None] | None = None
    steps: tuple[StepSpec, ...] = ()
    stateless: bool = False
    max_rows: int | Callable[[Any, Mapping[str, Any]], int | None] | None = None
    written: str = field(default="", compare=False)
    offered: Mapping[str, Any] = field(default_factory=dict)
    registered: bool = False


def resolve_learners(wanted: Any = None) -> list[Learner]:
    """List the rows of a comparison, in order, each with its own label, and the baseline last.

    `wanted` is one learner, a list of them, or a mapping from label to learner.
    """
    specs = installed().learners
    if isinstance(wanted, Mapping):
        learners = [replace(resolve_learner(item), label=str(label)) for label, item in wanted.items()]
    else:
        items = wanted if isinstance(wanted, list | tuple) else [] if wanted is None else [wanted]
        learners = [_labelled(item) for item in items or lineup(specs.values())]
    baselines = [resolve_learner(spec) for spec in specs.values() if spec.baseline][:1]
    learners = [replace(learner, baseline=False) for learner in learners if learner not in baselines]
    labels = distinct_names([learner.label for learner in baselines + learners])[len(baselines) :]
    return [
        replace(learner, label=label) for learner, label in zip(learners, labels, strict=True)
    ] + baselines


def _labelled(wanted: Any) -> Learner:
    """Resolve a learner that may be written `label=learner`, to give its row a name."""
    named = isinstance(wanted, str) and re.fullmatch(r"([^:=/]+)=(.+)", wanted)
    if not named or Path(wanted.partition(":")[0]).is_file():
        return resolve_learner(wanted)
    return replace(resolve_learner(named[2]), label=named[1])


def resolve_learner(wanted: Any) -> Learner:
    """Make the recipe for a name, a file, a spec, a class or a model."""
    if isinstance(wanted, Learner):
        return wanted
    if isinstance(wanted, LearnerSpec):
        preload = (wanted.preload,) if wanted.preload else ()
        return Learner(
            wanted.name,
            wanted.factory,
            {},
            wanted.params,
            wanted.grid,
            wanted.climb,
            preload,
            wanted.baseline,
            stateless=wanted.stateless,
            max_rows=wanted.max_rows,
            registered=True,
        )
    if isinstance(wanted, str | Path):
        return replace(_written(str(wanted)), label=str(wanted), written=str(wanted))
    return _object(wanted)


def _written(text: str) -> Learner:
    """Read `svm:C=2`, or with steps in front, `pca:components=5+svm:C=2`."""
    steps = installed().steps
    for plus in re.finditer(r"(?<![\d.][eE])\+", text):
        name, before = text[: plus.start()].partition(":")[0].strip().lower(), text[: plus.start()]
        if name in steps:
            step, given = steps[name], parse(before)[1]
            for key in given.keys() - step.params.keys():
                hint = suggest(key, step.params) or f" It takes {', '.join(step.params) or 'none'}."
                raise InputError(f"The step {name} has no parameter '{key}'.{hint}")
            return with_step(replace(step, params={**step.params, **given}), _written(text[plus.end() :]))
        if (
            name.isidentifier()
            and name == before.lower()
            and not Path(parse(text)[0].partition("::")[0]).exists()
        ):
            raise InputError(
                f"Unknown step '{name}'.{suggest(name, steps) or ' `marginlab learners` lists them.'}"
            )
    name, params = parse(text)
    learner = _named(name)
    if learner.max_rows and "max_rows" in params:
        learner = replace(learner, max_rows=params.pop("max_rows"))
        if learner.max_rows is not None:
            check_number("max_rows", learner.max_rows, whole=True)
    return replace(learner, params=params)


def with_step(step: StepSpec, learner: Learner) -> Learner:
    """Put a step in front of a learner."""
    preload = (*learner.preload, *filter(None, [step.preload]))
    label = f"{step.name}+{learner.label}"
    return replace(learner, label=label, steps=(step, *learner.steps), preload=preload, baseline=False)


def modules_to_preload(learners: Iterable[Learner], *others: str) -> list[str]:
    """List what workers should import ahead of these learners' jobs."""
    return ["marginlab.evaluation.preload", *others, *(name for each in learners for name in each.preload)]


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the names that repeat, as in `svm (2)`."""
    taken: list[str] = []
    for name in names:
        unique, count = name, 1
        while unique in taken:
            count += 1
            unique = f"{name} ({count})"
        taken.append(unique)
    return taken


def fingerprint(learner: Learner) -> str:
    """Hash a learner's settings and code, so that a resumed run reuses nothing stale."""
    origin = learner.origin
    if isinstance(origin, LearnerFile):
        code, modules = repr((origin.member, sorted(origin.sources.items()))).encode(), origin.imports()
    elif isinstance(origin, str):
        code, modules = origin.encode(), {origin.partition(":")[0]}
    else:
        code, modules = cloudpickle.dumps(origin), {getattr(origin, "__module__", "")}
    digest = hashlib.sha256(code)
    digest.update(cloudpickle.dumps((learner.grid, learner.max_rows)))
    for step in learner.steps:
        digest.update(cloudpickle.dumps((step.factory, sorted(step.params.items()))))
        modules |= {step.factory.partition(":")[0]} if isinstance(step.factory, str) else set()
    settings = sorted(learner.params.items()), dict(learner.defaults), learner.climb
    digest.update(repr(settings).encode())
    for package in sorted({module.partition(".")[0] for module in modules} - _SHARED_LIBRARIES - {"numpy"}):
        digest.update(package_digest(package))
    return digest.hexdigest()


def package_digest(name: str) -> bytes:
    """Hash a top-level package's Python sources, without importing it."""
    spec = importlib.util.find_spec(name) if name.isidentifier() and not name.startswith("__") else None
    digest = hashlib.sha256()
    if spec and spec.has_location and spec.origin:
        home = Path(spec.origin)
        for file in sorted(home.parent.rglob("*.py")) if spec.submodule_search_locations else [home]:
            digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.digest()


def _named(name: str) -> Learner:
    specs = installed().learners
    for spelling in (name, name.lower()):
        if spelling in specs:
            return resolve_learner(specs[spelling])
    path, _, member = name.partition("::")
    if path.endswith(ENDINGS):
        return from_file(read_learner_file(Path(path).expanduser(), member or None))
    module, _, attribute = name.rpartition(".")
    if module and all(part.isidentifier() for part in name.split(".")):
        top = module.partition(".")[0]
        if importlib.util.find_spec(top) is None:
            raise InputError(f"Unknown learner '{name}': no package '{top}' is installed.")
        return Learner(name, f"{module}:{attribute}", preload=_worth_preloading([module]))
    if all(part.strip() in specs for part in name.split(",")):
        raise InputError(f"Unknown learner '{name}'. Give each its own -l.")
    hint = suggest(name, [*specs, *map(str, Path().glob("*.py"))]) or " `marginlab learners` lists them."
    raise InputError(f"Unknown learner '{name}'.{hint}")


def from_file(file: LearnerFile) -> Learner:
    """Make the recipe for a file that has been read."""
    return Learner(file.path.name, file, preload=_worth_preloading(file.imports()))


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
    return Learner(name, wanted, preload=_worth_preloading([getattr(wanted, "__module__", "")]))


def _worth_preloading(modules: Iterable[str]) -> tuple[str, ...]:
    """Pick out the shared libraries' subpackages, and the warm-up of any plugin that is imported."""
    warm_ups = {spec.preload for spec in installed().learners.values() if spec.preload}
    preload = set()
    for module in modules:
        top, *below = module.split(".")
        if top in _SHARED_LIBRARIES:
            preload.add(".".join([top, *(part for part in below[:1] if not part.startswith("_"))]))
        else:
            preload |= {warm_up for warm_up in warm_ups if warm_up.partition(".")[0] == top}
    return tuple(sorted(preload))
