"""What happens inside a worker process: it loads its libraries, runs a job, and says how that went."""

import contextlib
import faulthandler
import gc
import importlib
import itertools
import logging
import os
import pickle
import shutil
import sys
import sysconfig
import tempfile
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

from marginlab.errors import InputError, LearnerFault, UsageError, describe, failure_kind
from marginlab.execution import wire
from marginlab.execution.jobs import Outcome

PRELOAD_SECONDS = 120

_NOT_THE_LEARNER = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<frozen")
_CORE = str(Path(__file__).parents[1]) + os.sep


class Pipes(NamedTuple):
    """One end of the three pipes that join the command to a worker, with no process in between."""

    jobs: FileIO
    answers: FileIO
    printed: FileIO

    def close(self) -> None:
        for pipe in self:
            pipe.close()


def take_standard_streams() -> Pipes:
    """Move this process's three standard streams out of reach of `print` and `input`."""
    pipes = Pipes(FileIO(os.dup(0), "r"), FileIO(os.dup(1), "w"), FileIO(os.dup(2), "w"))
    with FileIO(os.devnull, "r+") as nowhere:
        for descriptor in range(3):
            os.dup2(nowhere.fileno(), descriptor)
    return pipes


def preload(modules: Iterable[str], news: FileIO) -> None:
    """Import modules, reporting each. One that fails is skipped, and one that hangs ends the process."""

    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash must not leave a core dump behind.

    def report(*words: str) -> None:
        faulthandler.dump_traceback_later(PRELOAD_SECONDS, exit=True)
        wire.send(news, [word.encode() for word in words])

    class Compiling(logging.Handler):
        def emit(self, _: logging.LogRecord) -> None:
            gc.enable()
            report("compiling")

    # Heard through its log, because importing numba for learners that have no use for it slows every fork.
    log, handler = logging.getLogger("marginlab.compiled"), Compiling()
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)
    gc.disable()  # Imports leave little garbage, and looking for it takes an eighth of their time.
    for module in itertools.chain(["joblib"], modules):
        report("loading", module)
        with contextlib.suppress(BaseException):
            importlib.import_module(module)
    gc.freeze()  # Nor need jobs look here, which after a fork would copy every page.
    gc.enable()
    log.removeHandler(handler)
    log.setLevel(logging.NOTSET)
    faulthandler.cancel_dump_traceback_later()
    wire.send(news, [b"ready"])


def work(pipes: Pipes, scratch: str) -> None:
    """Run jobs, each with a temporary folder under `scratch`, until the supervisor ends this process."""
    folder = os.getcwd()
    while True:
        _run_job(pipes, tempfile.mkdtemp(dir=scratch))
        os.chdir(folder)
        shutil.rmtree(tempfile.gettempdir(), ignore_errors=True)
        gc.collect()


def _run_job(pipes: Pipes, scratch: str) -> None:
    """Receive one job, run it with `scratch` as its temporary folder, and send its outcome."""
    threads, pickled, *arrays = wire.receive(pipes.jobs)
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch))
    tempfile.tempdir = scratch
    for descriptor in (1, 2):
        os.dup2(pipes.printed.fileno(), descriptor)
    process = os.getpid()
    try:
        with job_context(int(threads)):
            answer = wire.encode(Outcome("ok", pickle.loads(pickled, buffers=arrays)()))
    except BaseException as error:
        answer = wire.encode(failure(error))
        if not isinstance(error, InputError | LearnerFault | MemoryError):
            _print_traceback(error)
    if os.getpid() != process:  # A process that the learner forked has come back here too.
        os._exit(0)
    del pickled, arrays
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    pipes.printed.write(wire.END_OF_OUTPUT)
    wire.send(pipes.answers, answer)


@contextlib.contextmanager
def job_context(threads: int) -> Iterator[None]:
    """Give a job its share of the cores, and afterwards undo what loading a learner did to the process."""
    import joblib

    environment, path, modules = dict(os.environ), list(sys.path), set(sys.modules)
    streams, bytecode = (sys.stdout, sys.stderr), sys.dont_write_bytecode
    # LightGBM and every `n_jobs=-1` ask joblib how many cores there are, and so overrule OMP_NUM_THREADS.
    for variable in ("MARGINLAB_THREADS", "LOKY_MAX_CPU_COUNT", "OMP_THREAD_LIMIT"):
        os.environ[variable] = str(threads)
    sys.dont_write_bytecode = True
    try:
        with joblib.parallel_config("sequential") if threads == 1 else contextlib.nullcontext():
            yield
    finally:
        _forget_modules(sys.modules.keys() - modules, set(Counter(sys.path) - Counter(path)))
        sys.path[:], (sys.stdout, sys.stderr), sys.dont_write_bytecode = path, streams, bytecode
        for variable in os.environ.keys() - environment:
            del os.environ[variable]
        os.environ.update(environment.items() - os.environ.items())


def _forget_modules(names: set[str], folders: set[str]) -> None:
    """Unload those of the new modules that came from these folders: a learner's file and its neighbours."""
    for name in names:
        top, file = name.partition(".")[0], getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
        packages = tuple(os.path.join(folder, top, "") for folder in folders)
        if top in names and (os.path.dirname(file) in folders or file.startswith(packages)):
            del sys.modules[name]


def failure(error: BaseException) -> Outcome[Any]:
    """Describe the exception that ended a job."""
    status: Any = "misuse" if isinstance(error, UsageError) else "failed"
    if isinstance(error, MemoryError):
        traceback.clear_frames(error.__traceback__)
        return Outcome(status, message=f"ran out of memory: {explain(error)}", kind="memory")
    return Outcome(status, message=explain(error), kind=failure_kind(error))


def explain(error: BaseException) -> str:
    """Give the cause of a failure in one line, with the innermost place in the learner's own code."""
    if isinstance(error, InputError | LearnerFault):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg} ({Path(error.filename).name} line {error.lineno})"
    what = f"called sys.exit({error.code!r})" if isinstance(error, SystemExit) else describe(error)
    own = [frame for frame in _frames(error) if not frame.filename.startswith(_NOT_THE_LEARNER)]
    place = f" ({Path(own[-1].filename).name} line {own[-1].lineno})" if own else ""
    return (what + place).encode(errors="replace").decode()


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    """List an error's frames, less the core's and those of modules that set `__tracebackhide__`."""
    return traceback.StackSummary.extract(
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not (frame.f_code.co_filename.startswith(_CORE) or frame.f_globals.get("__tracebackhide__"))
    )


def _print_traceback(error: BaseException) -> None:
    """Print the learner's frames, by file name alone, so that a shared report shows no path."""
    with contextlib.suppress(Exception):
        for frame in _frames(error)[-8:]:
            if frame.line:
                print(f"{Path(frame.filename).name} line {frame.lineno}, in {frame.name}: {frame.line}")


def import_all(_: int, modules: Iterable[str]) -> None:
    """Import modules for what they leave on disk."""
    take_standard_streams()
    with FileIO(os.devnull, "w") as nowhere:
        preload(modules, nowhere)
