"""Where jobs run, and under what limits. None of this changes a number."""

import sys
from dataclasses import dataclass

from marginlab.options import option, require

DEFAULT_EXECUTOR = "fork" if sys.platform == "linux" else "spawn"
MOST_JOBS = 512


@dataclass(frozen=True)
class Resources:
    """The processes that a run may use, and the limits on each of its jobs.

    Attributes:
        jobs: How many jobs run at once. None follows the cores and the free memory.
        time_limit: Seconds for each job.
        memory_limit: Gigabytes in use by each job, beyond the libraries and its data.
        executor: How a job gets its process: "fork", "spawn" or "inline".
        scheduler: The address of a Dask scheduler, whose workers then run the jobs.
        processor_time: Whether the time limit counts processor time, which a busy machine does not inflate.
    """

    jobs: int | None = option(None, "N", "Jobs at once. Default: what the cores and free memory allow.", int)
    time_limit: float = option(600.0, "SECONDS", "For each job. Default: 600.", float)
    memory_limit: float = option(4.0, "GB", "Memory in use by each job. Default: 4.", float)
    executor: str = option(
        DEFAULT_EXECUTOR, "HOW", "fork (Linux's default), spawn (elsewhere) or inline (for a debugger)."
    )
    scheduler: str | None = option(None, "ADDRESS", "Run the jobs on a Dask cluster.")
    cache: bool = option(True, "", "Run every job, and keep none for later.", bool)
    resume: bool = option(False, "", "Also reuse finished jobs whose inputs cannot all be seen.", bool)
    processor_time: bool = False

    def __post_init__(self) -> None:
        require(self.jobs is None or 1 <= self.jobs <= MOST_JOBS, f"--jobs must be from 1 to {MOST_JOBS}.")
        require(
            0 < self.time_limit <= 1e7, "--time-limit must be a number of seconds, above 0 and up to 1e7."
        )
        require(0 < self.memory_limit <= 1e5, "--memory-limit must be a number of GB, above 0 and up to 1e5.")
        require(self.cache or not self.resume, "--resume carries on from the cache. Leave out --no-cache.")
        require(self.executor in ("fork", "spawn", "inline"), "--executor must be fork, spawn or inline.")
        require(
            self.executor != "fork" or sys.platform == "linux", "--executor fork needs Linux. Use spawn here."
        )
        require(
            self.executor != "inline" or not self.scheduler,
            "--executor inline runs jobs in this process. Leave out either it or --scheduler.",
        )
