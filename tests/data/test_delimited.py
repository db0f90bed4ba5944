import itertools
import re

import numpy as np
import pytest

X = [[1.5, 10], [2.25, 32], [-3.5, 21], [4.75, 10], [0.5, 47], [6.5, 32]]
HEAD = "mass,age,kind\n"
BODY = "".join(f"{a},{b},{'ab'[i % 2]}\n" for i, (a, b) in enumerate(X))
CLEAN = HEAD + BODY
FORMS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "a doubled tab": CLEAN.replace(",", "\t").replace("\t21", "\t\t21"),
    "runs of spaces": CLEAN.replace(",", "   ").replace("\n", "\n  "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "a space after each comma": CLEAN.replace(",", ", "),
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in (HEAD + "---,---,---\n" + BODY).split()
    ),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Results of the trial, 2024\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-05\nRows,6\nBy,lab\n\n" + CLEAN,
    "a long preamble": "Rows,6\nRun,12\nSeed,3\nBatch,4\n" + CLEAN,
    "comments": "# made by hand, twice, over\n# version 2\n" + CLEAN.replace("4.75", "# checked\n4.75"),
    "header as a comment": "# " + CLEAN.replace(",", " "),
    "units": HEAD + "kg,years,\n" + BODY,
    "full units": HEAD + "[kg],[a],[text]\n" + BODY,
    "group names": "body,body,result\n" + CLEAN,
    "totals": CLEAN + "Total,152,\n",
    "unnamed totals": CLEAN + "12,152,\n",
    "totals named in the label": CLEAN + "12,152,Total\n",
    "footnote": CLEAN + "\nSource: our lab\n",
    "empty rows": CLEAN.replace("4.75", ",,\n \n4.75") + ",,\n,,\n",
    "rows end in a comma": HEAD + BODY.replace("\n", ",\n"),
    "header ends in a comma": "mass,age,kind,\n" + BODY,
    "repeated header": CLEAN.replace("4.75", HEAD + "4.75"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "write.csv": '"","mass","age","kind"\n' + "".join(f'"{i}",{r}\n' for i, r in enumerate(BODY.split(), 1)),
    "write.table": '"mass" "age" "kind"\n'
    + "".join(f'"{i}" {r.replace(",", " ")}\n' for i, r in enumerate(BODY.split(), 1)),
    "shuffled pandas index": ","
    + HEAD
    + "".join(f"{i},{r}\n" for i, r in zip([40, 2, 17, 5, 9, 1], BODY.split(), strict=True)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, form):
    data = read(FORMS[form])
    assert data.X.tolist() == X
    assert [feature.name for feature in data.features] == ["mass", "age"]
    assert (data.target, data.classes, data.y.tolist()) == ("kind", ("a", "b"), [0, 1] * 3)


@pytest.mark.parametrize(
    "text", [BODY, "|1x3 Cross validator\n" + BODY, BODY.replace(",", ";").replace(".", ",")]
)
def test_a_file_without_a_header_keeps_its_first_row(read, text):
    data = read(text)
    assert (data.X.tolist(), data.target) == (X, "column 3")


def test_a_first_row_with_a_class_of_its_own_is_still_data(read):
    assert read("9.5,3,c\n" + BODY).classes == ("a", "b", "c")


@pytest.mark.parametrize("header", ["", "buying,upkeep,doors,verdict\n"])
def test_a_header_is_told_from_data_when_every_column_is_words(read, header):
    prices = ["vhigh", "high", "low"]
    rows = itertools.product(prices, prices, ["2", "3", "4", "5more"])
    data = read(header + "".join(f"{a},{b},{c},{'acc' if a == b else 'unacc'}\n" for a, b, c in rows))
    assert data.X.shape == (36, 3)
    assert data.features[2].levels == ("2", "3", "4", "5more")


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,class", "0,1,kind", "400.5,402.5,kind"])
def test_column_names_may_be_numbers(read, header):
    data = read(f"{header}\n" + BODY.replace("a", "0").replace("b", "1"))
    assert (data.X.tolist(), data.target) == (X, header.split(",")[-1])


def test_repeated_names_are_told_apart_and_odd_names_kept(read):
    names = ["mass [kg]", "rate [/s]", "load:fire:", "a_b & 5%", "<b>", "=1+1", "#", "<b>"]
    data = read(",".join(names) + ",class\n" + ("0.5," * 8 + "a\n" + "1.5," * 8 + "b\n") * 2)
    assert [feature.name for feature in data.features] == [*names[:-1], "<b> (2)"]


def test_lines_are_counted_through_blank_lines_and_cells_with_line_breaks(read):
    data = read('x,town,class\n1.5,"New\nYork",a\n\n2.5,"a ""b"", c",b\n3.5,5" disk,a\n')
    assert data.lines.tolist() == [2, 5, 6]
    assert data.features[1].levels == ('5" disk', "New York", 'a "b", c')


def test_windows_1252_keeps_its_accents(read):
    assert read(CLEAN.replace(",a\n", ",été\n").encode("cp1252")).classes == ("b", "été")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ('"1,234.5" 950 "12,000,000" -3', [1234.5, 950, 12e6, -3]),
        ('"1,234" 950 "12,000" 7', [1234, 950, 12000, 7]),
        ('"1.234,5" "0,5" 12 "1.000"', [1234.5, 0.5, 12, 1000]),
        ("12% 0 7.5% 100%", [0.12, 0, 0.075, 1]),
        ('$5 "$1,200.50" -$3 ($4.00)', [5, 1200.5, -3, -4]),
        ("12kg 7.5kg 3kg NA", [12, 7.5, 3, np.nan]),
        ("\u22122.5 3- ? #DIV/0!", [-2.5, -3, np.nan, np.nan]),
    ],
)
def test_numbers_are_read_in_their_usual_spellings(read, cells, values):
    data = read("x,class\n" + "".join(f"{cell},{'ab'[i % 2]}\n" for i, cell in enumerate(cells.split())))
    np.testing.assert_array_equal(data.X[:, 0], values)


def test_points_are_thousands_in_a_file_with_decimal_commas(read):
    assert read("x;z;class\n1.200;0,5;a\n950;1,5;b\n2.000;2;a\n").X[:, 0].tolist() == [1200, 950, 2000]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("2.25", "about 2"), "line 3, column 'mass': 'about 2'"),
        (CLEAN.replace("1.5", "<1"), "line 2, column 'mass': '<1'"),
        (CLEAN.replace("2.25", "inf"), "line 3, column 'mass': the value is infinite"),
        (CLEAN.replace("2.25", "2%"), "another unit"),
        (CLEAN.replace("2.25", "2,25"), "line 3: 4 cells where 3"),
        (CLEAN.replace("2.25,", ""), "line 3: 2 cells where 3"),
        (CLEAN.replace(".", ","), "line 2: 4 cells where 3"),
        (CLEAN + "7.5,3", "line 8: 2 cells"),
        (CLEAN.replace("2.25", '"2.25'), "line 3: a quotation mark"),
        ("x;class\n1.200;a\n950;b\n2.000;a\n", "decimals or thousands"),
        ("x,class\n1.5,a\noops,c\n2.5,a\n3.5,b\n4.5,b\n5.5,a\n", "line 3, column 'x': 'oops'"),
        (HEAD, "no rows of data"),
        (" \n", "is empty"),
        ("a\nb\nc\n", "only one column"),
    ],
)
def test_a_fault_is_refused_by_its_place(refusal, text, words):
    assert words in refusal(text)


def test_long_files_keep_every_digit_and_a_late_fault_is_found(read, refusal):
    values = np.random.default_rng(0).normal(size=13000)
    text = "x;class\n" + "".join(f"{value};{'ab'[i % 2]}\n" for i, value in enumerate(values)).replace(
        ".", ","
    )
    np.testing.assert_allclose(read(text).X[:, 0], values, rtol=1e-12)
    np.testing.assert_allclose(read(text + "n/a;a\n1,234;b\n").X[:, 0], [*values, np.nan, 1.234], rtol=1e-12)
    assert "line 13002, column 'x': 'oops'" in refusal(text + "oops;a\n")


def test_tabs_win_over_the_spaces_and_commas_inside_cells(read):
    data = read("".join(f"{i}.5\tCall now, {i} left\t{'ab'[i % 2]}\n" for i in range(10)))
    assert [feature.is_text for feature in data.features] == [False, True]


def test_a_name_may_start_like_a_comment(read):
    assert read(CLEAN.replace("mass", "% fat")).features[0].name == "% fat"


def test_a_comma_after_a_unit_is_the_separator(read):
    data = read("w,class\n" + "".join(f"{i}.831 kg,{['heavy', 'light'][i % 2]}\n" for i in range(30)))
    assert (data.classes, data.X[5, 0]) == (("heavy", "light"), 5.831)


@pytest.mark.parametrize("other", ["A{}", "{}"])
def test_a_row_that_starts_with_a_hash_is_kept_and_any_comment_is_counted(read, other):
    rows = [f"{('# {}' if i % 3 == 0 else other).format(i)},{i}.5,{'ab'[i % 2]}\n" for i in range(30)]
    data = read("item,x,class\n" + "".join(rows) + "# the end\n")
    assert data.X.ravel().tolist() == [i + 0.5 for i in range(30)]
    assert "line 32 ('# the end')" in data.notes[0]


def test_a_row_of_measurements_that_was_commented_out_is_skipped_and_counted(read):
    data = read(CLEAN.replace("4.75", "# 4.75"))
    assert len(data.y) == 5 and "line 5" in data.notes[0]


@pytest.mark.parametrize(("encoding", "word"), [("gbk", "好瓜"), ("cp1251", "да"), ("utf-16-le", "été")])
def test_another_encoding_is_taken_by_name_and_a_test_file_may_be_unicode(read, encoding, word):
    text = CLEAN.replace(",a\n", f",{word}\n")
    assert read(text.encode(encoding), encoding=encoding).classes == ("b", word)
    if "utf" not in encoding:
        assert read(text.encode(encoding), test=text, encoding=encoding).classes == ("b", word)


def test_an_encoding_that_was_guessed_is_named(read, refusal):
    mixed = CLEAN.replace(",a\n", ",é\n").encode() + b"7.5,3,\xe9\n"
    assert re.search("Windows-1252.*--encoding", read(mixed).notes[0])
    assert not any("encoding" in note for note in read(CLEAN.replace(",a\n", ",é\n")).notes)
    assert "not text in utf-8" in refusal(mixed, encoding="utf-8")
    assert "'klingon' is unknown" in refusal(CLEAN, encoding="klingon")


def test_marks_inside_a_text_neither_start_a_comment_nor_open_a_cell(read):
    texts = [f'"a {i}th thing was said' for i in range(6)]
    assert read("".join(f"{text}\t{'ab'[i % 2]}\n" for i, text in enumerate(texts))).features[0].levels == (
        *texts,
    )
    rows = "".join(f'"we said {i}\n# this, and\nthat",{"ab"[i % 2]}\n' for i in range(6))
    assert read("text,label\n" + rows).features[0].levels[0] == "we said 0 # this, and that"


def test_a_table_is_not_taken_for_another_format_by_its_first_name_or_a_last_time_of_day(read):
    assert read(CLEAN.replace("mass", "FEA1")).X.tolist() == X
    data = read(HEAD.replace("\n", ",seen\n") + BODY.replace("\n", ",2024-01-05 12:30\n"))
    assert (data.X.tolist(), data.ignored) == (X, {"seen": "timestamp"})


def test_words_and_missing_values_are_found_in_the_middle_of_a_wide_table(read):
    rows = [["0.5"] * 400 + pair + ["1.5"] * 400 for pair in (["NA", "u"], ["2", "v"], ["3", "u"]) * 2]
    data = read("".join(",".join([*row, "ab"[i % 2]]) + "\n" for i, row in enumerate(rows)), target=-1)
    np.testing.assert_array_equal(data.X[:3, 400:402], [[np.nan, 0], [2, 1], [3, 0]])


def test_a_row_that_starts_with_a_spreadsheet_error_is_no_comment(read):
    np.testing.assert_array_equal(read(CLEAN.replace("4.75", "#N/A")).X[3], [np.nan, 10])


@pytest.mark.parametrize(
    ("ending", "rows"), [("Max,2.5,1\n", 13), ("Mean,6,0.5\n", 12), ("Min,0.5,0\nMax,11.5,1\n", 12)]
)
def test_a_last_row_with_a_label_is_data_unless_it_is_one_of_several_statistics(read, ending, rows):
    assert len(read("who,x,label\n" + "".join(f"N{i},{i}.5,{i % 2}\n" for i in range(12)) + ending).y) == rows
