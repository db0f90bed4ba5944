import pytest

from marginlab import InputError
from marginlab_course.gradebook import check_class, fill, read_gradebook
from marginlab_course.submissions import Student, Submission

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (900),Lab 2 (901),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,100.00,100.00,(read only)
"Un, Élève",11,007,eu1,A,14,,14.00
"Twin, Same",12,008,st1,A,,,
"Twin, Same",13,009,st2,A,,EX,
"""


@pytest.fixture
def filled(tmp_path):
    def filled(text, points, column=None, encoding="utf-8"):
        (tmp_path / "export.csv").write_bytes(text.encode(encoding))
        book = read_gradebook(tmp_path / "export.csv", column, "Lab 2")
        content, notes = fill(book, [Submission(s.name, s, None) for s in points], list(points.values()), 100)
        return content.decode().splitlines(), " ".join(notes)

    return filled


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_canvas_rows_are_matched_by_number_and_only_their_cell_changes(filled, encoding):
    students = {Student("twinsame", "12", "canvas"): 87.5, Student("uneleve", "99", "canvas"): 1}
    lines, notes = filled(CANVAS, students, encoding=encoding)
    assert lines == CANVAS.replace("st1,A,,,", "st1,A,,87.5,").splitlines()
    assert "Not in the gradebook: uneleve (1 points)" in notes and "Un, Élève" in notes


@pytest.mark.parametrize("name", ["eleve_un", "Un Élève", "EU1", "007"])
def test_a_plain_file_is_matched_by_name_in_either_order_or_by_account(filled, name):
    assert filled(CANVAS, {Student(name): 60})[0][3] == '"Un, Élève",11,007,eu1,A,14,60,14.00'


def test_a_cell_that_holds_a_mark_or_an_excuse_is_left_and_listed(filled):
    students = {Student("twinsame", "13", "canvas"): 0, Student("uneleve", "11", "canvas"): 55}
    lines, notes = filled(CANVAS, students, "Lab 1")
    assert lines[3] == CANVAS.splitlines()[3] and "Un, Élève (14; earned 55)" in notes
    lines, notes = filled(CANVAS, students)
    assert lines[5] == CANVAS.splitlines()[5] and "Twin, Same (EX; earned 0)" in notes


def test_another_class_is_refused_and_an_earlier_copy_is_kept(tmp_path):
    (tmp_path / "export.csv").write_text(CANVAS, encoding="utf-8")
    with pytest.raises(InputError, match="No submission"):
        check_class(
            read_gradebook(tmp_path / "export.csv", None, "Lab 2"), [Submission("x", Student("x"), None)]
        )
    read_gradebook(tmp_path / "export.csv", None, "Lab 2").copy.touch()
    assert read_gradebook(tmp_path / "export.csv", None, "Lab 2").copy.name == "export.graded-2.csv"


def test_a_match_that_is_not_one_to_one_fills_nothing(filled):
    lines, notes = filled(CANVAS, {Student("same twin"): 5, Student("eu1"): 6, Student("un-eleve"): 7})
    assert lines == CANVAS.splitlines()
    assert "not one to one: same twin (5 points); eu1 (6 points); un-eleve (7 points)" in notes


def test_moodles_worksheet_is_scaled_to_its_maximum_and_keeps_its_dialect(filled):
    header = "\ufeffIdentifier;Full name;Grade;Maximum Grade;Last modified (grade)"
    lines, notes = filled(
        f"{header}\nParticipant 77;=A1;;20,00;-\n", {Student("Participant", "77", "moodle"): 62.5}
    )
    assert lines == [header, "Participant 77;'=A1;12,5;20,00;-"]
    assert "scaled from 100 to the column's maximum, 20" in notes


def test_moodles_grade_export_has_no_participant_numbers_so_names_match(filled):
    text = "First name,Last name,ID number,Assignment: Lab 2 (Real)\nÉlève,Un,,-\nOther,One,77,-\n"
    assert filled(text, {Student("Élève Un", "77", "moodle"): 40})[0][1:] == [
        "Élève,Un,,40",
        "Other,One,77,-",
    ]


@pytest.mark.parametrize(
    ("text", "column", "said"),
    [
        ("", None, "lists no students"),
        ("a,b\n1,2\n", None, "lists no students"),
        (CANVAS, "Quiz", "no column 'Quiz'"),
        (CANVAS.replace("Lab 1", "Lab 2"), None, "Name one in full"),
    ],
)
def test_an_export_that_cannot_be_filled_is_refused(filled, text, column, said):
    with pytest.raises(InputError, match=said):
        filled(text, {}, column)


def test_a_teams_folder_never_fills_the_participant_who_has_its_number(filled):
    team = {Student("Team B", "2", "moodle"): 80, Student("Three, Cy", "3", "moodle"): 5}
    text = "Identifier,Full name,Group,Grade\nParticipant 2,Al One,Team A,\nParticipant 8,Bo Two,Team B,\n"
    text += "Participant 9,Di Four,Team B,\nParticipant 3,Cy Three,,\n"
    assert [line.rpartition(",")[2] for line in filled(text, team)[0][1:]] == ["", "80", "80", "5"]
    lines, notes = filled(text.replace("Group", "Status"), team)
    assert [line.rpartition(",")[2] for line in lines[1:]] == ["", "", "", "5"]
    assert "Not in the gradebook: Team B" in notes


def test_canvas_with_names_in_two_columns_is_read_and_other_cells_are_untouched(filled):
    rows = [
        "LastName;FirstName;ID;Bonus;Note;Lab 2 (9)",
        "Points Possible;;;0,00;;100,00",
        "Un;Al;11;-1,50;+1 day;",
    ]
    lines, _ = filled("\n".join(rows), {Student("whoever", "11", "canvas"): 62.5})
    assert lines == [*rows[:2], rows[2] + "62,5"]
