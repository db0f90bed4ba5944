"""Seeing what a job reads beside its arguments, so that its answer is not reused once that has changed."""

import hashlib
import importlib.util
import os
import site
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Generic, TypeVar

T = TypeVar("T")

STANDARD = os.path.join(sysconfig.get_path("stdlib"), "")
INSTALLED = tuple(os.path.join(each, "") for each in (*site.getsitepackages(), site.getusersitepackages()))
_SYSTEM = ("/proc/", "/sys/", "/dev/")
_COMPILED = (".nbi", ".nbc")
_LARGEST_HASHED = 2**24
_OUT_OF_SIGHT = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "socket.connect"}


def stamp(path: str) -> str:
    """Give a text that changes when a file does. A path that ends in a separator stands for a listing."""
    try:
        if os.path.isdir(path):
            content = repr(sorted(os.listdir(path)) if path.endswith(os.sep) else "folder").encode()
        elif not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_HASHED:
            return quick_stamp(path)
        else:
            with open(path, "rb") as file:
                content = file.read()
    except (OSError, ValueError):
        return ""
    return hashlib.sha256(content).hexdigest()[:32]


def quick_stamp(path: str) -> str:
    """Stamp a file by its size and times, without reading it."""
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


@dataclass
class Inputs:
    """What a process has used.

    Attributes:
        read, probed: The stamps of the files that it opened, and of those that it only looked for.
        variables, libraries: The environment variables that a learner read, and the installed packages.
        out_of_sight: A learner started a process or used the network, which may have read anything.
    """

    read: dict[str, str] = field(default_factory=dict)
    probed: dict[str, str] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)
    out_of_sight: bool = False


@dataclass(frozen=True)
class Watched(Generic[T]):
    value: T
    inputs: Inputs


class _Watcher:
    """Listens to the process's audit events, and to the calls that raise none.

    What it has seen is kept between jobs, since a worker that is kept has its modules, too.
    """

    def __init__(self) -> None:
        self.inputs, self.folder = Inputs(), os.getcwd()
        self.packages: Collection[str] | None = None
        self.process: int | None = os.getpid()  # The one that is loading or running a learner, if any.
        self._busy = threading.local()
        sys.addaudithook(self._hear)
        for owner, name in (os, "stat"), (os.path, "exists"), (os.path, "isfile"):
            setattr(owner, name, self._announced("probe", getattr(owner, name), 0))
        environ: Any = type(os.environ)
        environ.__getitem__ = self._announced("getenv", environ.__getitem__, 1)

    def _announced(self, event: str, function: Callable[..., Any], place: int) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            self._hear(event, arguments[place:] or (None,))
            return function(*arguments, **keywords)

        return call

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect", "ctypes.dlopen"):
            is_written = event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)
            self._note(arguments[0], None if is_written else self.inputs.read)
        elif event in ("os.listdir", "os.scandir") and self._is_the_learner():
            self._note(arguments[0] or os.curdir, self.inputs.read, os.sep)
        elif event == "probe" and self._is_the_learner():
            self._note(arguments[0], self.inputs.probed)
        elif event == "getenv" and self._is_the_learner():
            self.inputs.variables.add(str(arguments[0]))
        elif event in _OUT_OF_SIGHT and self._is_the_learner():
            self.inputs.out_of_sight = True

    def _note(self, given: Any, stamps: dict[str, str] | None, ending: str = "") -> None:
        """Stamp a file before it is read. A relative path stays so, to be found from a later run's folder."""
        if not isinstance(given, str | bytes | os.PathLike) or getattr(self._busy, "now", False):
            return
        if self.process != os.getpid():
            return
        path = os.path.normpath(os.fsdecode(given))
        if path.endswith(".pyc") and "__pycache__" in path:
            path = importlib.util.source_from_cache(path)
        whole, scratch = os.path.abspath(path), tempfile.tempdir if self.packages is not None else None
        is_covered = whole.startswith((STANDARD, *INSTALLED, *_SYSTEM, scratch or STANDARD))
        if is_covered or whole.endswith(_COMPILED):
            return
        if self.packages is None and whole.endswith(".py"):
            return  # Preloaded code may be another learner's. The key covers this one's.
        path = (path if os.getcwd() == self.folder else whole) + ending
        if stamps is None:
            self.inputs.written.add(whole)
        elif path not in stamps:
            self._busy.now = True
            stamps[path] = stamp(path)
            self._busy.now = False

    def _is_the_learner(self) -> bool:
        """Tell whether the call at hand comes from a learner, and not from a library or from the core."""
        frame: Any = sys._getframe(2)
        while frame:
            file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
            package = module.partition(".")[0]
            if file.startswith(INSTALLED):
                if module != __name__:
                    return package != "marginlab" and package in (self.packages or ())
            elif module.startswith(("importlib", "_frozen_importlib")):
                return False
            elif module != __name__ and not file.startswith((STANDARD, "<frozen")):
                return package != "marginlab"
            frame = frame.f_back
        return False


_watcher: _Watcher | None = None


def start_watching() -> _Watcher:
    """Watch this process from now on."""
    global _watcher
    _watcher = _watcher or _Watcher()
    return _watcher


def watched(work: Callable[[], T], packages: Collection[str]) -> Watched[T]:
    """Do a job's work, and say what it used. Code in `packages` is the learner's, even if it is installed."""
    watcher = start_watching()
    watcher.packages, watcher.process = packages, os.getpid()
    try:
        value = work()
    finally:
        watcher.process = None
    for name, module in list(sys.modules.items()):
        if "." not in name and str(getattr(module, "__dict__", {}).get("__file__")).startswith(INSTALLED):
            watcher.inputs.libraries.add(name)
    return Watched(value, watcher.inputs)
