import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.splits import independent, sortings, subjects, walks
from marginlab import InputError, load_dataset
from marginlab.engine.splitting import make_splits
from marginlab.engine.trials import split_cases
from marginlab.evaluation.fitting import prepare
from marginlab.plugin.learners import resolve_learner
from marginlab.plugin.models import load_learner
from marginlab.settings import Settings


def split(frame, reading=(), **settings):
    data = load_dataset(frame, target="label", **dict(reading))
    return data, make_splits(data, Settings(**settings))


@pytest.mark.parametrize("seed", range(3))
def test_unnamed_subjects_are_found_and_nearly_all_stay_whole(seed):
    frame = subjects(np.random.default_rng(seed))
    _, splits = split(frame.drop(columns="subject"))
    assert splits.kind == "blocks" and "--split shuffled" in splits.explanation
    assert (frame.assign(fold=splits.folds[0]).groupby("subject").fold.nunique() > 1).sum() <= 1


@pytest.mark.parametrize("seed", range(4))
def test_independent_rows_are_shuffled_however_they_are_sorted(seed):
    kinds = {name: split(frame)[1].kind for name, frame in sortings(independent(np.random.default_rng(seed)))}
    assert set(kinds.values()) == {"shuffled"}, kinds


def test_a_memoriser_is_at_chance_on_subjects_unless_shuffling_is_asked_for(run_on):
    frame = subjects(np.random.default_rng(0)).sample(frac=1, random_state=0)
    runs = [
        run_on(frame, [KNeighborsClassifier(1)], reading={"target": "label"}, split=split, folds=4)
        for split in ("auto", "shuffled")
    ]
    (grouped,), (shuffled,) = (run.datasets for run in runs)
    assert (grouped.split, shuffled.split) == ("groups", "shuffled")
    assert shuffled.results[0].error < 0.05 < 0.3 < grouped.results[0].error
    assert "--split shuffled" in " ".join(str(runs[0]).split()[:90])


def test_dated_walks_in_any_order_train_on_the_past_in_both_loops():
    frame = walks(np.random.default_rng(0)).sample(frac=1, random_state=0)
    data, splits = split(frame)
    assert splits.kind == "time"
    dates = frame.date.to_numpy()
    for train, test in map(splits.rows, range(len(splits))):
        assert dates[train].max() < dates[test].min()

    data.X[:, 0] = data.times
    training = split_cases(data, splits, Settings())[3].problem().training
    inner = list(prepare(load_learner(resolve_learner("majority")), training, Settings()).inner_folds())
    assert inner and all(fold.X[:, 0].max() < fold.X_test[:, 0].min() for fold in inner)


def test_dates_on_independent_rows_change_nothing_unless_they_are_named():
    rng = np.random.default_rng(0)
    frame = walks(rng)
    frame["date"] = rng.permutation(frame.date.to_numpy())
    frame = frame.sort_values("date")
    assert split(frame)[1].kind == "shuffled"
    assert split(frame, {"time": "date"})[1].kind == "time"
    with pytest.raises(InputError, match="different splits"):
        split(frame, {"time": "date"}, split="shuffled")


def test_shipped_data_keeps_its_protocol():
    assert make_splits(load_dataset("sonar"), Settings()).kind == "shuffled"


@pytest.mark.parametrize(
    ("splitter", "kind"),
    [
        (KFold(3), "shuffled"),
        (RepeatedKFold(n_splits=3, n_repeats=2, random_state=0), "shuffled"),
        (TimeSeriesSplit(3, gap=4), "time"),
        (GroupKFold(3), "groups"),
    ],
)
def test_a_scikit_learn_splitter_gives_its_own_splits(splitter, kind):
    reading = {"group": "subject"} if kind == "groups" else {"drop": ["subject"]}
    data, splits = split(subjects(np.random.default_rng(0), 12), reading, split=splitter)
    expected = list(splitter.split(data.X, data.y, data.groups))
    assert (splits.kind, len(splits)) == (kind, len(expected))
    for at, pair in enumerate(expected):
        assert all(set(ours) == set(theirs) for ours, theirs in zip(splits.rows(at), pair, strict=True))


def test_a_row_in_overlapping_test_sets_is_tested_once(run_on, two_blobs):
    splitter = ShuffleSplit(4, test_size=0.3, random_state=0)
    run = run_on(two_blobs, [KNeighborsClassifier()], split=splitter)
    tested = np.unique([test for _, test in splitter.split(two_blobs[0])])
    rows = run.predictions().query("learner != 'majority'")
    assert sorted(rows.line) == (tested + 1).tolist()
    assert '"split":"ShuffleSplit"' in run.to_json()


def test_large_data_is_tested_once_on_a_fifth():
    rng = np.random.default_rng(0)
    splits = make_splits(
        load_dataset((rng.normal(size=(100_005, 2)), rng.integers(2, size=100_005))), Settings()
    )
    assert (len(splits), *map(len, splits.rows(0))) == (1, 80_004, 20_001)


@pytest.mark.parametrize(
    ("name", "target", "kind"),
    [("parkinsons.data", "status", "groups"), ("Vowel.csv", "Class", "blocks"), ("eye.txt", 15, "blocks")],
)
def test_real_dependent_rows_are_not_shuffled(field_files, name, target, kind):
    assert make_splits(load_dataset(field_files / name, target=target), Settings()).kind == kind
