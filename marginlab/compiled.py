"""Compiling inner loops, and how many cores they may use. Public, for any plugin."""

import os
from collections.abc import Callable
from typing import Any

import joblib
import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` that releases the GIL and caches on disk, or runs uncached where no folder is writable."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return numba.njit(nogil=True, **options)(function)

    return decorate


def threads() -> int:
    """The threads that one fit may use. Our workers and joblib's both say so through the environment."""
    for variable in ("MARGINLAB_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(variable, "").isdigit():
            return max(1, int(os.environ[variable]))
    return int(joblib.cpu_count())
