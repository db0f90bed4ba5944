"""What a plugin supplies so that `check --as` can judge other people's versions of its algorithm."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from marginlab.errors import UsageError


@dataclass(frozen=True, eq=False)
class Exercise:
    """A small problem with one right answer: rows, their labels -1 and +1, and new rows to predict."""

    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray


@dataclass(frozen=True)
class Variant:
    """The reference with some of its text changed, into another correct convention or into a known slip.

    Attributes:
        description: For a slip, the words that follow "its predictions match".
        edits: Each piece of the reference's source to replace, with what replaces it.
    """

    description: str
    edits: Mapping[str, str] = field(default_factory=dict)

    def source(self, reference: type) -> str:
        """Give the edited source of the reference's whole module."""
        text = _source(reference)
        for old, new in self.edits.items():
            if old not in text:
                raise ValueError(f"'{self.description}' replaces `{old}`, which its reference lacks")
            text = text.replace(old, new)
        return text

    def fit(self, reference: type, params: Mapping[str, Any], exercise: Exercise) -> Any:
        """Fit this variant, with those of the parameters that it takes."""
        factory, names = _defined(self.source(reference), reference.__name__)
        model = factory(**{name: value for name, value in params.items() if name in names})
        with np.errstate(all="ignore"):
            model.fit(exercise.X, exercise.y)
        return model


@dataclass(frozen=True)
class Observation:
    """What a family sees in predictions that is neither a convention nor a slip, such as another C.

    Attributes:
        reason: In a sentence, for the learner's author.
        count: On how many exercises it accounts for the very predictions, if it does so on most.
        is_right: Whether such a learner passes.
    """

    reason: str
    count: int = 0
    is_right: bool = False


def same_predictions(model: Any, exercise: Exercise, predictions: np.ndarray) -> bool:
    """Tell whether predictions are a fitted variant's, but for one row in a hundred."""
    return bool(np.mean(model.predict(exercise.X_new) != predictions) <= 0.01)


@dataclass(frozen=True)
class Family:
    """One algorithm with its parameters settled, and all that tells a right version of it from a wrong one.

    A LearnerSpec's `family` names a function `(params, rng)` that returns this. `params` are the user's.

    Attributes:
        name: As in "an SVM".
        reference: A plain two-class version, with labels -1 and +1, in a module that stands alone.
        params: Given to the reference, and to a learner that has parameters of these names.
        exercises: The problems that a learner is given.
        slips: Known mistakes, the likeliest first.
        conventions: The versions that are correct.
        aliases: Other names for a parameter, with spaces between. Case and underscores do not count.
        matches: Tells whether predictions of -1 and +1 for an exercise's new rows are a fitted variant's.
        matches_slip: A stricter test for naming a slip, if `matches` makes allowances.
        observe: Looks at the predictions for all the exercises, for what no variant describes.
        otherwise: Tells whether predictions that match no variant are right all the same.
        share: How many of the exercises must match.
    """

    name: str
    reference: type
    params: Mapping[str, Any]
    exercises: Sequence[Exercise]
    slips: Sequence[Variant]
    conventions: Sequence[Variant] = (Variant("the reference"),)
    aliases: Mapping[str, str] = field(default_factory=dict)
    matches: Callable[[Any, Exercise, np.ndarray], bool] = same_predictions
    otherwise: Callable[[Exercise, np.ndarray], bool] | None = None
    share: float = 0.8
    matches_slip: Callable[[Any, Exercise, np.ndarray], bool] | None = None
    observe: Callable[[Sequence[np.ndarray]], Observation | None] = lambda predictions: None

    def spellings(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Give parameters under every name that they go by."""
        return {each: params[name] for name in params for each in [name, *self.aliases.get(name, "").split()]}

    @staticmethod
    def settle(given: Mapping[str, Any], **defaults: Any) -> dict[str, Any]:
        """Fill in the user's parameters from defaults, refusing any that the family cannot judge."""
        if name := min(given.keys() - defaults.keys(), default=None):
            raise UsageError(f"Code cannot be judged by {name}, only by {', '.join(defaults)}.")
        return {**defaults, **given}


@cache
def _source(reference: type) -> str:
    return inspect.getsource(sys.modules[reference.__module__])


@cache
def _defined(source: str, name: str) -> tuple[Any, set[str]]:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    return namespace[name], set(inspect.signature(namespace[name]).parameters)
