"""Spreading fixed pieces of work over cores, so that no result depends on how many there are."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

from marginlab.compiled import threads

_this_thread = threading.local()
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


def spread(work: Callable[[Any], Any], pieces: Sequence[Any], worthwhile: bool = True) -> list[Any]:
    """Return `work` of each piece. No thread outlives the call, and calls inside it start none."""
    nested = getattr(_this_thread, "is_helper", False)
    count = min(threads(), len(pieces)) if worthwhile and not nested else 1
    if count <= 1:
        return [work(piece) for piece in pieces]
    with ThreadPoolExecutor(count, initializer=setattr, initargs=(_this_thread, "is_helper", True)) as pool:
        return list(pool.map(work, pieces))


def spans(length: int, size: int) -> list[slice]:
    """Return consecutive slices of at most `size` that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS to one thread, since its own would fight with ours and change the rounding.

    The limit holds for the whole process, so of overlapping calls the first sets it and the last lifts it.
    """
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
