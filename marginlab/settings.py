"""How a comparison is made: every option that can change a number, apart from how data is read."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from marginlab.options import option, require

Scale = Literal["standard", "range", "none"]


@dataclass(frozen=True)
class Settings:
    """The options of the method.

    `folds` of None suits the count to the data, and uses a dataset's own test set if it has one. `split` is a
    name or a scikit-learn splitter.
    """

    folds: int | None = option(None, "N", "Default: 10; fewer on tiny or large data.", int)
    repeats: int = option(1, "N", "Repeat cross-validation. Default: 1.", int)
    seed: int = option(0, "N", "For splits and learners. Default: 0.", int)
    split: Any = option("auto", "HOW", "shuffled, blocks or time. Default: what suits the rows.")
    tune: bool = option(True, "", "Use each learner's own defaults.", bool)
    scale: Scale = option("standard", "HOW", "standard (the default), range (-1..1) or none.")
    metric: str = option(
        "auto",
        "NAME",
        "Tune and judge by error, balanced, auc, average-precision, f1, mcc or log-loss. "
        "Default: error, or auc if one of two classes is rare.",
    )
    positive: str | None = option(None, "LABEL", "The class to look for. Default: the rarer of two.")
    cost: tuple[str, ...] = option((), "LABEL=5", "What missing a row of that class costs; others cost 1.")
    against: str | None = option(None, "LEARNER", "Test and mark every learner against this one.")

    def __post_init__(self) -> None:
        require(self.folds is None or self.folds >= 2, "--folds must be at least 2.")
        require(1 <= self.repeats <= 100, "--repeats must be from 1 to 100.")
        require(0 <= self.seed < 2**32, f"--seed must be from 0 to {2**32 - 1}.")
        require(self.scale in get_args(Scale), "--scale must be standard, range or none.")
        require(isinstance(self.metric, str), "--metric must be a metric's name.")
        # Python and TOML can give a label as a number, and costs as a mapping.
        object.__setattr__(self, "positive", None if self.positive is None else str(self.positive))
        object.__setattr__(self, "cost", tuple(text for each in self.cost for text in _cost_texts(each)))
        require(len(self.costs) == len(self.cost), "--cost names a class twice.")

    @property
    def costs(self) -> dict[str, float]:
        """The cost of each label that `cost` names."""
        return dict(map(_parse_cost, self.cost))


def _cost_texts(given: object) -> list[str]:
    return [f"{label}={cost}" for label, cost in given.items()] if isinstance(given, dict) else [str(given)]


def _parse_cost(text: str) -> tuple[str, float]:
    label, _, number = text.rpartition("=")
    try:
        cost = float(number)
    except ValueError:
        cost = 0.0
    require(
        bool(label) and 0 < cost < 1e12,
        f"--cost takes a label and a number above 0, as in yes=5, not '{text}'.",
    )
    return label.strip(), cost
