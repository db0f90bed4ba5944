"""Making fresh models from a Learner. This runs the learner's code, so it belongs inside a job."""

import contextlib
import copy
import inspect
import random
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from marginlab.errors import LearnerFault, UsageError, suggest
from marginlab.lazy import resolve
from marginlab.plugin.adapter import Adapted, Convention, OneAgainstOne, Output
from marginlab.plugin.capabilities import TuningGrid, offers
from marginlab.plugin.definitions import load_learner_file
from marginlab.plugin.files import parse_source
from marginlab.plugin.foreign import input_kind
from marginlab.plugin.labels import code_model, code_params
from marginlab.plugin.learners import Learner
from marginlab.plugin.naming import without_params
from marginlab.plugin.probing import FAILED, LIBRARIES, learns, probe
from marginlab.plugin.remedies import Demo, with_frames
from marginlab.plugin.signatures import (
    Interface,
    find_methods,
    fold,
    method_parameters,
    parameters,
    read_interface,
)
from marginlab.plugin.specs import Grid
from marginlab.words import listed


@dataclass(frozen=True)
class Maker:
    """A learner whose code is loaded. Each call gives a new, unfitted model, with all randomness seeded.

    The model keeps the contract. Where the learner's own does not, an adapter stands in front of it.

    Attributes:
        origin: Its class, factory or ready model.
        classes, present: The user's labels, and which of them the next fit is given as 0..K-1.
        loading_notes: How its file was read.
        conventions: What the probes found, by whether there are more than two classes. Copies share it.
    """

    learner: Learner
    origin: Any
    seed: int
    interface: Interface
    classes: Sequence[str] = ()
    present: Iterable[int] = ()
    loading_notes: Sequence[str] = ()
    conventions: dict[bool, Convention] = field(default_factory=dict)

    def __call__(self, **chosen: Any) -> Any:
        params, convention = self._params(chosen), self.convention
        if missing := self.interface.missing(params):
            raise LearnerFault(
                f"it has no default for {listed(missing)}. {self._advice(missing)}", "arguments"
            )
        if convention.in_pairs:
            return OneAgainstOne(partial(self._adapted, params, convention))
        if self.interface.is_plain(params) and not any(convention.changes()):
            seed_everything(self.seed)
            return self._build(self.interface.for_constructor(params))
        return self._adapted(params, convention)

    @property
    def convention(self) -> Convention:
        """How the learner wants to be called. The first use finds out, on made-up rows."""
        many, params = len(self.classes) > 2, self._params({})
        if many not in self.conventions:
            found = Convention()
            if not self.interface.missing(params) and self._needs_probing(params):
                given = [each.default for each in self.interface.named.values()] + list(params.values())
                sizes = [each for each in given if type(each) is int and 2 < each <= 10_000]
                adapt = partial(replace(self, seed=0)._adapted, params)
                found = probe(adapt, many, [each - bias for each in sizes for bias in (0, 1)])
                if found.doubt == FAILED and (lines := with_frames(self.origin)):
                    raise LearnerFault(
                        f"it needs DataFrames, and is given NumPy arrays. {lines}", "no learner"
                    )
            outputs = found.outputs or {"predict": Output(self.interface.predict)}
            self.conventions[many] = replace(found, outputs=outputs)
        return self.conventions[many]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to make the learner keep the contract, in short sentences."""
        fit, convention = self.interface.fit, self.convention
        calling = [
            f"Its {fit} stands for fit." if fit != "fit" else "",
            *convention.changes(),
            convention.doubt,
        ]
        return (
            *self.loading_notes,
            *self.interface.from_data_notes(self._params({})),
            *filter(None, calling),
        )

    @property
    def is_ready_model(self) -> bool:
        return _is_model(self.origin)

    def coded(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Rewrite the user's labels in parameters as the labels that the model is given."""
        return code_params(params, self.classes, self.present)

    def grid(self, X: np.ndarray) -> Grid:
        """Give what is left to tune. A learner with no registered grid may carry one as `tuning_grid`."""
        grid = _declared_grid(self.learner, self.origin)
        if callable(grid):
            grid = grid(X, {**self.learner.spec.params, **self.learner.params})
        if not isinstance(grid, Mapping):
            raise LearnerFault(f"its tuning_grid is a {type(grid).__name__}, not a dict of lists", "grid")
        for name, values in grid.items():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise LearnerFault(f"its tuning_grid gives {name} one value, not a list of them", "grid")
        return {name: list(values) for name, values in grid.items() if name not in self.learner.params}

    def _advice(self, missing: list[str]) -> str:
        """Say how to give arguments. Values from the file's own demo are named if it learns with them."""
        file, values = self.learner.file, {}
        if file and (tree := parse_source(file.sources[file.path.name])):
            demo, methods = Demo(tree.body), (self.interface.fit, self.interface.predict)
            values = demo.values(getattr(self.origin, "__name__", ""), self.interface.of_constructor)
            for method in filter(partial(hasattr, self.origin), methods):
                values |= demo.values(method, method_parameters(self.origin, method))
        found = {name: values[name] for name in missing if name in values}
        is_tried = len(found) == len(missing) and learns(partial(self._adapted, self._params(found)))
        written = ",".join(f"{name}={found[name] if is_tried else '...'}" for name in missing)
        name = file.path.name if file else without_params(self.learner.label)
        how = "its demo's values" if is_tried else "numbers and words"
        return f"Give each one in the code, or write {how} as {name}:{written}"

    def _params(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        named = self.interface.named
        seeds: list[str] = [name for name in ("random_state", "seed") if name in named]
        seeded = {name: self.seed for name in seeds if named[name].default in (None, named[name].empty)}
        return {**seeded, **self.learner.spec.params, **chosen, **self.learner.params}

    def _adapted(self, params: Mapping[str, Any], convention: Convention) -> Adapted:
        seed_everything(self.seed)
        return Adapted(self._build, self.interface, convention, params)

    def _build(self, arguments: Mapping[str, Any]) -> Any:
        """Make the learner's own model."""
        if inspect.isclass(self.origin):
            return _instance(self.origin, self.coded(arguments))
        if self.is_ready_model:
            model = copy.deepcopy(self.origin)
            if arguments:
                model.set_params(**arguments)
        else:
            model = self.origin(**arguments)
            if not (hasattr(model, "fit") and hasattr(model, "predict")):
                raise LearnerFault(
                    f"it makes a {type(model).__name__}, which lacks fit or predict", "no learner"
                )
        code_model(model, self.classes, self.present)
        return model

    def _needs_probing(self, params: Mapping[str, Any]) -> bool:
        """Tell whether it is somebody's own code. Plugins and libraries' estimators keep the contract."""
        if self.learner.registered:
            return False
        model = self._adapted(params, Convention()).model
        if input_kind(model) == "text":
            return False
        if not hasattr(model, "get_params") or not _is_from_library(model):
            return True
        return not all(_is_from_library(part) for part in model.get_params().values() if _is_model(part))


def seed_everything(seed: int) -> None:
    """Seed the generators that a learner may draw from without asking for a seed."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def load_learner(learner: Learner, seed: int = 0) -> Maker:
    """Load a learner's code, and check the names of its parameters."""
    if learner.guard:
        learner.guard()
    seed_everything(seed)
    origin, notes = load_learner_file(learner.file) if learner.file else (_load(learner), [])
    if _is_model(origin):
        origin = _untrained(origin)
        interface = read_interface(origin)
        defaults = origin.get_params() if hasattr(origin, "get_params") else {}
    elif callable(origin):
        interface = _interface_of_factory(origin, learner)
        defaults = {}
    else:
        raise LearnerFault(f"a {type(origin).__name__} is neither a class nor a model", "no learner")
    defaults = {name: each.default for name, each in interface.named.items()} | defaults
    grid = _declared_grid(learner, origin)
    for name in [
        *learner.params,
        *(learner.spec.grid if isinstance(learner.spec.grid, Mapping) else ()),
        learner.spec.climb,
    ]:
        if name and name not in defaults and not interface.takes_any:
            hint = suggest(name, defaults) or f" It takes {', '.join(defaults) or 'none'}."
            whose = "" if name in learner.params else ", which its plugin's LearnerSpec names"
            raise UsageError(f"{learner.label.split(':' + name)[0]} has no parameter '{name}'{whose}.{hint}")
    params = _accepted(learner, defaults) | dict(learner.params)
    # A parameter with no default may be left to the grid, but the first model is made before any tuning.
    tuned = [
        name
        for name in interface.missing({**learner.spec.params, **params})
        if isinstance(grid, Mapping) and name in grid
    ]
    first = {name: next(iter(grid[name])) for name in tuned}
    learner = replace(learner, params=params).with_spec(params={**learner.spec.params, **first})
    return Maker(learner, origin, seed, interface, loading_notes=notes)


def _interface_of_factory(factory: Any, learner: Learner) -> Interface:
    """Read a class's interface. What a function makes is taken to have `fit` and `predict`."""
    if inspect.isclass(factory) and not learner.registered:
        return read_interface(factory, factory)
    return Interface("fit", "predict", ("rows", "labels"), parameters(factory), {}, {})


def _accepted(learner: Learner, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the offered values that suit a parameter. A kernel's name suits only code that knows that name."""
    code = b"".join(learner.file.sources.values()).replace(b"'", b'"') if learner.file else None

    def suits(value: Any, default: Any) -> bool:
        if isinstance(value, str) and isinstance(default, str) and code:
            return f'"{value}"'.encode() in code
        if default is inspect.Parameter.empty or (default is None and not isinstance(value, str)):
            return True
        return isinstance(default, Real if isinstance(value, Real) else type(value))

    folded = {fold(name): value for name, value in learner.offered.items()}
    wanted = [name for name in defaults if fold(name) in folded]
    return {name: folded[fold(name)] for name in wanted if suits(folded[fold(name)], defaults[name])}


def _instance(cls: Any, arguments: Mapping[str, Any]) -> Any:
    """Make an instance with its own copy of any list, dict or array that the class would share among all."""
    shared = {name: each for name, each in vars(cls).items() if type(each) in (list, dict, np.ndarray)}
    shared = {
        name: each for name, each in shared.items() if not name.endswith("__") and name != "tuning_grid"
    }
    if not shared or hasattr(cls, "get_params") or hasattr(cls, "__slots__"):
        return cls(**arguments)
    model = cls.__new__(cls)
    vars(model).update(copy.deepcopy(shared))
    model.__init__(**arguments)
    return model


def _untrained(model: Any) -> Any:
    """Give a scikit-learn model without what it has learnt, which may include the rows to be tested."""
    is_fitted = any(name.endswith("_") for name in getattr(model, "__dict__", ()))
    if hasattr(model, "get_params") and (is_fitted or type(model).__module__.startswith("sklearn.")):
        from sklearn.base import clone

        with contextlib.suppress(TypeError, RuntimeError):  # It does not keep scikit-learn's conventions.
            fresh = clone(model)
            if offers(model, TuningGrid) and not offers(fresh, TuningGrid):
                fresh.tuning_grid = model.tuning_grid
            return fresh
    return model


def _declared_grid(learner: Learner, origin: Any) -> Any:
    """Give the registered grid, or the learner's own. A ready model without `set_params` stays as it is."""
    is_settable = not _is_model(origin) or hasattr(origin, "set_params")
    return learner.spec.grid or (origin.tuning_grid if offers(origin, TuningGrid) and is_settable else {})


def _is_model(origin: Any) -> bool:
    return not inspect.isclass(origin) and not inspect.isroutine(origin) and bool(find_methods(origin))


def _is_from_library(model: Any) -> bool:
    name = type(model).__module__
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name.startswith("marginlab") or file.startswith(LIBRARIES)


def _load(learner: Learner) -> Any:
    if not isinstance(learner.spec.factory, str):
        return learner.spec.factory
    module, _, name = learner.spec.factory.partition(":")
    typed_as_path = learner.label.startswith(f"{module}.{name}")
    try:
        return resolve(learner.spec.factory)
    except ModuleNotFoundError as error:
        if typed_as_path and f"{module}.".startswith(f"{error.name}."):
            raise UsageError(f"Unknown learner '{module}.{name}': there is no module {error.name}.") from None
        raise
    except AttributeError as error:
        if typed_as_path and error.name == name:
            raise UsageError(f"Unknown learner '{module}.{name}'.{suggest(name, dir(error.obj))}") from None
        raise
