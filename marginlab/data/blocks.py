"""Working through the lines of a large file a block at a time, on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def map_blocks(work: Callable[[slice], Result], length: int, size: int) -> list[Result]:
    """numpy and pandas' parser let other threads run. No thread outlives the call, so forking stays safe."""
    blocks = [slice(start, min(start + size, length)) for start in range(0, length, size)]
    if len(blocks) == 1:
        return [work(blocks[0])]
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, blocks))
