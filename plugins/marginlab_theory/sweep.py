"""Which parameters the `capacity` study sweeps and the live view slides, and over what values."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from marginlab.errors import InputError, LearnerFault, UsageError
from marginlab.toolkit import Learner, Plain, Problem, load_learner, parse, plain, prepare, without_params

MOST_VALUES = 200
MOST_DIALS, NOTCHES = 4, 60
_NO_DIAL = "seed", "random_state", "tol", "cache_size"
# These take any positive number, even if they are written as C=1, C=inf or gamma=scale.
_SCALES = "C", "gamma"


@dataclass(frozen=True)
class Sweep:
    """A parameter, and the values to try."""

    name: str
    values: list[Plain]

    def shown(self, at: int) -> Plain:
        """Give a value as tables have it, where None would read as a gap."""
        return "none" if self.values[at] is None else self.values[at]

    def axis(self) -> tuple[list[float], str, bool]:
        """Give the place of each value on an axis, the axis's label, and whether it is logarithmic."""
        x: list[Any] = self.values
        if all(map(_is_number, x)):
            return x, self.name, 0 < 20 * min(x) <= max(x)
        listed = ", ".join(f"{at + 1} {self.shown(at)}" for at in range(len(x)))
        return list(range(1, len(x) + 1)), f"{self.name}: {listed}", False


@dataclass(frozen=True)
class Dial(Sweep):
    """A slider's parameter and values. `start` is the value that the learner has."""

    start: Plain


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
    if name:  # This refuses a parameter that the learner lacks.
        load_learner(replace(learner, label=without_params(learner.label), params={name: None}))
    if name in learner.params:
        raise UsageError(f"{learner.label} sets {name}, so it cannot be swept. Leave it out of -l.")
    if name and values:
        return Sweep(name, values)
    grid = _grid(make, problem)
    if not name:
        if not grid:
            raise LearnerFault("it has no grid to sweep. Name a parameter, as in --sweep C=0.1,1,10")
        name = learner.spec.climb if learner.spec.climb in grid else list(grid)[-1]
    if name in grid:
        return Sweep(name, _filled(grid[name]))
    default: Any = getattr(make(), name, None)
    if not _is_number(default) or default <= 0:
        raise UsageError(f"Give values for {name}, as in --sweep {name}=1,2,3.")
    if isinstance(default, int) and default <= 6:
        return Sweep(name, list(range(1, max(2 * default, 6) + 1)))
    around = [default * factor for factor in (0.01, 0.1, 1, 10)]
    if isinstance(default, int):
        around = [math.ceil(value) for value in around]
    return Sweep(name, _filled(around))


def plan_dials(learner: Learner, problem: Problem) -> list[Dial]:
    """Choose sliders: the learner's grid and the numbers that the user set, or with no grid, its defaults."""
    make = load_learner(learner)
    grid = _grid(make, problem)
    defaults = {
        name: each.default for name, each in make.interface.named.items() if each.default is not each.empty
    }
    params = {**defaults, **learner.spec.params, **learner.params}
    names = [*grid, *learner.params]
    if not grid and not learner.registered:
        names += params
    dials = []
    for name in dict.fromkeys(each for each in names if each not in _NO_DIAL):
        start: Any = plain(params.get(name))
        values: list[Any] = list(grid.get(name, ()))
        if _is_number(start):
            values.append(start)
        if name in _SCALES:
            values = [float(value) for value in values if _is_number(value)] or [1.0]
        if values and all(_is_number(value) and value > 0 for value in values):
            dials.append(Dial(name, _notches(values), start))
        elif name in grid:
            dials.append(Dial(name, grid[name], start))
    return dials[:MOST_DIALS]


def _grid(make: Any, problem: Problem) -> dict[str, list[Plain]]:
    """Give the parameters among whose values tuning would choose."""
    grid = prepare(make, problem.training, problem.settings).grid()
    return {name: [plain(value) for value in values] for name, values in grid.items() if len(values) > 1}


def _notches(values: list[Any]) -> list[Plain]:
    """Space a slider's values by equal ratios, over these and beyond. A count starts from 1."""
    if all(isinstance(value, int) for value in values):
        spaced = np.geomspace(1, max(*values, 2 * min(values), 10), NOTCHES)
        return sorted({*values, *map(round, spaced.tolist())})
    reach = 10 if len(values) > 1 else 100
    spaced = np.geomspace(min(values) / reach, max(values) * reach, NOTCHES)
    return sorted({*values, *(float(f"{value:.2g}") for value in spaced)})


def _filled(values: list[Any]) -> list[Plain]:
    """Put the geometric mean between each two values, since a tuning grid is coarse."""
    if not all(_is_number(value) and value > 0 for value in values):
        return values
    middles = [float(f"{math.sqrt(a * b):.2g}") for a, b in pairwise(sorted(values))]
    if all(isinstance(value, int) for value in values):
        middles = [round(value) for value in middles]
    return sorted({*values, *middles})


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
