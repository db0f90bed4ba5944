"""A long run says how much longer it will take."""

import io
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from rich.console import Console

from marginlab.execution import progress
from marginlab.execution.progress import SlowOwners, Tally, show_progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_log_gets_a_line_a_minute_whose_estimate_leaves_out_the_start_up(clock):
    log, tally = io.StringIO(), Tally(40, start=clock.now)
    with show_progress(Console(file=log), "Fitting", tally, bar=True) as redraw:
        clock.now += 20
        for _ in range(5):
            clock.now += 10
            tally.finish(10)
            redraw(0)
    assert log.getvalue() == "Fitting: 4 of 40 jobs, 60 s, about 6 min left\n"


def test_a_notebook_gets_a_bar_that_is_updated_and_then_cleared(clock, monkeypatch):
    notebook, tally = Mock(), Tally(2, start=clock.now)
    monkeypatch.setitem(sys.modules, "IPython.display", notebook)
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    with show_progress(Console(force_jupyter=False), "Fitting", tally, bar=True) as redraw:
        clock.now += 1
        tally.finish(1)
        redraw(1)
    updated, cleared = (call.args[0]["text/html"] for call in notebook.display().update.call_args_list)
    assert updated.startswith('<progress value="1" max="2">') and not cleared


def test_a_slow_learner_is_named_while_its_first_job_runs_and_again_with_an_estimate(monkeypatch):
    said, now = [], [0.0]
    monkeypatch.setattr("marginlab.execution.progress.time.monotonic", lambda: now[0])
    slow = SlowOwners({key: "lda" if key % 2 else "majority" for key in range(20)}, 2, said.append)
    slow.start(0), slow.start(1)
    now[0] = 30  # Workers were compiling.
    slow.check(), slow.finish(0, 0.1), slow.check()
    assert not said
    now[0] = 42
    slow.check(), slow.check(), slow.finish(1, 120)
    assert [each.partition("take ")[2] for each in said] == ["over 60 s.", "about 10 min."]
    assert said[0].startswith("lda is slow")
