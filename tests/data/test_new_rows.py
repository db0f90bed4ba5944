"""New rows and test rows that are written unlike the training rows, and cells that are no numbers."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import marginlab
from marginlab import InputError, load_dataset
from marginlab.data.load import read_rows


def people(rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "smokes": rng.choice(["yes", "no"], rows),
            "sex": rng.choice(["male", "female"], rows),
            "town": rng.choice(["Rome", "Oslo", "Bern"], rows),
            "share": [f"{each}%" for each in rng.integers(1, 90, rows)],
            "weight": rng.uniform(0, 90, rows).round(1),
            "label": rng.choice(["a", "b"], rows),
        }
    )


OLD, NEW = people(200, 0), people(40, 1)
SCHEMA = load_dataset(OLD).schema


@pytest.mark.parametrize(
    "columns",
    [
        {"smokes": NEW.smokes.str[0].str.upper()},
        {"smokes": (NEW.smokes == "yes") * 1},
        {"sex": NEW.sex.str[0].str.upper()},
        {"share": NEW.share.str[:-1].astype(int)},
        {"share": NEW.share.str[:-1].astype(int) / 100},
        {"weight": [f"'{each}'" for each in NEW.weight]},
    ],
)
def test_another_plain_spelling_gives_the_same_rows(columns):
    rows = read_rows(SCHEMA, NEW.assign(**columns))
    np.testing.assert_allclose(rows.X, read_rows(SCHEMA, NEW).X)
    assert not rows.oddities


@pytest.mark.parametrize(
    "columns",
    [
        {"town": NEW.town.str[:2]},
        {"weight": NEW.weight * 1000},
        {"weight": NEW.weight / 1000},
        {"weight": None},
    ],
)
def test_a_column_unlike_its_training_stops_predict_and_is_a_caveat_in_a_test(on_shared_workers, columns):
    (name,), new = columns, NEW.assign(**columns)
    with pytest.raises(InputError, match=f"column '{name}'.*--drop"):
        marginlab.predict(OLD, new, "lda")
    assert len(on_shared_workers(marginlab.predict, OLD, new, "lda", drop=name).labels) == 40
    assert f"column '{name}'" in load_dataset(OLD, test=new).caveats[0]


def test_rows_like_the_training_rows_are_never_odd_however_few():
    for seed in range(60):
        new = people(1 + seed % 6, seed)
        assert not read_rows(SCHEMA, new.assign(weight=[None, *new.weight[1:]])).oddities


def test_a_few_unseen_values_are_counted_and_read_as_missing():
    rows = read_rows(SCHEMA, NEW.assign(town=["Lyon", "Graz", *NEW.town[2:]]))
    assert np.isnan(rows.X[:, 2]).sum() == 2 and "2 values of 'town'" in rows.notes[0] and not rows.oddities


@pytest.mark.parametrize("cell", ["2-", "1,2", "<1000"])
def test_stray_cells_are_all_named_at_once_and_can_be_read_as_missing(read, refusal, cell):
    frame = OLD.assign(weight=[cell, *OLD.weight[1:]], height=[*OLD.weight[1:], "n.d"])
    message = refusal(text := frame.to_csv(index=False))
    assert f"line 2, column 'weight': '{cell}'" in message and "line 201, column 'height'" in message
    assert "--stray-as-missing" in message and np.isnan(read(text, stray_as_missing=True).X).sum() == 2


def test_a_code_without_a_value_label_changes_no_other_row(tmp_path):
    def save(name, codes):
        frame = pd.DataFrame(
            {"job": np.array(codes, np.int8), "label": np.arange(len(codes), dtype=np.int8) % 2}
        )
        frame.to_stata(
            tmp_path / name, write_index=False, value_labels={"job": {1: "cook", 2: "vet", 3: "pilot"}}
        )
        return tmp_path / name

    data = load_dataset(save("old.dta", [1, 2, 3] * 10 + [4]))
    assert data.features[0].levels == ("4", "cook", "pilot", "vet")
    rows = read_rows(data.schema, save("new.dta", [1, 7, 8, 2]))
    np.testing.assert_array_equal(rows.X.ravel(), [1, np.nan, np.nan, 3])


def test_a_cell_merged_down_an_ods_sheet_counts_for_each_row(read):
    def cell(value, more=""):
        return (
            f'<table:table-cell office:value-type="string"{more}><text:p>{value}</text:p></table:table-cell>'
        )

    rows = [cell("x") + cell("site") + cell("label")]
    for at in range(12):
        site = (
            cell("NS"[at // 6], ' table:number-rows-spanned="6"')
            if at % 6 == 0
            else "<table:covered-table-cell/>"
        )
        rows.append(cell(at * at / 7) + site + cell("ab"[at % 2]))
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read(file.getvalue()).X[:, 1].tolist() == [0] * 6 + [1] * 6


@pytest.mark.parametrize("orient", ["columns", "index"])
@pytest.mark.parametrize("frame", [OLD, OLD[["weight"]].assign(more=1.5, label=np.arange(200) % 2)])
def test_json_with_a_text_index_is_read(read, frame, orient):
    text = frame.set_axis([f"r{at}" for at in range(200)]).to_json(orient=orient)
    np.testing.assert_array_equal(read(text).X, load_dataset(frame).X)


@pytest.mark.parametrize("version", ["4", "5"])
def test_matlab_files_are_read_even_with_one_row(tmp_path, version):
    X = np.random.default_rng(0).normal(size=(30, 3))
    savemat(tmp_path / "old.mat", {"X": X, "y": np.arange(30.0)[:, None] % 2}, format=version)
    savemat(tmp_path / "new.mat", {"X": X[:1]}, format=version)
    assert (X[:1] == read_rows(load_dataset(tmp_path / "old.mat").schema, tmp_path / "new.mat").X).all()


def test_new_sentences_need_no_header(save):
    old = pd.DataFrame(
        {"text": [f"it was fine on day {k} of the trip" for k in range(30)], "label": [0, 1] * 15}
    )
    new = ["what a day, and what a trip", "it was not fine", "fine, I think"]
    rows = read_rows(load_dataset(old).schema, save("\n".join(new)))
    assert [rows.features[0].levels[int(code)] for code in rows.X[:, 0]] == new
