"""Running the instructor's own pytest file on a submission, each test in a confined job of its own."""

import ast
import contextlib
import io
import os
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from marginlab.errors import FailureKind
from marginlab.toolkit import Job, Learner, Pool, load_definitions, load_learner, seed_everything
from marginlab_course.imports import TESTS_FOLDER


@dataclass(frozen=True)
class InstructorTests:
    """A pytest file, with the points for each test.

    Attributes:
        points: By pytest's name for a test, such as `test_clip` or `TestKernel::test_symmetry`.
        modules: The names by which the file may import the submission.
    """

    path: Path
    source: bytes
    points: dict[str, float]
    modules: tuple[str, ...]


@dataclass(frozen=True)
class Tested:
    """The share of a test's cases that passed, and the first failure. `kind` is set if its job failed."""

    share: float
    failure: str = ""
    kind: FailureKind | None = None


def find_tests(tree: ast.Module | ast.ClassDef) -> list[str]:
    """List the tests that pytest would collect, without running the file."""
    names = []
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            names.append(node.name)
        elif isinstance(node, ast.ClassDef) and (
            node.name.startswith("Test") or any("Test" in ast.unparse(base) for base in node.bases)
        ):
            names += [f"{node.name}::{name}" for name in find_tests(node)]
    return names


def run_tests(learners: list[Learner], pool: Pool, tests: InstructorTests) -> dict[str, dict[str, Tested]]:
    """Give each learner's result in each test, by the learner's label and the test's name."""
    pairs = [(learner, name) for learner in learners for name in tests.points]
    jobs = [Job(partial(_run_test, tests, name, learner), Tested, 2**12) for learner, name in pairs]
    results: dict[str, dict[str, Tested]] = {learner.label: {} for learner in learners}
    for (learner, name), outcome in zip(pairs, replace(pool, title="Testing").map(jobs), strict=True):
        results[learner.label][name] = outcome.value or Tested(0.0, outcome.message, outcome.kind)
    return results


def _run_test(tests: InstructorTests, name: str, learner: Learner) -> Tested:
    import pytest

    assert learner.guard and learner.file
    learner.guard()
    seed_everything(0)
    sys.modules.update(dict.fromkeys(tests.modules, load_definitions(learner.file).module))
    cases: dict[str, str] = {}

    class Recorder:
        @pytest.fixture
        def learner(self) -> Any:
            return lambda **params: load_learner(replace(learner, guard=None, params=params))()

        def pytest_runtest_logreport(self, report: Any) -> None:
            if not cases.get(report.nodeid):
                crash = getattr(report.longrepr, "reprcrash", None)
                cases[report.nodeid] = "" if report.passed else crash.message if crash else report.outcome

        def pytest_collectreport(self, report: Any) -> None:
            if report.failed:
                cases[report.nodeid] = report.longreprtext.splitlines()[-1].removeprefix("E").strip()

    folder = Path(tempfile.gettempdir(), TESTS_FOLDER)
    folder.mkdir()
    (folder / "pytest.ini").touch()
    (file := folder / "test_assignment.py").write_bytes(tests.source)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["--capture=sys", "--tb=short", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    with contextlib.redirect_stdout(io.StringIO()):
        pytest.main([*options, f"{file}::{name}"], [Recorder()])
    if not cases:
        return Tested(0.0, "did not run")
    failures = [text.partition("\n")[0][:200] for text in cases.values() if text]
    return Tested(1 - len(failures) / len(cases), failures[0] if failures else "")
