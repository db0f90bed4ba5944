import sys
from dataclasses import replace

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import marginlab
from marginlab.analysis.predictions import Predictions
from marginlab.analysis.scoring import score
from marginlab.analysis.verdict import judge
from marginlab.data.dataset import Feature
from marginlab.engine.recording import describe_dataset
from marginlab.engine.splitting import make_splits
from marginlab.engine.trials import all_rows
from marginlab.evaluation.fitting import fit_model
from marginlab.plugin.learners import resolve_learner
from marginlab.plugin.metrics import make_metric
from marginlab.plugin.models import load_learner
from marginlab.settings import Settings


def results(run):
    return {result.learner: result for result in run.datasets[0].results}


def test_predictions_are_those_of_a_scikit_learn_pipeline_on_the_same_folds(run_on):
    data = marginlab.load_dataset("wine")
    run = run_on(data, [KNeighborsClassifier(3)])
    record = run.record.datasets[0]
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(3))
    expected = cross_val_predict(peer, data.X, data.y, cv=PredefinedSplit(record.folds[0]))
    assert record.predictions(record.learners[0])[0].labels.tolist() == expected.tolist()
    assert run.datasets[0].results[0].error == np.mean(expected != data.y)
    assert run.datasets[0].results[0].confusion == pd.crosstab(data.y, expected).to_numpy().tolist()


def test_with_shuffled_labels_every_tuned_learner_is_at_chance(run_on):
    X = marginlab.load_dataset("sonar").X
    run = run_on((X, np.random.default_rng(0).permutation(len(X)) % 2), folds=4)
    assert all(0.4 < result.error < 0.6 for result in run.datasets[0].results)
    assert run.datasets[0].winner is None
    assert "Nothing beats the baseline" in str(run)


def test_a_split_is_scaled_on_exactly_its_own_training_rows(run_on, two_blobs):
    class Spy:
        tuning_grid = {"k": [1, 2]}  # noqa: RUF012

        def __init__(self, k=1):
            pass

        def fit(self, X, y):
            is_inner = len(X) < 60
            assert is_inner or (np.allclose(X.mean(axis=0), 0) and np.allclose(X.std(axis=0), 1))

        def predict(self, X):
            return (X.sum(axis=1) > 0).astype(int)

    spy = results(run_on(two_blobs, [Spy], folds=3))["Spy"]
    assert (spy.status, len(spy.params["k"])) == ("ok", 3)


def test_the_order_of_held_out_rows_does_not_give_their_labels_away(run_on):
    class CountsRows:
        def fit(self, X, y):
            pass

        def predict(self, X):
            return (np.arange(len(X)) >= len(X) / 2).astype(int)

    sorted_noise = np.random.default_rng(0).normal(size=(200, 2)), np.repeat([0, 1], 100)
    assert run_on(sorted_noise, [CountsRows], folds=2).datasets[0].results[0].error > 0.35


def test_rows_copied_three_times_leave_a_memoriser_at_chance(run_on):
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(100, 5)), (3, 1)), np.tile(rng.integers(0, 2, 100), 3)
    assert 0.35 < run_on((X, y), [KNeighborsClassifier(1)]).datasets[0].results[0].error < 0.65


def test_a_class_of_one_row_is_named_counted_as_an_error_and_keeps_columns_aligned(run_on):
    X = np.array([[50.0], *([x] for x in (0, 1, 2, 3, 4, 10, 11, 12, 13, 14))])
    run = run_on((X, ["a"] + ["b"] * 5 + ["c"] * 5), ["svm:kernel=linear,C=100", "adaboost"], scale="none")
    svm = run.datasets[0].results[0]
    assert svm.confusion == [[0, 0, 1], [0, 5, 0], [0, 0, 5]]
    assert set(svm.test_margins.class_medians) == {"b", "c"} and svm.test_margins.min > 0
    assert "a (1)" in str(run)


def test_a_test_set_may_hold_one_class(run_on, two_blobs):
    X, y = two_blobs
    run = run_on((X[:60], y[:60]), ["svm:C=1,gamma=0.1"], reading={"test": (X[61::2], y[61::2])})
    svm = run.datasets[0].results[0]
    assert svm.balanced_error == svm.error < 0.4


def test_the_balanced_metric_steers_tuning(run_on):
    class Threshold:
        tuning_grid = {"at": [0.5, 99]}  # noqa: RUF012

        def __init__(self, at=0):
            self.at = at

        def fit(self, X, y):
            pass

        def predict(self, X):
            return (X[:, 0] > self.at).astype(int)

    y = (np.arange(600) % 20 == 0).astype(int)
    data = np.random.default_rng(0).normal(size=(600, 1)) + 1.5 * y[:, None], y
    plain, balanced = (run_on(data, [Threshold], folds=3, metric=metric) for metric in ("error", "balanced"))
    assert results(plain)["Threshold"].params == {"at": [99] * 3}
    assert results(balanced)["Threshold"].params == {"at": [0.5] * 3}
    assert "--metric balanced" in " ".join(str(plain).split())


def test_parameters_that_the_user_sets_are_not_tuned(run_on, two_blobs):
    run = results(run_on(two_blobs, ["svm:C=3", "svm"], folds=2))
    assert (set(run["svm:C=3"].params), set(run["svm"].params)) == ({"gamma"}, {"C", "gamma"})
    assert not results(run_on(two_blobs, ["svm"], folds=2, tune=False))["svm"].params


def test_climbing_stops_when_the_inner_error_stops_falling(two_blobs):
    tried = set()

    class Flips:
        def __init__(self, depth):
            self.depth, self.flipped = depth, depth == 1

        def fit(self, X, y):
            tried.add(self.depth)

        def predict(self, X):
            return (X.sum(axis=1) > 0) ^ self.flipped

    learner = resolve_learner(
        marginlab.LearnerSpec("f", "", Flips, grid={"depth": [1, 2, 3, 4]}, climb="depth")
    )
    data = marginlab.load_dataset(two_blobs)
    training = all_rows(data, make_splits(data, Settings()), Settings()).problem().training
    choice = fit_model(load_learner(learner), training, Settings())
    assert (choice.params, tried) == ({"depth": 2}, {1, 2, 3})


def test_the_same_seed_gives_the_same_numbers_for_any_jobs_and_any_company(run_on, two_blobs):
    class Coin:
        def fit(self, X, y):
            pass

        def predict(self, X):
            return np.random.randint(0, 2, len(X))

    learners = ["svm", "perceptron", "adaboost:max_depth=1", Coin]
    together = run_on(two_blobs, learners, folds=3, seed=5).predictions()
    reversed_ = marginlab.compare(two_blobs, learners[::-1], jobs=1, folds=3, seed=5).predictions()
    ordered = [frame.sort_values(["learner", "line"], ignore_index=True) for frame in (together, reversed_)]
    pd.testing.assert_frame_equal(*ordered)
    assert not run_on(two_blobs, [Coin], folds=3, seed=6).predictions().fold.equals(together.fold[:180])


def test_a_failed_learner_ranks_last_and_the_report_says_so(run_on, two_blobs):
    class NeedsThreeColumns(KNeighborsClassifier):
        def fit(self, X, y):
            return super().fit(X[:, [0, 1, 2]], y)

    X, y = two_blobs
    narrow = replace(marginlab.load_dataset((X[:, :2], y)), name="narrow")
    run = run_on(
        [two_blobs, narrow], {"picky": NeedsThreeColumns(15), "plain": KNeighborsClassifier(15)}, folds=3
    )
    assert run.across.mean_ranks == {"plain": 1.25, "picky": 1.75}
    text = " ".join(str(run).split())
    assert "picky failed on narrow, and is ranked last there" in text
    assert "Too few datasets to tell" in text


def test_a_learner_that_leads_on_enough_datasets_wins_across_them(run_on):
    datasets = [f"twonorm:rows=60,seed={seed}" for seed in range(6)]
    run = run_on(datasets, ["svm:C=1,gamma=0.05", "svm:C=1,gamma=1000"], folds=2)
    (pair,) = run.across.pairs
    assert (run.across.winner, pair.wins, pair.p) == ("svm:C=1,gamma=0.05", 6, 2 / 2**6)


def test_periods_count_as_units_when_large_time_data_is_tested_once():
    """Two equal learners take turns to lead, so the rows alone would show a difference."""
    rows, winners = 100_500, 0
    data = marginlab.Dataset(
        "", np.arange(rows)[:, None] / 7, np.arange(rows) % 2, ("a", "b"), (Feature("x"),)
    )
    settings = Settings(split="time")
    record = describe_dataset(data, make_splits(data, settings), [], settings)
    held, error = record.held, make_metric("error", record.task)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        leads = (rng.random(rows) < 0.5)[np.arange(len(held.y)) // 500]
        wrong = [rng.random(len(held.y)) < np.where(side, 0.1, 0.4) for side in (leads, ~leads)]
        winners += (
            judge([score(held, error, [Predictions(held.y ^ each)]) for each in wrong]).winner is not None
        )
    assert winners <= 4


class Hoarder:
    def __init__(self):
        self.rows, self.labels = [], []

    def fit(self, X, y):
        self.rows += list(X)
        self.labels += list(y)
        return self

    def predict(self, X):
        return np.array(self.labels)[((X[:, None] - np.array(self.rows)) ** 2).sum(axis=2).argmin(axis=1)]


def test_a_model_that_was_trained_before_learns_nothing_from_noise(run_on):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5)), rng.integers(2, size=200)
    forest = RandomForestClassifier(20, warm_start=True).fit(X, y)
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    found = results(run_on((X, y), {"forest": forest, "old": Hoarder().fit(X, y), "new": Hoarder()}, folds=4))
    assert found["forest"].error > 0.35 and found["new"].error > 0.35
    assert "trained before" in found["old"].message
