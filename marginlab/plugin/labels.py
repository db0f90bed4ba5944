"""Parameters that speak of the user's labels, rewritten for a learner that is given labels 0..K-1."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from marginlab.errors import UsageError, suggest

# A dict of any other name is rewritten too, if all its keys are labels.
_KEYED_BY_LABEL = ("class_weight", "class_weights", "sampling_strategy")
_ONE_LABEL = ("constant", "pos_label")


def code_params(params: Mapping[str, Any], classes: Sequence[str], present: Iterable[int]) -> dict[str, Any]:
    """Replace the labels in parameters by their positions among the classes `present` in training."""
    code = {int(label): position for position, label in enumerate(present)}
    coded = dict(params)
    for name, value in params.items() if classes else ():
        last = name.rpartition("__")[2]
        if isinstance(value, Mapping) and value:
            found = {key: _find(key, classes) for key in value}
            unknown = [key for key, label in found.items() if label is None]
            if unknown and last in _KEYED_BY_LABEL:
                hint = suggest(str(unknown[0]), classes) or f" They are {', '.join(classes[:20])}."
                raise UsageError(f"{name} names {unknown[0]!r}, which is not among the data's labels.{hint}")
            if not unknown:
                coded[name] = {code[label]: value[key] for key, label in found.items() if label in code}
        elif last in _ONE_LABEL and value is not None and (label := _find(value, classes)) in code:
            coded[name] = code[label]
    return coded


def code_model(model: Any, classes: Sequence[str], present: Iterable[int]) -> None:
    """Do the same to the parameters that a ready model holds, those of its parts included."""
    if classes and hasattr(model, "get_params") and hasattr(model, "set_params"):
        params = model.get_params()
        coded = code_params(params, classes, present)
        if changed := {name: value for name, value in coded.items() if value is not params[name]}:
            model.set_params(**changed)


def _find(label: Any, classes: Sequence[str]) -> int | None:
    """Match a label as written, or else by its value, so that 1 finds "+1" and True finds "TRUE"."""
    if str(label) in classes:
        return classes.index(str(label))
    same = [at for at, name in enumerate(classes) if _value(name) == _value(label)]
    return same[0] if len(same) == 1 else None


def _value(label: Any) -> float | str:
    text = str(label).strip().lower()
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text
