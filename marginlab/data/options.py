"""What a user may say about how to read their data."""

from dataclasses import dataclass
from typing import Any

from marginlab.options import option


@dataclass(frozen=True)
class Reading:
    """A column is given by its name, or by its number counted from 1."""

    target: str | int | None = option(None, "COLUMN", "The column to predict: name or number.")
    test: Any = option(None, "FILE", "Test on this file, without cross-validation.")
    group: str | int | None = option(None, "COLUMN", "Rows with the same value share a fold.")
    keep: tuple[str | int, ...] = option((), "COLUMN", "Use a left-out column.")
    drop: tuple[str | int, ...] = option((), "COLUMN", "Leave a column out.")
    sheet: str | int | None = option(None, "SHEET", "The workbook's sheet: name or number.")
