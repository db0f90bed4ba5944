"""How a comparison is made: every option that can change a number, apart from how data is read."""

from dataclasses import dataclass
from typing import Literal, get_args

from marginlab.options import option, require

Scale = Literal["standard", "range", "none"]
Metric = Literal["error", "balanced"]


@dataclass(frozen=True)
class Settings:
    """`folds` of None suits the count to the data, and uses a dataset's own test set if it has one."""

    folds: int | None = option(None, "N", "Default: 10; fewer on tiny or large data.", int)
    repeats: int = option(1, "N", "Repeat cross-validation. Default: 1.", int)
    seed: int = option(0, "N", "For splits and learners. Default: 0.", int)
    tune: bool = option(True, "", "Use each learner's own defaults.", bool)
    scale: Scale = option("standard", "HOW", "standard (the default), range (-1..1) or none.")
    metric: Metric = option("error", "NAME", "Tune and judge by error (the default) or balanced.")

    def __post_init__(self) -> None:
        require(self.folds is None or self.folds >= 2, "--folds must be at least 2.")
        require(1 <= self.repeats <= 100, "--repeats must be from 1 to 100.")
        require(0 <= self.seed < 2**32, f"--seed must be from 0 to {2**32 - 1}.")
        require(self.scale in get_args(Scale), "--scale must be standard, range or none.")
        require(self.metric in get_args(Metric), "--metric must be error or balanced.")
