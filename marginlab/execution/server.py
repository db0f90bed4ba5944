"""The fork server, a process that imports the libraries once and forks a supervisor for each slot.

A supervisor forks one worker after another. The job's data goes from the command straight to that process,
so a job inherits no memory that ever held data.
"""

import contextlib
import faulthandler
import itertools
import os
import shutil
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from io import FileIO
from multiprocessing.connection import Connection
from typing import Any

import psutil

from marginlab.execution import child
from marginlab.execution.supervisor import ProcessTree, adopt_orphans, die_with_parent, listen, watch_jobs

NEW_WORKER = "new worker"  # The message that its three pipes follow.


def serve(descriptor: int, modules: list[str]) -> None:
    """Be the server, until the command closes its connection. Its first message lists more modules."""
    command, streams = Connection(descriptor), child.take_standard_streams()
    child.preload(itertools.chain(modules, _named_later(command)), streams.answers)
    streams.close()
    baseline = psutil.Process().memory_info().rss
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with contextlib.suppress(OSError, EOFError):
        while True:
            with Connection(_receive_descriptors(command)[0]) as connection:
                _fork(command, _supervise, connection, baseline)
    with contextlib.suppress(ChildProcessError):
        os.wait()  # With SIGCHLD ignored, this returns when the last supervisor has gone.


def _named_later(command: Connection) -> Iterator[str]:
    faulthandler.cancel_dump_traceback_later()  # Waiting is no hang: the user may be answering a question.
    yield from command.recv()


def _supervise(command: Connection, baseline: int) -> None:
    """Start a worker whenever the command asks for one, and leave nothing of each behind."""
    adopt_orphans()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    while True:
        if listen(command) != NEW_WORKER:
            continue  # Word of a job that has ended already.
        descriptors = _receive_descriptors(command)
        scratch = tempfile.mkdtemp(prefix="marginlab-")
        tree = ProcessTree(psutil.Process(_fork(command, _work, descriptors, scratch)))
        for descriptor in descriptors:
            os.close(descriptor)
        try:
            ending = watch_jobs(command, tree, baseline)
        finally:
            exit_code = tree.kill()
            shutil.rmtree(scratch, ignore_errors=True)
        if ending is None:
            return
        command.send(ending._replace(exit_code=exit_code))


def _work(descriptors: list[int], scratch: str) -> None:
    os.setpgid(0, 0)  # Not a new session, in which Linux would disregard `nice`.
    die_with_parent()
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    child.work(child.Pipes(*map(FileIO, descriptors, "rww")), scratch)


def _fork(private: Connection, work: Callable[..., None], *arguments: Any) -> int:
    """Call `work` in a new process that cannot use the `private` connection, and return its id."""
    if pid := os.fork():
        return pid
    try:
        private.close()
        work(*arguments)
    finally:
        os._exit(0)


def send_descriptors(connection: Connection, descriptors: list[int]) -> None:
    with socket.socket(fileno=os.dup(connection.fileno())) as line:
        line.setblocking(True)  # A default timeout, if the user's program has set one, would turn this off.
        socket.send_fds(line, [b"."], descriptors)


def _receive_descriptors(connection: Connection) -> list[int]:
    with socket.socket(fileno=os.dup(connection.fileno())) as line:
        if not (descriptors := socket.recv_fds(line, 1, 3)[1]):
            raise EOFError
        return descriptors
