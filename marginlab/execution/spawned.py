"""The two processes behind each of the spawn executor's workers: a small supervisor, and the worker."""

import contextlib
import ctypes
import os
import shutil
import signal
import sys
import tempfile
from multiprocessing import connection

import psutil

from marginlab.execution import child
from marginlab.execution.launch import python_calling
from marginlab.execution.supervisor import ProcessTree, adopt_orphans, die_with_parent, watch_jobs


def supervise(handle: int, modules: list[str]) -> None:
    """Start a worker on this process's own pipes, and watch its jobs for as long as it is fit to be kept."""
    if sys.platform == "win32":
        command = connection.PipeConnection(handle)
        _enter_job_object()
    else:
        command = connection.Connection(handle)
    adopt_orphans()
    others = frozenset(psutil.Process().children())  # On Windows, the host of our hidden console.
    scratch = tempfile.mkdtemp(prefix="marginlab-")
    line = python_calling(f"{__name__}:work", modules, scratch)
    tree = ProcessTree(psutil.Popen(line, stdin=0, stdout=1, stderr=2), others)
    ending = None
    with contextlib.suppress(OSError, EOFError):
        ending = watch_jobs(command, tree)
    tree.scan()
    exit_code = tree.kill()
    shutil.rmtree(scratch, ignore_errors=True)
    if ending:
        with contextlib.suppress(OSError):
            command.send(ending._replace(exit_code=exit_code))
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # macOS gives orphans to init, but they are still in our group.


def work(modules: list[str], scratch: str) -> None:
    """Be the worker: preload, and then run jobs."""
    die_with_parent()
    pipes = child.take_standard_streams()
    child.preload(modules, pipes.answers)
    child.work(pipes, scratch)


def _enter_job_object() -> None:
    """Have Windows end all of this process's descendants when it ends, and show no dialog if one crashes."""
    kernel = ctypes.WinDLL("kernel32")  # type: ignore[attr-defined]
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, class 9, in which only LimitFlags is set:
    # KILL_ON_JOB_CLOSE | DIE_ON_UNHANDLED_EXCEPTION.
    limits = (ctypes.c_uint32 * 36)(0, 0, 0, 0, 0x2000 | 0x400)
    kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
    kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))  # -1 is the current process.
