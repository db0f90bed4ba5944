"""What is found in columns that the user did not name: subjects, times and leaks."""

import numpy as np
import pandas as pd
import pytest

from marginlab import InputError, load_dataset

RNG = np.random.default_rng(0)
N = 400
ORDER = RNG.permutation(N)
SUBJECT, VISIT = (np.arange(N) // 10)[ORDER], (np.arange(N) % 10)[ORDER]
LABEL = RNG.permutation(np.arange(40) % 2)[SUBJECT]
COIN = RNG.integers(0, 2, N)
BASE = pd.DataFrame({"x": RNG.normal(size=N), "z": RNG.normal(size=N)})


def read(label=LABEL, options=None, **columns):
    return load_dataset(BASE.assign(**columns, label=label), **(options or {}))


def spelt(form, subjects=SUBJECT):
    return [form.format(s=s, v=v, i=i) for i, (s, v) in enumerate(zip(subjects, VISIT, strict=True))]


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("subject", SUBJECT),
        ("patient", spelt("P{s:02}")),
        ("PatientID", 1000 + 37 * SUBJECT),
        ("lesion_id", spelt("HAM_{s:04}")),
        ("file", spelt("P{s:02}_slice{v}.png")),
        ("file", spelt("scans/P{s}/day{v}/a.png")),
        ("sample", spelt("S{s:02}R{v}")),
        ("file", spelt("img{i}-p{s}.png")),
        ("V1", SUBJECT),
        ("who", spelt("K{s}")),
    ],
)
def test_the_rows_of_a_subject_are_found_in_any_order(name, values):
    data = read(**{name: values})
    assert same_partition(data.groups, SUBJECT) and f"'{name}'" in data.inferred["group"]
    assert [feature.name for feature in data.features] == ["x", "z"] and not data.caveats


def test_a_stem_is_found_by_similar_measurements_where_the_class_varies_within_a_subject():
    traits = {name: 3 * RNG.normal(size=40)[SUBJECT] + BASE.x / 3 for name in ("pitch", "pace", "depth")}
    data = read(LABEL ^ (VISIT == 0), file=spelt("P{s}_{v}.wav"), **traits)
    assert same_partition(data.groups, SUBJECT)


@pytest.mark.parametrize(
    ("name", "values", "label"),
    [
        ("file", [f"{['cat', 'dog'][each]}_{i}.png" for i, each in enumerate(LABEL)], LABEL),
        ("subject", SUBJECT % 8, SUBJECT % 8),
        ("person_id", np.where(VISIT == 0, 0, SUBJECT % 20), SUBJECT % 20),
        ("customer", [f"{a}-{i}X" for i, a in enumerate(RNG.integers(0, 150, N))], COIN),
        ("student", np.array(["yes", "no"])[VISIT % 2], COIN),
        ("subject", np.array(["art", "maths", "law", "music"])[VISIT % 4], COIN),
        ("store_id", 2 * (SUBJECT % 5), LABEL),
        ("score", SUBJECT, SUBJECT > 20),
        ("age", 20 + SUBJECT, COIN),
    ],
)
def test_neither_the_class_nor_an_ordinary_column_is_taken_for_the_subject(name, values, label):
    assert read(label, **{name: values}).groups is None


def test_naming_a_column_in_an_option_stops_it_from_being_the_subject():
    for options in ({"keep": "subject"}, {"drop": "subject"}):
        assert read(options=options, subject=SUBJECT).groups is None
    data = read(options={"group": "site"}, subject=SUBJECT, site=VISIT)
    assert same_partition(data.groups, VISIT) and not data.inferred


def test_a_test_set_shares_the_numbering_of_subjects():
    frame = BASE.assign(file=spelt("P{s}_{v}.png"), label=LABEL)
    assert same_partition(load_dataset(frame[:300], test=frame[300:]).groups, SUBJECT)


@pytest.mark.parametrize("form", ["%F", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y %H:%M", "%B %d, %Y", "%Y%m%d"])
def test_a_timestamp_orders_the_rows_however_it_is_written(form):
    dates = pd.date_range("1999-06-01", periods=N)[ORDER].strftime(form)
    data = read(date_of_birth=dates[::-1], date=dates)
    assert (data.times.argsort().argsort() == ORDER).all() and data.inferred == {
        "time": "'date' is a timestamp"
    }


def test_a_time_column_that_is_named_is_no_feature_and_must_be_whole():
    data = read(options={"time": "year"}, year=2000 + VISIT)
    assert (data.times.tolist(), data.X.shape[1], data.inferred) == ((2000 + VISIT).tolist(), 2, {})
    with pytest.raises(InputError, match="row 2, column 'when': 'soon' is not a time"):
        read(options={"time": "when"}, when=["2024-01-01", "soon", *["2024-01-02"] * (N - 2)])


def test_a_recoding_of_the_target_is_left_out_unless_it_is_kept():
    alive = np.array(["no", "yes"])[COIN]
    assert read(COIN, alive=alive).ignored == {"alive": "recodes the target"}
    assert "'alive' alone tells" in read(COIN, {"keep": "alive"}, alive=alive).caveats[0]


def test_a_one_hot_form_of_the_target_is_left_out_but_a_single_indicator_stays():
    label = VISIT % 4
    indicators = {f"is{each}": (label == each) * 1 for each in range(1, 4)}
    assert read(label, **indicators).ignored.keys() == indicators.keys()
    assert not read(label, feathers=indicators["is1"]).ignored


@pytest.mark.parametrize(
    ("label", "columns", "words"),
    [
        (COIN, {"a": COIN ^ (np.arange(N) < 8)}, "'a' alone tells"),
        (COIN, {"a": COIN + BASE.x / 5}, "'a' alone tells"),
        (COIN, {"ward": np.array(list("pqrs"))[2 * COIN + VISIT % 2]}, "'ward' alone tells"),
        (COIN ^ LABEL ^ VISIT % 2, {"a": COIN, "b": LABEL, "c": VISIT % 2}, "'a', 'b' and 'c' together tell"),
    ],
)
def test_columns_that_nearly_tell_the_class_are_kept_with_a_caveat(label, columns, words):
    data = read(label, **columns)
    assert words in data.caveats[0] and not data.ignored


@pytest.mark.parametrize("share", [0.5, 0.03])
def test_ordinary_columns_raise_no_caveat(share):
    label = np.arange(N) < share * N
    noise = {f"c{at}": RNG.integers(0, 2 + at, N) for at in range(12)}
    assert not read(label, **noise, flat=1, good=label + BASE.x / 2).caveats
