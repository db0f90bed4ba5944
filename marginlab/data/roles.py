"""Whether a column holds numbers, categories, or something that a learner should not see."""

import re
from dataclasses import dataclass

import numpy as np

from marginlab.data.cells import GAPS, is_date, name_parts
from marginlab.data.numbers import Tally, as_numbers, tally
from marginlab.data.table import Column, Table
from marginlab.errors import InputError

MAX_LEVELS = 200
EMPTY, ROW_NUMBER, IDENTIFIER, FREE_TEXT, TIMESTAMP = (
    "empty",
    "row number",
    "identifier",
    "free text",
    "timestamp",
)
SIDE_NOTES, MANY_LEVELS = "notes beside the table", f"more than {MAX_LEVELS} categories"

ID_WORDS = {"id", "uuid", "guid", "identifier", "uid", "rowid"}
COUNTER_WORDS = {"no", "nr", "num", "number", "code", "key", "#", "phone", "mrn"}
COUNTER_NAMES = {
    "index",
    "idx",
    "row",
    "rownames",
    "obs",
    "case",
    "record",
    "serial",
    "sno",
    "sample",
    "subject",
    "patient",
    "participant",
}
TIME_WORDS = {"date", "datetime", "timestamp", "time", "ts", "epoch", "dob", "created", "updated", "datum"}
NOTE_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks"}


@dataclass(frozen=True)
class Role:
    """numeric: how to read it, if it is used. unfit: why it is left out unless the user keeps it."""

    numeric: bool
    unfit: str | None = None


def role_of(table: Table, position: int) -> Role:
    column = table.columns[position]
    if column.words is None:
        return Role(True, _unfit_numbers(table, position, column.values))
    if column.kind == "category":
        return Role(False, _unfit_words(column, declared=True))
    words = [word for word in column.words if word.lower() not in GAPS]
    if not words:
        return Role(False, EMPTY if len(column.words) < 3 else None)
    sample = words[:: 1 + len(words) // 200]
    if column.kind == "date" or sum(map(is_date, sample)) > 0.7 * len(sample):
        return Role(False, TIMESTAMP)
    counts = tally(column)
    if counts.texts and (named_id(column) or _are_codes(counts)):
        return Role(False, IDENTIFIER)
    if column.kind != "number" and (counts.share <= 0.5 or _are_grades(counts)):
        return Role(False, _unfit_words(column))
    try:
        return Role(True, _unfit_numbers(table, position, as_numbers(table, column)))
    except InputError:  # Raised again if the column is used.
        return Role(True, SIDE_NOTES if _is_side_note(table, column, sum(counts.numbers.values())) else None)


def named_id(column: Column) -> bool:
    parts = name_parts(column.name)
    return parts == ["#"] or not ID_WORDS.isdisjoint(parts[:1] + parts[-1:])


def _is_side_note(table: Table, column: Column, filled: int) -> bool:
    return table.named and column.unnamed and filled < len(column.values) / 2


def _are_grades(counts: Tally) -> bool:
    """A few values whose words are too common to be slips, such as 2, 3, 4, 5more."""
    rows = sum(counts.numbers.values()) + sum(counts.texts.values())
    common = bool(counts.texts) and min(counts.texts.values()) >= max(3, 0.02 * rows)
    return common and len(counts.numbers) + len(counts.texts) <= 12


def _are_codes(counts: Tally) -> bool:
    """Whole numbers mixed with many different codes, as tickets are: 113803, PC 17599."""
    codes = sum(re.fullmatch(r"[A-Z].*\d", word) is not None for word in counts.texts)
    return (
        codes > max(3, 0.8 * len(counts.texts))
        and 0.5 < counts.share < 0.9
        and all(map(str.isdigit, counts.numbers))
    )


def _unfit_words(column: Column, declared: bool = False) -> str | None:
    words = column.words or ()
    present = [code for code, word in enumerate(words) if word and (declared or word.lower() not in GAPS)]
    filled, distinct = int(np.isin(column.values, present).sum()), len(present)
    if not distinct:
        return EMPTY
    spaces = np.mean([words[code].count(" ") for code in present[:200]])
    if (filled >= 5 and distinct >= 0.9 * filled) or (distinct > 20 and distinct > filled / 2):
        return FREE_TEXT if spaces >= 2 else IDENTIFIER
    if declared:
        return MANY_LEVELS if distinct > 5 * MAX_LEVELS else None
    if named_id(column):
        return IDENTIFIER
    if (spaces >= 6 and distinct > 20) or column.name.lower() in NOTE_WORDS:
        return FREE_TEXT
    if column.unnamed and filled < 5 and filled < len(column.values) / 4:
        return SIDE_NOTES
    return MANY_LEVELS if distinct > MAX_LEVELS else None


def _unfit_numbers(table: Table, position: int, values: np.ndarray) -> str | None:
    column = table.columns[position]
    parts = [] if column.unnamed else name_parts(column.name)
    gaps = np.isnan(values)
    present = values[~gaps] if gaps.any() else values
    if not len(present):
        return EMPTY
    if _is_side_note(table, column, len(present)):
        return SIDE_NOTES
    if TIME_WORDS.intersection(parts) and _are_times(present, parts):
        return TIMESTAMP
    if not (_are_whole(present[:20]) and _are_whole(present)):
        return None
    if re.fullmatch(r"Unnamed: 0(\.\d)?", column.name):
        return ROW_NUMBER
    rows, span = len(present), float(present.max()) - float(present.min()) + 1
    if named_id(column) and span > 2:
        return IDENTIFIER
    if rows >= 20 and span > rows and column.kind != "number" and _are_days_in_order(present):
        return TIMESTAMP
    if span < 0.9 * rows or rows < 4:
        return None
    distinct = len(np.unique(present))
    leads = position == 0 and column.kind != "number"
    if distinct == rows >= 0.9 * len(values):
        counts_rows = np.unique(present - np.flatnonzero(~gaps)).tolist() in ([0], [1])
        # Measurements this crowded would repeat: about rows^2 / (2 span) pairs of them.
        crowded = rows**2 / (2 * span) > 10
        if (counts_rows and (rows >= 10 or (leads and column.unnamed))) or (
            leads and column.unnamed and table.named
        ):
            return ROW_NUMBER
        if crowded and (column.kind != "number" or span == rows):
            return ROW_NUMBER if span == rows else IDENTIFIER
        if leads and rows >= 20 and (np.diff(present) > 0).all():
            return IDENTIFIER
    if distinct >= 0.9 * rows:
        named = bool(parts) and (parts[-1] in COUNTER_WORDS or "".join(parts) in COUNTER_NAMES)
        named = named or (distinct == rows and leads and column.name.lower().endswith("id"))
        if named or (leads and not table.named and rows >= 20 and present.min() >= 1000):
            return IDENTIFIER
    return None


def _are_whole(values: np.ndarray) -> bool:
    return bool((np.isfinite(values) & (values == np.floor(values))).all())


def _are_days_in_order(values: np.ndarray) -> bool:
    """Dates from 2000 to 2039 that have lost their format, and show a spreadsheet's count of days."""
    return bool(values[0] >= 36526 and values[-1] <= 51135 and (np.diff(values) >= 0).all())


def _are_times(values: np.ndarray, parts: list[str]) -> bool:
    """Seconds or finer since 1970, 20240131, or a spreadsheet's count of days."""
    ranges = [(3e8 * 1000**power, 4e9 * 1000**power) for power in range(4)] + [(19000101, 21001231)]
    if {"date", "datetime", "dob", "datum", "timestamp"}.intersection(parts):
        ranges.append((3000, 75000))
    return "timestamp" in parts or any(low <= values.min() and values.max() <= high for low, high in ranges)
