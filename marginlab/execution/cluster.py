"""The Dask executor. A Dask task only hands its job to a local executor beside it.

Dask cannot stop a running task, so limits and isolation stay ours.
"""

import contextlib
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from threading import Event, RLock, Thread, Timer
from typing import Any, TypeVar

from marginlab.errors import InputError, describe
from marginlab.execution.fork import ForkExecutor
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.local import LocalExecutor
from marginlab.execution.orders import Order, Reply, make_order, read_reply
from marginlab.execution.resources import DEFAULT_EXECUTOR, Resources
from marginlab.execution.spawn import SpawnExecutor

T = TypeVar("T")

# How long a cluster may be without workers, as while one restarts, before the run stops.
PATIENCE_SECONDS = 30
# A client that is killed never says goodbye, so local executors that stay idle this long are closed.
IDLE_SECONDS = 60

# In a Dask worker's process: the local executor of each run that is using it.
_running: dict[str, LocalExecutor] = {}
_jobs: Counter[str] = Counter()
_timers: dict[str, Timer] = {}
_lock = RLock()


class DaskExecutor:
    """Runs jobs on the workers of a Dask scheduler, and gives up if it is left with none."""

    def __init__(self, resources: Resources, preload: list[str], say: Callable[[str], None]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install marginlab with its [cluster] extra.") from None
        try:
            self._client = Client(resources.scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {resources.scheduler}: {describe(error)}"
            ) from None
        self._run, self._preload, self._say = uuid.uuid4().hex, preload, say
        self._tasks: dict[Any, Future[Any]] = {}
        self._closed = Event()
        try:
            self._check_workers()
        except BaseException:
            self._client.close()
            raise
        self.slots = self._threads()
        Thread(target=self._watch, daemon=True).start()

    def _check_workers(self) -> None:
        if not self._threads():
            self._say(f"The Dask scheduler has no workers. Waiting {2 * PATIENCE_SECONDS} s for one.")
        try:
            self._client.wait_for_workers(1, timeout=2 * PATIENCE_SECONDS)
            theirs = set(self._client.run(version, "marginlab").values())
        except TimeoutError:
            raise InputError(
                "The Dask scheduler has no workers. Start one with `dask worker ADDRESS`."
            ) from None
        except ImportError:
            theirs = {"none"}
        if other := theirs - {version("marginlab")}:
            raise InputError(
                f"Each Dask worker needs marginlab {version('marginlab')}; one has {other.pop()}."
            )

    def _threads(self) -> int:
        """Count the workers' threads. A scheduler that does not answer has none."""
        with contextlib.suppress(Exception):
            return sum(self._client.sync(self._client.scheduler.ncores, callback_timeout=10).values())
        return 0

    def _watch(self) -> None:
        """Follow the cluster's size. Dask itself would wait for a new worker for ever."""
        last_seen = time.monotonic()
        while not self._closed.wait(1):
            if threads := self._threads():
                self.slots, last_seen = threads, time.monotonic()
            elif time.monotonic() - last_seen >= PATIENCE_SECONDS:
                for outcome in list(self._tasks.values()):
                    _fail(outcome, "The Dask cluster lost its last worker")
            elif not self._closed.is_set():
                self._say(f"The Dask cluster has no workers left. Waiting {PATIENCE_SECONDS} s for one.")

    def has_room(self, running: int) -> bool:
        return running < 2 * max(1, self.slots)  # A queue hides the time that jobs travel.

    def submit(self, job: Job[T], resources: Resources) -> Future[Outcome[T]]:
        order, returns = make_order(job, resources), job.returns
        order = replace(order, frames=list(map(bytearray, order.frames)))
        outcome: Future[Outcome[T]] = Future()

        def finish(task: Any) -> None:
            try:
                outcome.set_result(read_reply(Reply(*task.result()), returns, resources))
            except BaseException as error:
                _fail(outcome, f"The Dask cluster lost a job ({describe(error)})")
            self._tasks.pop(task, None)

        with warnings.catch_warnings():
            # Dask suggests scattering large data, but scattered data is lost with the worker that holds it.
            warnings.filterwarnings("ignore", "Sending large graph")
            work = partial(_run, self._run, self._preload, order)
            task = self._client.submit(work, key=f"marginlab-{uuid.uuid4().hex}", retries=2)
        self._tasks[task] = outcome
        task.add_done_callback(finish)
        return outcome

    def close(self) -> None:
        self._closed.set()
        with contextlib.suppress(Exception):  # Closing must not hide the error that led here.
            if self._client.status == "running" and self._threads():
                self._client.cancel(list(self._tasks))
                self._client.run(_close, self._run, on_error="ignore", callback_timeout=10)
        with contextlib.suppress(Exception):
            self._client.close(timeout=10)


def _fail(outcome: Future[Any], cause: str) -> None:
    with contextlib.suppress(InvalidStateError):
        outcome.set_exception(InputError(f"{cause}. With --resume, the same command carries on."))


def _run(run: str, preload: list[str], order: Order) -> tuple[Any, ...]:
    """Run an order in a Dask worker, on the default executor of that worker's system."""
    from distributed import get_worker

    with _lock:
        if run not in _running:
            start = ForkExecutor if DEFAULT_EXECUTOR == "fork" else SpawnExecutor
            _running[run] = start(get_worker().state.nthreads, preload)
        executor = _running[run]
        _jobs[run] += 1
    try:
        return tuple(executor.run(replace(order, frames=list(order.frames))))  # A retry needs them again.
    finally:
        with _lock:
            _jobs[run] -= 1
            if run in _timers:
                _timers[run].cancel()
            _timers[run] = Timer(IDLE_SECONDS, _close_if_idle, [run])
            _timers[run].daemon = True
            _timers[run].start()


def _close_if_idle(run: str) -> None:
    with _lock:
        if not _jobs[run]:
            _close(run)
            del _jobs[run], _timers[run]


def _close(run: str) -> None:
    with _lock:
        if executor := _running.pop(run, None):
            executor.close()
