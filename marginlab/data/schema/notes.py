"""What a user should know about the columns of a Dataset that has been read."""

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.data.schema.roles import DROPPED
from marginlab.words import counted, listed, quote, quoted


def column_notes(data: Dataset) -> list[str]:
    """Name the columns that were left out, read as text, or have missing values."""
    unfit = [name for name, why in data.ignored.items() if why != DROPPED and name != data.group_name]
    shown = listed(f"{quote(name)} ({data.ignored[name]})" for name in unfit)
    notes = [f"Left out {shown}; --keep COLUMN uses one."] if unfit else []
    if texts := [feature.name for feature in data.features if feature.is_text]:
        notes.append(f"Read {quoted(texts, 3)} as text, whose words are the features; --drop leaves it out.")
    if data.schema.sparse:
        return notes
    gaps, least = np.isnan(data.X).sum(axis=0), np.fmin.reduce(data.X, axis=0)
    if names := [data.features[at].name for at in np.flatnonzero(gaps)]:
        where = quoted(names) if len(names) <= 3 else counted(len(names), "column")
        count = counted(int(gaps.sum()), "missing value")
        notes.append(f"{count} in {where}, filled in from each fold's training rows.")
    # Surveys write -999 for no answer. It may also be a measurement, so it is read as it stands.
    lowest = {at: data.X[:, at] / least[at] for at in np.flatnonzero(np.isin(least, (-99, -999, -9999)))}
    if coded := [at for at, shares in lowest.items() if not ((shares > 0.5) & (shares < 1)).any()]:
        where = f"{least[coded[0]]:g} in {quoted([data.features[at].name for at in coded], 3)}"
        notes.append(f"{where} was read as a number. If it means missing, empty those cells.")
    return notes
