"""The manual's examples run, page by page, in an empty folder.

A `python` or `toml` block that opens with a file name in a comment is written to that file. Other
Python blocks are executed, and so is each `marginlab` line of an `sh` block.
"""

import re
import shlex
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from marginlab.cli import app
from marginlab.execution import pool

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [(kind, text) for kind, text in blocks if kind in ("sh", "python", "toml")]


@pytest.fixture
def warm_workers(shared_pool, monkeypatch):
    """Starting workers for each command would take longer than the commands. `grade` starts its own."""
    start, shared = pool.start_executor, shared_pool.executor

    def start_executor(resources, preload, say, environment):
        if environment is not None or resources.executor != shared_pool.resources.executor:
            return start(resources, preload, say, environment)
        return Mock(wraps=shared, slots=shared.slots, close=lambda: None)

    monkeypatch.setattr(pool, "start_executor", start_executor)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, warm_workers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for kind, text in examples(page):
        if kind != "sh" and (named := re.match(r"# (\S+\.\w+)\n", text)):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(text, encoding="utf-8")
        elif kind == "python":
            exec(text, names)
        elif kind == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("marginlab "):
                    words = shlex.split(line, comments=True)[1:]
                    if words[0] == "grade" and sys.platform != "linux":
                        words.append("--trust")
                    done = CliRunner().invoke(app, words, catch_exceptions=False)
                    assert done.exit_code == 0, f"{line}\n{done.output}"
                    assert not re.search(r"  (failed|timeout): ", done.stdout), f"{line}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_readme_lists_the_page_and_its_links_lead_somewhere(page):
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
