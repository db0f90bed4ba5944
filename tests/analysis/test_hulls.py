import numpy as np
import pytest
from scipy.optimize import minimize

from marginlab.analysis import hulls


def ball(K):
    return hulls.enclosing_ball(lambda i: K[:, i], K.diagonal())


def margin(K, y):
    return hulls.widest_margin(lambda i: K[:, i], K.diagonal(), y)


def least(cost, constraint, start):
    return minimize(cost, start, constraints={"type": "ineq", "fun": constraint}, tol=1e-12).fun


def test_the_ball_round_ten_orthonormal_points():
    assert ball(np.eye(10)) == pytest.approx(0.9, rel=1e-3)


def test_the_ball_round_one_point_many_times_has_no_radius():
    assert ball(np.full((5, 5), 3.0)) == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_ball_is_the_one_that_a_general_solver_finds(seed):
    X = np.random.default_rng(seed).normal(size=(40, 4)) + 5
    best = least(lambda v: v[0], lambda v: v[0] - ((X - v[1:]) ** 2).sum(axis=1), [50, 5, 5, 5, 5])
    assert best - 1e-7 <= ball(X @ X.T) <= best * 1.001


@pytest.mark.parametrize("seed", range(3))
def test_the_margin_is_the_one_that_a_general_solver_finds(seed):
    X = np.random.default_rng(seed).normal(size=(40, 4))
    y = np.sign(X[:, 0])
    best = least(lambda w: w @ w, lambda w: y * (X @ w) - 1, [100, 0, 0, 0]) ** -0.5
    assert best * 0.999 <= margin(X @ X.T, y) <= best + 1e-7


def test_rows_that_cannot_be_separated_have_no_margin():
    X = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1.0]])
    assert margin(X @ X.T + 1, np.array([1, 1, -1, -1.0])) == 0


def test_a_search_that_is_cut_short_errs_on_the_safe_side(monkeypatch):
    X = np.random.default_rng(0).normal(size=(60, 30))
    K, y = X @ X.T, np.sign(X[:, 0])
    radius, widest = ball(K), margin(K, y)
    monkeypatch.setattr(hulls, "MOST_STEPS", 5)
    assert ball(K) > radius
    assert margin(K, y) < widest
