"""Running many jobs on an executor, with a progress bar. Every job ends with an outcome."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console

from marginlab.execution.fork import ForkExecutor
from marginlab.execution.jobs import Executor, Job, Outcome
from marginlab.execution.progress import SlowOwners, Tally, show_progress
from marginlab.execution.resources import Resources
from marginlab.execution.spawn import SpawnExecutor

Key = TypeVar("Key")
T = TypeVar("T")


@dataclass(frozen=True)
class Pool:
    """An executor that starts on first use, with the limits and the progress bar's title for its jobs."""

    start: Callable[[], Executor]
    resources: Resources
    console: Console
    title: str = "Fitting"

    @property
    def executor(self) -> Executor:
        return self.start()

    @property
    def slots(self) -> int:
        """The most jobs that run at once."""
        return self.executor.slots

    def map(self, jobs: Sequence[Job[T]]) -> list[Outcome[T]]:
        """Run jobs, and return their outcomes in the same order."""
        outcomes = dict(self.stream(enumerate(jobs), len(jobs)))
        return [outcomes[index] for index in range(len(jobs))]

    def stream(
        self, jobs: Iterable[tuple[Key, Job[T] | None]], total: int, owners: Mapping[Key, str] | None = None
    ) -> Iterator[tuple[Key, Outcome[T]]]:
        """Run jobs, and yield each one's key and outcome as it ends.

        Args:
            jobs: Keys with their jobs. One is asked for only when there is room for it, and None skips it.
            total: How many there are.
            owners: Whose job each is, so that a slow learner can be named.
        """
        if not total:
            return
        waiting, tally = iter(jobs), Tally(total)
        running: dict[Future[Outcome[T]], Key] = {}
        slow = SlowOwners(owners or {}, self.slots, self.console.out)
        bar = self.resources.executor != "inline"  # It would draw over a debugger's prompt.
        with show_progress(self.console, self.title, tally, bar) as redraw:
            while True:
                while self.executor.has_room(len(running)) and (item := next(waiting, None)):
                    if item[1] is None:
                        tally.total -= 1
                    else:
                        running[self.executor.submit(item[1], self.resources)] = item[0]
                        slow.start(item[0])
                    del item  # The job's data is freed as soon as it has been sent.
                if not running:
                    return
                redraw(len(running))
                slow.check()
                for done in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                    tally.finish(done.result().seconds)
                    slow.finish(running[done], done.result().seconds)
                    yield running.pop(done), done.result()


@contextlib.contextmanager
def open_pool(
    resources: Resources,
    preload: Iterable[str],
    *,
    quiet: bool = False,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Pool]:
    """Give the executor that the resources ask for. Leaving the block ends every process.

    Args:
        preload: Modules that workers import ahead of any job.
        quiet: Whether to show no progress.
        environment: Replaces the variables that this machine's workers start with.
    """
    console = Console(stderr=True, quiet=quiet, force_jupyter=False, highlight=False)
    say_once = functools.cache(console.out)
    with contextlib.ExitStack() as running:

        @functools.cache
        def start() -> Executor:
            executor = start_executor(resources, list(preload), say_once, environment)
            return running.enter_context(contextlib.closing(executor))

        yield Pool(start, resources, console)


def start_executor(
    resources: Resources,
    preload: list[str],
    say: Callable[[str], None],
    environment: Mapping[str, str] | None,
) -> Executor:
    """Make the executor that the resources ask for."""
    if resources.scheduler:
        from marginlab.execution.cluster import DaskExecutor

        return DaskExecutor(resources, preload, say)
    if resources.executor == "inline":
        from marginlab.execution.inline import InlineExecutor

        return InlineExecutor(preload)
    start = ForkExecutor if resources.executor == "fork" else SpawnExecutor
    return start(resources.jobs, preload, say, environment)
