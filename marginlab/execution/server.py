"""The fork server, a process that imports the libraries once so that a job starts in milliseconds.

It forks a keeper for each core in use, and a keeper forks a process for each job. Job data goes from the
parent straight to that process, so a job inherits no memory that ever held data. When the parent's sockets
close, for whatever reason, the keepers kill their jobs and everything ends.
"""

import contextlib
import ctypes
import gc
import importlib
import json
import logging
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import psutil

from marginlab.execution.child import run_job

PRELOAD_SECONDS = 120
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def serve(descriptor: int, preload: list[str]) -> None:
    parent = socket.socket(fileno=descriptor)
    _preload(preload, parent)
    gc.freeze()  # So that a job's collector does not touch, and so copy, every inherited page.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    _say(parent, "ready")
    with contextlib.suppress(OSError):
        while descriptors := socket.recv_fds(parent, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as line:
                _fork(_keep, parent, line)
    with contextlib.suppress(ChildProcessError):
        os.wait()  # With SIGCHLD ignored, this returns when the last keeper has gone.


def _say(line: socket.socket, *words: Any) -> None:
    line.sendall(json.dumps(words).encode() + b"\n")


def _preload(modules: list[str], parent: socket.socket) -> None:
    """A module that fails is skipped: its own jobs will say why. One that hangs is ended by the alarm."""

    class Compiling(logging.Handler):
        def emit(self, _: logging.LogRecord) -> None:
            signal.alarm(PRELOAD_SECONDS)
            _say(parent, "compiling")

    # Heard through its log, because importing numba for learners that have no use for it slows every fork.
    log, handler = logging.getLogger("marginlab.compiled"), Compiling()
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)
    for module in modules:
        _say(parent, "loading", module)
        signal.alarm(PRELOAD_SECONDS)
        with contextlib.suppress(BaseException):
            importlib.import_module(module)
    log.removeHandler(handler)
    log.setLevel(logging.NOTSET)
    signal.alarm(0)


def _fork(work: Callable[..., None], *arguments: Any) -> int:
    if pid := os.fork():
        return pid
    try:
        work(*arguments)
    finally:
        os._exit(0)


def _keep(server_line: socket.socket, parent: socket.socket) -> None:
    """Run jobs one after another, and leave nothing of each behind."""
    server_line.close()
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # A job's orphans become ours, even those that left its session.
    wake, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        request, descriptors, _, _ = socket.recv_fds(parent, 1024, 2)
        if not descriptors:
            return
        time_limit, memory_limit, threads = json.loads(request)
        scratch = tempfile.mkdtemp(prefix="marginlab-")
        job = _fork(_start_job, [parent, wake, alarm], *descriptors, scratch, memory_limit, threads)
        for descriptor in descriptors:
            os.close(descriptor)
        try:
            exit_code = _wait(job, time.monotonic() + time_limit, parent, wake)
        finally:
            _kill_family(job)
            shutil.rmtree(scratch, ignore_errors=True)
        _say(parent, exit_code)


def _start_job(
    keepers: list[socket.socket], channel: int, output: int, scratch: str, memory_limit: float, threads: int
) -> None:
    os.setsid()
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for line in keepers:
        line.close()
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.set_inheritable(channel, False)
    run_job(socket.socket(fileno=channel), scratch, memory_limit, threads)


def _wait(job: int, deadline: float, parent: socket.socket, wake: socket.socket) -> int | None:
    """The job's exit code, or None if its time ran out or the parent has gone."""
    while True:
        ended, status = os.waitpid(job, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        left = deadline - time.monotonic()
        if left <= 0 or select.select([parent, wake], [], [], left)[0] != [wake]:
            return None
        wake.recv(4096)


def _kill_family(job: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(job, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):  # Raised when no child is left, which ends the loop.
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for process in psutil.Process().children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        process.kill()
                time.sleep(0.002)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)
