"""Compiling inner loops, and how many cores they may use. Public, for any plugin."""

import logging
import os
from collections.abc import Callable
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

    Args:
        options: Passed on to `numba.njit`.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return numba.njit(nogil=True, **options)(function)

    return decorate


def threads() -> int:
    """Count the threads that one fit may use. Our workers and joblib's say so through the environment."""
    for variable in ("MARGINLAB_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(variable, "").isdigit():
            return max(1, int(os.environ[variable]))
    return int(joblib.cpu_count())
