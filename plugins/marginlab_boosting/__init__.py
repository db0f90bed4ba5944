"""Votes of weak learners: AdaBoost, bagging and LPBoost."""

from typing import TYPE_CHECKING

from marginlab import lazy_exports

if TYPE_CHECKING:
    from marginlab_boosting.bagging import Bagging
    from marginlab_boosting.estimator import AdaBoost
    from marginlab_boosting.lpboost import LPBoost

__all__ = ["AdaBoost", "Bagging", "LPBoost"]

__getattr__ = lazy_exports(__name__, {"AdaBoost": "estimator", "Bagging": "bagging", "LPBoost": "lpboost"})
