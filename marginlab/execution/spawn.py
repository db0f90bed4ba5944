"""The spawn executor, for every system. A new process costs seconds, so workers are kept between jobs.

A worker serves one learner only, so that none can affect another's result. Learners that declare
themselves stateless share their workers.
"""

import contextlib
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from marginlab.execution.launch import launch
from marginlab.execution.local import LocalExecutor, Supervisor, pipes_of
from marginlab.execution.orders import Order, Reply

_SUPERVISOR = "marginlab.execution.spawned:supervise"
# How many workers start at once, and how many may wait beyond one for each slot.
_EARLY_WORKERS, _SPARE_WORKERS = 8, 8


@dataclass(eq=False)
class _Worker:
    """A worker and its supervisor. `process` is the supervisor's, whose pipes the worker has inherited."""

    process: subprocess.Popen[bytes]
    supervisor: Supervisor
    owners: frozenset[bytes] | None = None
    is_new: bool = True

    def kill_group(self) -> None:
        """End what a supervisor that was killed has left. On Windows, its job object has done so."""
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)


class SpawnExecutor(LocalExecutor):
    """Starts several workers at once, so that they load their libraries side by side."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._workers: set[_Worker] = set()
        self._idle = [self._start() for _ in range(min(self.slots, _EARLY_WORKERS))]

    def run(self, order: Order) -> Reply:
        worker = self._take(order)
        while worker.is_new and not self._has_loaded(pipes_of(worker.process)):
            self._stop(worker)
            worker = self._start()
        worker.owners, worker.is_new = order.owners, False
        pipes = pipes_of(worker.process)
        reply = worker.supervisor.run(order, pipes, order.owners is not None, if_lost=worker.kill_group)
        if reply.ending.exit_code is not None:
            self._stop(worker)
            return reply
        with self._lock:
            self._idle.append(worker)
            oldest = self._idle.pop(0) if len(self._idle) > self.slots + _SPARE_WORKERS else None
        if oldest:
            self._stop(oldest)
        return reply

    def _take(self, order: Order) -> _Worker:
        """Choose an idle worker of the same owners, or else one that has run nothing."""
        with self._lock:
            used = [each for each in self._idle if not each.is_new and each.owners == order.owners]
            for worker in used + [each for each in self._idle if each.is_new]:
                if worker.process.poll() is None:
                    self._idle.remove(worker)
                    return worker
        return self._start()

    def _start(self) -> _Worker:
        with self._lock:
            self._check_open()
            process, connection = launch(_SUPERVISOR, self._preload, self._environment)
            worker = _Worker(process, Supervisor(connection))
            self._workers.add(worker)
            return worker

    def _stop(self, worker: _Worker) -> None:
        worker.supervisor.tell(None)
        worker.process.wait()
        worker.supervisor.close()
        pipes_of(worker.process).close()
        with self._lock:
            self._workers.discard(worker)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._workers:
                worker.supervisor.tell(None)
        self._threads.shutdown(cancel_futures=True)
        for worker in list(self._workers):
            self._stop(worker)
