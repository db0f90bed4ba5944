"""The fork executor, for Linux: workers are copies of one process, and so start in milliseconds.

A job has a new worker, unless all its learners declare themselves stateless.
"""

import os
import threading
from io import FileIO
from multiprocessing.connection import Pipe
from typing import Any

from marginlab.execution.child import Pipes
from marginlab.execution.launch import launch_server
from marginlab.execution.local import LocalExecutor, Supervisor, pipes_of
from marginlab.execution.orders import Order, Reply
from marginlab.execution.server import NEW_WORKER, send_descriptors


class ForkExecutor(LocalExecutor):
    """Runs each job in a copy of the fork server, which has loaded the libraries."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._supervisors: list[Supervisor] = []
        self._idle: list[Supervisor] = []
        self._kept: list[tuple[Supervisor, Pipes]] = []
        self._is_ready = False
        self._starting = threading.Lock()
        self._start_server()

    def _start_server(self) -> None:
        with self._lock:
            self._check_open()
            self._server, self._connection = launch_server(self._environment)
            Supervisor(self._connection).tell(self._preload)

    def _close_server(self) -> None:
        self._connection.close()
        self._server.wait()
        pipes_of(self._server).close()

    def run(self, order: Order) -> Reply:
        is_stateless = order.owners == frozenset()
        with self._lock:
            kept = self._kept.pop() if is_stateless and self._kept else None
        supervisor, pipes = kept or self._new_worker()
        reply = supervisor.run(order, pipes, is_stateless, if_lost=supervisor.close)
        if reply.ending.exit_code is None:
            self._kept.append((supervisor, pipes))
            return reply
        pipes.close()
        if not supervisor.connection.closed:
            self._idle.append(supervisor)
        return reply

    def _new_worker(self) -> tuple[Supervisor, Pipes]:
        supervisor = self._idle_supervisor()
        (job_in, job_out), (answer_in, answer_out), (printed_in, printed_out) = (os.pipe() for _ in range(3))
        theirs = [job_in, answer_out, printed_out]
        supervisor.tell(NEW_WORKER, then=lambda: send_descriptors(supervisor.connection, theirs))
        for descriptor in theirs:
            os.close(descriptor)
        return supervisor, Pipes(FileIO(job_out, "w"), FileIO(answer_in), FileIO(printed_in))

    def _idle_supervisor(self) -> Supervisor:
        with self._starting:
            while not (self._is_ready or self._has_loaded(pipes_of(self._server))):
                self._close_server()
                self._start_server()
        with self._lock:
            self._check_open()
            self._is_ready = True
            if self._idle:
                return self._idle.pop()
            ours, theirs = Pipe()
            with theirs:
                send_descriptors(self._connection, [theirs.fileno()])
            self._supervisors.append(Supervisor(ours))
            return self._supervisors[-1]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for supervisor in self._supervisors:
            supervisor.tell(None)
        if not self._is_ready:
            self._server.kill()
        self._threads.shutdown(cancel_futures=True)
        for supervisor in self._supervisors:
            supervisor.close()
        for _, pipes in self._kept:
            pipes.close()
        self._close_server()
