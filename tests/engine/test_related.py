"""Related rows never flatter, and ordinary columns are never lost, whatever they are called."""

import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.splits import NO_SIGNAL, panel, regions, subjects, table, walks
from marginlab import load_dataset
from marginlab.engine.splitting import make_splits
from marginlab.engine.trials import split_cases
from marginlab.settings import Settings

NAMES = "subject", "patient_id", "comment", "fold", "date", "code", "name", "index", "time", "serial number"


def roles(frame, **options):
    data = load_dataset(frame, target="label", **options)
    return data.X.shape[1], data.groups is None, make_splits(data, Settings()).kind


@pytest.mark.parametrize("kind", NO_SIGNAL)
def test_a_memoriser_learns_nothing_from_related_rows(run_on, kind):
    run = run_on(NO_SIGNAL[kind](np.random.default_rng(1)), [KNeighborsClassifier(1)], target="label")
    result = run.datasets[0].results[0]
    assert not result.beats_baseline and result.balanced_error > 0.3


def test_subjects_and_time_are_both_kept_apart_in_both_loops():
    frame = panel(np.random.default_rng(0), by_customer=True)
    data = load_dataset(frame, target="label")
    splits = make_splits(data, Settings())
    assert (splits.kind, splits.group_name) == ("time", "customer_id")
    data.X[:, 0], data.X[:, 1] = data.times, data.groups
    for case in split_cases(data, splits, Settings())[-2:]:
        inner = case.problem().training
        pairs = [(inner.X[a], inner.X[b]) for a, b in inner.splits(5, 5000, np.random.default_rng(0))]
        assert pairs
        for train, test in (data.X[case.train], data.X[case.test]), *pairs:
            assert train[:, 0].max() < test[:, 0].min() and set(train[:, 1]).isdisjoint(test[:, 1])


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(0, 99),
    st.sampled_from(NAMES),
    st.sampled_from(["{}", "{:02}", " grade {}", "{}x"]),
    st.sampled_from(["region", "x0", "label"]),
)
def test_names_spellings_and_the_order_of_independent_rows_change_no_role(seed, name, form, key):
    frame = regions(np.random.default_rng(seed), 12, form).sort_values(key)
    assert roles(frame.rename(columns={"region": name})) == (5, True, "shuffled")
    assert roles(frame.rename(columns={"x0": name})) == (5, True, "shuffled")


@pytest.mark.parametrize("name", ["subject", "colour"])
def test_subjects_are_found_whatever_they_are_called(name):
    frame = subjects(np.random.default_rng(0)).sample(frac=1, random_state=0)
    assert roles(frame.rename(columns={"subject": name})) == (6, False, "groups")


def test_many_regions_are_read_alike_sorted_or_not():
    frame = regions(np.random.default_rng(0))
    assert roles(frame) == roles(frame.sort_values("region")) == (5, True, "shuffled")


def test_both_figures_are_given_and_the_printed_remedies_work(run_on):
    frame = subjects(np.random.default_rng(0)).rename(columns={"subject": "the person"})
    guessed, shuffled = (
        run_on(frame, [KNeighborsClassifier(1)], target="label", split=split)
        for split in ("auto", "shuffled")
    )
    apart, mixed = (run.datasets[0].results[0].error for run in (guessed, shuffled))
    assert f"errs {apart:.1%} on new subjects, and {mixed:.1%} on rows like" in guessed.datasets[0].caveats[0]
    words = shlex.split(guessed.record.datasets[0].split_note.partition("--split")[2])
    data = load_dataset(frame, target="label", keep=words[words.index("--keep") + 1])
    assert data.X.shape[1] == 7 and make_splits(data, Settings(split=words[0])).kind == "shuffled"


def test_every_column_that_is_left_out_comes_back_with_keep():
    rng = np.random.default_rng(0)
    frame = table(rng.normal(size=(200, 2)), rng.integers(2, size=200))
    extra = {
        "n": range(200),
        "who": [f"c{k}" for k in range(200)],
        "when": walks(rng, 200).date,
        "twin": frame.label,
    }
    frame = frame.assign(**extra, part=rng.choice(["train", "test"], 200))
    assert load_dataset(frame, target="label").ignored.keys() == {*extra, "part"}
    for name in *extra, "part":
        assert name in [each.name for each in load_dataset(frame, target="label", keep=name).features]


def test_a_counter_that_restarts_in_each_class_is_left_out():
    y = np.repeat([0, 1, 2], [50, 30, 8])
    counter = np.concatenate([sorted(range(1, size + 1), key=str) for size in np.bincount(y)])
    frame = table(np.random.default_rng(0).normal(size=(88, 2)), y).assign(k=counter)
    assert load_dataset(frame, target="label").ignored == {"k": "row number"}


def test_columns_that_give_one_class_away_are_named():
    rng = np.random.default_rng(0)
    flags, X = rng.random((4000, 4)) < 0.01, rng.normal(size=(4000, 3))
    frame = table(X, (flags.any(axis=1) | (np.arange(4000) < 4)).astype(int))
    assert (
        "'a', 'b', 'c' and 'd' give away"
        in load_dataset(frame.assign(**dict(zip("abcd", flags.T * 1, strict=True)))).caveats[0]
    )
    frame = table(X, y := rng.integers(3, size=4000)).assign(refund=(y == 2) * 1)
    assert "'refund' gives away almost every row of class maybe" in load_dataset(frame).caveats[0]


def test_test_rows_from_the_past_are_a_caveat():
    frame = walks(np.random.default_rng(0))
    early, late = frame[:200], frame[200:]
    assert "no test on the future" in load_dataset(late, test=early, time="date").caveats[-1]
    assert not load_dataset(early, test=late, time="date").caveats


def test_events_that_last_are_split_by_time_though_no_neighbour_gives_them_away():
    rng = np.random.default_rng(0)
    hour, y = np.arange(4800) % 48, np.repeat(rng.random(800) < 0.04, 6).astype(int)
    days = np.datetime64("2020-01-01") + np.arange(4800) // 48
    frame = table(np.c_[hour, rng.poisson(3, 4800)], y).assign(date=days.astype(str))
    assert roles(frame) == (2, True, "time")
