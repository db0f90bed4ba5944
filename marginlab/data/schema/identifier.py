"""Finding the column by which a user tells rows apart."""

from collections.abc import Collection

import numpy as np

from marginlab.data.schema import names
from marginlab.data.table import RawTable


def find_identifier(table: RawTable, taken: Collection[str]) -> int | None:
    """Take a spare column that is named as an identifier, or else the first whose values all differ."""
    used = {name.casefold() for name in taken}
    spare = [at for at in table.columns if table.named and table.names[at].casefold() not in used]
    whole = [at for at in spare if table[at].words is not None or not (table[at].values % 1 > 0).any()]
    distinct = [at for at in whole if len(np.unique(table[at].values)) == len(table.lines)]
    named = [at for at in whole if names.ID(table[at].plain_name)]
    return next(iter([at for at in distinct if at in named] + named[:1] + distinct), None)


def identifier_of(table: RawTable, position: int | None) -> tuple[str, np.ndarray] | None:
    """Give a column's name, and each row's cell as text."""
    if position is None:
        return None
    words, codes = table[position].as_words()
    return table.names[position], np.array(words, dtype=object)[codes]
