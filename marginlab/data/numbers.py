"""Reading a column of words as numbers, in one spelling throughout."""

import re
from dataclasses import dataclass

import numpy as np

from marginlab.data.cells import GAPS, is_number, parse_number, quote
from marginlab.data.table import Column, Table
from marginlab.errors import InputError

_WITH_UNIT = re.compile(r"([-+]?[0-9][0-9.,]*) ?((?:[^\W\d]|°)[^\d]{0,11}[23]?|(?<= )/ [0-9]+)")


@dataclass(frozen=True)
class Tally:
    """A column's distinct words with their counts, gaps left out."""

    numbers: dict[str, int]
    texts: dict[str, int]

    @property
    def share(self) -> float:
        numbers = sum(self.numbers.values())
        return numbers / max(1, numbers + sum(self.texts.values()))


def tally(column: Column, most: int = 2000) -> Tally:
    """Of at most `most` words, evenly spread, which is enough to tell what the column holds."""
    words = _without_unit(column.words or ())
    counts = np.bincount(column.values, minlength=len(words))
    result = Tally({}, {})
    for code in range(0, len(words), 1 + len(words) // most):
        if words[code].lower() not in GAPS:
            (result.numbers if is_number(words[code]) else result.texts)[words[code]] = int(counts[code])
    return result


def as_numbers(table: Table, column: Column) -> np.ndarray:
    """A number a row, NaN for a gap. Anything else is refused, by its cell."""
    values = column.values if column.words is None else _parse(table, column)[column.values]
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"{table.place(int(infinite.argmax()), column)}: the value is infinite. "
            "Give a number or leave the cell empty, or --drop the column."
        )
    return values


def _without_unit(words: tuple[str, ...]) -> tuple[str, ...]:
    """12 kg and 7 kg as 12 and 7, but only if every value has the same unit."""
    bare, units = [], set()
    for word in words:
        if word.lower() in GAPS:
            bare.append(word)
        elif (match := _WITH_UNIT.fullmatch(word)) and not is_number(word):
            bare.append(match[1])
            units.add(match[2])
        else:
            return words
    return tuple(bare) if len(units) == 1 and len(bare) > 2 else words


def _parse(table: Table, column: Column) -> np.ndarray:
    """The value of each distinct word."""
    typed = column.words or ()
    words = {code: word for code, word in enumerate(_without_unit(typed)) if word.lower() not in GAPS}

    def refuse(codes: list[int], problem: str) -> InputError:
        rows = np.flatnonzero(np.isin(column.values, codes))
        more = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        return InputError(
            f"{table.place(rows[0], column)}: {quote(typed[column.values[rows[0]]])}{more} {problem}"
        )

    def read(decimal: str) -> dict[int, tuple[float, str]]:
        return {code: found for code, word in words.items() if (found := parse_number(word, decimal))}

    parsed = read(column.decimal or ".")
    if len(parsed) < len(words) or column.decimal is None:
        other = read("." if column.decimal == "," else ",")
        if len(other) > len(parsed):
            parsed = other
        elif len(other) == len(words) and (
            unclear := [code for code in words if other[code] != parsed[code]]
        ):
            if len(unclear) < len(words):
                raise refuse(
                    unclear,
                    "could have decimals or thousands. Save the column with no thousands separator, "
                    "as comma-separated CSV.",
                )
            if "," in words[unclear[0]]:  # Every value has the mark, so the choice only sets the unit.
                parsed = other
    if stray := [code for code in words if code not in parsed]:
        raise refuse(
            stray, "is not a number like the rest of the column. Correct it, empty it or --drop the column."
        )

    by_unit: dict[str, list[int]] = {}
    for code, (value, unit) in parsed.items():
        if value:
            by_unit.setdefault(unit, []).append(code)
    if len(by_unit.keys() - {""}) > 1 or ("%" in by_unit and "" in by_unit):
        raise refuse(
            min(by_unit.values(), key=len), "is in another unit than the rest of the column. Use one unit."
        )
    values = np.full(len(typed), np.nan)
    values[list(parsed)] = [value for value, _ in parsed.values()]
    return values
