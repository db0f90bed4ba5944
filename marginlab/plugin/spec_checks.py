"""Finding the names in a spec that lead nowhere, without importing the code that they name."""

import sys
from collections.abc import Collection, Iterator, Mapping
from importlib.machinery import PathFinder
from importlib.util import find_spec

from marginlab.errors import suggest
from marginlab.plugin.specs import LearnerSpec, Spec


def spec_problems(spec: Spec, learners: Collection[str]) -> Iterator[str]:
    """Say what is misspelt in a spec, given the names of all learners."""
    for field in ("factory", "preload", "family", "python", "opens"):
        if isinstance(path := getattr(spec, field, None), str):
            module = path if field == "preload" else path.rpartition(":" if ":" in path else ".")[0]
            if module not in sys.modules and not _module_exists(module):
                yield f"{field} names '{path}', but there is no such module."
    if not isinstance(spec, LearnerSpec):
        return
    if spec.climb and spec.grid and isinstance(spec.grid, Mapping) and spec.climb not in spec.grid:
        yield f"climb names '{spec.climb}', which is not in its grid.{suggest(spec.climb, spec.grid)}"
    if not (isinstance(spec.studies, Mapping) and all(isinstance(v, Mapping) for v in spec.studies.values())):
        yield 'studies must look like {"boundary": {"mine:depth=2": 5}}.'
        return
    for placed in spec.studies.values():
        for name in (written.partition(":")[0].rpartition("+")[2] for written in placed):
            if name not in learners:
                yield f"studies names '{name}', which is not a learner.{suggest(name, learners)}"


def _module_exists(name: str) -> bool:
    """Look for a module. `find_spec` alone would import the packages that hold it."""
    top, *rest = name.split(".")
    found = find_spec(top) if top else None
    for part in rest:
        found = found and PathFinder.find_spec(part, found.submodule_search_locations or [])
    return found is not None
