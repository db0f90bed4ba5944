"""Whether a column holds numbers, categories, sentences, or something that a learner should not see."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from marginlab.data.cells import GAPS, is_date, is_number
from marginlab.data.dataset import NumberRule
from marginlab.data.schema import names
from marginlab.data.schema.categories import lookalikes
from marginlab.data.schema.numbers import common_unit, learn_numbers
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError

# Why a column is left out.
EMPTY, ROW_NUMBER, IDENTIFIER, TIMESTAMP = "empty", "row number", "identifier", "timestamp"
FREE_TEXT, SIDE_NOTES, FORMULAS = "free text", "notes beside the table", "formulas with no saved values"
PARTITION, DROPPED, RECODING = "marks training and test rows", "dropped on request", "recodes the target"
# Two characters of Chinese or Japanese count as a word, and so do four of Thai, Lao, Burmese or Khmer.
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{2}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{4}")


@dataclass(frozen=True, eq=False)
class Role:
    """How a column is read if it is used, and why it is left out unless the user keeps it.

    Attributes:
        rule, values: Of a column of numbers, unless they cannot be read.
        is_by_name: Its name suggested that it is unfit, so it stays if the class turns out to depend on it.
    """

    kind: Literal["number", "category", "text"]
    unfit: str | None = None
    rule: NumberRule | None = None
    values: np.ndarray | None = None
    is_by_name: bool = False


def role_of(table: RawTable, position: int) -> Role:
    column = table[position]
    if column.kind == "formula":
        return Role("number", FORMULAS)
    is_declared, counts = column.kind == "category", column.counts() if column.words else {}
    counts = {word: n for word, n in counts.items() if word and (is_declared or word.lower() not in GAPS)}
    if column.words is not None and not counts:
        return Role("category", EMPTY if len(column.words) < 3 else None)
    if counts and (role := _role_of_words(column, counts)):
        return role
    is_margin = table.named and column.unnamed
    try:
        rule, values = learn_numbers(table, column)
    except InputError:  # Raised again if the column is used.
        is_aside = is_margin and 2 * sum(counts.values()) < len(table.lines)
        return Role("number", SIDE_NOTES if is_aside else None)
    if not (filled := np.count_nonzero(~np.isnan(values))) or (is_margin and 2 * filled < len(values)):
        return Role("number", SIDE_NOTES if filled else EMPTY, rule, values)
    if unfit := _bookkeeping(column, values):
        return Role("number", unfit, rule, values)
    unfit = _suggested(table, position, values)
    return Role("number", unfit, rule, values, is_by_name=unfit != TIMESTAMP or np.nanmax(values) < 1e5)


def with_labels(role: Role, y: np.ndarray) -> Role:
    """Look again at a column of numbers, now that the classes are known."""
    if role.values is None or not role.is_by_name or not _are_whole(role.values):
        return role
    if role.unfit:
        return replace(role, unfit=None) if _tells_class(role.values, y) else role
    by_class = [role.values[y == label] for label in range(y.max() + 1)]
    counts_classes = all(_is_crowded(each, len(each) / 4) for each in by_class)
    return replace(role, unfit=ROW_NUMBER) if counts_classes and np.bincount(y).max() >= 20 else role


def _role_of_words(column: Column, counts: dict[str, int]) -> Role | None:
    """Give a role from each word's count, or None if the words are numbers."""
    sample, name = list(counts)[:: 1 + len(counts) // 1000], column.plain_name
    filled, distinct, is_declared = sum(counts.values()), len(counts), column.kind == "category"
    if not is_declared:
        # 3:20 is a duration, and so a number, unless a clock could show it and the name says that one did.
        is_clock = name in ("time", "timestamp") and all(re.match(r"([01]\d|2[0-3]):", w) for w in sample)
        dates = sum(is_date(word) and (is_clock or not is_number(word)) for word in sample)
        if column.kind == "date" or dates > 0.7 * len(sample):
            return Role("category", TIMESTAMP)
        texts = [] if common_unit(sample) else [word for word in sample if not is_number(word)]
        share = sum(counts[word] for word in texts) / sum(counts[word] for word in sample)
        # Whole numbers may be mixed with many codes, as tickets are: 113803, PC 17599, # 12.
        codes = sum(re.fullmatch(r"[A-Z#].*\d", word) is not None for word in texts)
        are_codes = (codes > max(3, 0.8 * len(texts)) and share > 0.1) or (texts and names.ID(name))
        # Among a few values, words that are too common to be slips make grades: 2, 3, 4, 5more.
        are_grades = distinct <= 12 and min((counts[w] for w in texts), default=0) >= max(3, 0.02 * filled)
        are_sections = column.kind == "text" and distinct <= 50 and not texts and lookalikes(sample)
        if column.kind == "number" or not (share >= 0.5 or are_codes or are_grades or are_sections):
            return None

    is_unique = (filled >= 5 and distinct >= 0.9 * filled) or distinct > max(20, filled / 2)
    spaced = [_UNSPACED.sub(" word ", text[:500]) for text in sample]
    length = np.mean([len(text.split()) for text in spaced])
    is_varied = is_unique or (not is_declared and distinct > (20 if length >= 7 else 200))
    if is_varied and 2 * filled >= len(column.values) and _are_sentences(spaced, name):
        return Role("text")
    if is_unique:
        return Role("text", FREE_TEXT) if length >= 3 else Role("category", IDENTIFIER)
    if all(names.PART(word.lower()) for word in sample) and "train" in str(sample).lower():
        return Role("category", PARTITION)
    is_aside = column.unnamed and filled < min(5, len(column.values) / 4)
    return Role("category", SIDE_NOTES if is_aside else None)


def _are_sentences(sample: list[str], name: str) -> bool:
    """Tell prose from names and addresses, which are short and have capitals."""
    words = re.findall(r"(?<!\S)[^\W\d_]+", " ".join(sample))
    is_prose = sum(not word[0].isupper() for word in words) > 0.4 * len(words)
    least = 1.5 if names.TEXT(name) else 3 if is_prose else 7
    return len(words) >= least * len(sample)


def _bookkeeping(column: Column, values: np.ndarray) -> str | None:
    """Say why numbers cannot be measurements, if they cannot. Being sorted is no reason."""
    present = values[~np.isnan(values)]
    rows, steps = len(present), np.diff(present)
    if rows < max(10, 0.9 * len(values)) or not _are_whole(present):
        return None
    # A count of the rows may skip one, or start again where two files were joined.
    if np.count_nonzero(steps != 1) < min(5, rows / 60):
        return ROW_NUMBER
    if rows >= 20 and 36526 <= present.min() < present.max() <= 51135 and 0 < steps.min() == steps.max() <= 7:
        return TIMESTAMP  # Evenly spaced dates that have lost their format.
    if _is_crowded(present, 10) and (column.kind != "number" or np.ptp(present) + 1 == rows):
        return ROW_NUMBER if np.ptp(present) + 1 == rows else IDENTIFIER
    return None


def _suggested(table: RawTable, position: int, values: np.ndarray) -> str | None:
    """Say what a column's name or place suggests, if its values bear that out."""
    column, present = table[position], values[~np.isnan(values)]
    name, low, high = column.plain_name, float(present.min()), float(present.max())
    # Seconds or finer since 1970, 20240131, or a spreadsheet's count of days.
    dates = [(6e8 * 1000**power, 2.2e9 * 1000**power) for power in range(4)] + [(19e6, 21e6), (2e4, 6e4)]
    is_dated = high < 1.4 * low and any(first <= low and high <= last for first, last in dates)
    if (names.TIME(name) and is_dated) or (name == "timestamp" and (np.diff(present) >= 0).all()):
        return TIMESTAMP
    if not _are_whole(present):
        return None
    if names.PARTITION(name) and high - low < 20:
        return PARTITION
    is_serial = position == 0 and column.unnamed and (table.named or low >= 1000)
    distinct = len(np.unique(present)) if names.ID(name) or is_serial else 0
    enough = 0.9 * len(present) if is_serial else min(200, len(present) / 2)
    return IDENTIFIER if distinct > max(3, enough) else None


def _are_whole(values: np.ndarray) -> bool:
    return not (values[:20] % 1 > 0).any() and not (values % 1 > 0).any()


def _is_crowded(values: np.ndarray, pairs: float) -> bool:
    """Tell whether whole numbers never repeat, though so many pairs of such measurements would."""
    rows, span = len(values), float(np.ptp(values)) + 1 if len(values) else 1
    return span >= rows and rows**2 / (2 * span) > pairs and len(np.unique(values)) == rows


def _tells_class(values: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether the class clearly changes with a column that does not merely follow the file's order."""
    codes = np.unique(values, return_inverse=True)[1]
    if codes.max() > 20 and abs(np.sign(np.diff(codes)).mean()) > 0.5:
        return False
    table = np.zeros((10, y.max() + 1))
    np.add.at(table, (codes * 10 // (codes.max() + 1), y), 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(y)
    freedom = (np.count_nonzero(table.any(axis=1)) - 1) * y.max()
    excess = ((table - expected)[expected > 0] ** 2 / expected[expected > 0]).sum() - freedom
    return bool(excess > max(4 * (2 * freedom) ** 0.5 + 8, 0.1 * len(y)))
