"""No output is lost to another run, or to a program that has the file open."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import marginlab
from marginlab.storage import reserve, write_whole


@pytest.mark.parametrize("arguments", [["compare", "iris"], ["bounds", "sonar"], ["report", "other.json"]])
def test_a_second_command_with_the_same_output_is_refused(command, tmp_path, arguments):
    with reserve([tmp_path / "rün 1.json"]):
        done = command(*arguments, "-o", "./rün 1.json")
    assert done.returncode == 2 and "Another run is writing" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_second_comparison_in_the_same_program_is_refused(tmp_path):
    with reserve([tmp_path / "run.json"]), reserve([tmp_path / "run.json"]), ThreadPoolExecutor() as threads:
        second = threads.submit(marginlab.compare, "iris", output=tmp_path / "run.json")
        assert "Another run is writing" in str(second.exception())


def test_a_file_that_another_program_opens_meanwhile_is_saved_beside_it(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    if os.name != "nt":  # Only Windows refuses to replace a file that is open.
        monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr("time.sleep", lambda _: None)
    (tmp_path / "out.csv").write_bytes(b"old")
    with (tmp_path / "out.csv").open(), pytest.raises(marginlab.InputError, match=r"Excel.*out \(2\).csv"):
        write_whole(tmp_path / "out.csv", b"new")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {
        "out.csv": b"old",
        "out (2).csv": b"new",
    }


@pytest.mark.skipif(os.name != "nt", reason="Only Windows lets a program keep others from a file")
def test_a_file_that_excel_holds_is_refused_before_any_work(command, tmp_path):
    import _winapi

    (tmp_path / "out.csv").write_bytes(b"old")
    access, share_reading = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, 1
    held = _winapi.CreateFile(
        str(tmp_path / "out.csv"), access, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    done = command("compare", "iris", "-o", "out.csv")
    _winapi.CloseHandle(held)
    assert done.returncode == 2 and "Close it" in done.stderr and not done.stdout
