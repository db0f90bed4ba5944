"""The exceptions that cross marginlab's public seams."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then what to do."""


class NoMargins(Exception):
    """Raised by `class_margins` when this fit has none. The message, a short reason, goes in the report."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A question to append to a message, with its leading space, or nothing if no choice is close."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lowercase, n=1)
    return f" Did you mean '{by_lowercase[close[0]]}'?" if close else ""
