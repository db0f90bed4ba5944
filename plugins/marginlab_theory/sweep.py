"""Which parameter the `capacity` study sweeps, and over what values."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from marginlab.errors import InputError, LearnerFault, UsageError
from marginlab.toolkit import Learner, Plain, Problem, load_learner, parse, plain, prepare, without_params

MOST_VALUES = 200


@dataclass(frozen=True)
class Sweep:
    """A parameter, and the values to try."""

    name: str
    values: list[Plain]

    def shown(self, at: int) -> Plain:
        return "none" if self.values[at] is None else self.values[at]

    def axis(self) -> tuple[list[float], str, bool]:
        """Give the place of each value on an axis, the axis's label, and whether it is logarithmic."""
        x: list[Any] = self.values
        if all(map(_is_number, x)):
            return x, self.name, 0 < 20 * min(x) <= max(x)
        listed = ", ".join(f"{at + 1} {self.shown(at)}" for at in range(len(x)))
        return list(range(1, len(x) + 1)), f"{self.name}: {listed}", False


def parse_sweep(text: str | None) -> tuple[str | None, list[Plain]]:
    """Read `C` or `C=0.1,1,10` as a name and its values. Numbers are put in order."""
    if text is None:
        return None, []
    name, equals, listed = (part.strip() for part in text.partition("="))
    items = [item for item in listed.split(",") if item.strip()]
    if not name.isidentifier() or (equals and not 2 <= len(items) <= MOST_VALUES):
        raise InputError(
            f"--sweep takes a parameter, alone or with 2 to {MOST_VALUES} values: C or C=0.1,1,10."
        )
    values: list[Any] = list(dict.fromkeys(plain(parse(f"_:{name}={item}")[1][name]) for item in items))
    return name, sorted(values) if all(map(_is_number, values)) else values


def plan_sweep(learner: Learner, problem: Problem, name: str | None, values: list[Plain]) -> Sweep:
    """Fill in what the user left open from the learner's grid, or from around the parameter's default."""
    make = load_learner(learner)
    if name:
        load_learner(replace(learner, label=without_params(learner.label), params={name: None}))
    if name in learner.params:
        raise UsageError(f"{learner.label} sets {name}, so it cannot be swept. Leave it out of -l.")
    if name and values:
        return Sweep(name, values)
    preparation = prepare(make, problem.training, problem.settings)
    X = preparation.finish(preparation.shared).X
    grid = {key: list(each) for key, each in make.grid(X).items() if len(each) > 1}
    if not (name or grid):
        raise LearnerFault("it has no grid to sweep. Name a parameter, as in --sweep C=0.1,1,10")
    name = name or (learner.spec.climb if learner.spec.climb in grid else list(grid)[-1])
    assert name
    if name in grid:
        return Sweep(name, _filled([plain(value) for value in grid[name]]))
    default: Any = getattr(make(), name, None)
    if not _is_number(default) or default <= 0:
        raise UsageError(f"Give values for {name}, as in --sweep {name}=1,2,3.")
    if isinstance(default, int) and default <= 6:
        return Sweep(name, list(range(1, max(2 * default, 6) + 1)))
    around = [default * factor for factor in (0.01, 0.1, 1, 10)]
    return Sweep(
        name, _filled(sorted({math.ceil(v) for v in around}) if isinstance(default, int) else around)
    )


def _filled(values: list[Any]) -> list[Plain]:
    """Put the geometric mean between each two values, since a tuning grid is coarse."""
    if not all(_is_number(value) and value > 0 for value in values):
        return values
    middles = [float(f"{math.sqrt(a * b):.2g}") for a, b in pairwise(sorted(values))]
    whole = all(isinstance(value, int) for value in values)
    return sorted({*values, *(map(round, middles) if whole else middles)})


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
