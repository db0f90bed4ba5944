"""Where jobs run, and under what limits. None of this changes a number."""

from dataclasses import dataclass

from marginlab.options import option, require


@dataclass(frozen=True)
class Resources:
    """The limits are for each job: seconds, and gigabytes beyond the libraries and its data."""

    jobs: int | None = option(None, "N", "Jobs at once. Default: all cores.", int)
    time_limit: float = option(600.0, "SECONDS", "For each job. Default: 600.", float)
    memory_limit: float = option(4.0, "GB", "For each job. Default: 4.", float)
    scheduler: str | None = option(None, "ADDRESS", "Run the jobs on a Dask cluster.")

    def __post_init__(self) -> None:
        require(self.jobs is None or 1 <= self.jobs <= 512, "--jobs must be from 1 to 512.")
        require(
            0 < self.time_limit <= 1e7, "--time-limit must be a number of seconds, above 0 and up to 1e7."
        )
        require(0 < self.memory_limit <= 1e5, "--memory-limit must be a number of GB, above 0 and up to 1e5.")
