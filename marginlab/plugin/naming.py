"""The `name:key=value,key=value` notation for learners and generated datasets. Parsed, never evaluated."""

import ast
import re
from typing import Any

from marginlab.errors import InputError

_WORDS = {"true": True, "false": False, "none": None}
_START_OF_PARAMS = re.compile(r"(?<!:):(?!:)(?=[^/\\]*$|\s*\w+\s*=)")
_BETWEEN_PARAMS = re.compile(r",(?![^(\[{]*[)\]}])")


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """Split `svm:C=2,kernel=poly` into `("svm", {"C": 2, "kernel": "poly"})`."""
    name, *rest = _START_OF_PARAMS.split(text, maxsplit=1)
    params: dict[str, Any] = {}
    for item in filter(str.strip, _BETWEEN_PARAMS.split("".join(rest))):
        key, _, value = (part.strip() for part in item.partition("="))
        if not key.isidentifier() or not value:
            raise InputError(f"In '{text}', '{item}' is not key=value. Write {name}:key=value,key=value.")
        if key in params:
            raise InputError(f"'{text}' sets {key} twice. To compare two values, give the learner twice.")
        params[key] = _value(value)
    return name.strip(), params


def without_params(text: str) -> str:
    """Give the name in `name:key=value`. The colon of a drive letter is part of the name."""
    return _START_OF_PARAMS.split(text, maxsplit=1)[0]


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for read in (ast.literal_eval, float):
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError):
            continue
    if text[0] + text[-1] == "{}":  # A shell takes the quotes off {'spam':5}.
        pairs = [item.rpartition(":") for item in text[1:-1].split(",")]
        if all(key.strip() and value.strip() for key, _, value in pairs):
            return {_value(key.strip()): _value(value.strip()) for key, _, value in pairs}
    return text
