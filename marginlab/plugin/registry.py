"""Loading the installed plugins, each on its own, so that a broken one costs only itself."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

import marginlab.plugin.hooks as hooks
from marginlab.errors import describe, suggest
from marginlab.plugin.specs import CommandSpec, DatasetSpec, LearnerSpec, MetricSpec, Spec, StepSpec

HOOKS = {
    "marginlab_learners": LearnerSpec,
    "marginlab_datasets": DatasetSpec,
    "marginlab_metrics": MetricSpec,
    "marginlab_steps": StepSpec,
    "marginlab_commands": CommandSpec,
}


@dataclass(frozen=True)
class Plugin:
    """One entry point: where it is from, the specs that it registered, and what is wrong with it."""

    name: str
    module: str
    package: str
    version: str
    offers: tuple[Spec, ...]
    problems: tuple[str, ...]


@dataclass(frozen=True)
class Registry:
    """The plugins, and all that they offer, by name."""

    plugins: tuple[Plugin, ...]
    learners: dict[str, LearnerSpec]
    datasets: dict[str, DatasetSpec]
    metrics: dict[str, MetricSpec]
    steps: dict[str, StepSpec]
    commands: dict[str, CommandSpec]

    @property
    def problems(self) -> list[str]:
        return [f"Plugin '{plugin.name}' {problem}" for plugin in self.plugins for problem in plugin.problems]


@cache
def installed() -> Registry:
    """Load the installed plugins, once."""
    return load_plugins(entry_points(group="marginlab"))


def load_plugins(points: Iterable[EntryPoint]) -> Registry:
    """Load plugins, marginlab's own first. Where names clash, the first keeps the name."""
    plugins = []
    found: dict[type, dict[str, Any]] = {kind: {} for kind in HOOKS.values()}
    owners: dict[tuple[type, str], str] = {}
    for point in sorted(points, key=lambda point: (_package(point) != "marginlab", point.name)):
        specs, problems = _ask(point)
        offers = []
        for kind, spec in specs:
            if spec.name in found[kind]:
                owner = owners[kind, spec.name]
                problems.append(f"offers '{spec.name}', a name that plugin '{owner}' has taken. Rename it.")
            else:
                found[kind][spec.name], owners[kind, spec.name] = spec, point.name
                offers.append(spec)
        version = point.dist.version if point.dist else ""
        plugins.append(
            Plugin(point.name, point.value, _package(point), version, tuple(offers), tuple(problems))
        )
    return Registry(tuple(plugins), *found.values())


def lineup(specs: Iterable[LearnerSpec | DatasetSpec]) -> list[str]:
    """List the names that are used when the user gives none."""
    placed = [(spec.lineup, spec.name) for spec in specs if spec.lineup is not None]
    return [name for _, name in sorted(placed)]


def _package(point: EntryPoint) -> str:
    return point.dist.name if point.dist else ""


def _ask(point: EntryPoint) -> tuple[list[tuple[type, Any]], list[str]]:
    """Find what one plugin offers, and what is wrong with it."""
    manager = pluggy.PluginManager("marginlab")
    manager.add_hookspecs(hooks)
    specs: list[tuple[type, Any]] = []
    problems: list[str] = []
    with _contained("failed to load", problems):
        module = point.load()
        manager.register(module)
        problems += _silent_hooks(manager, module)
    for hook, kind in HOOKS.items():
        with _contained(f"failed in {hook}", problems):
            for answer in getattr(manager.hook, hook)():
                offered = [answer] if isinstance(answer, kind) else list(answer)
                if not all(isinstance(spec, kind) for spec in offered):
                    raise TypeError(f"it must return a list of {kind.__name__}")
                specs += [(kind, spec) for spec in offered]
    if not specs and not problems:
        problems.append("offers nothing. Each hook must return a list of specs.")
    return specs, problems


@contextlib.contextmanager
def _contained(what: str, problems: list[str]) -> Iterator[None]:
    """Record a plugin's exception as a problem, and keep its printing out of the report."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        problems.append(f"{what}: {describe(error)}")


def _silent_hooks(manager: pluggy.PluginManager, module: object) -> Iterator[str]:
    """Name hooks that are misspelt or lack their decorator, of which pluggy says nothing."""
    marked = {caller.name for caller in manager.get_hookcallers(module) or []}
    for name in sorted(marked - HOOKS.keys()):
        yield f"has a hook '{name}' that marginlab never calls.{suggest(name, HOOKS)}"
    for name in sorted(HOOKS.keys() - marked):
        if hasattr(module, name):
            yield f"defines '{name}' without @marginlab.hookimpl, so it is never called."
