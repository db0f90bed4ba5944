"""The studies by name. Nothing heavy is imported until one runs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marginlab.errors import InputError, suggest
from marginlab.lazy import resolve
from marginlab.plugin.learners import modules_to_preload
from marginlab.plugin.registry import installed

if TYPE_CHECKING:
    from marginlab.data.dataset import Dataset
    from marginlab.evaluation.experiment import Experiment
    from marginlab.execution.pool import Pool
    from marginlab.studies.findings import Findings


@dataclass(frozen=True)
class Study:
    """A study's summary, its default data, and those of its options that not every study takes."""

    summary: str
    data: str | None
    options: tuple[str, ...]


STUDIES = {
    "rounds": Study("Boosting's errors and margins, round by round", "sonar", ("folds",)),
    "capacity": Study(
        "A parameter swept, and what each criterion would choose", "ionosphere", ("sweep", "delta")
    ),
    "noise": Study("Error and margins as training labels are flipped", "breast-cancer", ("folds",)),
    "size": Study("Learning curves, with bounds", "twonorm:rows=4000", ("delta",)),
    "boundary": Study(
        "Boundaries, margins and support vectors in a plane", "xor:rows=120", ("feature", "product")
    ),
    "shatter": Study("The labellings that a machine can realise", None, ("points", "dimensions", "point")),
}
_OWN_OPTIONS = {option for each in STUDIES.values() for option in each.options}


def study(name: str, data: Any = None, learners: Any = None, **options: Any) -> "Findings":
    """Run one of the studies, as `marginlab study` does.

    Args:
        name: rounds, capacity, noise, size, boundary or shatter.
        data: One dataset, in any form that `compare` takes. Each study has a default.
        learners: As `compare` takes them. By default, those that the plugins put forward for this study.
        **options: The command's options, such as `sweep="C"` or `tune=True`.

    Returns:
        The findings, with their conclusion, their numbers and their figure.
    """
    check_options(options, "repeats", "metric", "cost", "positive")
    return run_study(name, *plan_study(name, data, learners, options))


def check_options(options: Mapping[str, Any], *unwanted: str) -> None:
    """Refuse those options of `compare` that mean nothing here."""
    for name in options.keys() & unwanted:
        raise InputError(f"There is no option '{name}' here.")


def plan_study(
    name: str, data: Any, learners: Any, options: Mapping[str, Any]
) -> tuple["Experiment", dict[str, Any]]:
    """Make the experiment, with this study's defaults, and pick out the options that are its own."""
    from marginlab.evaluation.experiment import make_experiment

    if name not in STUDIES:
        raise InputError(
            f"Unknown study '{name}'.{suggest(name, STUDIES) or ' `marginlab study` lists them.'}"
        )
    own = {key: options[key] for key in _OWN_OPTIONS if options.get(key) is not None}
    for key in sorted(own.keys() - set(STUDIES[name].options)):
        takers = " and ".join(other for other, each in STUDIES.items() if key in each.options)
        raise InputError(f"--{key} does not apply to the {name} study, only to {takers}.")
    own.pop("folds", None)
    unnamed = learners is None or (isinstance(learners, list | tuple) and not learners)
    if name == "boundary":
        own.setdefault("product", unnamed)
    given = STUDIES[name].data if data is None else data
    if unnamed and not (isinstance(given, str | Path) and str(given).lower().endswith(".toml")):
        learners = default_learners(name)
    shared = {key: value for key, value in options.items() if key not in _OWN_OPTIONS - {"folds"}}
    experiment = make_experiment(given, learners, **{**shared, "tune": bool(options.get("tune"))})
    if given is not None and len(experiment.sources) > 1:
        raise InputError("A study takes one dataset.")
    contenders = [learner for learner in experiment.learners if not learner.baseline]
    sources = [] if given is None else experiment.sources
    return replace(experiment, sources=sources, learners=contenders or experiment.learners), own


def default_learners(name: str) -> list[str]:
    """List the learners that the plugins put forward for a study."""
    specs = installed().learners.values()
    placed = [(place, learner) for spec in specs for learner, place in spec.studies.get(name, {}).items()]
    return [learner for _, learner in sorted(placed)]


def run_study(name: str, experiment: "Experiment", own: Mapping[str, Any]) -> "Findings":
    """Start workers, and conduct a study on them."""
    from marginlab.execution.pool import open_pool

    with open_pool(
        experiment.resources, modules_to_preload(experiment.learners, f"{__package__}.{name}")
    ) as pool:
        return conduct(name, experiment, own, pool)


def conduct(name: str, experiment: "Experiment", own: Mapping[str, Any], pool: "Pool") -> "Findings":
    """Load the data and call the study, which is the function of its name in the module of its name."""
    from marginlab.studies.findings import Runner

    data = next(iter(experiment.load()), None)
    # Bounds, margins and boundaries are all about the plain error, so no study moves a threshold.
    settings = replace(experiment.settings, metric="error")
    runner = Runner(name, experiment.learners, settings, pool)
    if data:
        runner.notes.extend(data.notes)
    if data and name != "shatter":
        runner.caveats.extend([*data.caveats, *_rare_class(data)])
    findings: Findings = resolve(f"{__package__}.{name}:{name}")(runner, data, **own)
    findings.inputs = experiment.inputs()
    return findings


def _rare_class(data: "Dataset") -> Iterator[str]:
    from marginlab.plugin.metrics import RARE_SHARE

    label, rows = Counter(data.y.tolist()).most_common(1)[0]
    if (error := 1 - rows / len(data.y)) < RARE_SHARE:
        yield (
            f"A study measures the plain error, and always answering {data.classes[label]} errs only "
            f"{error:.1%} here. `compare` judges such data by a measure that suits it."
        )
