"""Telling a student that a job met a limit."""

from marginlab.errors import FailureKind


def for_student(message: str, kind: FailureKind | None) -> str:
    """Cut from a failure's message the advice to change a limit, which only the instructor can do."""
    return message.partition("; ")[0] if kind in ("timeout", "memory", "crash") else message
