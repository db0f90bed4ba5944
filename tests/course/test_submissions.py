import json
import os
import zipfile

import pytest

from marginlab import InputError
from marginlab_course.export import file_names
from marginlab_course.submissions import MOST_BYTES, Student, read_download

LEARNER = "class A:\n    def fit(self, X, y): ...\n"


def found(folder, **options):
    """For each label, the learner's file and all that travels with it, or the problem."""
    return {
        each.label: (each.code.path.name, sorted(each.code.sources)) if each.code else each.problem
        for each in read_download(folder, **options).submissions
    }


def test_canvas_files_are_gathered_by_user_and_get_their_names_back(tmp_path, write):
    names = {
        "ab_1_50_svm-2.py": LEARNER,
        "ab_1_51_my_kernel.py": "",
        "ab_LATE_2_52_x (1).py": "",
        "cd_3_53_a.pdf": "",
    }
    write(tmp_path, names)
    assert found(tmp_path) == {
        "ab 1": ("svm.py", ["my_kernel.py", "svm.py"]),
        "ab 2": ("x.py", ["x.py"]),
        "cd": "holds no .py file or readable notebook, and archives other than zip are not opened",
    }
    assert [each.student.late for each in read_download(tmp_path).submissions] == [False, True, False]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle_downloads_are_read_with_or_without_folders(tmp_path, write, joint):
    start = "Étudiant Un_77_assignsubmission"
    write(tmp_path, {f"{start}_file{joint}svm.py": LEARNER, f"{start}_onlinetext{joint}onlinetext.html": ""})
    [only] = read_download(tmp_path).submissions
    assert only.student == Student("Étudiant Un", "77", "moodle")
    assert list(only.code.sources) == ["svm.py"]


def test_the_learners_file_is_the_outermost_or_the_one_that_the_assignment_names(tmp_path, write):
    files = {"a/src/boost.py": "from stump import A\n" + LEARNER, "a/src/stump.py": LEARNER, "a/plot.py": ""}
    write(tmp_path, files | {"b/boost.py": LEARNER, "b/old.py": LEARNER, "b/.venv/x.py": LEARNER})
    assert found(tmp_path)["a"] == ("boost.py", ["boost.py", "stump.py"])
    assert "has learners in boost.py and old.py" in found(tmp_path)["b"]
    assert found(tmp_path, file="boost.py")["b"] == ("boost.py", ["boost.py", "old.py"])
    assert list(found(tmp_path / "a", single=True)) == ["a"]


def test_an_archive_is_read_without_clutter_or_paths_that_climb_out(tmp_path):
    with zipfile.ZipFile(tmp_path / "ab_1_2_work.zip", "w") as archive:
        for name in "work/svm.py", "__MACOSX/work/._svm.py", "work/../../out.py":
            archive.writestr(name, LEARNER)
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.py", " " * (MOST_BYTES + 1))
    (tmp_path / "broken.zip").write_text("no archive")
    result = found(tmp_path)
    assert result["ab"] == ("svm.py", ["svm.py"])
    assert "more than" in result["large"] and "cannot be unpacked" in result["broken"]


def test_an_ending_in_capitals_is_read_wherever_the_file_lies(tmp_path, write):
    write(tmp_path, {"loose.PY": LEARNER, "folder/svm.PY": LEARNER})
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        archive.writestr("svm.PY", LEARNER)
    files = {label: name for label, (name, _) in found(tmp_path).items()}
    assert files == {"loose": "loose.py", "folder": "svm.py", "packed": "svm.py"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pipes in folders")
def test_links_are_never_followed_and_a_pipe_is_never_opened(tmp_path, write):
    write(
        tmp_path, {"private/secret.py": LEARNER, "class/inner/svm.py": LEARNER, "class/deep/svm.py": LEARNER}
    )
    (tmp_path / "class/folder").symlink_to(tmp_path / "private")
    (tmp_path / "class/inner/helper.py").symlink_to(tmp_path / "private/secret.py")
    (tmp_path / "class/deep/package").symlink_to(tmp_path / "private")
    os.mkfifo(tmp_path / "class/pipe.py")
    result = found(tmp_path / "class")
    assert "symbolic link" in result["folder"] and "symbolic link" in result["inner"]
    assert result["deep"] == ("svm.py", ["svm.py"])
    assert "holds no .py file" in result["pipe"]


def test_other_files_are_listed_and_an_empty_folder_is_refused(tmp_path, write):
    write(tmp_path, {"notes.txt": "", ".DS_Store": ""})
    with pytest.raises(InputError, match="holds no submissions"):
        read_download(tmp_path)
    assert read_download(write(tmp_path, {"a.py": ""})).ignored == ["notes.txt"]


def test_no_two_students_share_a_feedback_file():
    assert file_names(["a b", "A_b", "a_b_2", "../..", "é"]) == ["a_b", "A_b_3", "a_b_2", "student", "é"]


def test_a_copy_number_is_dropped_unless_it_tells_two_files_apart(tmp_path, write):
    same = {"de_la_a_1_50_svm.py": LEARNER, "de_la_a_1_51_svm-1.py": LEARNER}
    write(tmp_path, same | {"b_2_52_problem-1.py": "", "b_2_53_problem-2-1.py": LEARNER})
    assert found(tmp_path) == {
        "de_la_a": ("svm.py", ["svm.py"]),
        "b": ("problem-2-1.py", ["problem-1.py", "problem-2-1.py"]),
    }
    assert found(tmp_path, file="problem-2.py")["b"][0] == "problem-2.py"
    assert found(tmp_path, file="problem-1.py")["b"][0] == "problem-1.py"


def test_an_anonymous_canvas_download_is_gathered_by_student_and_names_no_user(tmp_path, write):
    names = "anon_Ab3x9_50_svm.py", "anon_Ab3x9_51_helper.py", "LATE_anon_12345_52_svm.py"
    write(tmp_path, {name: LEARNER * name.endswith("svm.py") for name in names})
    assert found(tmp_path) == {
        "anon_Ab3x9": ("svm.py", ["helper.py", "svm.py"]),
        "anon_12345": ("svm.py", ["svm.py"]),
    }
    assert [(each.student.id, each.student.late) for each in read_download(tmp_path).submissions] == [
        ("", True),
        ("", False),
    ]


def test_a_notebook_travels_as_its_code_alone(tmp_path, write):
    cell = {
        "cell_type": "code",
        "source": [LEARNER],
        "outputs": [{"output_type": "stream", "text": "x" * MOST_BYTES}],
    }
    [only] = read_download(write(tmp_path, {"ab_1_2_svm.ipynb": json.dumps({"cells": [cell]})})).submissions
    assert only.code.sources == {"svm.ipynb": LEARNER.encode()}
