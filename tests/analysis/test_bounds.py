import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from marginlab.analysis import bounds
from marginlab.analysis.statistics import binomial_interval


def worked(value):
    return pytest.approx(value, abs=6e-6)


def test_the_realisable_bound_uses_binary_logarithms():
    assert bounds.realisable_bound(3, 1000) == worked(0.07558)
    assert bounds.realisable_bound(3, 1000) * math.log(2) == worked(0.05239)


def test_vapniks_bound_is_vacuous_once_the_dimension_is_over_a_third_of_the_rows():
    assert bounds.vapnik_bound(0.05, 3, 1000) == worked(0.21398)
    assert bounds.vapnik_bound(0, 360_000, 10**6) < 1 < bounds.vapnik_bound(0, 380_000, 10**6)


def test_the_finite_class_bound_has_its_worked_value():
    assert bounds.finite_class_bound(0.05, math.log(1000), 1000) == worked(0.09289)


def test_the_perceptrons_worked_mistake_bounds():
    assert bounds.novikoff_bound(5, 0.5) == 2.5
    assert bounds.freund_schapire_bound(radius=2, shortfall=1, margin=0.5, passes=1) == 36
    assert bounds.freund_schapire_bound(2, 0, 0.5, passes=9) == bounds.novikoff_bound(4, 1 / 0.5**2)


def test_a_grid_of_margins_is_tighter_than_the_bound_for_all_margins():
    stumps = bounds.massart_complexity(math.log(2 * 20 * 10_000), 10_000)
    assert stumps == worked(0.05079)
    for complexity, grid in [(0.01, 0.14828), (stumps, 0.47462)]:
        assert bounds.grid_margin_bound(0.05, complexity, 0.25, 10_000) == worked(grid)


def test_the_rademacher_bound_picks_the_largest_margin_that_costs_no_more():
    margins = np.repeat([-0.5, 0.25], [500, 9500])
    assert bounds.rademacher_bound(margins, 0.01) == (worked(0.14828), 0.25)
    assert bounds.ramp_loss(np.array([-1, 0, 0.05, 0.2, 1]), 0.2) == pytest.approx(2.75 / 5)


def test_boostings_bound_on_training_margins():
    errors = np.full(50, 0.3)
    assert bounds.boosting_bound(errors)[-1] == worked(0.01279)
    assert bounds.boosting_bound(errors, theta=0.1)[-1] == worked(0.10640)


def test_pac_bayes_doubles_the_best_gibbs_bound():
    margins = np.full(1000, 0.2)
    gibbs = bounds.gibbs_bound(margins, mu=10)
    assert (gibbs, 2 * gibbs) == (worked(0.11486), worked(0.22971))
    q = stats.norm.cdf(-2)
    assert (q, stats.entropy([q, 1 - q], [gibbs, 1 - gibbs])) == (worked(0.02275), worked(0.05990))
    best = optimize.minimize_scalar(lambda mu: bounds.gibbs_bound(margins, mu), bounds=(1, 60)).fun
    assert 2 * best <= bounds.pac_bayes_bound(margins) < 2.01 * best


def test_the_test_set_bound_is_clopper_and_pearsons():
    assert bounds.held_out_bound(10, 200) == worked(0.08334)
    assert bounds.held_out_bound(0, 100) == worked(0.02951)
    assert bounds.held_out_bound(7, 7) == 1
    assert binomial_interval(10, 200) == (worked(0.02423), worked(0.09003))


@pytest.mark.parametrize("rows", [1, 13, 200])
def test_the_test_set_bound_fails_with_chance_at_most_delta_whatever_the_truth(rows):
    limits = np.array([bounds.held_out_bound(errors, rows, 0.1) for errors in range(rows + 1)])
    chances = [stats.binom.pmf(np.flatnonzero(limits < truth), rows, truth).sum() for truth in limits + 1e-9]
    assert np.nanmax(chances) == pytest.approx(0.1, abs=1e-6)


def test_the_compression_bounds_worked_values():
    z = math.log(math.comb(1000, 50) * 1000 / 0.05)
    assert z / 950 == worked(0.21639)
    assert bounds.compression_bound(50, 0, 1000) == worked(0.19458) == 1 - math.exp(-z / 950)
    assert bounds.compression_bound(50, 10, 1000) == worked(0.22884)
    assert bounds.compression_bound(50, 950, 1000) == 1


def test_the_compression_bound_survives_more_subsets_than_a_float_can_count():
    z = special.gammaln([100_001, 5001, 95_001]) @ [1, -1, -1] + math.log(100_000 / 0.05)
    assert bounds.compression_bound(5000, 0, 100_000) == pytest.approx(1 - math.exp(-z / 95_000))
