"""Installing with pip is left to .ci/plugins. Here the scaffold is put on the path with its entry point."""

import os
import subprocess
import sys
import tomllib

import pytest

from marginlab import InputError
from marginlab.commands.new_plugin.scaffold import write_plugin


def test_a_new_plugin_is_found_by_its_entry_point_and_passes_its_own_tests(tmp_path):
    folder = tmp_path / "My-learner2"
    assert write_plugin(folder).is_file()
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    [(name, module)] = project["entry-points"]["marginlab"].items()
    record = folder / "plugin-0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n")
    (record / "entry_points.txt").write_text(f"[marginlab]\n{name} = {module}\n")
    light = f"import sys, {module}; assert 'numpy' not in sys.modules"
    for arguments in ["-c", light], ["-m", "pytest", "-q"]:
        environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        ran = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize(
    "name", ["2nd", "a b", "a.py", "a:b", "a--b", "é", "svm", "SVM", "boosting", "x" * 61]
)
def test_a_name_that_would_not_work_is_refused(tmp_path, name):
    with pytest.raises(InputError):
        write_plugin(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_existing_work_is_never_overwritten(tmp_path):
    learner = write_plugin(tmp_path / "class")
    learner.write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        write_plugin(tmp_path / "class")
    assert learner.read_text() == "mine"
