"""Working through the lines of a large file a block at a time, on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def map_blocks(work: Callable[[list[str]], Result], lines: list[str], size: int) -> list[Result]:
    """numpy and pandas' parser let other threads run. No thread outlives the call, so forking stays safe."""
    starts = range(0, len(lines), size)
    if len(starts) == 1:
        return [work(lines)]
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return list(pool.map(lambda start: work(lines[start : start + size]), starts))
