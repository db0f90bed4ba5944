import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

from marginlab_baselines import Majority


@parametrize_with_checks([Majority()])
def test_majority_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


def test_majority_predicts_the_commonest_class_and_the_first_on_a_tie():
    X = np.zeros((4, 1))
    assert list(Majority().fit(X, ["b", "c", "c", "a"]).predict(X[:2])) == ["c", "c"]
    assert list(Majority().fit(X, ["c", "b", "c", "b"]).predict(X[:1])) == ["b"]
