"""The same workers, reached through Dask. A Dask task only hands its job to a fork server beside it.

Dask cannot stop a running task, so limits and isolation stay ours.
"""

import contextlib
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future, InvalidStateError
from importlib.metadata import version
from threading import RLock, Timer
from typing import Any

from marginlab.errors import InputError, describe
from marginlab.execution.workers import Order, Reply, Workers

# In a Dask worker's process: the local workers of each run that is using it.
_running: dict[str, Workers] = {}
_jobs: Counter[str] = Counter()
_timers: dict[str, Timer] = {}
_lock = RLock()

# A client that is killed never says goodbye, so workers that stay idle this long are closed.
IDLE_SECONDS = 60


class Cluster:
    def __init__(self, address: str, preload: Iterable[str]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install marginlab with its [cluster] extra.") from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {describe(error)}") from None
        self._run = uuid.uuid4().hex
        self._preload = list(preload)
        self._tasks: set[Any] = set()
        self.slots = 1

    def wait_until_ready(self, on_compiling: Callable[[], None] = lambda: None) -> None:
        try:
            self._client.wait_for_workers(1, timeout=60)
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
        self.slots = 2 * sum(self._client.nthreads().values())  # A queue hides the time that jobs travel.

    def submit(self, order: Order) -> "Future[Reply]":
        reply: Future[Reply] = Future()

        def finish(task: Any) -> None:
            self._tasks.discard(task)
            with contextlib.suppress(InvalidStateError):
                try:
                    reply.set_result(Reply(*task.result()))
                except BaseException as error:
                    reply.set_exception(InputError(f"The cluster lost a job: {describe(error)}"))

        with warnings.catch_warnings():
            # Dask suggests scattering large data, but scattered data is lost with the worker that holds it.
            warnings.filterwarnings("ignore", "Sending large graph")
            task = self._client.submit(_run, self._run, self._preload, *order[:-1], pure=False, retries=2)
        self._tasks.add(task)
        task.add_done_callback(finish)
        return reply

    def close(self) -> None:
        if self._client.status == "running":
            with contextlib.suppress(Exception):  # Closing must not hide the error that led here.
                self._client.cancel(list(self._tasks))
                self._client.run(_close, self._run, on_error="ignore")
        self._client.close()


def _run(run: str, preload: list[str], *order: Any) -> tuple[Any, ...]:
    with _lock:
        if run not in _running:
            _running[run] = Workers(1, preload)
        workers = _running[run]
        _jobs[run] += 1
    try:
        return tuple(workers.run(Order(*order)))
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
        if workers := _running.pop(run, None):
            workers.close()
