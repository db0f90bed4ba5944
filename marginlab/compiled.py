"""Compiling inner loops, and how many cores they may use. Public, for any plugin."""

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numba
from numba.core import event


class _LogCompiling(event.Listener):
    def on_start(self, compiling: event.Event) -> None:
        logging.getLogger(__name__).debug("Compiling %s", compiling.data["dispatcher"])

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _LogCompiling())


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a decorator like `numba.njit` that releases the GIL, and caches if any folder is writable.

    A change to any Python file beside the function's own compiles it again.

    Args:
        options: Passed on to `numba.njit`.
    """

    options = {"nogil": True, "no_cfunc_wrapper": True, **options}

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            dispatcher: Any = numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return numba.njit(**options)(function)
        if hasattr(dispatcher, "_cache"):  # Not under NUMBA_DISABLE_JIT.
            # numba would notice a change to the function's own file, but not to one that it calls.
            folders = Path(function.__code__.co_filename).parent, Path(__file__).with_name("kernels")
            dispatcher._cache._cache_file._source_stamp = tuple(map(_digest, folders))
        return dispatcher

    return decorate


@cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()


def threads() -> int:
    """Count the threads that one fit may use. Our workers and joblib's say so through the environment."""
    for variable in ("MARGINLAB_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(variable, "").isdigit():
            return max(1, int(os.environ[variable]))
    return int(joblib.cpu_count())
