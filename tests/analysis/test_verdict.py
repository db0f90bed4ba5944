import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from benchmarks.calibration import Scenario, simulate
from marginlab.analysis import statistics
from marginlab.analysis.verdict import HeldOut, interval, judge, score


def folds_of(sizes, balanced=False):
    folds = np.repeat(np.arange(len(sizes)), sizes)
    return HeldOut(np.arange(len(folds)) % 2, folds[None], balanced=balanced)


def with_errors(held, errors, skip=0):
    """Predictions with so many errors in each fold, after its first `skip` rows."""
    predictions = held.y.copy()
    for fold, count in enumerate(errors):
        predictions[np.flatnonzero(held.folds[0] == fold)[skip : skip + count]] ^= 1
    return predictions[None]


def test_the_corrected_t_test_and_its_posterior_give_the_worked_values():
    differences = np.array([2, 1, 3, 0, 2, -1, 4, 1, 2, 1]) / 100
    error = statistics.corrected_standard_error(differences, 1 / 9)
    assert differences.mean() / error == pytest.approx(2.27704, abs=1e-5)
    assert statistics.student_p(differences.mean() / error, 9) == pytest.approx(0.04880, abs=1e-5)
    chances = statistics.posterior(differences.mean(), error, 9, 0.01)
    assert chances == pytest.approx((0.00212, 0.23150, 0.76637), abs=1e-5)


def test_a_pair_of_learners_gets_the_corrected_t_test():
    held = folds_of([100] * 10)
    pair = judge(held, [with_errors(held, [7, 6, 8, 5, 7, 4, 9, 6, 7, 6]), with_errors(held, [5] * 10)]).pairs
    assert pair[0, 1].p == pytest.approx(0.04880, abs=1e-5)
    assert pair[0, 1].chances == pytest.approx((0.00212, 0.23150, 0.76637), abs=1e-5)
    assert pair[1, 0].chances == pair[0, 1].chances[::-1]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 60), st.integers(1, 60))
def test_exact_tests_match_scipy(some, others):
    test = stats.binomtest(some, some + others)
    assert statistics.mcnemar_p(some, others) == pytest.approx(test.pvalue)
    assert statistics.binomial_interval(some, some + others) == pytest.approx(test.proportion_ci(), abs=1e-9)


def test_holm_steps_down_and_never_reorders():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("sizes", [[20] * 5, [20, 20, 20, 21, 21]])
def test_one_more_error_in_each_fold_is_judged_on_the_rows(sizes):
    held = folds_of(sizes)
    judgement = judge(held, [with_errors(held, [2] * 5), with_errors(held, [3] * 5)])
    assert judgement.pairs[0, 1].p == pytest.approx(2 / 2**5)
    assert judgement.winner is None


def test_a_perfect_learner_clearly_beats_the_baseline_though_no_difference_varies():
    held = folds_of([50] * 3)
    assert judge(held, [held.y[None], np.zeros((1, 150), dtype=int)]).winner == 0


def test_identical_learners_are_equivalent_and_the_first_is_lowest():
    held = folds_of([10] * 3)
    judgement = judge(held, [with_errors(held, [1, 2, 3])] * 2)
    assert [judgement.verdict(0), judgement.verdict(1), judgement.winner] == ["lowest", "equivalent", None]


@pytest.mark.parametrize(("rows", "expected"), [(10, "undecided"), (2000, "equivalent")])
def test_equal_errors_on_different_rows_are_equivalent_only_on_enough_rows(rows, expected):
    held = folds_of([rows] * 5)
    assert judge(held, [with_errors(held, [1] * 5), with_errors(held, [1] * 5, 1)]).verdict(1) == expected


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(0, 20), min_size=2, max_size=10))
def test_the_interval_is_the_wider_of_the_corrected_and_the_binomial_one(errors):
    held, k = folds_of([20] * len(errors)), len(errors)
    rates = np.array(errors) / 20
    reach = stats.t.ppf(0.975, k - 1) * math.sqrt((1 / k + 1 / (k - 1)) * rates.var(ddof=1))
    exact = stats.binomtest(sum(errors), 20 * k).proportion_ci()
    expected = max(0, min(exact.low, rates.mean() - reach)), min(1, max(exact.high, rates.mean() + reach))
    assert interval(held, with_errors(held, errors)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_balanced_error_averages_the_classes_present():
    rng = np.random.default_rng(0)
    y, predictions = rng.choice([0, 0, 0, 2], 80), rng.integers(0, 3, 80)
    held = HeldOut(y, np.zeros((1, 80), dtype=int), balanced=True)
    assert float(score(held, predictions[None])) == pytest.approx(1 - balanced_accuracy_score(y, predictions))


def test_on_a_test_set_a_lead_that_rests_on_one_group_is_no_win():
    y, folds = np.arange(120) % 2, np.zeros((1, 120), dtype=int)
    learners = [y[None], (y ^ (np.arange(120) < 30))[None]]
    assert judge(HeldOut(y, folds), learners).winner == 0
    assert judge(HeldOut(y, folds, np.arange(120) // 30), learners).winner is None


@pytest.mark.parametrize(
    "scenario",
    [Scenario("", rows=60), Scenario("", minority=0.05), Scenario("", rows=30, repeats=3)],
    ids=["label-free", "imbalanced", "tiny and repeated"],
)
def test_the_verdict_is_calibrated_on_label_free_data(scenario):
    rates = simulate(scenario, 250)
    assert rates.named <= 0.06
    assert rates.covered >= 0.93


def test_the_verdict_finds_a_large_difference():
    assert simulate(Scenario("", rows=1000, signal=2, lead=1.2), 20).named >= 0.9
