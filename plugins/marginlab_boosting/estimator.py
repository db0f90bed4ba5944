"""AdaBoost as a scikit-learn classifier. The registered `adaboost` runs without that layer."""

from marginlab.estimator import Estimator
from marginlab_boosting.adaboost import PlainAdaBoost


class AdaBoost(Estimator, PlainAdaBoost):
    __doc__ = PlainAdaBoost.__doc__
