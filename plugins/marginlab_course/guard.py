"""What happens in a job before any of a submission's code runs."""

import os
import sys
import tempfile
from dataclasses import dataclass
from typing import Any

import joblib

from marginlab_course.confinement import Confinement
from marginlab_course.imports import ImportRules

__tracebackhide__ = True  # A refusal is placed at the submission's line.
_PROCESS_EVENTS = {"os.fork", "os.exec", "os.system", "os.posix_spawn", "subprocess.Popen"}
_NETWORK_EVENTS = {"socket.__new__", "socket.getaddrinfo"}


@dataclass(frozen=True)
class Guard:
    """Confines a job and applies the import rules. `confinement` is None for trusted submissions."""

    imports: ImportRules
    confinement: Confinement | None

    def __call__(self) -> None:
        os.environ["HOME"] = tempfile.gettempdir()
        os.chdir(tempfile.gettempdir())
        joblib.parallel_config(backend="sequential")  # So that n_jobs=-1 works with no new process.
        if self.confinement:
            self.confinement()
            sys.addaudithook(_explain_refusal)
        self.imports.enforce()


def _explain_refusal(event: str, _: tuple[Any, ...]) -> None:
    """Refuse, with a reason, what the kernel would refuse without one."""
    if event in _PROCESS_EVENTS:
        raise PermissionError("a submission may not start a process")
    if event in _NETWORK_EVENTS:
        raise PermissionError("a submission may not use the network")


def try_guard(guard: Guard) -> str:
    """Find out, as a job, whether confinement works here, and give the reason if not."""
    try:
        guard()
    except OSError as error:
        return str(error)
    return ""
