import numpy as np
import pytest

from marginlab_boosting import AdaBoost, Bagging


def test_bagging_is_an_equal_vote_of_trees_on_bootstrap_samples(textbook, table):
    (X, y), X_new = table(0, classes=3), table(1)[0] + 0.001
    random = np.random.RandomState(0)
    samples = [random.randint(len(y), size=len(y)) for _ in range(7)]
    trees = [textbook.tree(X[rows], y[rows], np.ones(len(y)), 4) for rows in samples]
    shares = np.mean([np.eye(3)[tree(X_new)] for tree in trees], axis=0)
    margins = Bagging(7, 4, random_state=0).fit(X, y).class_margins(X_new)
    assert margins[:, 0] == pytest.approx(shares[:, 0] - shares[:, 1:].max(axis=1))


def test_wrong_labels_hurt_bagging_less_than_boosting():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 5))
    y = X[:, 0] > 0
    noisy = y[:500] ^ (random.random(500) < 0.2)
    bagged, boosted = (
        learner(50, 6, min_samples_leaf=2, random_state=0).fit(X[:500], noisy).score(X[500:], y[500:])
        for learner in (Bagging, AdaBoost)
    )
    assert bagged > boosted + 0.03
