from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from marginlab import InputError, NoMargins
from marginlab_boosting import AdaBoost, LPBoost

quick = settings(derandomize=True, deadline=None, max_examples=25)


def leads(X, y):
    """For each row, rival class and stump: 1 if the stump names the row's class, -1 if the rival, else 0."""
    classes = range(y.max() + 1)
    stumps = np.array(
        [
            np.where(x <= cut, *sides)
            for x in X.T
            for cut in np.unique(x)
            for sides in product(classes, repeat=2)
        ]
    ).T
    return np.array(
        [[(h == own) * 1.0 - (h == k) for k in classes if k != own] for h, own in zip(stumps, y, strict=True)]
    )


def test_rudins_matrix_has_a_margin_of_three_eighths(rudin):
    model = LPBoost().fit(*rudin)
    assert model.margin_ == pytest.approx(3 / 8)
    assert model.fit_facts()["largest reachable margin"] == pytest.approx(3 / 8)


@quick
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 4))
def test_the_margin_is_the_value_of_the_game_over_every_stump(table, seed, classes):
    X, y = table(seed, 24, classes)
    game = np.concatenate(leads(X, y))
    # Adding 2 makes the value positive; it is then the reciprocal of the least total vote that scores 1.
    value = 1 / linprog(np.ones(game.shape[1]), -(game + 2), -np.ones(len(game))).fun - 2
    model = LPBoost().fit(X, y)
    assert model.largest_margin_ == pytest.approx(value, abs=1e-6)
    assert model.class_margins(X)[np.arange(len(y)), y].min() == pytest.approx(value, abs=1e-6)
    assert AdaBoost().fit(X, y).class_margins(X)[np.arange(len(y)), y].min() <= value + 1e-9


@quick
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 3), C=st.sampled_from([0.5, 2.0]))
def test_the_soft_vote_costs_what_the_program_over_every_stump_does(table, seed, classes, C):
    X, y = table(seed, 24, classes)
    game = np.concatenate(leads(X, y))
    slack = np.repeat(np.eye(len(y)), classes - 1, axis=0)
    least = linprog([1] * game.shape[1] + [C] * len(y), -np.hstack([game, slack]), -np.ones(len(game))).fun
    model = LPBoost(C).fit(X, y)
    total = model.estimator_weights_.sum()
    slacks = np.maximum(0, 1 - total * model.class_margins(X)[np.arange(len(y)), y])
    assert total + C * slacks.sum() == pytest.approx(least)


@pytest.mark.parametrize(
    "strays", [[[0, 0], [0, 0]], [[0, 0], [1, 1], [0, 1], [1, 0]]], ids=["copies", "xor"]
)
def test_rows_that_stumps_cannot_separate_get_a_soft_margin_and_a_note(strays):
    clean = np.array([[x, 5.0] for x in (-6, -5, -4, -3, 3, 4, 5, 6)])
    y = [0] * 4 + [1] * 4 + sorted([0, 1] * (len(strays) // 2))
    model = LPBoost().fit(np.vstack([clean, strays]), y)
    assert model.largest_margin_ == 0
    assert "cannot separate" in model.fit_facts()["note"]
    assert list(model.predict(clean)) == y[:8]


@pytest.mark.parametrize("X", [[[0, 0], [1, 1], [0, 1], [1, 0]], np.ones((4, 2))], ids=["xor", "constant"])
def test_with_no_useful_stump_there_are_no_margins(X):
    with pytest.warns(UserWarning, match="no weak learner beats chance"):
        model = LPBoost().fit(X, [0, 0, 1, 1])
    with pytest.raises(NoMargins):
        model.class_margins(X)


def test_the_margin_ignores_shifts_row_order_and_class_names(table):
    X, y = table(0, 40, 3)
    assert LPBoost().fit(X[::-1] + 20000, 5 - y[::-1]).margin_ == pytest.approx(LPBoost().fit(X, y).margin_)


def test_a_program_too_large_to_solve_is_refused():
    with pytest.raises(InputError, match="Use fewer rows"):
        LPBoost().fit(np.zeros((5000, 1)), np.arange(5000) % 26)


def test_a_huge_price_on_slack_gives_the_hard_margin(table):
    X, y = table(0, 40, 3)
    assert LPBoost(1e10).fit(X, y).margin_ == pytest.approx(LPBoost().fit(X, y).margin_)
