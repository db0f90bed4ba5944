"""Showing how far a batch of jobs has got, and how long is left: in a terminal, a notebook or a log."""

import contextlib
import html
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

ESTIMATE_AFTER_SECONDS = 5
LOG_SECONDS = 60


@dataclass
class Tally:
    """The count of a batch's jobs, from which the time left is estimated."""

    total: int
    done: int = 0
    start: float = field(default_factory=time.monotonic)
    _first_job: float = 0.0

    def finish(self, seconds: float) -> None:
        """Count a job that took this long. The wait for workers to start is left out of the estimate."""
        self._first_job = self._first_job or time.monotonic() - seconds
        self.done += 1

    def describe(self, running: int) -> str:
        """Say how far it has got. A job that is running counts as half done."""
        now = time.monotonic()
        text = f"{self.done:,} of {self.total:,} jobs, {_duration(now - self.start)}"
        if not 0 < self.done < self.total or now - self._first_job < ESTIMATE_AFTER_SECONDS:
            return text
        share = (self.done + running / 2) / self.total
        return f"{text}, about {_duration((now - self._first_job) * (1 - share) / share)} left"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@contextlib.contextmanager
def show_progress(console: Console, title: str, tally: Tally, bar: bool) -> Iterator[Callable[[int], None]]:
    """Give a function that redraws, given how many jobs are running. With no bar, it logs once a minute."""
    if console.quiet:
        yield lambda _: None
    elif bar and Console().is_jupyter:
        with _notebook_bar(title, tally) as redraw:
            yield redraw
    elif bar and console.file.isatty():
        columns = TextColumn(title, markup=False), BarColumn(30), TextColumn("{task.description}")
        with Progress(*columns, console=console, transient=True, refresh_per_second=4) as progress:
            task = progress.add_task("", total=tally.total)
            yield lambda running: progress.update(
                task, completed=tally.done, total=tally.total, description=tally.describe(running)
            )
    else:
        yield _at_intervals(LOG_SECONDS, lambda running: console.out(f"{title}: {tally.describe(running)}"))


@contextlib.contextmanager
def _notebook_bar(title: str, tally: Tally) -> Iterator[Callable[[int], None]]:
    from IPython.display import display

    def content(running: int) -> dict[str, str]:
        text = f"{title}: {tally.describe(running)}"
        bar = f'<progress value="{tally.done}" max="{tally.total}"></progress>'
        return {"text/plain": text, "text/html": f"{bar} {html.escape(text)}"}

    shown = display(content(0), raw=True, display_id=True)
    try:
        yield _at_intervals(0.25, lambda running: shown.update(content(running), raw=True))
    finally:
        shown.update({"text/plain": "", "text/html": ""}, raw=True)


def _at_intervals(seconds: float, draw: Callable[[int], None]) -> Callable[[int], None]:
    due = time.monotonic() + seconds

    def draw_if_due(running: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + seconds
            draw(running)

    return draw_if_due
