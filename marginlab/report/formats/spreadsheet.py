"""CSV and workbooks in which no cell is run as a formula."""

import io
import re
from typing import TYPE_CHECKING, Any

from marginlab.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*(?![+-]+\Z)[=+\-@]|[\t\r]")  # Signs alone, as grades are, compute nothing.
_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384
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


def to_workbook(frame: "pd.DataFrame") -> bytes:
    """Write an xlsx file, in which text is stored as text."""
    if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
        raise InputError(
            f"A workbook cannot hold {len(frame):,} rows of {frame.shape[1]:,} columns. Save as .csv."
        )
    content, options = io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False}
    frame.to_excel(
        content, index=False, engine="xlsxwriter", engine_kwargs={"options": options}, freeze_panes=(1, 0)
    )
    return content.getvalue()
