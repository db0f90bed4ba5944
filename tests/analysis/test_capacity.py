import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.preprocessing import PolynomialFeatures

from marginlab.analysis import capacity
from marginlab.analysis.shattering import count_labellings, impossible_labelling


def test_sauers_sum_is_below_its_closed_form():
    assert capacity.sauer_bound(10, 3) == 176
    assert math.exp(capacity.log_growth(10, 3)) == pytest.approx(743.909, abs=1e-3)
    for m, d in itertools.product(range(1, 30), range(1, 12)):
        assert math.log(capacity.sauer_bound(m, d)) <= capacity.log_growth(m, d) + 1e-12


def test_the_vc_dimensions_of_kernel_machines():
    assert capacity.kernel_dimension("linear", 20) == 21
    assert capacity.kernel_dimension("poly", 20, 2, coef0=1) == 231
    assert capacity.kernel_dimension("poly", 20, 2, coef0=0) == 211
    assert capacity.kernel_dimension("rbf", 20) is None


def test_the_vc_dimensions_of_votes():
    assert capacity.stump_vote_dimension(20, 200) == 4704
    by_depth = [capacity.tree_vote_dimension(20, 200, depth) for depth in (1, 2, 3, 12)]
    assert by_depth == sorted(set(by_depth))


def test_trees_label_rows_in_no_more_ways_than_their_growth_allows():
    X = np.random.default_rng(0).normal(size=(30, 2))
    cuts = [column <= value for column in X.T for value in column]
    stumps = np.unique([*cuts, *np.logical_not(cuts)], axis=0)
    codes = stumps @ 2 ** np.arange(30)
    trees = np.unique((codes[:, None, None] & codes[:, None]) | (~codes[:, None, None] & codes))
    assert 100 < len(stumps) <= math.exp(capacity.log_tree_growth(30, 2))
    assert 10_000 < len(trees) <= math.exp(capacity.log_tree_growth(30, 2, depth=2))


def test_a_line_shatters_three_points_but_not_four_nor_three_in_a_row():
    assert count_labellings([(0, 0), (1, 0), (0, 1)]) == 8
    assert count_labellings([(0, 0), (1, 0), (0, 1), (1, 1)]) == 14
    assert count_labellings([(0.1, 0.3), (0.2, 0.6), (0.3, 0.9)]) == 6
    assert count_labellings([(0.1, 0.3), (0.2, 0.6), (0.3, 0.900000000001)]) == 8


def test_a_gaussian_machine_shatters_whatever_points_differ():
    assert count_labellings([(0, 0), (1e-30, 0), (2, 0), (0, 0)], "rbf") == 8


@pytest.mark.parametrize(("form", "coef0"), [("linear", 0), ("poly", 0), ("poly", 0.5)])
def test_points_in_general_position_give_covers_count(form, coef0):
    points = np.random.default_rng(0).normal(size=(11, 2)).tolist()
    d = capacity.kernel_dimension(form, 2, 2, coef0)
    assert count_labellings(points, form, 2, coef0) == 2 * sum(math.comb(10, k) for k in range(d))


@pytest.mark.parametrize(("seed", "degree"), [(0, 1), (1, 1), (2, 2), (3, 2)])
def test_on_a_lattice_the_count_is_that_of_feasible_linear_programs(seed, degree):
    points = np.random.default_rng(seed).integers(-1, 2, size=(7, 2))
    features = PolynomialFeatures(degree).fit_transform(points)
    feasible = sum(
        linprog(0 * features[0], -np.c_[[1, *signs]] * features, -np.ones(7), bounds=(None, None)).success
        for signs in itertools.product((-1, 1), repeat=6)
    )
    assert count_labellings(points.tolist(), "poly", degree, 1) == 2 * feasible


@pytest.mark.parametrize(("degree", "size"), [(1, 4), (2, 7), (3, 11)])
def test_no_weights_realise_an_impossible_labelling(degree, size):
    points = np.random.default_rng(degree).uniform(-1, 1, (size, 2)).round(3)
    features = PolynomialFeatures(degree).fit_transform(points)

    def realisable(y):
        return linprog(0 * features[0], -y[:, None] * features, -np.ones(size), bounds=(None, None)).success

    y = np.array(impossible_labelling(points.tolist(), "poly", degree, 1.0))
    assert not realisable(y)
    assert realisable(np.append(y[:-1], 1))
