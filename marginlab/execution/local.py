"""What the fork and spawn executors share: the command's side of a job that runs on this machine."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from io import FileIO
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

from marginlab.errors import InputError
from marginlab.execution import wire
from marginlab.execution.child import Pipes, python_calling
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.machine import cores, free_memory
from marginlab.execution.orders import DATA_COPIES, Order, Reply, make_order, read_reply
from marginlab.execution.resources import MOST_JOBS, Resources
from marginlab.execution.supervisor import Ending

T = TypeVar("T")

OUTPUT_BYTES = 4000
SMALLEST_JOB_BYTES = 300 * 2**20

# One thread a library: jobs fill the cores, and sums then come out the same for any number of jobs.
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_VARIABLES = {
    **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
    "MPLBACKEND": "agg",
}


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

    def run(self, order: Order, pipes: Pipes, if_lost: Callable[[], None] = lambda: None) -> Reply:
        """Send a job whose limits the supervisor has been told, and wait for its ending."""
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
        self._environment = {**(os.environ if environment is None else environment), **_VARIABLES}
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

    def _launch(self, function: str, preload: Sequence[str]) -> tuple[subprocess.Popen[bytes], Connection]:
        """Call `function(connection, preload)` in a new Python that Ctrl-C does not reach."""
        if self._is_closed:
            raise InputError("The workers have been stopped.")
        ours, theirs = Pipe()
        with theirs:
            options: dict[str, Any]
            if sys.platform == "win32":
                os.set_handle_inheritable(theirs.fileno(), True)
                handles = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [theirs.fileno()]})
                options = {"startupinfo": handles, "creationflags": subprocess.CREATE_NO_WINDOW}
            else:
                options = {"pass_fds": [theirs.fileno()], "process_group": 0}
            process = subprocess.Popen(
                python_calling(function, theirs.fileno(), preload),
                env=self._environment,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                **options,
            )
        return process, ours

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
            self._is_compiling, hidden = True, subprocess.DEVNULL
            line = python_calling("marginlab.execution.child:import_all", later)
            run = partial(
                subprocess.run, line, env=self._environment, stdin=hidden, stdout=hidden, stderr=hidden
            )
            threading.Thread(target=run, daemon=True).start()


def pipes_of(process: Any) -> Pipes:
    return Pipes(process.stdin, process.stdout, process.stderr)
