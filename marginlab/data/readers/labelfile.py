"""Joining a table of features to labels that are in a file of their own."""

from dataclasses import replace

import numpy as np

from marginlab.data.cells import LABEL_NAMES
from marginlab.data.readers.frames import with_labels
from marginlab.data.table import RawTable
from marginlab.errors import InputError
from marginlab.words import quote, quoted


def join_labels(table: RawTable, labels: RawTable) -> RawTable:
    """Pair rows by a column of identifiers that both have, or else in order."""
    shared = [at for at in labels.columns if labels.names[at] in table.names and labels.named and table.named]
    # A first column with no name is a saved index.
    rest = [each for at, each in labels.columns.items() if at not in shared and (at or not each.unnamed)]
    rest = [each for each in rest if each.words != ("",)]
    rest = [c for c in rest if c.name.lower() in LABEL_NAMES] or rest or [labels[len(labels.names) - 1]]
    if len(rest) > 1:
        names = quoted([each.name for each in rest])
        raise InputError(f"--target: {labels.name} has several columns of labels: {names}. Call one 'label'.")
    column, count = rest[0], len(table.lines)
    if shared and len(labels.names) > 1:
        (keys, codes), own = labels[shared[0]].as_words(), table[table.names.index(labels.names[shared[0]])]
        rows = {keys[code]: row for row, code in enumerate(codes.tolist())}
        words, places = own.as_words()
        if len(rows) < len(codes) and not (words == keys and np.array_equal(places, codes)):
            raise InputError(f"--target: {quote(own.name)} repeats in {labels.name}. Give each one label.")
        found = np.array([rows.get(word, -1) for word in words])[places]
        if found.min() < 0:
            raise InputError(f"{table.place(int(found.argmin()), own)}: {labels.name} has no label for it.")
        column = column if len(rows) < len(codes) else column.take(found)
    elif len(labels.lines) == count + 1 and not labels.named:  # Only the count shows that a header is there.
        title = column.take(slice(1)).as_words()[0][0]
        column = replace(column.take(slice(1, None)), name=title, unnamed=not title[:1].isalpha())
    elif len(labels.lines) != count:
        raise InputError(f"{table.name} has {count:,} rows but {labels.name} has {len(labels.lines):,}.")
    joined = with_labels(table, replace(column, name="label", unnamed=False) if column.unnamed else column)
    return replace(joined, paths=table.paths + labels.paths, notes=table.notes + labels.notes)
