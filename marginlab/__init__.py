"""Which learner is better on this data, is the difference real, and why?"""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from marginlab.errors import InputError, NoMargins, UsageError
from marginlab.lazy import lazy_exports, resolve
from marginlab.plugin.capabilities import Step
from marginlab.plugin.hooks import hookimpl
from marginlab.plugin.registry import installed
from marginlab.plugin.specs import CommandSpec, DatasetSpec, LearnerSpec, MetricSpec, StepSpec

if TYPE_CHECKING:
    from marginlab.analysis.claims import Bound
    from marginlab.analysis.metric import Metric, Task
    from marginlab.analysis.predictions import Predictions
    from marginlab.commands import check, compare, predict
    from marginlab.commands.compare.run import Run
    from marginlab.commands.explain.run import explain
    from marginlab.data.dataset import Dataset, Feature
    from marginlab.data.sources import load_dataset
    from marginlab.plugin.family import Exercise, Family, Observation, Variant

# Those that need NumPy are imported on first use.
_HOMES = {
    "Bound": "analysis.claims",
    "Dataset": "data.dataset",
    "Exercise": "plugin.family",
    "Family": "plugin.family",
    "Feature": "data.dataset",
    "Metric": "analysis.metric",
    "Predictions": "analysis.predictions",
    "Observation": "plugin.family",
    "Run": "commands.compare.run",
    "Task": "analysis.metric",
    "Variant": "plugin.family",
    "check": "commands.check.run",
    "compare": "commands.compare.run",
    "explain": "commands.explain.run",
    "load_dataset": "data.sources",
    "predict": "commands.predict.run",
}
__all__ = ["CommandSpec", "DatasetSpec", "LearnerSpec", "MetricSpec", "Step", "StepSpec", "hookimpl"]
__all__ += ["InputError", "NoMargins", "UsageError", "installed", "lazy_exports", *_HOMES]


def __getattr__(name: str) -> Any:
    """Find a name of the core's, or the function that a plugin's command offers, such as `bounds`."""
    if name not in __all__ and name[:1].isalpha() and not find_spec(f"{__name__}.{name}"):
        command = installed().commands.get(name.replace("_", "-"))
        if command and command.python:
            return resolve(command.python)
    return lazy_exports(__name__, _HOMES)(name)


def __dir__() -> list[str]:
    return __all__
