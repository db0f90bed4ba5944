"""A long run says how much longer it will take."""

import io
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from rich.console import Console

from marginlab.execution import progress
from marginlab.execution.progress import Tally, show_progress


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
