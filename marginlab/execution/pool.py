"""Running many jobs, here or on a cluster, with a progress bar. Every job ends with an outcome."""

import contextlib
import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import cloudpickle
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from marginlab.execution.cluster import Cluster
from marginlab.execution.jobs import Job, Outcome, decode
from marginlab.execution.resources import Resources
from marginlab.execution.workers import Order, Reply, Workers, cores

Key = TypeVar("Key")
T = TypeVar("T")


@dataclass(frozen=True)
class Pool:
    workers: Workers | Cluster
    resources: Resources
    console: Console

    def map(self, jobs: Sequence[Job[T]]) -> list[Outcome[T]]:
        """The outcomes in the order of the jobs."""
        outcomes = dict(self.stream(enumerate(jobs), len(jobs)))
        return [outcomes[index] for index in range(len(jobs))]

    def stream(
        self, jobs: Iterable[tuple[Key, Job[T] | None]], total: int, tick: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[Key, Outcome[T]]]:
        """Outcomes as they arrive. A job is asked for only when a slot is free, and None skips one.

        `tick` is called after each batch of outcomes, and twice a second while none arrives.
        """
        if not total:
            return
        running: dict[Future[Reply], tuple[Key, Any]] = {}
        with _progress(self.console) as progress:
            task = progress.add_task("Starting", total=total)
            self.workers.wait_until_ready(
                _once(self.console, "Compiling the learners. This happens only once.")
            )
            progress.update(task, description="Fitting")
            waiting = iter(jobs)
            while True:
                while len(running) < self.workers.slots and (item := next(waiting, None)):
                    key, job = item
                    if job is None:
                        progress.advance(task)
                        continue
                    limits = self.resources.time_limit, self.resources.memory_limit, job.reply_limit
                    order = Order(cloudpickle.dumps(job.work), *limits, job.threads)
                    running[self.workers.submit(order)] = key, job.returns
                if not running:
                    return
                for done in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    key, returns = running.pop(done)
                    progress.advance(task)
                    yield key, self._outcome(done.result(), returns)
                tick()

    def _outcome(self, reply: Reply, returns: Any) -> Outcome[Any]:
        outcome: Outcome[Any]
        if reply.exit_code is None:
            outcome = Outcome(
                "timeout",
                message=f"ran past the time limit of {self.resources.time_limit:g} s",
                kind="timeout",
            )
        elif reply.exit_code < 0:
            cause = signal.strsignal(-reply.exit_code) or "unknown"
            outcome = Outcome(
                "failed", message=f"crashed: {cause.lower()} (signal {-reply.exit_code})", kind="crash"
            )
        elif not reply.answer:
            outcome = Outcome(
                "failed", message=f"exited with status {reply.exit_code} before it answered", kind="exit"
            )
        else:
            outcome = decode(reply.answer, returns)
        output = reply.output.decode(errors="replace")
        return replace(outcome, message=outcome.message[:500], output=output, seconds=reply.seconds)


@contextlib.contextmanager
def open_pool(
    resources: Resources,
    preload: Iterable[str],
    *,
    quiet: bool = False,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Pool]:
    """Workers that have loaded the `preload` modules. Leaving the block ends every process.

    `environment` replaces the variables that this machine's workers start with.
    """
    workers = (
        Cluster(resources.scheduler, preload)
        if resources.scheduler
        else Workers(resources.jobs or cores(), preload, environment)
    )
    try:
        yield Pool(workers, resources, Console(stderr=True, quiet=quiet, force_jupyter=False))
    finally:
        workers.close()


def _progress(console: Console) -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(
        *columns, console=console, transient=True, disable=not console.file.isatty(), refresh_per_second=4
    )


def _once(console: Console, message: str) -> Callable[[], None]:
    unsaid = [message]
    return lambda: console.print(unsaid.pop()) if unsaid else None
