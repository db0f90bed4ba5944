import numpy as np
import pandas as pd
import pytest

from marginlab import InputError
from marginlab.data.load import load
from marginlab.data.options import Reading, UnclearTarget

N = 60
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=N).round(3)
SORTED = np.repeat(["a", "b"], N // 2)
DAYS = pd.date_range("2024-01-01", periods=6).repeat(10)


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def cycle(*values):
    return [values[i % len(values)] for i in range(N)]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", range(1, N + 1), "row number"),
        ("n", RNG.permutation(N), "row number"),
        ("n", np.sort(RNG.choice(90, N, replace=False)), "identifier"),
        ("PassengerId", RNG.choice(10**6, N), "identifier"),
        ("Serial No.", RNG.choice(10**6, N), "identifier"),
        ("customer", [f"C-{i}" for i in range(N)], "identifier"),
        ("ticket", [f"PC {i}" if i % 4 == 0 else 1000 + 7 * i for i in range(N)], "identifier"),
        ("who", [f"Smith{i}, Mr. John Henry" for i in range(N)], "free text"),
        ("CLIENTNUM", 708_000_000 + RNG.choice(10**8, N), "identifier"),
        ("row.names", RNG.permutation([*range(1, 35), *range(1, 27)]), "identifier"),
        ("is_train", cycle(1, 1, 0), "marks training and test rows"),
        ("usage", cycle("Train", "Test"), "marks training and test rows"),
        ("spare", [None] * N, "empty"),
        ("created", 1_700_000_000 + RNG.choice(10**6, N), "timestamp"),
        ("visit", 45292 + 5 * np.arange(N), "timestamp"),
        *[
            ("when", DAYS.strftime(form), "timestamp")
            for form in (
                "%F",
                "%d/%m/%y",
                "%d.%m.%Y",
                "%d-%b-%y",
                "%B %d, %Y",
                "%FT%TZ",
                "%m/%d/%Y %I:%M %p",
                "%c",
            )
        ],
    ],
)
def test_a_column_that_could_only_mislead_is_left_out_and_named(read, name, values, reason):
    data = read(csv(x=NOISE, **{name: values}, kind=SORTED))
    assert data.ignored == {name: reason}
    assert data.X.tolist() == NOISE[:, None].tolist()
    assert any(f"'{name}' ({reason})" in note for note in data.notes)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("salary", RNG.choice(10**5, N)),
        ("time", RNG.choice(300, N)),
        ("acid", RNG.choice(9, N)),
        ("ID", NOISE),
        ("flat", [0] * N),
        ("income", np.sort(RNG.choice(10**5, N, replace=False))),
        ("pay", np.sort(37_000 + RNG.choice(14_000, N))),
        ("valid_id", cycle("yes", "no")),
        ("timestamp_diff", NOISE),
        ("sales to date", RNG.integers(3000, 9000, N)),
        ("time_ms", 300 + RNG.choice(900, N)),
        ("education_id", cycle(1, 2, 3, 4, 5, 6)),
        ("Reynolds number", RNG.choice(10**6, N)),
        ("copy_number", RNG.choice(10**4, N)),
        ("cpu_time", RNG.integers(3 * 10**8, 4 * 10**9, N)),
        ("days_since_date", RNG.integers(3000, 9000, N)),
        ("comment", cycle("good", "bad", "fair")),
        ("fold", (SORTED == "a") * 3 + np.arange(N) % 4),
        ("time_ns", RNG.integers(4 * 10**8, 9 * 10**8, N)),
        ("time", [f"{i % 7}:{i:02}" for i in range(N)]),
    ],
)
def test_a_measurement_is_not_taken_for_an_identifier(read, name, values):
    assert read(csv(**{name: values}, x=NOISE, kind=SORTED)).ignored == {}


def test_a_row_number_is_left_out_of_an_array_too_unless_it_is_the_only_feature():
    assert load((np.c_[NOISE, np.arange(N)], SORTED)).ignored == {"column 2": "row number"}
    assert load((np.arange(N)[:, None], SORTED)).X.shape == (N, 1)


def test_options_keep_or_drop_any_column_and_a_leak_is_pointed_out(read):
    data = read(csv(id=range(N), x=NOISE, z=NOISE, kind=SORTED), keep=("id",), drop=(3,))
    assert [feature.name for feature in data.features] == ["id", "x"]
    assert data.caveats[0].startswith("'id' alone tells the class")


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"Label": cycle(1, 2, 3), "x": NOISE, "sex": cycle("f", "m")}, "Label"),
        ({"x": NOISE, "y": NOISE, "colour": SORTED}, "colour"),
        ({"x": NOISE, "y": cycle(1, 2, 3), "colour": SORTED}, "colour"),
        ({"sex": cycle("f", "m"), "x": NOISE, "ill": cycle(0, 0, 1)}, "ill"),
        ({"cultivar": cycle(1, 2, 3), "x": NOISE}, "cultivar"),
        ({"Survived": cycle(0, 1), "x": NOISE, "Embarked": cycle("C", "Q", "S")}, "Survived"),
        ({"x": NOISE, "kind": SORTED, "seen": DAYS}, "kind"),
    ],
)
def test_the_target_is_found_by_name_then_place_then_values(read, columns, target):
    assert read(csv(**columns)).target == target


def test_an_unclear_target_is_asked_for_with_the_candidates(read, refusal):
    text = csv(species=SORTED, x=NOISE, year=cycle(2007, 2008, 2009))
    assert "--target: 'species' or 'year'" in refusal(text)
    assert read(text, target="1").target == read(text, target="SPECIES").target == "species"
    assert "Did you mean 'species'?" in refusal(text, target="specis")


@pytest.mark.parametrize(
    ("columns", "offered"),
    [
        ({"x": NOISE, "default": cycle(0, 1), "job": cycle("a", "b", "c")}, "default"),
        ({"x": NOISE, "ill": cycle(0, 1), "remark2": ["late", "early", *[""] * (N - 2)]}, "ill"),
        ({"party": SORTED, "v1": cycle("y", "n"), "v2": cycle("y", "n", "n")}, "party"),
        ({"x": NOISE, "class": cycle(1, 2, 3), "z": NOISE, "lived": cycle(0, 1)}, "lived"),
        ({"age": NOISE, "stroke": cycle(0, 1), "bmi": NOISE, "smoker": cycle("y", "n", "n")}, "stroke"),
        ({"sum": NOISE, "is_fraud": cycle(0, 1), "dist": NOISE, "is_online": cycle(0, 1, 1)}, "is_fraud"),
        ({"area": NOISE, "heating": cycle("gas", "oil"), "dist": NOISE, "price": NOISE}, "heating"),
        ({"type": cycle("L", "M", "H"), "x": NOISE, "broke": cycle(0, 1), "worn": cycle(0, 1, 1)}, "broke"),
        ({"rooms": NOISE, "river": cycle(0, 1), "price": NOISE}, "river"),
        ({"gene": [f"g{i}" for i in range(N)], "s1": NOISE, "s2": NOISE, "call": cycle("A", "P")}, "call"),
    ],
)
def test_a_target_with_a_plausible_rival_is_not_guessed(read, columns, offered):
    with pytest.raises(UnclearTarget) as caught:
        read(csv(**columns))
    assert offered in caught.value.choices


def test_minus_one_is_the_last_column(read):
    assert read(csv(species=SORTED, x=NOISE, year=cycle(2007, 2008)), target="-1").target == "year"


def test_codes_that_are_equal_only_as_floats_stay_distinct(read):
    sections, large = cycle("1.1", "1.10", "1.2"), cycle(2**53, 2**53 + 1)
    data = load(pd.DataFrame({"section": sections, "label": sections[::-1], "x": NOISE}), Reading(keep=(1,)))
    assert data.classes == data.features[0].levels == ("1.1", "1.10", "1.2")
    for data in (load((NOISE[:, None], large)), read(csv(x=NOISE, label=large))):
        assert data.classes == (str(2**53), str(2**53 + 1))


def test_numbers_are_categories_on_request_and_keep_their_spelling(read):
    data = read(csv(region=cycle("01", "02", "10", ""), x=NOISE, kind=SORTED), category=("region",))
    assert data.features[0].levels == ("01", "02", "10") and np.isnan(data.X[3, 0])


def test_durations_are_seconds_and_sentences_are_text(read):
    reviews = ["", *(f"It was, I think, {i} times too long" for i in range(1, N))]
    data = read(csv(length=cycle("3:20", "1:00:05"), review=reviews, kind=SORTED))
    assert data.X[:2, 0].tolist() == [200, 3605] and data.features[1].is_text
    assert [data.features[1].levels[int(code)] for code in data.X[:, 1]] == reviews


def test_an_exact_name_comes_before_one_in_another_case(read):
    text = csv(**{"Skew.Maxis": cycle(1, 2), "Skew.maxis": cycle(3, 4)})
    assert read(text, target="Skew.maxis").classes == ("3", "4")


@pytest.mark.parametrize("values", [NOISE, RNG.choice(10**5, N), [f"${v + 9:.2f}" for v in NOISE]])
def test_a_continuous_target_is_refused_as_regression(refusal, values):
    assert "regression" in refusal(csv(x=NOISE, target=values))


def test_training_needs_two_classes(refusal):
    assert "only one class" in refusal(csv(x=NOISE, kind=["a"] * N))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_none_and_na_are_classes_unless_the_features_use_them_as_gaps(tmp_path, suffix):
    def saved(x):
        frame, path = pd.DataFrame({"x": x, "pain": cycle("None", "Mild", "NA")}), tmp_path / f"t.{suffix}"
        (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
        return load(path)

    data = saved(NOISE)
    assert data.classes == ("Mild", "NA", "None")
    assert any("'NA' and 'None'" in note for note in data.notes)
    data = saved([*NOISE[:4], "NA", *NOISE[5:]])
    assert (data.classes, len(data.y)) == (("Mild", "None"), 40)
    assert any("20 rows" in note for note in data.notes)


def test_a_stray_spelling_joins_its_class_but_two_common_ones_stay_apart(read):
    data = read(csv(x=NOISE, kind=["Yes", *cycle("yes", "no")[1:]]))
    assert (data.classes, data.y[0]) == (("no", "yes"), 1)
    assert any("'Yes' as 'yes'" in note for note in data.notes)
    assert read(csv(x=NOISE, kind=cycle("hid", "hId", "had"))).classes == ("hId", "had", "hid")


def test_the_style_of_a_word_makes_no_new_class_but_that_of_a_code_does(read):
    assert len(read(csv(x=NOISE, kind=cycle("Pass", "pass", "FAIL", "fail"))).classes) == 2
    assert len(read(csv(x=NOISE, kind=cycle("AA", "Aa", "aa", "aabb", "AABB"))).classes) == 5


def test_a_label_written_once_for_each_block_is_refused(read):
    with pytest.raises(InputError, match="Fill it in"):
        read(csv(x=NOISE, label=["a", *[""] * (len(NOISE) - 3), "b", ""]))


def test_a_quiz_score_is_a_number_and_a_likely_code_for_missing_is_pointed_out(read):
    scores = [f"{at % 17} / 20" for at in range(len(NOISE))]
    data = read(csv(score=scores, x=[-999, *NOISE[1:]], label=cycle("a", "b")))
    assert data.X[5, 0] == 5 and any("-999 in 'x'" in note for note in data.notes)


def test_minus_beside_plus_is_a_class_though_a_feature_uses_it_for_a_gap(read):
    assert read(csv(x=["-", *NOISE[1:]], label=cycle("-", "+"))).classes == ("+", "-")


def test_a_row_number_with_a_gap_is_left_out(read):
    numbers = ["" if at == 7 else at for at in range(1, len(NOISE) + 1)]
    assert read(csv(x=NOISE, n=numbers, label=cycle("a", "b"))).ignored.keys() == {"n"}


def test_the_merging_of_two_spellings_of_a_number_is_reported(read):
    assert any(
        "'1.10' as '1.1'" in note for note in read(csv(x=NOISE, label=cycle("1.1", "1.10", "1.2"))).notes
    )


def test_numeric_classes_are_ordered_and_merged_by_value(read):
    assert read(csv(x=NOISE, label=cycle("10", "2", "2.0", "-1"))).classes == ("-1", "2", "10")


def test_na_among_region_codes_is_a_region(read):
    data = read(csv(region=cycle("EU", "NA", "APAC"), size=cycle("big", "NA", "None"), kind=SORTED))
    assert [feature.levels for feature in data.features] == [("APAC", "EU", "NA"), ("None", "big")]


def test_options_that_contradict_each_other_are_refused():
    with pytest.raises(InputError, match="both --target and --drop"):
        load(pd.DataFrame({"x": NOISE, "kind": SORTED}), Reading(target="kind", drop=("kind",)))


@pytest.mark.parametrize("sentence", ["这家店的菜很好吃{}。下次还来", "この映画は{}とても面白かったです"])
def test_sentences_with_no_spaces_are_text_and_names_are_not(read, sentence):
    marks = [chr(0x4E00 + i) for i in range(N)]
    data = read(csv(who=[f"王小{m}" for m in marks], said=[sentence.format(m) for m in marks], kind=SORTED))
    assert [(each.name, each.is_text) for each in data.features] == [("said", True)]
    assert data.ignored == {"who": "identifier"}


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        ({"status": cycle("low", "mid", "high"), "x": NOISE, "credit_risk": cycle(0, 1)}, True),
        ({"a": SORTED, "x": NOISE, "b": cycle("u", "y", "l"), "c": cycle("+", "-")}, False),
        ({"a": SORTED, "b": cycle("a", "b", "c"), "x": NOISE, "c": cycle(0, 1)}, False),
    ],
)
def test_a_last_column_that_is_plainly_the_class_is_not_asked_about(read, columns, header):
    data = read(pd.DataFrame(columns).to_csv(index=False, header=header))
    assert data.target == data.schema.columns[-1]
