"""This machine's workers, as the parent sees them: a pickled job goes in, and a reply always comes out."""

import contextlib
import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from marginlab.errors import InputError

OUTPUT_BYTES = 4000

# One thread a library: jobs fill the cores, and sums then come out the same for any number of jobs.
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_START = (
    "import json, os, sys; sys.path[:], *arguments = json.loads(sys.argv.pop());"
    "from marginlab.execution.server import serve; serve(*arguments); os._exit(0)"
)


class Order(NamedTuple):
    work: bytes
    time_limit: float
    memory_limit: float
    reply_limit: int
    threads: int = 1


class Reply(NamedTuple):
    """`exit_code` is None after a timeout, and minus the signal's number after a signal."""

    answer: bytes
    output: bytes
    exit_code: int | None
    seconds: float


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Starts the fork server at once, so that it loads its libraries while the parent reads the data."""

    def __init__(
        self, slots: int, preload: Iterable[str], environment: Mapping[str, str] | None = None
    ) -> None:
        if not hasattr(os, "fork"):
            raise InputError("marginlab's workers need Linux or macOS. On Windows, run it under WSL.")
        self.slots = slots
        self._environment = os.environ if environment is None else environment
        self._preload = list(dict.fromkeys(preload))
        self._threads = ThreadPoolExecutor(slots)
        self._lock = threading.Lock()
        self._keepers: list[socket.socket] = []
        self._idle: list[socket.socket] = []
        self._ready = self._closed = False
        self._start_server()

    def _start_server(self) -> None:
        self._line, theirs = socket.socketpair()
        arguments = json.dumps([[os.path.abspath(path) for path in sys.path], theirs.fileno(), self._preload])
        with theirs:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _START, arguments],
                env={
                    **self._environment,
                    **dict.fromkeys(_ONE_THREAD, "1"),
                    "PYTHONHASHSEED": "0",
                    "MPLBACKEND": "agg",
                },
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def wait_until_ready(self, on_compiling: Callable[[], None] = lambda: None) -> None:
        """If a module brings the server down, start again without it. Its own jobs will then say why."""
        while not self._ready:
            loading = None
            with self._line.makefile() as news:
                for word, *rest in map(json.loads, news):
                    if word == "compiling":
                        on_compiling()
                    elif word == "loading":
                        loading = rest[0]
                    else:
                        self._ready = True
                        return
            self._line.close()
            code = self._server.wait()
            if loading is None:
                raise InputError(
                    f"The worker process did not start (exit status {code}). Reinstall marginlab."
                )
            self._preload.remove(loading)
            self._start_server()

    def submit(self, order: Order) -> "Future[Reply]":
        return self._threads.submit(self.run, order)

    def run(self, order: Order) -> Reply:
        keeper = self._idle_keeper()
        start = time.monotonic()
        channel, their_channel = socket.socketpair()
        output, their_output = os.pipe()
        with channel, open(output, "rb", buffering=0) as printed:
            with their_channel, open(their_output, "wb"):
                limits = json.dumps([order.time_limit, order.memory_limit, order.threads]).encode()
                socket.send_fds(keeper, [limits], [their_channel.fileno(), their_output])
            with contextlib.suppress(OSError):  # The job may have died already. Its keeper will say so.
                channel.sendall(order.work)
                channel.shutdown(socket.SHUT_WR)
            answer, text, ending = _collect(
                keeper, {channel.fileno(): order.reply_limit, printed.fileno(): OUTPUT_BYTES}
            )
        if ending:
            self._idle.append(keeper)
        exit_code = json.loads(ending)[0] if ending else -signal.SIGKILL
        return Reply(answer, text, exit_code, time.monotonic() - start)

    def _idle_keeper(self) -> socket.socket:
        with self._lock:
            if self._closed:
                raise RuntimeError("The workers are closed.")
            if self._idle:
                return self._idle.pop()
            self.wait_until_ready()
            ours, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._line, [b"k"], [theirs.fileno()])
            self._keepers.append(ours)
            return ours

    def close(self) -> None:
        """Returns when no process is left."""
        with self._lock:
            self._closed = True
        for line in (self._line, *self._keepers):
            with contextlib.suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
        if not self._ready:
            self._server.kill()
        self._threads.shutdown(cancel_futures=True)
        self._server.wait()
        for line in (self._line, *self._keepers):
            line.close()


def _collect(keeper: socket.socket, limits: dict[int, int]) -> tuple[bytes, ...]:
    """Read each descriptor, keeping no more than its limit, until the keeper speaks. Its word comes last."""
    kept = {descriptor: bytearray() for descriptor in limits}
    ending = None
    with selectors.DefaultSelector() as selector:
        for descriptor in (*limits, keeper.fileno()):
            selector.register(descriptor, selectors.EVENT_READ)
        # Once the job has ended, only what is already waiting is read, and only if there is room for it.
        while ready := selector.select(None if ending is None else 0):
            for key, _ in ready:
                try:
                    data = os.read(key.fd, 1 << 20)
                except ConnectionError:
                    data = b""
                if key.fd not in limits:
                    ending = data
                elif data:
                    kept[key.fd] += data[: limits[key.fd] - len(kept[key.fd])]
                    if ending is None or len(kept[key.fd]) < limits[key.fd]:
                        continue
                selector.unregister(key.fd)
    return *map(bytes, kept.values()), ending or b""
