import sys
from dataclasses import dataclass

import pytest

from marginlab.cli import main


@dataclass(frozen=True)
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def write():
    def write(folder, files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder

    return write


@pytest.fixture
def grade_command(tmp_path, monkeypatch, capfd):
    """`marginlab grade`, run in the test's own folder."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["marginlab", "grade", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capfd.readouterr())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return run
