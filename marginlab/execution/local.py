"""What the fork and spawn executors share: the command's side of a job that runs on this machine."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from io import FileIO
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from marginlab.errors import InputError
from marginlab.execution import wire
from marginlab.execution.child import Pipes
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.launch import launch
from marginlab.execution.machine import cores, free_memory
from marginlab.execution.orders import DATA_COPIES, Order, Reply, make_order, read_reply
from marginlab.execution.resources import MOST_JOBS, Resources
from marginlab.execution.supervisor import Ending

T = TypeVar("T")

OUTPUT_BYTES = 4000
SMALLEST_JOB_BYTES = 300 * 2**20


class Supervisor:
    """The command's connection to a supervisor. Any thread may speak on it."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._lock = threading.Lock()

    def tell(self, message: Any, then: Callable[[], None] = lambda: None) -> None:
        """Send a message, and `then` whatever must follow it. A supervisor that has died is found later."""
        with self._lock, contextlib.suppress(OSError):
            self.connection.send(message)
            then()

    def run(self, order: Order, pipes: Pipes, keeps_worker: bool, if_lost: Callable[[], None]) -> Reply:
        """Send a job to this supervisor's worker, and wait for its ending."""
        self.tell(order.limits._replace(keeps_worker=keeps_worker))
        answer: list[bytearray] | None = None
        printed = bytearray()

        def exchange() -> None:
            nonlocal answer
            try:
                wire.send(pipes.jobs, order.frames)
                order.frames.clear()
                answer = wire.receive(pipes.answers, order.reply_limit)
            except (OSError, EOFError):
                pass
            except (ValueError, MemoryError):
                answer = []
            self.tell(bool(answer))

        threads = [
            threading.Thread(target=exchange, daemon=True),
            threading.Thread(target=_read_output, args=(pipes.printed, printed), daemon=True),
        ]
        for thread in threads:
            thread.start()
        patience = None
        try:
            ending = self.connection.recv()
        except (OSError, EOFError):
            if_lost()
            ending, patience = Ending(-9), 1  # A process that outlived its supervisor may hold the pipes.
        for thread in threads:
            thread.join(patience)
        return Reply(answer, bytes(printed), ending)

    def close(self) -> None:
        with self._lock:
            self.connection.close()


def _read_output(pipe: FileIO, kept: bytearray) -> None:
    """Read all that a job prints, so that it never blocks, and keep the start."""
    mark, recent = wire.END_OF_OUTPUT, b""
    with contextlib.suppress(OSError, ValueError):
        while mark not in recent and (chunk := pipe.read(2**16)):
            kept += chunk[: OUTPUT_BYTES + len(mark) - len(kept)]
            recent = recent[-len(mark) :] + chunk
    kept[:] = kept.partition(mark)[0][:OUTPUT_BYTES]


class LocalExecutor:
    """Runs jobs in other processes of this machine. A subclass says how a job gets its process.

    Args:
        jobs: How many to run at once. None follows the cores, and runs fewer while memory is short.
        preload: Modules that workers import ahead of any job.
        say: Shows the user a line.
        environment: Replaces the variables that workers start with.
    """

    def __init__(
        self,
        jobs: int | None,
        preload: Iterable[str],
        say: Callable[[str], None] = lambda _: None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._preload = list(dict.fromkeys(preload))
        self._say = say
        self._environment = environment
        self._lock = threading.Lock()
        self._is_closed = self._is_compiling = False
        self._jobs = jobs
        self._free_bytes, self._job_bytes = free_memory(), SMALLEST_JOB_BYTES
        self._threads = ThreadPoolExecutor(MOST_JOBS)

    @cached_property
    def slots(self) -> int:
        return self._jobs or max(1, min(cores(), self._free_bytes // SMALLEST_JOB_BYTES, MOST_JOBS))

    def has_room(self, running: int) -> bool:
        if running == 0:
            self._free_bytes = free_memory()
            return True
        fits = (running + 1) * self._job_bytes <= self._free_bytes
        return running < self.slots and (fits or self._jobs is not None)

    def submit(self, job: Job[T], resources: Resources) -> Future[Outcome[T]]:
        order, returns = make_order(job, resources), job.returns
        self._job_bytes = max(self._job_bytes, SMALLEST_JOB_BYTES + DATA_COPIES * order.size)

        def run() -> Outcome[T]:
            reply = self.run(order)
            if not reply.ending.exceeded:
                self._job_bytes = max(self._job_bytes, reply.ending.peak_memory)
            return read_reply(reply, returns, resources)

        return self._threads.submit(run)

    def run(self, order: Order) -> Reply:
        """Run a job, and wait for it. Several threads may call this at once."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def _check_open(self) -> None:
        if self._is_closed:
            raise InputError("The workers have been stopped.")

    def _has_loaded(self, pipes: Pipes) -> bool:
        """Wait for a new process to preload. A module that kills it is dropped; its jobs will say why."""
        module = None
        with contextlib.suppress(OSError, EOFError):
            while (news := wire.receive(pipes.answers)) != [b"ready"]:
                if news == [b"compiling"]:
                    self._say("Compiling the learners. This happens only once.")
                    self._compile_ahead(module)
                else:
                    module = news[1].decode()
            return True
        if module in (None, "joblib"):
            raise InputError("A worker process did not start. Reinstall marginlab, or try --executor inline.")
        self._preload = [each for each in self._preload if each != module]
        return False

    def _compile_ahead(self, current: str | None) -> None:
        """Let another core compile the modules that come later. The worker then finds them on disk."""
        later = self._preload[self._preload.index(current) + 1 :] if current in self._preload else []
        if later and not self._is_compiling and cores() > 1:
            self._is_compiling = True
            process, _ = launch("marginlab.execution.child:import_all", later, self._environment)
            threading.Thread(target=process.wait, daemon=True).start()


def pipes_of(process: Any) -> Pipes:
    return Pipes(process.stdin, process.stdout, process.stderr)
