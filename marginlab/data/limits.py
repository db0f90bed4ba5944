"""How large an input may be. Each check comes before the memory that it guards is asked for."""

from marginlab.errors import InputError

MAX_BYTES = 2 * 1024**3
MAX_COLUMNS = 100_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_CLASSES = 1_000


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_BYTES / 1024**3:g} GiB. Save a sample of its rows."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Use fewer features."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows of {columns:,} columns, and the limit is {MAX_CELLS:,} cells, "
            "zeros included. Use fewer rows or columns."
        )
