"""Parameters that speak of the user's labels, rewritten for a learner that is given labels 0..K-1."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from marginlab.errors import UsageError, suggest
from marginlab.words import find_label

# A dict of any other name is rewritten too, if all its keys are labels.
_KEYED_BY_LABEL = ("class_weight", "class_weights", "sampling_strategy")
_ONE_LABEL = ("constant", "pos_label")


def code_params(params: Mapping[str, Any], classes: Sequence[str], present: Iterable[int]) -> dict[str, Any]:
    """Replace the labels in parameters by their positions among the classes `present` in training."""
    code: dict[int | None, int] = {int(label): position for position, label in enumerate(present)}
    return {name: _coded(name, value, classes, code) if classes else value for name, value in params.items()}


def _coded(name: str, value: Any, classes: Sequence[str], code: Mapping[int | None, int]) -> Any:
    """Rewrite one parameter, inside lists and dicts too, as in a grid. Keep it if it has no labels."""
    last = name.rpartition("__")[2]
    if type(value) in (list, tuple):
        items = [_coded(name, each, classes, code) for each in value]
        return value if all(map(operator.is_, items, value)) else type(value)(items)
    if not isinstance(value, Mapping):
        return code.get(find_label(value, classes), value) if last in _ONE_LABEL else value
    found = {key: find_label(key, classes) for key in value}
    if not (unknown := [key for key, label in found.items() if label is None]):
        return {code[label]: value[key] for key, label in found.items() if label in code}
    if last in _KEYED_BY_LABEL:
        hint = suggest(str(unknown[0]), classes) or f" They are {', '.join(classes[:20])}."
        raise UsageError(f"{name} names {unknown[0]!r}, which is not among the data's labels.{hint}")
    inside = {key: _coded(str(key), each, classes, code) for key, each in value.items()}
    return value if all(map(operator.is_, inside.values(), value.values())) else inside


def code_model(model: Any, classes: Sequence[str], present: Iterable[int]) -> None:
    """Do the same to the parameters that a ready model holds, those of its parts included."""
    if classes and hasattr(model, "get_params") and hasattr(model, "set_params"):
        params = model.get_params()
        coded = code_params(params, classes, present)
        if changed := {name: value for name, value in coded.items() if value is not params[name]}:
            model.set_params(**changed)
