"""How large an input may be. Each check comes before the memory that it guards is asked for."""

from marginlab.errors import InputError

MAX_BYTES = 2 * 1024**3
MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 5_000_000
MAX_VALUES = 250_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_CLASSES = 1_000
WIDE = 1_000  # Sparse data with more columns is not made dense for the sake of a few.


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_BYTES / 1024**3:g} GiB. Save a sample of its rows."
        )


def check_shape(name: str, rows: int, columns: int, stored: int | None = None) -> None:
    """Refuse a table that is too large. Of a sparse one, only the `stored` values count."""
    if columns > (most := MAX_COLUMNS if stored is None else MAX_SPARSE_COLUMNS):
        raise InputError(f"{name} has {columns:,} columns, and the limit is {most:,}. Use fewer features.")
    if (values := rows * columns if stored is None else stored) > MAX_VALUES:
        raise InputError(f"{name} has {values:,} values, and the limit is {MAX_VALUES:,}. Use fewer rows.")
