"""Which learner is better on this data, is the difference real, and why?"""

from typing import TYPE_CHECKING

from marginlab.errors import InputError, NoMargins, UsageError
from marginlab.lazy import lazy_exports
from marginlab.plugin.capabilities import Step
from marginlab.plugin.hooks import hookimpl
from marginlab.plugin.specs import DatasetSpec, LearnerSpec, MetricSpec, StepSpec

if TYPE_CHECKING:
    from marginlab.analysis.claims import Bound
    from marginlab.analysis.metric import Metric, Task
    from marginlab.analysis.predictions import Predictions
    from marginlab.api import Run, compare
    from marginlab.authoring.checking import check
    from marginlab.data.dataset import Dataset, Feature
    from marginlab.data.sources import load_dataset
    from marginlab.explanation.run import explain
    from marginlab.plugin.family import Exercise, Family, Variant
    from marginlab.prediction import predict
    from marginlab.studies.bounds import bounds
    from marginlab.studies.catalogue import study

__all__ = [
    "Bound",
    "Dataset",
    "DatasetSpec",
    "Exercise",
    "Family",
    "Feature",
    "InputError",
    "LearnerSpec",
    "Metric",
    "MetricSpec",
    "NoMargins",
    "Predictions",
    "Run",
    "Step",
    "StepSpec",
    "Task",
    "UsageError",
    "Variant",
    "bounds",
    "check",
    "compare",
    "explain",
    "hookimpl",
    "lazy_exports",
    "load_dataset",
    "predict",
    "study",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Bound": "analysis.claims",
        "Dataset": "data.dataset",
        "Exercise": "plugin.family",
        "Family": "plugin.family",
        "Feature": "data.dataset",
        "Metric": "analysis.metric",
        "Predictions": "analysis.predictions",
        "Run": "api",
        "Task": "analysis.metric",
        "Variant": "plugin.family",
        "bounds": "studies.bounds",
        "check": "authoring.checking",
        "compare": "api",
        "explain": "explanation.run",
        "load_dataset": "data.sources",
        "predict": "prediction",
        "study": "studies.catalogue",
    },
)


def __dir__() -> list[str]:
    return __all__
