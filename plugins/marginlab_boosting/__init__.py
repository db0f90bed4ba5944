"""Votes of weak learners: AdaBoost, bagging and LPBoost."""

from typing import TYPE_CHECKING

from marginlab import lazy_exports

if TYPE_CHECKING:
    from marginlab_boosting.adaboost import AdaBoost

__all__ = ["AdaBoost"]

__getattr__ = lazy_exports(__name__, {"AdaBoost": "adaboost"})
