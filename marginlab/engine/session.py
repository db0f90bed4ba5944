"""The life of a command: check its outputs, load its data, run its trials, and save the result."""

import importlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from marginlab.data.dataset import Dataset
from marginlab.engine.cache import Cache
from marginlab.engine.experiment import Experiment
from marginlab.engine.history import is_new
from marginlab.engine.runfile import Header, read_saved
from marginlab.engine.splitting import make_splits
from marginlab.engine.trials import Case, Trial, run_trials, split_cases
from marginlab.execution.jobs import Outcome
from marginlab.execution.launch import WATCH
from marginlab.execution.pool import Pool, open_pool
from marginlab.plugin.learners import modules_to_preload
from marginlab.report.outputs import Provenance, Reportable
from marginlab.storage import reserve

R = TypeVar("R", bound=Reportable)
_FOR_REPORTS = "scipy.special", "marginlab.report.formats.terminal_charts"


@dataclass(frozen=True)
class Session:
    """A command at work.

    Attributes:
        datasets: Those of the experiment, each with a name of its own.
        unreadable: Why each of a folder's files that could not be read was left out, by its name.
    """

    experiment: Experiment
    datasets: list[Dataset]
    unreadable: dict[str, str]
    pool: Pool
    cache: Cache

    @cached_property
    def cases(self) -> list[list[Case]]:
        """Each dataset's splits, as the experiment's settings make them."""
        settings = self.experiment.settings
        return [split_cases(data, make_splits(data, settings), settings) for data in self.datasets]

    def run(self, trials: Sequence[Trial], title: str = "Fitting") -> list[Outcome[Any] | None]:
        """Run trials, as `run_trials` does, under a progress bar with this title."""
        return run_trials(trials, replace(self.pool, title=title), self.cache)


def conduct(
    experiment: Experiment,
    kind: type[R],
    work: Callable[[Session], R],
    preload: Iterable[str] = (),
    inputs: Iterable[Path] = (),
) -> R:
    """Carry out a command, and save its result to the experiment's outputs.

    Args:
        kind: The class of the result, which knows the formats that it can be saved in.
        work: Makes the result.
        preload: More modules for workers to import. They do not start if every job is in the cache.
        inputs: More files that no output may replace.
    """
    protected, cache = [*experiment.inputs(), *inputs], Cache(experiment.resources)
    kind.check_outputs(experiment.outputs, protected)
    modules = modules_to_preload(experiment.learners, *preload)
    labels = [each.label for each in experiment.learners]
    needs_workers = not cache.is_on or is_new(kind, experiment.arguments, labels, experiment.settings)
    with reserve(experiment.outputs):
        with open_pool(experiment.resources, [WATCH, *modules] if cache.is_on else modules) as pool:
            if needs_workers and not experiment.resources.scheduler:
                pool.start()  # Workers load while the data is read, and the means to report are imported.
                for module in _FOR_REPORTS:
                    importlib.import_module(module)
            datasets, unreadable = experiment.load()
            try:
                result = work(Session(experiment, datasets, unreadable, pool, cache))
            finally:
                cache.trim()
        files = [path.name for data in datasets for path in data.sources]
        result.provenance = Provenance(files, unreadable, cache.asked, cache.reused)
        result.inputs, result.typed = protected, experiment.typed
        result.save(*experiment.outputs)
    return result


def reopen(path: str | Path, shape: type[Any], make: Callable[[Any], R]) -> R:
    """Make a result from the JSON that a command saved, read as the given type."""
    path = Path(path).expanduser()
    result = make(read_saved(path, shape))
    result.inputs, result.provenance = [path], read_saved(path, Header).provenance
    result.input_names = result.provenance.files
    return result
