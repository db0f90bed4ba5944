"""What a user may say about how to read their data."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reading:
    """A column is given by its name, or by its number counted from 1."""

    target: str | int | None = None
    test: Any = None
    group: str | int | None = None
    keep: tuple[str | int, ...] = ()
    drop: tuple[str | int, ...] = ()
    sheet: str | int | None = None
