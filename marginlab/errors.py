"""The exceptions that cross marginlab's public seams."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then what to do."""


class UsageError(InputError):
    """A learner or a parameter is wrongly given, whatever the data. It stops a whole comparison, where any
    other exception in a job costs only that learner's row."""


class LearnerFault(Exception):
    """A learner broke the contract. The message says how and where."""


class NoMargins(Exception):
    """Raised by `class_margins` when this fit has none. The message, a short reason, goes in the report."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A question to append to a message, with its leading space, or nothing if no choice is close."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lowercase, n=1)
    return f" Did you mean '{by_lowercase[close[0]]}'?" if close else ""


def describe(error: BaseException) -> str:
    """Somebody else's exception in one line. Even its `__str__` may be broken."""
    try:
        text = " ".join(str(error).split())
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text[:300]}" if text else type(error).__name__
