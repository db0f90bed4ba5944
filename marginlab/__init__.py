"""Which learner is better on this data, is the difference real, and why?"""

from typing import TYPE_CHECKING

from marginlab.errors import InputError, NoMargins
from marginlab.lazy import lazy_exports
from marginlab.plugin.hooks import hookimpl
from marginlab.plugin.specs import DatasetSpec, LearnerSpec

if TYPE_CHECKING:
    from marginlab.api import Run, compare
    from marginlab.authoring.checking import check
    from marginlab.data.dataset import Dataset, Feature
    from marginlab.plugin.sources import load_dataset

__all__ = [
    "Dataset",
    "DatasetSpec",
    "Feature",
    "InputError",
    "LearnerSpec",
    "NoMargins",
    "Run",
    "check",
    "compare",
    "hookimpl",
    "lazy_exports",
    "load_dataset",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Dataset": "data.dataset",
        "Feature": "data.dataset",
        "Run": "api",
        "check": "authoring.checking",
        "compare": "api",
        "load_dataset": "plugin.sources",
    },
)
