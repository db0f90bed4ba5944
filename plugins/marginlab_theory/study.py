"""Running a study by its name."""

import importlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from marginlab import installed
from marginlab.cli.options import SHARED
from marginlab.errors import InputError, suggest
from marginlab.options import keywords, override, require
from marginlab.toolkit import RARE_SHARE, Dataset, Session, conduct, make_experiment
from marginlab.words import listed
from marginlab_theory.catalogue import NOT_TAKEN, STUDIES, Options
from marginlab_theory.findings import Findings, Runner


@keywords(Options, *SHARED, without=(*NOT_TAKEN, "tune"))
def study(
    name: str, data: Any = None, learners: Any = None, *, tune: bool = False, **options: Any
) -> Findings:
    """Run one of the studies, as `marginlab study` does.

    Args:
        name: rounds, capacity, noise, size, boundary or shatter.
        data: One dataset, in any form that `compare` takes. Each study has a default.
        learners: As `compare` takes them. By default, those that the plugins put forward for this study.
        **options: The command's options, such as `sweep="C"` or `tune=True`.

    Returns:
        The findings, with their conclusion, their numbers and their figure.
    """
    if name not in STUDIES:
        hint = suggest(name, STUDIES) or " `marginlab study` lists them."
        raise InputError(f"Unknown study '{name}'.{hint}")
    options = {key: value for key, value in options.items() if value is not None}
    for key in options:
        takers = [other for other, each in STUDIES.items() if key in each.options]
        if takers and name not in takers:
            raise InputError(f"--{key} does not apply to the {name} study, only to {listed(takers)}.")
    unnamed = learners is None or (isinstance(learners, list | tuple) and not learners)
    own = override(Options(product=unnamed), options)
    shared = {key: value for key, value in options.items() if not hasattr(own, key)}
    given = STUDIES[name].data if data is None else data
    is_experiment_file = isinstance(given, str | Path) and str(given).lower().endswith(".toml")
    if unnamed and not is_experiment_file and not own.live:
        learners = _default_learners(name)
    experiment = make_experiment(given, learners, without=NOT_TAKEN, tune=bool(tune), **shared)
    require(given is None or len(experiment.sources) == 1, "A study takes one dataset.")
    experiment = replace(
        experiment,
        sources=[] if given is None else experiment.sources,
        learners=[each for each in experiment.learners if not each.baseline] or experiment.learners,
        # Bounds, margins and boundaries are all about the plain error, so no study moves a threshold.
        settings=replace(experiment.settings, metric="error"),
    )
    module = f"{__package__}.{name}"

    def work(session: Session) -> Findings:
        runner = Runner(name, session, own, {*options, *experiment.tables})
        dataset = next(iter(session.datasets), None)
        if dataset:
            runner.notes += dataset.notes
        if dataset and name != "shatter":  # It reads no labels.
            runner.caveats += [*dataset.caveats, *_rare_class(dataset)]
        return getattr(importlib.import_module(module), name)(runner, dataset)

    return conduct(experiment, Findings, work, [module])


def _default_learners(name: str) -> list[str]:
    """List the learners that the plugins put forward for a study."""
    specs = installed().learners.values()
    placed = [(place, learner) for spec in specs for learner, place in spec.studies.get(name, {}).items()]
    return [learner for _, learner in sorted(placed)]


def _rare_class(data: Dataset) -> list[str]:
    """Give a caveat if always answering the commonest class would have a low error."""
    counts = np.bincount(data.y)
    error = 1 - counts.max() / len(data.y)
    if error >= RARE_SHARE:
        return []
    return [
        f"A study measures the plain error, and always answering {data.classes[counts.argmax()]} errs "
        f"only {error:.1%} here. `compare` judges such data by a measure that suits it."
    ]
