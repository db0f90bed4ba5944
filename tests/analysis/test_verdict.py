import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.calibration import Scenario, simulate
from marginlab import Predictions, Task
from marginlab.analysis import statistics
from marginlab.analysis.curves import GRID, calibration_curve, ranking_curves
from marginlab.analysis.margins import two_sided
from marginlab.analysis.scoring import HeldOut, score
from marginlab.analysis.verdict import contrast, judge, worse_than_best
from marginlab.plugin.metrics import make_metric

TASK = Task(("a", "b"), 1, (1.0, 1.0))
ERROR, AUC = make_metric("error", TASK), make_metric("auc", TASK)


def folds_of(sizes, units=None):
    folds = np.repeat(np.arange(len(sizes)), sizes)
    return HeldOut(np.arange(len(folds)) % 2, folds[None], units)


def with_errors(held, errors, skip=0):
    """A learner with so many errors in each fold, after the fold's first `skip` rows."""
    labels = held.y.copy()
    for fold, count in enumerate(errors):
        labels[np.flatnonzero(held.folds[0] == fold)[skip : skip + count]] ^= 1
    return score(held, ERROR, [Predictions(labels)])


def ranked(held, scores, metric=AUC):
    return score(held, metric, [Predictions((scores > 0).astype(int), two_sided(scores))])


def test_a_pair_is_tested_on_the_rows_where_only_one_errs():
    held = folds_of([100] * 10)
    pair = contrast(with_errors(held, [7] * 10), with_errors(held, [3] * 10, skip=7))
    assert pair.difference == pytest.approx(0.04)
    assert pair.p == pytest.approx(2 * stats.norm.sf((70 - 30) / math.sqrt(2 * (70 + 30 + 2))))


def test_a_lead_that_comes_from_a_few_folds_gets_the_t_tests_doubt():
    held, extra = folds_of([1000] * 5), np.array([300, 0, 200, 0, 0])
    pair = contrast(with_errors(held, 50 + extra), with_errors(held, [50] * 5))
    test = stats.ttest_1samp(extra / 1000, 0)
    assert (pair.p, *pair.interval) == pytest.approx((test.pvalue, *test.confidence_interval()))
    posterior = stats.t(4, 0.1, stats.sem(extra / 1000))
    assert pair.chances[::2] == pytest.approx((posterior.cdf(-0.01), posterior.sf(0.01)))


def test_a_single_test_set_gets_mcnemars_test_and_the_exact_interval():
    held = folds_of([200])
    first, second = with_errors(held, [17]), with_errors(held, [6], skip=17)
    assert contrast(first, second).p == pytest.approx(stats.binomtest(6, 23).pvalue)
    assert first.interval == pytest.approx(stats.binomtest(17, 200).proportion_ci(), abs=1e-8)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 60), st.integers(1, 60))
def test_exact_tests_match_scipy(some, others):
    test = stats.binomtest(some, some + others)
    assert statistics.mcnemar_p(some, others) == pytest.approx(test.pvalue)
    assert statistics.binomial_interval(some, some + others) == pytest.approx(test.proportion_ci(), abs=1e-9)


def test_holm_steps_down_and_never_reorders():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_in_cross_validation_the_interval_is_that_of_fewer_rows_unless_folds_disagree():
    held = folds_of([70] * 10)
    even, uneven = with_errors(held, [7] * 10), with_errors(held, [35, 35] + [0] * 8)
    assert even.interval == pytest.approx(stats.binomtest(40, 400).proportion_ci(), abs=1e-8)
    assert uneven.interval[0] < even.interval[0] and uneven.interval[1] > 0.1 + 2 * stats.sem(
        [0.5] * 2 + [0] * 8
    )


def test_a_winner_needs_no_adjustment_but_ruling_out_only_some_does():
    assert worse_than_best([0.04, 0.049, 0.001]) == [True, True, True]
    assert worse_than_best([0.04, 0.3, 0.001]) == [False, False, True]
    assert worse_than_best([0.016, 0.3, 0.008]) == [True, False, True]
    assert worse_than_best([0.016, 0.3, 0.009]) == [False, False, False]


def test_the_baseline_is_beaten_only_after_allowing_for_the_number_of_learners():
    held = folds_of([100] * 10)
    learner, baseline = with_errors(held, [10] * 10), with_errors(held, [15] * 10, skip=10)
    assert 0.05 / 3 < contrast(learner, baseline).p < 0.05
    assert judge([learner, baseline], baseline=1).winner == 0
    assert not any(judge([learner] * 3 + [baseline], baseline=3).beats_baseline)


def test_a_coin_toss_does_not_beat_a_baseline_that_held_out_groups_turn_always_wrong():
    groups = np.arange(400) // 20
    held = HeldOut(groups % 2, groups[None], groups)
    coin, baseline = (score(held, ERROR, [Predictions(each)]) for each in (np.arange(400) % 2, 1 - held.y))
    assert contrast(coin, baseline).p < 0.001
    assert judge([coin, baseline], baseline=1).winner is None


def test_identical_learners_are_equivalent_and_the_first_is_lowest():
    judgement = judge([with_errors(folds_of([10] * 3), [1, 2, 3])] * 2)
    assert (judgement.verdicts, judgement.winner) == (["lowest", "equivalent"], None)


@pytest.mark.parametrize(("rows", "expected"), [(10, "undecided"), (2000, "equivalent")])
def test_equal_errors_on_different_rows_are_equivalent_only_on_enough_rows(rows, expected):
    held = folds_of([rows] * 5)
    assert judge([with_errors(held, [1] * 5), with_errors(held, [1] * 5, 1)]).verdicts[1] == expected


def test_a_lead_that_rests_on_one_group_is_no_win():
    for units, winner in (None, 0), (np.arange(120) // 30, None):
        held = folds_of([120], units)
        assert judge([with_errors(held, [0]), with_errors(held, [30])]).winner == winner


def test_auc_is_the_mean_over_folds_whatever_the_scale_of_each_fit():
    held, rng = folds_of([60] * 5), np.random.default_rng(0)
    scores, folds = rng.normal(held.y), held.folds[0]
    plain, rescaled = ranked(held, scores), ranked(held, scores * 10.0**folds + folds)
    by_fold = [roc_auc_score(held.y[folds == k], scores[folds == k]) for k in range(5)]
    assert plain.value == rescaled.value == pytest.approx(np.mean(by_fold))
    assert plain.interval == rescaled.interval
    assert judge([ranked(held, rng.normal(size=300)), plain]).winner == 1


def test_a_perfect_ranking_still_has_an_interval_and_too_few_rows_have_none():
    held, few = folds_of([10] * 5), folds_of([6] * 5)
    assert ranked(held, held.y - 0.5).value == 1
    assert 0.7 < ranked(held, held.y - 0.5).interval[0] < 0.95
    assert ranked(few, few.y - 0.5).interval is None


def test_the_areas_under_the_curves_are_the_metrics():
    rng = np.random.default_rng(0)
    chance = rng.random(4000).round(2)
    y = rng.random(4000) < chance
    roc, precision = ranking_curves(chance, y)
    assert np.trapezoid(roc, GRID) == pytest.approx(roc_auc_score(y, chance), abs=0.002)
    assert precision[1:].mean() == pytest.approx(average_precision_score(y, chance), abs=0.005)
    stated, came_true = calibration_curve(chance**2, y)
    assert came_true == pytest.approx(np.sqrt(stated), abs=0.06)


@pytest.mark.parametrize(
    "scenario",
    [Scenario("", ("error", "auc"), 60, folds=5), Scenario("", minority=0.05), Scenario("", split="groups")],
    ids=["label-free", "imbalanced", "groups"],
)
def test_the_verdict_is_calibrated_on_label_free_data(scenario):
    for rates in simulate(scenario, 200).values():
        assert rates.named <= 0.07
        assert rates.covered >= 0.92


def test_the_verdict_mostly_finds_a_lead_of_five_points_on_a_thousand_rows():
    scenario = Scenario("", rows=1000, learners=3, signal=2, lead=0.5, shared=0.6)
    assert simulate(scenario, 50)["error"].named >= 0.75
