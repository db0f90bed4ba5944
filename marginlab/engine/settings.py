"""How a comparison is made, and with what resources. Only the first can change a number."""

from dataclasses import dataclass
from typing import Literal, get_args

from marginlab.errors import InputError

Scale = Literal["standard", "range", "none"]
Metric = Literal["error", "balanced"]


@dataclass(frozen=True)
class Protocol:
    """`folds` of None suits the count to the data, and uses a dataset's own test set if it has one."""

    folds: int | None = None
    repeats: int = 1
    seed: int = 0
    tune: bool = True
    scale: Scale = "standard"
    metric: Metric = "error"

    def __post_init__(self) -> None:
        _require(self.folds is None or self.folds >= 2, "--folds must be at least 2.")
        _require(1 <= self.repeats <= 100, "--repeats must be from 1 to 100.")
        _require(0 <= self.seed < 2**32, f"--seed must be from 0 to {2**32 - 1}.")
        _require(self.scale in get_args(Scale), "--scale must be standard, range or none.")
        _require(self.metric in get_args(Metric), "--metric must be error or balanced.")


@dataclass(frozen=True)
class Resources:
    """The limits are for each job: seconds, and gigabytes beyond the libraries and its data."""

    jobs: int | None = None
    time_limit: float = 600.0
    memory_limit: float = 4.0
    scheduler: str | None = None

    def __post_init__(self) -> None:
        _require(self.jobs is None or 1 <= self.jobs <= 512, "--jobs must be from 1 to 512.")
        _require(
            0 < self.time_limit <= 1e7, "--time-limit must be a number of seconds, above 0 and up to 1e7."
        )
        _require(
            0 < self.memory_limit <= 1e5, "--memory-limit must be a number of GB, above 0 and up to 1e5."
        )


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)
