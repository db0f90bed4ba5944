"""The life of one job's process: take the work, set the limits, run it, and say what happened."""

import contextlib
import os
import pickle
import resource
import socket
import sys
import sysconfig
import tempfile
import traceback
from pathlib import Path
from typing import Any

import psutil

from marginlab.errors import InputError, LearnerFault, UsageError, describe, failure_kind
from marginlab.execution.jobs import Outcome, encode

_NOT_THE_LEARNER = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<frozen")
_CORE = str(Path(__file__).parents[1]) + os.sep


def run_job(channel: socket.socket, scratch: str, memory_limit: float, threads: int) -> None:
    os.environ.update(TMPDIR=scratch, MARGINLAB_THREADS=str(threads))
    tempfile.tempdir = scratch
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    process = os.getpid()
    outcome: Outcome[Any]
    try:
        with channel.makefile("rb") as incoming:
            sent = incoming.read()
        # Each copy of the data that the engine itself makes is allowed for, on top of the limit.
        _limit_memory(int(memory_limit * 2**30) + 8 * len(sent))
        work = pickle.loads(sent)
        del sent
        reply = encode(Outcome("ok", work()))
    except BaseException as error:
        outcome = Outcome(
            "misuse" if isinstance(error, UsageError) else "failed",
            None,
            explain(error),
            kind=failure_kind(error),
        )
        if isinstance(error, MemoryError):
            outcome = Outcome(
                "failed", None, f"ran out of memory: the limit is {memory_limit:g} GB", kind="memory"
            )
        elif not isinstance(error, InputError | LearnerFault):
            _print_traceback(error)
        traceback.clear_frames(error.__traceback__)
        reply = encode(outcome)
    if os.getpid() == process:  # A process that the learner forked may arrive here too.
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        channel.sendall(reply)


def explain(error: BaseException) -> str:
    """The cause of a failure in one line, with the innermost place in the learner's own code."""
    if isinstance(error, InputError | LearnerFault):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg} ({Path(error.filename).name} line {error.lineno})"
    what = f"called sys.exit({error.code!r})" if isinstance(error, SystemExit) else describe(error)
    own = [frame for frame in _frames(error) if not frame.filename.startswith(_NOT_THE_LEARNER)]
    place = f" ({Path(own[-1].filename).name} line {own[-1].lineno})" if own else ""
    return (what + place).encode(errors="replace").decode()


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_CORE)
    ]


def _print_traceback(error: BaseException) -> None:
    """The learner's frames, by file name alone, so that a shared report shows no path."""
    with contextlib.suppress(Exception):
        for frame in _frames(error)[-8:]:
            if frame.line:
                print(f"{Path(frame.filename).name} line {frame.lineno}, in {frame.name}: {frame.line}")


def _limit_memory(extra: int) -> None:
    limit = psutil.Process().memory_info().vms + extra
    with contextlib.suppress(ValueError):  # A stricter limit is already in force.
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
