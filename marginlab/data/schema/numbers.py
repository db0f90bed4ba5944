"""Learning how a column writes its numbers, and reading any cell by that rule."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from marginlab.data.cells import GAPS, WITH_UNIT, decimal_mark, is_number, is_plain_number, parse_number
from marginlab.data.dataset import NumberRule
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError
from marginlab.words import quote

_MIXED_UNITS = "is in another unit than the rest of the column. Use one unit."


def common_unit(words: list[str]) -> str:
    """Find the unit of 12 kg and 7 kg, if every word has the same one."""
    units = {m[2] if (m := WITH_UNIT.fullmatch(word)) and not is_number(word) else "" for word in words}
    return units.pop() if len(units) == 1 and len(words) > 2 else ""


def learn_numbers(table: RawTable, column: Column) -> tuple[NumberRule, np.ndarray]:
    """Return a training column's rule and its values. What could be read in two ways is refused."""
    words = [word for word in column.words or () if word.lower() not in GAPS]
    unit = common_unit(words[:2000])
    words = [word.removesuffix(unit).rstrip() for word in words]
    decimal = decimal_mark(words) or column.decimal
    if decimal is None and (unclear := [word for word in words if len(set(_readings(word, "."))) > 1]):
        if len(unclear) < len(words):
            cells = [cell for cell in column.words or () if cell.startswith(unclear[0])]
            raise _refusal(table, column, cells, "could have decimals or thousands. Remove the mark.")
        decimal = "," if "," in unclear[0] else "."  # Every value has the mark, so it only sets the unit.
    spelt = {word: _readings(word, decimal or ".") for word in words if not is_plain_number(word)}
    signs = {word: found[0][1] for word, found in spelt.items() if found and found[0][1]}
    rule = NumberRule(decimal or ".", Counter(signs.values()).most_common(1)[0][0] if signs else unit, np.inf)
    if rule.unit == "%" and (bare := [word for word in words if word not in signs and word.strip("0.,")]):
        raise _refusal(table, column, min(bare, list(signs), key=len), _MIXED_UNITS)

    # One or two cells that are spelt unlike all the others, as 2- or 1,2 are, may be slips of the hand.
    slips = [word for word in spelt if re.fullmatch(r"[\d.]+-|-?\d+,\d\d?", word)]
    if len(slips) == len(spelt) <= min(2, len(words) / 5) and (
        column.decimal == "." or "," not in str(slips)
    ):
        rule = replace(rule, decimal="." if slips else rule.decimal, slips=tuple(slips))
    values = read_numbers(table, column, rule)
    sizes = np.sort(np.abs(values[:: 1 + len(values) // 500]))
    sizes = sizes[sizes > 0]
    typical = float(sizes[len(sizes) // 2]) if len(sizes) else 1.0
    if (sizes % 1).any() and not any(("." if decimal == "," else ",") in word for word in words):
        return replace(rule, typical=typical), values
    # Among whole numbers, or where thousands were marked, the other mark always stands for thousands.
    shows_none = decimal is None and sizes.max(initial=0) >= 1000
    return replace(rule, decimal=None if shows_none else rule.decimal), values


def stray_cells(table: RawTable, column: Column, values: np.ndarray) -> str:
    """Point to the cells that `read_numbers` gave no value for, though they are no word for a missing one."""
    unread = (
        [column.words[code] for code in np.unique(column.values[np.isnan(values)])] if column.words else []
    )
    stray = [word for word in unread if word.lower() not in GAPS]
    return _point_to(table, column, stray) if stray else ""


def read_numbers(table: RawTable, column: Column, rule: NumberRule) -> np.ndarray:
    """Give a number a row, or NaN for a missing or stray one. Each depends on its own cell and the rule."""
    values = column.values
    if column.words is not None:
        rule = replace(rule, decimal=rule.decimal or column.decimal)
        found = {word: _read(word, rule) or (np.nan, "") for word in column.words}
        if rule.unit and (odd := [word for word, (_, unit) in found.items() if unit not in ("", rule.unit)]):
            raise _refusal(table, column, odd, _MIXED_UNITS)
        values = np.array([value for value, _ in found.values()])[values]
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"{table.place(int(infinite.argmax()), column)}: the value is infinite. "
            "Give a number or leave the cell empty, or --drop the column."
        )
    return values


def _read(word: str, rule: NumberRule) -> tuple[float, str] | None:
    if word.lower() in GAPS:
        return np.nan, ""
    if word in rule.slips:
        return None
    if rule.decimal == "." and is_plain_number(word):
        return float(word), ""
    bare = word if rule.unit == "%" else word.removesuffix(rule.unit).rstrip()
    readings = _readings(bare, rule.decimal or ".")
    if len(readings) < 2 or (rule.decimal and rule.decimal in bare):
        return readings[0] if readings else None
    small, large = sorted(readings, key=lambda each: abs(each[0]))
    return large if small[0] * large[0] < rule.typical * rule.typical else small


def _readings(word: str, decimal: str) -> list[tuple[float, str]]:
    """Read a word with this decimal mark, and then with the other if it holds either."""
    marks = (".," if decimal == "." else ",.") if "." in word or "," in word else decimal
    return [found for mark in marks if (found := parse_number(word, mark))]


def _refusal(table: RawTable, column: Column, words: list[str], problem: str) -> InputError:
    return InputError(f"{table.name}, {_point_to(table, column, words)} {problem}")


def _point_to(table: RawTable, column: Column, words: list[str]) -> str:
    wrong, typed = set(words), column.words or ()
    rows = np.flatnonzero(np.array([word in wrong for word in typed])[column.values])
    more = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
    cell = quote(typed[column.values[rows[0]]])
    return f"{table.unit} {table.lines[rows[0]]}, column {quote(column.name)}: {cell}{more}"
