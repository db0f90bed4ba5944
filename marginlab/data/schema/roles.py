"""Whether a column holds numbers, categories, sentences, or something that a learner should not see."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginlab.data.cells import GAPS, is_date, is_number
from marginlab.data.dataset import NumberRule
from marginlab.data.schema import names
from marginlab.data.schema.categories import lookalikes
from marginlab.data.schema.numbers import common_unit, learn_numbers
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError

MAX_LEVELS = 200
# Why a column is left out.
EMPTY, ROW_NUMBER, IDENTIFIER, TIMESTAMP = "empty", "row number", "identifier", "timestamp"
FREE_TEXT, SIDE_NOTES, FORMULAS = "free text", "notes beside the table", "formulas with no saved values"
MANY_LEVELS, PARTITION = f"more than {MAX_LEVELS} categories", "marks training and test rows"
DROPPED, RECODING = "dropped on request", "recodes the target"
# Two characters of Chinese or Japanese count as a word, and so do four of Thai, Lao, Burmese or Khmer.
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{2}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{4}")


@dataclass(frozen=True, eq=False)
class Role:
    """How a column is read if it is used, and why it is left out unless the user keeps it.

    A column of numbers has its `rule` and `values`, unless one of its cells cannot be read.
    """

    kind: Literal["number", "category", "text"]
    unfit: str | None = None
    rule: NumberRule | None = None
    values: np.ndarray | None = None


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
    return Role("number", _bookkeeping(table, position, values), rule, values)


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
        codes = sum(re.fullmatch(r"[A-Z].*\d", word) is not None for word in texts)
        are_codes = (codes > max(3, 0.8 * len(texts)) and share > 0.1) or {w[0] for w in texts} == {"#"}
        are_codes = are_codes and share < 0.5 and sum(map(str.isdigit, sample)) + len(texts) == len(sample)
        if texts and distinct > 4 and (names.ID(name) or are_codes):
            return Role("category", IDENTIFIER)
        # Among a few values, words that are too common to be slips make grades: 2, 3, 4, 5more.
        are_grades = distinct <= 12 and min((counts[w] for w in texts), default=0) >= max(3, 0.02 * filled)
        are_sections = column.kind == "text" and distinct <= 50 and not texts and lookalikes(sample)
        if column.kind == "number" or not (share >= 0.5 or are_grades or are_sections):
            return None

    is_unique = (filled >= 5 and distinct >= 0.9 * filled) or distinct > max(20, filled / 2)
    spaced = [_UNSPACED.sub(" word ", text[:500]) for text in sample]
    length = np.mean([len(text.split()) for text in spaced])
    is_varied = is_unique or (not is_declared and distinct > (20 if length >= 7 else MAX_LEVELS))
    if is_varied and 2 * filled >= len(column.values) and _are_sentences(spaced, name):
        return Role("text")
    if names.NOTES(name) or (is_unique and length >= 3):
        return Role("text", FREE_TEXT)
    are_parts = all(names.PART(w.lower()) for w in sample) and "train" in str(sample).lower()
    reasons = {
        IDENTIFIER: is_unique,
        SIDE_NOTES: column.unnamed and filled < min(5, len(column.values) / 4),
        PARTITION: are_parts or names.PARTITION(name),
        MANY_LEVELS: distinct > MAX_LEVELS * (5 if is_declared else 1),
    }
    return Role("category", next(filter(reasons.get, reasons), None))


def _are_sentences(sample: list[str], name: str) -> bool:
    """Tell prose from names and addresses, which are short and have capitals."""
    words = re.findall(r"(?<!\S)[^\W\d_]+", " ".join(sample))
    is_prose = sum(not word[0].isupper() for word in words) > 0.4 * len(words)
    least = 1.5 if names.TEXT(name) else 3 if is_prose else 7
    return len(words) >= least * len(sample) and not names.PROPER(name)


def _bookkeeping(table: RawTable, position: int, values: np.ndarray) -> str | None:
    """Say why a column of numbers is no measurement, if it is none. Being sorted is no reason."""
    column, known = table[position], np.flatnonzero(~np.isnan(values))
    name, present, rows = column.plain_name, values[known], len(known)
    low, high = float(present.min()), float(present.max())
    # Seconds or finer since 1970, 20240131, or a spreadsheet's count of days.
    ranges = [(3e8 * 1000**power, 4e9 * 1000**power) for power in range(4)] + [(19000101, 21001231)]
    ranges = [*ranges, (3000, 75000)] if names.DATE(name) else ranges if names.TIME(name) else []
    is_measured = names.MEASURE(name)
    is_duration = is_measured and high > 1.2 * low
    if names.STAMP(name) or (not is_duration and any(a <= low and high <= b for a, b in ranges)):
        return TIMESTAMP
    if (present[:20] % 1).any() or (present % 1).any():
        return None
    span = high - low + 1
    if names.ID(name) and span > 4:
        return IDENTIFIER
    if names.PARTITION(name) and span <= 20:
        return PARTITION
    # A count of the rows may start again where two files were joined.
    restarts = rows >= 100 and np.count_nonzero(np.diff(present) != 1) < min(5, rows / 60)
    if names.SAVED_INDEX(name) or restarts or (names.ROW(name) and 20 <= rows <= 3 * span <= 9 * rows):
        return ROW_NUMBER
    if span < 0.9 * rows or rows < 4 or len(distinct := np.unique(present)) < 0.9 * rows:
        return None
    is_free = column.kind != "number" and not is_measured
    leads = position == 0 and is_free
    if len(distinct) == rows >= 0.9 * len(values):
        counts_rows = np.unique(present - known).tolist() in ([0], [1])
        if (counts_rows and rows >= 10) or (leads and column.unnamed and (counts_rows or table.named)):
            return ROW_NUMBER
        steps = np.diff(distinct)
        if is_free and rows >= 20 and 36526 <= low < high <= 51135 and steps.min() == steps.max() <= 7:
            return TIMESTAMP  # Evenly spaced dates that have lost their format.
        # Measurements this crowded would repeat: about rows^2 / (2 span) pairs of them.
        if rows**2 / (2 * span) > 10 and (is_free or (span == rows and not is_measured)):
            return ROW_NUMBER if span == rows else IDENTIFIER
        is_account = is_free and rows >= 20 and 1e8 <= low < high < 1.5 * low
        if is_account or name.endswith(("num", "nbr", "number")) or (leads and name.endswith("id")):
            return IDENTIFIER
    is_serial = leads and not table.named and rows >= 20 and low >= 1000
    return IDENTIFIER if is_serial or names.COUNTER(name) or names.ROW(name) or names.SUBJECT(name) else None
