"""Selective error, suspect labels and rules."""

import numpy as np
import pytest

from marginlab.analysis.margins import two_sided
from marginlab.analysis.predictions import Predictions
from marginlab.analysis.rules import Condition, best_rule, covered
from marginlab.analysis.selective import SHARES, selective_errors
from marginlab.analysis.suspects import suspects


def from_scores(scores):
    return [Predictions((scores > 0).astype(int), two_sided(scores))]


def noisy_scores(rows=200, apart=1.0):
    y = np.arange(rows) % 2
    return y, apart * (2 * y - 1) + np.random.default_rng(0).normal(size=rows)


def one_fold(y):
    return np.zeros((1, len(y)), dtype=int)


def test_selective_error_is_the_error_on_the_rows_furthest_from_the_boundary():
    y, scores = noisy_scores()
    wrong = ((scores > 0) != y)[np.argsort(-abs(scores))]
    expected = [wrong[: round(200 * share)].mean() for share in SHARES]
    assert selective_errors(y, one_fold(y), from_scores(scores)) == pytest.approx(expected, abs=1e-6)


def test_the_curve_does_not_depend_on_the_unit_of_a_fit():
    y, scores = noisy_scores()
    folds = np.arange(200)[None] // 100
    plain, scaled = from_scores(scores), from_scores(scores * np.where(folds[0], 1e-3, 50))
    assert selective_errors(y, folds, plain) == selective_errors(y, folds, scaled)


def test_a_learner_that_is_equally_sure_of_every_row_has_a_flat_curve():
    y, scores = noisy_scores()
    curve = selective_errors(y, one_fold(y), from_scores(np.sign(scores)))
    assert curve == pytest.approx([np.mean((scores > 0) != y)] * len(SHARES))


def test_flipped_labels_lead_the_suspects_despite_a_learner_that_guesses():
    y, scores = noisy_scores(apart=4)
    guesses = from_scores(np.random.default_rng(1).standard_cauchy(200))
    found = suspects(y ^ (np.arange(200) < 10), [*from_scores(scores), *guesses])
    assert sorted(found.rows) == list(range(10))
    assert (found.likelier == y[found.rows]).all()


def test_overlap_is_seldom_taken_for_wrong_labels():
    rng, y = np.random.default_rng(0), (np.arange(600) < 90).astype(int)
    assert (
        sum(suspects(y, from_scores(rng.normal(size=600) + 1.5 * y - 1.9)).noise > 0 for _ in range(40)) <= 1
    )


def test_a_rare_class_that_is_never_predicted_is_not_accused():
    y = (np.arange(2000) < 100).astype(int)
    scores = np.random.default_rng(0).normal(size=2000) - 4 + 1.3 * y
    assert (scores[:100] < 0).mean() > 0.95
    assert len(suspects(y, from_scores(scores)).rows) <= 2


def test_a_rule_of_two_conditions_is_found_with_a_round_cut():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(0, 100, 2000), rng.normal(size=2000), rng.integers(4, size=2000)])
    inside = (X[:, 0] > 60) & (X[:, 2] == 3)
    rule, z = best_rule(X, [False, False, True], inside + 0.3 * rng.normal(size=2000))
    assert rule == (Condition(0, ">", 60), Condition(2, "=", 3))
    assert z > 10 and (covered(rule, X) == inside).all()


def test_being_missing_is_a_rule_and_no_idle_condition_joins_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5))
    X[:100, 3] = np.nan
    rule, _ = best_rule(X, [False] * 5, np.isnan(X[:, 3]) + 0.3 * rng.normal(size=600))
    assert rule == (Condition(3, "missing"),)
