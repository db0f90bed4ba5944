"""Putting rows in time order, from a column of dates or numbers."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from marginlab.data.schema.roles import ROW_NUMBER, TIMESTAMP, Role
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError
from marginlab.words import quote

_SHORT_YEAR = re.compile(r"^(\d\d?[-/. ]\w{1,9}[-/. ])(\d\d)\b(?!:)")


def find_times(table: RawTable, roles: dict[int, Role]) -> tuple[int | None, np.ndarray | None]:
    """Take the timestamp that the rows follow most closely. Dates of birth say nothing of their order."""
    found: dict[int, np.ndarray] = {}
    for at, role in roles.items():
        name = table[at].plain_name
        is_count = role.unfit == ROW_NUMBER and re.fullmatch("t|time( ?step)?|day|week", name)
        if (role.unfit == TIMESTAMP or is_count) and not re.search("birth|born|dob", name) and len(found) < 3:
            times = pd.Series(as_times(table[at], role))
            if times.isna().mean() <= 0.05 and times.nunique() >= 10:
                found[at] = times.ffill().bfill().to_numpy()
    best = max(found, key=lambda at: round(abs(np.sign(np.diff(found[at])).mean()), 1), default=None)
    return best, None if best is None else found[best]


def read_times(table: RawTable, position: int, role: Role) -> np.ndarray:
    """Read the column that the user named. Every row needs a time."""
    times = as_times(column := table[position], role)
    if np.isnan(times).any():
        words, codes = column.as_words()
        row = int(np.isnan(times).argmax())
        raise InputError(
            f"{table.place(row, column)}: {quote(words[codes[row]])} is not a time like the rest. "
            "Give every row a number, or a date such as 2024-01-31."
        )
    if times.min() == times.max():
        raise InputError(f"--time: column {quote(column.name)} has only one value. Choose another.")
    return times


def as_times(column: Column, role: Role) -> np.ndarray:
    """Give a number a row, or NaN. Day or month comes first as reads more dates, then as spans less time."""
    if role.values is not None:
        return role.values
    texts, codes = column.as_words()
    words = [_SHORT_YEAR.sub(lambda m: f"{m[1]}{19 if m[2] > '68' else 20}{m[2]}", word) for word in texts]
    sample = words[:: 1 + len(words) // 300]

    def seconds(dates: list[str], form: str) -> np.ndarray:
        parsed = pd.to_datetime(dates, format=form, errors="coerce", utc=True)
        return (parsed - pd.Timestamp(0, tz="UTC").as_unit("s")).total_seconds().to_numpy()

    def misfit(form: str) -> tuple[int, float]:
        values = pd.Series(seconds(sample, form))
        return values.isna().sum(), values.max() - values.min()

    with warnings.catch_warnings(action="ignore"):  # pandas warns when a date contradicts `dayfirst`.
        guesses = [guess_datetime_format(w, dayfirst=first) for w in sample[:5] for first in (False, True)]
        forms = ["ISO8601", *(each for each in guesses if each and not re.match("%Y.%d", each))]
        form = min(dict.fromkeys(forms), key=misfit)
        is_mixed = misfit(form)[0] >= len(sample) / 2 and len(words) <= 5000  # Each date is parsed apart.
        return seconds(words, "mixed" if is_mixed else form)[codes]
