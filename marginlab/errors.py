"""The exceptions that cross marginlab's public seams."""

import difflib
from collections.abc import Iterable
from typing import Literal

# Why a job failed. Advice and marks go by this, never by the words of the message.
FailureKind = Literal[
    "exception",
    "contract",
    "usage",
    "syntax",
    "missing module",
    "permission",
    "forbidden import",
    "no learner",
    "several learners",
    "arguments",
    "grid",
    "no scores",
    "memory",
    "timeout",
    "crash",
    "exit",
    "bad answer",
]


class Failure(Exception):
    """An error whose message is meant for the user as it stands, with no traceback."""

    kind: FailureKind = "exception"

    def __init__(self, message: str = "", kind: FailureKind | None = None) -> None:
        super().__init__(message)
        self.kind = kind or self.kind


class InputError(Failure, ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then what to do."""


class UsageError(InputError):
    """A learner or a parameter is wrongly given, whatever the data. It stops a whole comparison, where any
    other exception in a job costs only that learner's row."""

    kind: FailureKind = "usage"


class LearnerFault(Failure):
    """A learner broke the contract. The message says how and where."""

    kind: FailureKind = "contract"


class NoMargins(Exception):
    """Raised by `class_margins` when this fit has none. The message, a short reason, goes in the report."""


def failure_kind(error: BaseException) -> FailureKind:
    """Classify an exception that ended a job."""
    if isinstance(error, Failure):
        return error.kind
    kinds: dict[type, FailureKind] = {
        SyntaxError: "syntax",
        ModuleNotFoundError: "missing module",
        PermissionError: "permission",
        MemoryError: "memory",
        SystemExit: "exit",
    }
    return next((kind for base, kind in kinds.items() if isinstance(error, base)), "exception")


def suggest(word: str, choices: Iterable[str]) -> str:
    """Make a "Did you mean" to append to a message, with its space, or nothing if no choice is close."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lowercase, n=1)
    return f" Did you mean '{by_lowercase[close[0]]}'?" if close else ""


def describe(error: BaseException) -> str:
    """Put somebody else's exception in one line. Even its `__str__` may be broken."""
    try:
        text = " ".join(str(error).split())
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text[:300]}" if text else type(error).__name__
