"""Making fresh models from a Learner. This runs the learner's code, so it belongs inside a job."""

import copy
import inspect
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab.errors import LearnerFault, UsageError, suggest
from marginlab.lazy import resolve
from marginlab.plugin.files import LearnerFile, load_learner_file
from marginlab.plugin.labels import code_model, code_params
from marginlab.plugin.learners import Learner
from marginlab.plugin.specs import Grid


@dataclass(frozen=True)
class Maker:
    """A learner whose code is loaded. Each call gives a new, unfitted model, with all randomness seeded."""

    learner: Learner
    origin: Any
    seed: int
    # The user's labels, and which of them the next fit is given as 0..K-1.
    classes: Sequence[str] = ()
    present: Iterable[int] = ()

    def __call__(self, **chosen: Any) -> Any:
        random.seed(self.seed)
        np.random.seed(self.seed)
        params = {**self.learner.defaults, **chosen, **self.learner.params}
        if self.is_ready_model:
            model = copy.deepcopy(self.origin)
            if params:
                model.set_params(**params)
            code_model(model, self.classes, self.present)
        else:
            signature = _parameters(self.origin)
            if "random_state" in signature and signature["random_state"].default is None:
                params.setdefault("random_state", self.seed)
            if inspect.isclass(self.origin):
                model = self.origin(**self.coded(params))
            else:
                code_model(model := self.origin(**params), self.classes, self.present)
        for method in ("fit", "predict"):
            if not callable(getattr(model, method, None)):
                raise LearnerFault(f"{type(model).__name__} has no {method} method")
        return model

    def coded(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Rewrite the user's labels in parameters as the labels that the model is given."""
        return code_params(params, self.classes, self.present)

    @property
    def is_ready_model(self) -> bool:
        return hasattr(self.origin, "fit") and not inspect.isclass(self.origin)

    def grid(self, X: np.ndarray) -> Grid:
        """What is left to tune. A learner with no registered grid may carry one as `tuning_grid`."""
        grid = self.learner.grid or getattr(self.origin, "tuning_grid", {})
        if callable(grid):
            grid = grid(X, {**self.learner.defaults, **self.learner.params})
        if not isinstance(grid, Mapping):
            raise LearnerFault(f"its tuning_grid is a {type(grid).__name__}, not a dict of lists")
        for name, values in grid.items():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise LearnerFault(f"its tuning_grid gives {name} one value, not a list of them")
        return {name: list(values) for name, values in grid.items() if name not in self.learner.params}


def load_learner(learner: Learner, seed: int = 0) -> Maker:
    if learner.guard:
        learner.guard()
    random.seed(seed)
    np.random.seed(seed)
    maker = Maker(learner, _load(learner), seed)
    known = _settable(maker)
    for name in [*learner.params, *(learner.grid if isinstance(learner.grid, Mapping) else ())]:
        if known is not None and name not in known:
            hint = suggest(name, known) or f" It takes {', '.join(known) or 'none'}."
            raise UsageError(f"{learner.label.split(':' + name)[0]} has no parameter '{name}'.{hint}")
    return maker


def _load(learner: Learner) -> Any:
    if isinstance(learner.origin, LearnerFile):
        return load_learner_file(learner.origin)
    if not isinstance(learner.origin, str):
        return learner.origin
    module, _, name = learner.origin.partition(":")
    typed_as_path = learner.label.startswith(f"{module}.{name}")
    try:
        return resolve(learner.origin)
    except ModuleNotFoundError as error:
        if typed_as_path and f"{module}.".startswith(f"{error.name}."):
            raise UsageError(f"Unknown learner '{module}.{name}': there is no module {error.name}.") from None
        raise
    except AttributeError as error:
        if typed_as_path and error.name == name:
            raise UsageError(f"Unknown learner '{module}.{name}'.{suggest(name, dir(error.obj))}") from None
        raise


def _settable(maker: Maker) -> list[str] | None:
    """The parameter names that the learner takes, or None if it takes any."""
    if maker.is_ready_model:
        return list(maker.origin.get_params()) if hasattr(maker.origin, "get_params") else []
    parameters = _parameters(maker.origin)
    return None if any(p.kind is p.VAR_KEYWORD for p in parameters.values()) else list(parameters)


def _parameters(factory: Any) -> Mapping[str, inspect.Parameter]:
    if not callable(factory):
        raise LearnerFault(f"a {type(factory).__name__} is neither a class nor a model")
    if inspect.isclass(factory) and factory.__init__ is object.__init__ and factory.__new__ is object.__new__:
        return {}  # inspect says the same, but first compiles a tokenizer, in every job.
    return inspect.signature(factory).parameters
