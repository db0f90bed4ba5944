"""Holding a job to its limits from a process beside it, which also outlives the command to clean up.

The command sends a supervisor a job's Limits, later whether the job answered, and at last None. The
supervisor replies to each job with one Ending. A closed connection counts as None, so `kill -9` of the
command leaves nothing running.
"""

import contextlib
import ctypes
import os
import signal
import sys
import time
from multiprocessing.connection import Connection
from typing import Any, Literal, NamedTuple

import psutil

# A job that is limited by processor time is also stopped after this many times as long by the clock.
WALL_FACTOR = 10

_TICK_SECONDS, _SCAN_SECONDS = 0.02, 0.5
_LONGEST_TICK = 5  # A longer one means that the computer was asleep, which is not the job's doing.
_MOST_GROWTH = 0.25  # A worker is replaced once jobs have left it larger by this share of a job's limit.
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


class Limits(NamedTuple):
    """What one job may use. `memory` is in bytes. Unless `keeps_worker`, its process ends with it."""

    seconds: float
    processor_time: bool
    memory: float
    keeps_worker: bool = False


class Ending(NamedTuple):
    """What a job used. `exit_code` is None while its process lives, and -N after signal N."""

    exit_code: int | None
    exceeded: Literal["time", "memory"] | None = None
    answered: bool = False
    seconds: float = 0.0
    peak_memory: int = 0


class ProcessTree:
    """A worker process, and those that it has started."""

    def __init__(self, worker: psutil.Process, others: frozenset[psutil.Process] = frozenset()) -> None:
        self.worker, self.members = worker, {worker}
        self._others = others
        self._seconds: dict[psutil.Process, float] = {}

    def scan(self) -> None:
        """Find new members. This looks at every process on the machine, so it is done sparingly."""
        found = set(psutil.Process().children(recursive=True)) - self._others
        self.members = found | {member for member in self.members if member.is_running()}

    def has_ended(self) -> bool:
        with contextlib.suppress(psutil.TimeoutExpired):
            self.worker.wait(0)
            return True
        return False

    def processor_seconds(self) -> float:
        for member in self.members:
            with contextlib.suppress(psutil.Error):
                self._seconds[member] = sum(member.cpu_times()[:2])
        return sum(self._seconds.values())

    def memory(self, exact: bool = False) -> int:
        """Resident bytes. `exact` is slower, and on Linux counts a page that members share only once."""
        exact = exact and sys.platform == "linux" and len(self.members) > 1
        total = 0
        for member in self.members:
            with contextlib.suppress(psutil.Error):
                total += member.memory_full_info().pss if exact else member.memory_info().rss
        return total

    def kill(self) -> int:
        """End every member, and return the worker's exit code."""
        self._kill_members()
        exit_code = int(self.worker.wait())
        if sys.platform == "win32":
            exit_code %= 2**32  # psutil gives it a sign, and it would then be taken for a signal.
        if sys.platform == "linux":
            with contextlib.suppress(ChildProcessError):  # Raised when no orphan is left.
                while True:
                    if os.waitpid(-1, os.WNOHANG)[0] == 0:
                        self.scan()
                        self._kill_members()
                        time.sleep(0.002)
        return exit_code

    def _kill_members(self) -> None:
        for member in self.members:
            with contextlib.suppress(psutil.Error):
                member.kill()


def listen(command: Connection) -> Any:
    """Receive the command's next message. Raises EOFError if the command has finished or died."""
    message = command.recv()
    if message is None:
        raise EOFError
    return message


def watch_jobs(command: Connection, tree: ProcessTree, least_size: int = 0) -> Ending | None:
    """Report each job that leaves the worker as it found it, and return the first that does not.

    A job's memory is counted from the worker's size at its start, or from `least_size` bytes.
    """
    first_size = 0
    while not tree.has_ended():
        if command.poll(0.1):
            limits = listen(command)
            if not (first_size or least_size):
                tree.scan()
            size, before = max(tree.memory(), least_size), tree.members
            first_size = first_size or size
            ending = _watch(command, tree, limits, size)
            if not (ending.answered and limits.keeps_worker):
                return ending
            tree.scan()
            if tree.members != before or tree.memory() - first_size > _MOST_GROWTH * limits.memory:
                return ending
            command.send(ending)
    return None


def _watch(command: Connection, tree: ProcessTree, limits: Limits, baseline: int) -> Ending:
    """Wait until a job answers, ends or passes a limit. Its memory is counted from `baseline` bytes."""
    processor_start, last = tree.processor_seconds(), time.monotonic()
    wall, next_scan, peak = 0.0, _SCAN_SECONDS / 2, 0
    while True:
        has_news = command.poll(_TICK_SECONDS)
        now = time.monotonic()
        wall, last = wall + min(now - last, _LONGEST_TICK), now
        seconds = tree.processor_seconds() - processor_start if limits.processor_time else wall
        if has_news or tree.has_ended():
            return Ending(None, None, has_news and listen(command), seconds, peak)
        if wall > next_scan:
            tree.scan()
            next_scan = wall + max(_SCAN_SECONDS, 50 * (time.monotonic() - now))
        if (memory := tree.memory() - baseline) > limits.memory:
            memory = tree.memory(exact=True) - baseline
        peak = max(peak, memory)
        if memory > limits.memory:
            return Ending(None, "memory", False, seconds, peak)
        if max(seconds, wall / WALL_FACTOR) > limits.seconds:
            return Ending(None, "time", False, seconds, peak)


def adopt_orphans() -> None:
    """On Linux, become the parent of any descendant that loses its own, even one in another session."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)


def die_with_parent() -> None:
    """On Linux, have the kernel kill this process if its supervisor dies."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL), 0, 0, 0)
