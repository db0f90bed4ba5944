"""Whether a column holds numbers, categories, sentences, or something that a learner should not see."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginlab.data.cells import GAPS, is_date, is_number, name_parts
from marginlab.data.dataset import NumberRule
from marginlab.data.schema.categories import lookalikes
from marginlab.data.schema.numbers import common_unit, learn_numbers
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError

MAX_LEVELS = 200
EMPTY, ROW_NUMBER, IDENTIFIER, TIMESTAMP = "empty", "row number", "identifier", "timestamp"
FREE_TEXT, SIDE_NOTES, MANY_LEVELS = (
    "free text",
    "notes beside the table",
    f"more than {MAX_LEVELS} categories",
)
FORMULAS, PARTITION = "formulas with no saved values", "marks training and test rows"

# Each pattern is for a column's name as lower-case words with spaces between.
ID_NAME = re.compile(r"#|(.* )?(id|uu?id|guid|identifier|rowid)|(id|uu?id|guid) .*")
SUBJECT_NAME = re.compile(
    r"(u?subj(ect)?|patient|participant|person|individual|respondent|volunteer|speaker|writer|user"
    r"|customer|client|student|donor|animal|mouse|(p|pt|pat|sub)(?= ?id))"
    r"( ?(id|no|nr|nbr|num|number|code|name|key|#))?"
)
_COUNTER_NAME = re.compile(
    r"(.* )?(no|nr|nbr|num|number|code|key|#|phone|mrn)|obs|case|record|serial|sno|sample"
)
_ROW_NAME = re.compile(r"index|idx|row ?(names?)?|unnamed 0( \d)?")
_DATE_NAME = re.compile(r"\b(date|datetime|dob|datum|timestamp)\b")
_TIME_NAME = re.compile(r"\b(time|ts|epoch|created|updated)\b")
_TEXT_NAME = re.compile(
    r"\b(text|review|message|sentence|tweet|title|headline|description|comment|question)s?$"
)
_PARTITION = re.compile(r"(is )?(train(ing)?|test(ing)?|val(id(ation)?)?|dev|holdout)( set)?")


@dataclass(frozen=True, eq=False)
class Role:
    """How a column is read if it is used, and why it is left out unless the user keeps it.

    A column of numbers has its `rule` and `values`, unless one of its cells cannot be read.
    """

    kind: Literal["number", "category", "text"]
    unfit: str | None = None
    rule: NumberRule | None = None
    values: np.ndarray | None = None


def plain_name(column: Column) -> str:
    return "" if column.unnamed else " ".join(name_parts(column.name))


def role_of(table: RawTable, position: int) -> Role:
    column = table[position]
    if column.kind == "formula":
        return Role("number", FORMULAS)
    if column.words is not None and (role := _role_of_words(column, column.words)):
        return role
    try:
        rule, values = learn_numbers(table, column)
    except InputError:  # Raised again if the column is used.
        filled = np.array([bool(word) for word in column.as_words()[0]])[column.as_words()[1]].mean()
        return Role("number", SIDE_NOTES if table.named and column.unnamed and filled < 0.5 else None)
    return Role("number", _unfit_numbers(table, position, values), rule, values)


def _role_of_words(column: Column, words: tuple[str, ...]) -> Role | None:
    """Return None for words that are numbers."""
    declared, name = column.kind == "category", plain_name(column)
    totals = np.bincount(column.values, minlength=len(words)).tolist()
    counts = {w: n for w, n in zip(words, totals, strict=True) if w and (declared or w.lower() not in GAPS)}
    if not counts:
        return Role("category", EMPTY if len(words) < 3 else None)
    sample = list(counts)[:: 1 + len(counts) // 1000]
    filled, distinct = sum(counts.values()), len(counts)
    if not declared:
        dates = [word for word in sample if is_date(word)]
        # 3:20 is a duration, and so a number, unless a clock could show it and the name says that one did.
        is_clock = name in ("time", "timestamp") and all(re.match(r"([01]\d|2[0-3]):", w) for w in dates)
        if column.kind == "date" or sum(is_clock or not is_number(w) for w in dates) > 0.7 * len(sample):
            return Role("category", TIMESTAMP)
        texts = [] if common_unit(sample) else [word for word in sample if not is_number(word)]
        share = sum(counts[word] for word in texts) / sum(counts[word] for word in sample)
        if texts and distinct > 4 and (ID_NAME.fullmatch(name) or _are_codes(sample, texts, share)):
            return Role("category", IDENTIFIER)
        # Among a few values, words that are too common to be slips make grades: 2, 3, 4, 5more.
        are_grades = distinct <= 12 and min((counts[w] for w in texts), default=0) >= max(3, 0.02 * filled)
        are_codes = column.kind == "text" and distinct <= 50 and not texts and lookalikes(sample)
        if column.kind == "number" or not (share >= 0.5 or are_grades or are_codes):
            return None

    is_unique = (filled >= 5 and distinct >= 0.9 * filled) or distinct > max(20, filled / 2)
    lengths = np.mean([word.count(" ") + 1 for word in sample])
    is_varied = is_unique or (not declared and distinct > (20 if lengths >= 7 else MAX_LEVELS))
    if is_varied and 2 * filled >= len(column.values) and _are_sentences(sample, name):
        return Role("text")
    if is_unique or re.fullmatch("(note|comment|remark)s?", name):
        return Role("text", FREE_TEXT) if lengths >= 3 or not is_unique else Role("category", IDENTIFIER)
    if column.unnamed and filled < min(5, len(column.values) / 4):
        return Role("category", SIDE_NOTES)
    if (
        distinct > 1
        and all(_PARTITION.fullmatch(word.lower()) for word in sample)
        and "train" in str(sample).lower()
    ):
        return Role("category", PARTITION)
    return Role(
        "category",
        PARTITION
        if _is_partition(name)
        else MANY_LEVELS
        if distinct > MAX_LEVELS * (1 + 4 * declared)
        else None,
    )


def _is_partition(name: str) -> bool:
    return re.fullmatch(r"is ?(train(ing)?|test)|train|k? ?fold", name) is not None


def _are_codes(sample: list[str], texts: list[str], share: float) -> bool:
    """Tell whether whole numbers are mixed with many different codes, as tickets are: 113803, PC 17599."""
    codes = sum(re.fullmatch(r"[A-Z#].*\d", word) is not None for word in texts)
    are_common = (codes > 3 and share > 0.1) or all(word[0] == "#" for word in texts)
    return (
        are_common
        and codes > 0.8 * len(texts)
        and sum(map(str.isdigit, sample)) == len(sample) - len(texts) > len(texts)
    )


def _are_sentences(sample: list[str], name: str) -> bool:
    """Tell prose from names and addresses, which are short and have capitals."""
    words = re.findall(r"(?<!\S)[^\W\d_]+", " ".join(text[:500] for text in sample))
    length, small = len(words) / len(sample), sum(not word[0].isupper() for word in words)
    if re.search(r"(name|address|author|street)s?$", name):
        return False
    return length >= (1.5 if _TEXT_NAME.search(name) else 3 if small > 0.4 * len(words) else 7)


def _unfit_numbers(table: RawTable, position: int, values: np.ndarray) -> str | None:
    """Say why a column of numbers is no measurement. Sorting the rows by one never makes it unfit."""
    column, gaps = table[position], np.isnan(values)
    name, present = plain_name(column), values[~gaps] if gaps.any() else values
    if not (rows := len(present)):
        return EMPTY
    if table.named and column.unnamed and rows < len(values) / 2:
        return SIDE_NOTES
    if _are_times(present, name):
        return TIMESTAMP
    if (present[:20] % 1).any() or (present % 1).any():
        return None
    span = float(np.ptp(present)) + 1
    if span <= 20 and _is_partition(name):
        return PARTITION
    if span > 4 and ID_NAME.fullmatch(name):
        return IDENTIFIER
    if name.startswith("unnamed 0") or (
        3 * span >= rows >= 20 and _ROW_NAME.fullmatch(name) and np.mean(np.isin(present + 1, present)) > 0.9
    ):
        return ROW_NUMBER
    if rows >= 100 and np.count_nonzero(np.diff(present) != 1) < min(5, rows / 60):
        return ROW_NUMBER  # It starts again where two files were joined.
    if span < 0.9 * rows or rows < 4:
        return None
    distinct, is_free = np.unique(present), column.kind != "number"
    leads, is_unique = position == 0 and is_free, len(distinct) == rows >= 0.9 * len(values)
    if is_unique:
        counts_rows = np.unique(present - np.flatnonzero(~gaps)).tolist() in ([0], [1])
        if (counts_rows and rows >= 10) or (leads and column.unnamed and (counts_rows or table.named)):
            return ROW_NUMBER
        if (
            is_free
            and rows >= 20
            and 36526 <= distinct[0] < distinct[-1] <= 51135
            and set(np.diff(distinct)) in [{n} for n in range(1, 8)]
        ):
            return (
                TIMESTAMP  # Evenly spaced dates that have lost their format, and count days as a sheet does.
            )
        # Measurements this crowded would repeat: about rows^2 / (2 span) pairs of them.
        if rows**2 / (2 * span) > 10 and (is_free or span == rows):
            return ROW_NUMBER if span == rows else IDENTIFIER
        is_long = is_free and rows >= 20 and distinct[0] >= 1e8 and distinct[-1] < 1.5 * distinct[0]
        if is_long or re.search("(num|nbr|number)$", name) or (leads and name.endswith("id")):
            return IDENTIFIER
    is_named = any(each.fullmatch(name) for each in (_COUNTER_NAME, _ROW_NAME, SUBJECT_NAME))
    is_serial = leads and not table.named and rows >= 20 and distinct[0] >= 1000
    return IDENTIFIER if len(distinct) >= 0.9 * rows and (is_named or is_serial) else None


def _are_times(values: np.ndarray, name: str) -> bool:
    """Tell whether a name and its values suit seconds or finer since 1970, 20240131, or a count of days."""
    if not (is_dated := _DATE_NAME.search(name)) and not _TIME_NAME.search(name):
        return False
    ranges = [(3e8 * 1000**power, 4e9 * 1000**power) for power in range(4)] + [(19000101, 21001231)]
    ranges += [(3000, 75000)] if is_dated else []
    return "timestamp" in name or any(low <= values.min() and values.max() <= high for low, high in ranges)
