import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from marginlab import InputError, load_dataset
from marginlab.data.load import load, read_rows

FRAME = pd.DataFrame(
    {"x": [1.5, None, 3.5, 4.5], "town": ["Rome", "Oslo", None, "Oslo"], "on": [True, False] * 2}
)
LABELS = pd.Series(["b", "a", "b", "a"], name="kind")


def cells(rows):
    """What each row says, whatever codes its categories were given."""
    return [
        [
            None if np.isnan(value) else value if feature.levels is None else feature.levels[int(value)]
            for feature, value in zip(rows.features, row, strict=True)
        ]
        for row in rows.X
    ]


def awkward_rows(rng, count):
    """Cells whose reading would change if it were guessed again from a few rows."""
    return pd.DataFrame(
        {
            "name": rng.choice(["Max", "Ann", "Mean"], count),
            "dose": rng.choice(["3,076", "0,5", "12,250", "7", "NA"], count),
            "count": rng.choice(["1.200", "950", "2.000", "1.000.000"], count),
            "mass": [f"{value:.2f} kg".replace(".", ",") for value in rng.uniform(1, 9, count)],
            "doors": rng.choice(["2", "03", "5more"], count),
            "region": rng.choice(["EU", "NA", "US"], count),
            "answer": rng.choice(["yes", "Yes", "no", ""], count),
            "class": rng.choice(["a", "b"], count),
        }
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("form", ["frame", "file", "no header"])
def test_a_row_reads_the_same_whatever_rows_come_with_it(save, seed, form):
    rng = np.random.default_rng(seed)
    frame = awkward_rows(rng, 60)
    data = load(save(frame.to_csv(index=False, sep=";")))
    expected, schema = cells(data), pickle.loads(pickle.dumps(data.schema))
    assert {row[1] for row in expected} == {3.076, 0.5, 12.25, 7, None}
    assert {row[2] for row in expected} == {1200, 950, 2000, 1e6}
    for size in [1] * 8 + [2, 2, 3, 3, 5, 20]:
        picked = rng.choice(60, size)
        new = frame.iloc[picked, :-1] if form == "no header" else frame.iloc[picked, rng.permutation(7)]
        if form != "frame":
            new = save(new.to_csv(index=False, sep=";", header=form == "file"), "new.csv")
        assert cells(read_rows(schema, new)) == [expected[row] for row in picked]


def test_new_rows_may_have_another_decimal_mark_than_the_training_file(read, save):
    schema = read("small,large,class\n0.25,1200,a\n3.5,4800,b\n2.75,9100,a\n").schema
    assert read_rows(schema, save("small;large\n3,076;3.076\n", "new.csv")).X.tolist() == [[3.076, 3076]]
    assert read_rows(schema, save("small,large\n3.076,3.076\n", "new.csv")).X.tolist() == [[3.076, 3.076]]


def test_new_rows_come_by_name_or_position_with_new_categories_and_any_labels():
    data = load((FRAME, LABELS))
    rows = read_rows(data.schema, FRAME.assign(extra=1, Kind=["a", None, "c", "b"]).iloc[:, ::-1])
    np.testing.assert_array_equal(rows.X, data.X)
    assert (rows.y.tolist(), rows.classes) == ([0, -1, 2, 1], ("a", "b", "c"))
    rows = read_rows(data.schema, [[2, "Bern", True]])
    assert (cells(rows), rows.features[1].levels, rows.y) == (
        [[2, None, "True"]],
        ("Oslo", "Rome"),
        None,
    )


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (FRAME[["x", "on"]], "no column 'town'"),
        (np.ones((2, 2)), "2 columns, and the model takes 3"),
        (FRAME.assign(x="3 lb"), "row 1, column 'x': '3 lb'"),
    ],
)
def test_new_rows_that_do_not_fit_are_refused(new, words):
    with pytest.raises(InputError, match=words):
        read_rows(load((FRAME, LABELS)).schema, new)


def test_a_shipped_dataset_has_a_schema_too(save):
    data = load_dataset("iris")
    frame = pd.DataFrame(data.X, columns=[feature.name for feature in data.features])
    np.testing.assert_array_equal(read_rows(data.schema, save(frame.iloc[:, ::-1].to_csv())).X, data.X)


def test_sparse_rows_come_back_sparse_from_any_form(read, save):
    schema = read("a 1:1\nb 4:2\n").schema
    for new in (save("2:5 9:1\n", "new"), [[0, 5, 0, 0]], sparse.csr_array([[0, 5, 0, 0]])):
        assert read_rows(schema, new).X.toarray().tolist() == [[0, 5, 0, 0]]


def test_new_texts_may_be_one_column_of_a_file_or_a_list(save):
    texts = [f"the {i} cats sat on a mat" for i in range(10)]
    schema = load(pd.DataFrame({"text": texts, "label": ["a", "b"] * 5})).schema
    new = ["a dog, at last", texts[3], "hi"]
    for source in (new, save(pd.DataFrame({"text": new}).to_csv(index=False))):
        assert cells(read_rows(schema, source)) == [[text] for text in new]


def test_a_last_new_row_with_one_value_is_kept_and_a_footnote_is_not(save):
    schema = load((FRAME, LABELS)).schema
    rows = read_rows(schema, save("x,town,on\n1,Rome,True\n2,Oslo,True\n,Rome,\nSource: us,,\n"))
    assert cells(rows)[2:] == [[None, "Rome", None]]


def test_an_extra_first_column_of_new_rows_with_no_header_does_not_shift_the_others(read, save):
    schema = read("x,town,class\n1.5,Rome,a\n2.5,Oslo,b\n3.5,Rome,b\n").schema
    with pytest.raises(InputError, match="same columns"):
        read_rows(schema, save("7,1.5,Rome\n8,2.5,Oslo\n", "new.csv"))
