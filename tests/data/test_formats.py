import bz2
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from marginlab import InputError
from marginlab.data import limits
from marginlab.data.load import load
from marginlab.data.options import Reading

QUICK = settings(derandomize=True, deadline=None, max_examples=6, suppress_health_check=list(HealthCheck))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def written(write, *arguments, **options):
    write(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


def arrays(frame):
    return {"X": frame.iloc[:, :-1].to_numpy(), "y": np.unique(frame.kind, return_inverse=True)[1]}


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("table.csv"), text)
    return buffer.getvalue()


def arff(frame, sparse=False):
    lines = ["% a comment", "@RELATION test", *(f"@attribute '{name}' real" for name in frame.columns[:-1])]
    lines += ["@attribute kind {" + ", ".join(f"'{kind}'" for kind in sorted(set(frame.kind))) + "}", "@data"]
    for *values, kind in frame.itertuples(index=False):
        cells = [*values, f"'{kind}'"]
        pairs = ", ".join(f"{at} {cell}" for at, cell in enumerate(cells) if cell)
        lines.append("{" + pairs + "}" if sparse else ",".join(map(str, cells)))
    return "\n".join(lines)


def libsvm(frame):
    return "".join(
        f"{sorted(set(frame.kind)).index(kind)} "
        + " ".join(f"{i}:{v}" for i, v in enumerate(values, 1))
        + "\n"
        for *values, kind in frame.itertuples(index=False)
    )


WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "indexed": lambda frame: frame.to_csv().encode(),
    "headerless": lambda frame: frame.to_csv(index=False, header=False).encode(),
    "spaces": lambda frame: frame.to_csv(index=False, sep=" ").encode(),
    "european": lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "utf-16": lambda frame: frame.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "gzip": lambda frame: gzip.compress(frame.to_csv(index=False).encode(), mtime=0),
    "bzip2": lambda frame: bz2.compress(libsvm(frame).encode()),
    "zip": lambda frame: zipped(frame.to_csv(index=False)),
    "xlsx": lambda frame: workbook(data=[["Title"], [], list(frame.columns), *frame.to_numpy().tolist()]),
    "parquet": lambda frame: frame.to_parquet(),
    "json": lambda frame: frame.to_json(orient="records", indent=1).encode(),
    "json lines": lambda frame: frame.to_json(orient="records", lines=True).encode(),
    "json columns": lambda frame: frame.to_json().encode(),
    "json by index": lambda frame: frame.to_json(orient="index").encode(),
    "npz": lambda frame: written(np.savez, **arrays(frame)),
    "matlab": lambda frame: written(savemat, arrays(frame)),
    "stata": lambda frame: written(
        frame.rename(columns=lambda c: c.replace(" ", "")).to_stata, write_index=False
    ),
    "arff": lambda frame: arff(frame).encode(),
    "sparse arff": lambda frame: arff(frame, sparse=True).encode(),
    "libsvm": lambda frame: libsvm(frame).encode(),
}


def random_frame(seed, rows, columns, kinds):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=(rows, columns)) * 10.0 ** rng.integers(0, 5, columns)).round(2) + 0.0625
    frame = pd.DataFrame(values.round(4) * (rng.random(values.shape) < 0.9) + 0.0).add_prefix("size ")
    return frame.assign(kind=rng.permutation(np.resize(kinds, rows)))


KINDS = st.lists(
    st.sampled_from(["a", "b c", "été", "x,y", "p;q", "<=50K", "5%"]), min_size=2, max_size=3, unique=True
)


@pytest.mark.parametrize("form", WRITERS)
@QUICK
@given(st.integers(0, 10**6), st.integers(6, 40), st.integers(1, 5), KINDS)
def test_a_table_in_any_form_reads_back_the_same(read, form, seed, rows, columns, kinds):
    frame = random_frame(seed, rows, columns, kinds)
    data = read(WRITERS[form](frame))
    np.testing.assert_array_equal(data.X.toarray() if data.schema.sparse else data.X, frame.iloc[:, :-1])
    assert data.y.tolist() == [sorted(kinds).index(kind) for kind in frame.kind]


@pytest.mark.parametrize("form", WRITERS)
def test_damaged_input_gives_a_sound_dataset_or_our_own_one_line_message(read, form):
    whole = WRITERS[form](random_frame(0, 12, 3, ["a", "b"]))
    rng = np.random.default_rng(0)
    junk = [b"", b'"', b"'", b",", b"\n", b"\0", b"\xff", b":", b"{", b"#", b"e999", b" ", b"@", b"-"]
    for trial in range(20):
        at = rng.integers(len(whole))
        rest = whole[at + rng.integers(4) :] if trial % 5 else b""
        try:
            data = read(whole[:at] + junk[rng.integers(len(junk))] + rest)
        except InputError as error:
            assert "\n" not in str(error)
        else:
            assert data.X.shape == (len(data.y), len(data.features))
            assert not np.isinf(data.X).any()


ARFF = "@relation r\n@attribute x integer\n@attribute c {z, 'y, \\'s'}\n@attribute class {no, yes}\n@data\n"


def test_a_sparse_arff_row_omits_the_first_declared_value(read):
    data = read(ARFF + "{0 1.7}\n{1 'y, \\'s', 2 yes} % a remark\n{0 ?, 1 ?}\n")
    assert data.features[1].levels == ("y, 's", "z")
    np.testing.assert_array_equal(data.X, [[1.7, 1], [0, 0], [np.nan, np.nan]])
    assert data.y.tolist() == [0, 1, 0]


def test_arff_is_read_as_weka_reads_it(read):
    head = "@relation r\n@attribute c {a b '?'}\n@attribute class {p,q}\n"
    data = read(head + "@data a,p%note\n'?' q\n?,p\nb,q % more\n")
    assert (data.features[0].levels, data.y.tolist()) == (("?", "a", "b"), [0, 1, 0, 1])
    np.testing.assert_array_equal(data.X[:, 0], [1, 0, np.nan, 2])


def sparse_arff(X, y):
    head = "".join(f"@attribute w{at} {'{0,1}' if at % 2 else 'numeric'}\n" for at in range(X.shape[1]))
    rows = [
        "".join(f"{at} 1, " for at in X[[row]].indices) + f"{X.shape[1]} {y[row]}" for row in range(len(y))
    ]
    return f"@relation r\n{head}@attribute class {{0,1}}\n@data\n" + "".join(f"{{{row}}}\n" for row in rows)


@pytest.mark.parametrize("form", ["libsvm", "arff", "matlab", "memory"])
def test_sparse_data_stays_sparse_and_only_its_stored_values_count(save, monkeypatch, form):
    X = sparse.csr_array(np.random.default_rng(0).random((40, 1500)) < 0.05, dtype=float)
    y = np.arange(40) % 2
    X = sparse.hstack([np.ones((40, 1)), X, np.ones((40, 1))]).tocsr()
    source = {
        "libsvm": lambda: save(written(lambda file: dump_svmlight_file(X, y, file))),
        "arff": lambda: save(sparse_arff(X, y)),
        "matlab": lambda: save(written(savemat, {"fea": X, "gnd": y})),
        "memory": lambda: (sparse.coo_matrix(X), y),
    }[form]()
    monkeypatch.setattr(limits, "MAX_VALUES", X.nnz + 40)
    data = load(source, Reading(drop=(2,), test=source))
    assert isinstance(data.X, sparse.csr_array) and data.y.tolist() == [*y, *y]
    np.testing.assert_array_equal(data.X.toarray(), np.delete(np.tile(X.toarray(), (2, 1)), 1, axis=1))
    monkeypatch.setattr(limits, "MAX_VALUES", X.nnz - 1)
    with pytest.raises(InputError, match="limit"):
        load(source)


def test_a_category_or_a_missing_value_does_not_make_a_wide_sparse_file_dense(read):
    head = "@attribute c {r,g,b}\n" + "".join(f"@attribute w{at} numeric\n" for at in range(1200))
    data = read(head + "@attribute class {n,y}\n@data\n{0 b, 1 ?}\n{0 g, 1201 y}\n{1 4}\n")
    assert [data.features[at].name for at in (0, 1, -1)] == ["c=g", "w0", "c=b"]
    assert data.X[:, [0, 1, -1]].toarray().tolist() == [[0, 0, 1], [1, 0, 0], [0, 4, 0]]
    assert "1 missing value as 0" in data.notes[0]


def test_a_narrow_sparse_file_with_words_for_classes_stays_sparse(read):
    head = "".join(f"@attribute w{at} numeric\n" for at in range(9))
    assert read(head + "@attribute class {n,y}\n@data\n{0 2}\n{3 1, 9 y}\n").X.nnz == 2


def test_spss_value_labels_are_used_unless_they_name_just_the_ends_of_a_scale(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"scale": [1.0, 2, 5, 4], "label": [0.0, 1, 0, 1]})
    labels = {"scale": {1: "low", 5: "high"}, "label": {0: "no", 1: "yes"}}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    data = load(tmp_path / "t.sav")
    assert (data.X.ravel().tolist(), data.classes) == ([1, 2, 5, 4], ("no", "yes"))


def test_keel_names_its_own_target(read):
    head = "@relation r\n@attribute k{1,2}\n@attribute x real[0.0,9.0]\n@inputs x\n@outputs k\n@data\n"
    data = read(head + "1, 0.5\n2, <null>\n")
    assert (data.target, data.classes) == ("k", ("1", "2"))
    np.testing.assert_array_equal(data.X, [[0.5], [np.nan]])


def test_libsvm_files_share_their_columns_whatever_indices_each_uses(read):
    data = read("+1 0:5 2:1 # first\n-1 qid:3 1:2\n-1\n", test="1 1:7 3:9\n")
    assert data.X.toarray().tolist() == [[5, 0, 1, 0], [0, 2, 0, 0], [0, 0, 0, 0], [0, 7, 0, 9]]
    assert (data.classes, data.y.tolist(), data.test_rows) == (("-1", "+1"), [1, 0, 0, 1], 1)


TABLE = [["x", "kind"], *([i + 0.5, "ab"[i // 4]] for i in range(8))]


def test_the_sheet_with_the_data_is_found_and_another_can_be_named(read, refusal):
    content = workbook(about=[["Cite us"]], data=TABLE, small=[TABLE[0], *TABLE[4:6]])
    assert len(read(content).y) == 8
    assert len(read(content, sheet="small").y) == len(read(content, sheet=3).y) == 2
    assert "Did you mean 'small'?" in refusal(content, sheet="smal")


def test_a_label_merged_down_its_rows_belongs_to_each(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=TABLE)))
    book.active.merge_cells("B2:B5")
    assert read(saved(book)).y.tolist() == [0] * 4 + [1] * 4


def test_a_label_of_formulas_with_no_saved_values_is_not_passed_over(read, refusal):
    content = workbook(data=[[*TABLE[0], "high"], *([*row, "=1>0"] for row in TABLE[1:])])
    assert "'high' holds formulas with no saved values" in refusal(content)
    assert read(content, target="kind").ignored == {"high": "formulas with no saved values"}


def test_hidden_rows_and_columns_are_noted(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(about=[["Cite us"]], data=TABLE)))
    book["data"].row_dimensions[3].hidden = book["data"].column_dimensions["A"].hidden = True
    notes = " ".join(read(saved(book)).notes)
    assert "1 hidden row " in notes and "hidden column 'x'" in notes


def test_a_value_in_a_far_corner_of_a_sheet_is_refused_before_it_fills_memory(refusal):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=TABLE)))
    book.active["CZ500000"] = 1
    assert "limit" in refusal(saved(book))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (ARFF + "1,z,no\n2,w,yes\n", "line 7, column 'c': 'w' is not among"),
        (ARFF + "1,z,no\n2,z\n", "line 7: 2 values for 3"),
        (ARFF + "{5 1}\n", "line 6: a sparse row"),
        ("1 1:1\n0 1:2\n1 1:x\n", "line 3: '1:x'"),
        ("1 1:1\n0 2:1 2:3\n", "line 2: index 2 is given twice"),
        ("1,2 1:1\n0 1:2\n", "more than one label"),
        ("1 1:1\n0 2000000000:1\n", "2,000,000,000 columns"),
        ("x," * 200_000 + "y\n", "200,001 columns"),
        ("x,class\n" + "".join(f"0.5,c{i % 1001}\n" for i in range(3003)), "1,001 classes"),
        ('[{"a": 1},', "not JSON records"),
        ("1 0:1 1:4 2:1\n0 0:2 1:1 2:9\n", "precomputed kernel"),
        (written(np.save, np.array([{"a": 1}])), "Object arrays"),
        (b"MATLAB 7.3 MAT-file", "MATLAB 7.3"),
        (b"\x80\x04\x95", "a pickle"),
        ("<!DOCTYPE html>", "web page"),
        (gzip.compress(b"a,b\n" * 50)[:-9], "cut short"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(refusal, content, words):
    assert words in refusal(content)


def test_the_size_limit_holds_before_and_after_unpacking(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    assert "limit" in refusal(b"1,a\n" * 300)
    assert "limit" in refusal(gzip.compress(b"1,a\n" * 300))


def test_a_wrong_path_gets_a_suggestion(save, tmp_path):
    save("", "iris.csv")
    with pytest.raises(InputError, match=r"Did you mean 'iris\.csv'"):
        load(tmp_path / "irs.csv")
    with pytest.raises(InputError, match=r"is a folder.*iris\.csv"):
        load(tmp_path)
