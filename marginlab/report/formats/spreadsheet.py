"""CSV in which no cell is run as a formula."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def inert(cell: Any) -> Any:
    """Mark a cell as text, by a leading apostrophe, if a spreadsheet would run it. Numbers need none."""
    return (
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    )


def to_csv(frame: "pd.DataFrame") -> bytes:
    """Write CSV, with a byte-order mark only where Excel needs one to read the text as UTF-8."""
    safe = frame.rename(columns=inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(inert)
    text: str = safe.to_csv(index=False)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
