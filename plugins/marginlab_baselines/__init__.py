"""The majority baseline, and scikit-learn's everyday learners by short name."""

from typing import TYPE_CHECKING

from marginlab import lazy_exports

if TYPE_CHECKING:
    from marginlab_baselines.majority import Majority

__all__ = ["Majority"]

__getattr__ = lazy_exports(__name__, {"Majority": "majority"})
