import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marginlab import Dataset, Feature, InputError, load_dataset
from marginlab.arrays import subsample
from marginlab.engine.splitting import make_splits
from marginlab.engine.trials import split_cases
from marginlab.evaluation.fitting import prepare
from marginlab.evaluation.folds import assign_folds
from marginlab.plugin.learners import resolve_learner
from marginlab.plugin.models import load_learner
from marginlab.settings import Settings

quick = settings(derandomize=True, deadline=None, max_examples=60)


def dataset(X, y, **more):
    features = tuple(Feature(str(column)) for column in range(X.shape[1]))
    return Dataset("d", X.astype(float), np.array(y), tuple("abc"[: max(y) + 1]), features, **more)


@quick
@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.integers(2, 10))
def test_each_class_and_the_rows_as_a_whole_are_dealt_evenly(sizes, folds):
    y = np.repeat(np.arange(len(sizes)), sizes)
    fold_of = assign_folds(y, np.arange(len(y)), folds, np.random.default_rng(0))
    for rows in [fold_of, *(fold_of[y == label] for label in range(len(sizes)))]:
        assert np.ptp(np.bincount(rows, minlength=folds)) <= 1


@quick
@given(st.lists(st.integers(1, 9), min_size=2, max_size=14), st.integers(2, 10), st.integers(0, 99))
def test_groups_stay_whole_and_no_fold_is_empty(sizes, folds, seed):
    rng = np.random.default_rng(seed)
    groups, folds = np.repeat(np.arange(len(sizes)), sizes), min(folds, len(sizes))
    fold_of = assign_folds(rng.integers(0, 3, len(groups)), groups, folds, rng)
    assert set(fold_of) == set(range(folds))
    assert len(set(zip(groups, fold_of, strict=True))) == len(sizes)


def test_inner_folds_are_grouped_too():
    groups = np.repeat(np.arange(4), [2, 4, 5, 5])
    data = dataset(np.column_stack([groups, np.arange(16)]), np.arange(16) % 2, groups=groups)
    splits = make_splits(data, Settings(folds=4))
    for split in range(4):
        training = split_cases(data, splits, Settings())[split].problem().training
        inner = list(prepare(load_learner(resolve_learner("majority")), training, Settings()).inner_folds())
        assert len(inner) == 2
        assert all(set(fold.X[:, 0]).isdisjoint(fold.X_test[:, 0]) for fold in inner)


def test_copies_share_a_fold_and_are_counted():
    X = np.tile(np.random.default_rng(0).normal(size=(40, 4)), (3, 1))
    X[::40, 0] = np.nan
    splits = make_splits(dataset(X, np.arange(120) % 2), Settings())
    assert (np.ptp(splits.folds.reshape(3, 40), axis=0) == 0).all()
    assert "80 rows are exact copies" in splits.notes[0]


def test_repeats_that_chance_explains_split_freely():
    X = np.random.default_rng(0).integers(0, 2, size=(200, 3))
    splits = make_splits(dataset(X, X[:, 0]), Settings())
    assert np.bincount(splits.folds[0]).tolist() == [20] * 10
    assert not splits.notes


def test_groups_stay_the_users_own_and_copies_of_test_rows_leave_the_training_rows():
    X, groups = np.random.default_rng(0).normal(size=(350, 3)), np.arange(350) // 5
    X[::5] = X[:35:5][np.arange(70) % 7]
    data = dataset(X, np.arange(350) % 5 % 2, groups=groups)
    splits = make_splits(data, Settings())
    assert (splits.fold_count, len(set(splits.independent)), len(splits.tested)) == (10, 70, 350)
    for case in split_cases(data, splits, Settings()):
        training = case.problem().training
        assert set(X[case.train, 0]).isdisjoint(X[case.test, 0])
        for train, test in training.splits(5, 5000, np.random.default_rng(0)):
            assert set(training.X[train, 0]).isdisjoint(training.X[test, 0])


def test_more_folds_than_groups_is_refused_with_the_count():
    data = dataset(np.arange(12)[:, None], np.arange(12) % 2, groups=np.arange(12) // 4)
    with pytest.raises(InputError, match="--folds 3 or fewer"):
        make_splits(data, Settings(folds=5))


def test_a_subsample_keeps_a_rare_class():
    y = np.repeat([0, 1], [10_000, 6])
    assert np.bincount(y[subsample(y, 100, np.random.default_rng(0))]).tolist() == [100, 6]


@pytest.mark.parametrize("columns", [1, 2])
def test_copies_of_a_few_continuous_columns_share_a_fold_and_repeats_on_a_coarse_scale_do_not(columns):
    rng = np.random.default_rng(0)
    y = np.repeat(rng.integers(2, size=80), 3)
    continuous = np.repeat(rng.normal(size=(80, columns)).round(4), 3, axis=0)
    ages = (rng.integers(20, 60, size=(240, columns)) - 40) / 11.3
    units = [len(set(make_splits(load_dataset((X, y)), Settings()).units)) for X in (continuous, ages)]
    assert units == [80, 240]
