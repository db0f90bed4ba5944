"""What a user may say about how to read their data."""

from dataclasses import dataclass
from typing import Any

from marginlab.errors import InputError
from marginlab.options import option


@dataclass(frozen=True)
class Reading:
    """A column is given by its name, or by its number: 1 is the first, and -1 the last."""

    target: str | int | None = option(None, "COLUMN", "The column to predict, or a file of labels.")
    test: Any = option(None, "FILE", "Test on this file, without cross-validation.")
    group: str | int | None = option(None, "COLUMN", "Rows with the same value share a fold.")
    time: str | int | None = option(None, "COLUMN", "Train on the past, and test on the future.")
    keep: tuple[str | int, ...] = option((), "COLUMN", "Use a left-out column.")
    drop: tuple[str | int, ...] = option((), "COLUMN", "Leave a column out.")
    category: tuple[str | int, ...] = option((), "COLUMN", "Read a column's numbers as categories.")
    all_labels: bool = option(False, "", "Keep labels that only a few stray rows have.", bool)
    stray_as_missing: bool = option(False, "", "Read stray text among numbers as missing.", bool)
    encoding: str | None = option(None, "NAME", "Of text that is not Unicode, such as gbk or cp1251.")
    sheet: str | int | None = option(None, "SHEET", "The workbook's sheet: name or number.")


class UnclearTarget(InputError):
    """More than one column could be the class. `choices` has the values of each, the likeliest first."""

    def __init__(self, question: str, choices: dict[str, list[str]] | None = None, advice: str = "") -> None:
        super().__init__(f"{question} {advice}".strip())
        self.question, self.choices = question, choices or {}
