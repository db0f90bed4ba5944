"""Refusing a bad parameter in one line. Public, for any plugin."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from marginlab.errors import UsageError, suggest
from marginlab.words import listed


def check_number(name: str, value: Any, *, whole: bool = False, infinite: bool = False) -> None:
    """Refuse all but a number above zero, which must be finite unless `infinite`."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and value > 0 and (infinite or math.isfinite(value))):
        raise UsageError(f"{name} must be a {'whole ' if whole else ''}number above 0, not {value!r}.")


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    """Refuse all but one of the choices."""
    if value not in choices:
        names = [str(choice) for choice in choices]
        allowed = listed(names, len(names), "or")
        raise UsageError(f"{name} must be {allowed}, not {value!r}.{suggest(str(value), names)}")
