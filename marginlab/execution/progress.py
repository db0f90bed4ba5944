"""Showing how far a batch of jobs has got, and how long is left: in a terminal, a notebook or a log."""

import contextlib
import html
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

ESTIMATE_AFTER_SECONDS = 5
LOG_SECONDS = 60
SLOW_SECONDS = 10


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


class SlowOwners:
    """Names each learner whose jobs are slow: while its first runs, and with an estimate when that ends."""

    def __init__(self, owners: Mapping[Any, str], slots: int, say: Callable[[str], None]) -> None:
        self._owners, self._slots, self._say = owners, slots, say
        self._counts, self._told = Counter(owners.values()), set[tuple[str, str]]()
        self._starts: dict[Any, float] = {}
        self._loaded = math.inf

    def start(self, key: Any) -> None:
        self._starts[key] = time.monotonic()

    def check(self) -> None:
        """Look at the running jobs. The time up to the first answer, when workers load, is left out."""
        for key, start in self._starts.items():
            if (seconds := time.monotonic() - max(start, self._loaded)) > SLOW_SECONDS:
                self._tell(key, "over", seconds)

    def finish(self, key: Any, seconds: float) -> None:
        del self._starts[key]
        self._loaded = min(self._loaded, time.monotonic())
        if seconds > SLOW_SECONDS:
            self._tell(key, "about", seconds)

    def _tell(self, key: Any, roughly: str, seconds: float) -> None:
        owner = self._owners.get(key, "")
        is_told = (owner, roughly) in self._told or (owner, "about") in self._told
        if (count := self._counts[owner]) > self._slots and not is_told:
            self._told.add((owner, roughly))
            total = _duration(seconds * count / self._slots)
            self._say(f"{owner} is slow on this data: its {count} fits will take {roughly} {total}.")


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
