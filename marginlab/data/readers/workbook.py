"""Workbooks: xlsx, xlsb, xls and ods, through calamine."""

import io
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import iterparse

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from marginlab.data.cells import clean
from marginlab.data.readers import xlsx
from marginlab.data.readers.frames import cell_text, column_of
from marginlab.data.readers.layout import find_table, tidy
from marginlab.data.table import Column, RawTable
from marginlab.errors import InputError, suggest
from marginlab.words import quote, quoted


def read_workbook(
    name: str, data: bytes, sheet: str | int | None, expected: Collection[str] | None
) -> RawTable:
    try:
        parts = xlsx.sheet_parts(data)
        for part in parts.values():
            xlsx.check_extent(name, data, part)
        grids = _grids(name, data, sheet)
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in calamine is not an Exception.
        raise InputError(
            f"{name} is a damaged or password-protected workbook ({quote(clean(str(error)))}). "
            "Open it and save it again, or export it as CSV."
        ) from None
    sizes = {title: sum(len(row) - row.count("") for row in grid) for title, grid in grids.items()}
    if not any(sizes.values()):
        raise InputError(f"{name} has no values in {quoted(list(grids))}. Save it again, or use --sheet.")
    # Notes and code books are small beside the data.
    title = next(title for title, size in sizes.items() if 2 * size >= max(sizes.values()))
    others = [other for other, size in sizes.items() if other != title and size > max(20, sizes[title] / 20)]
    notes: tuple[str, ...] = ()
    if others:
        notes = (f"Read sheet {quote(title)}; --sheet picks another: {quoted(others)}.",)

    numbers = [at for at, row in enumerate(grids[title], 1) if any(str(cell).strip() for cell in row)]
    rows = [grids[title][at - 1] for at in numbers]
    layout = find_table(name, rows, lambda row: [clean(cell_text(c)) for c in row], numbers, "row", expected)
    cells = np.array([rows[index] for index in layout.body], dtype=object)
    cells[cells == ""] = None
    columns: dict[int, Column] = {}
    for at, heading in enumerate(layout.names or [""] * cells.shape[1]):
        column = column_of(heading, cells[:, at])
        if column.words and not any(isinstance(each, float) and each % 1 for each in cells[:, at]):
            column = replace(column, decimal=layout.decimal)
        if columns or heading or column.words != ("",):
            columns[at] = column
    lines = np.array(numbers)[layout.body]
    if title in parts:
        columns, hidden = xlsx.unseen(data, parts[title], columns, lines)
        notes += hidden
    table = RawTable.of(name, list(columns.values()), lines, unit="row", named=bool(layout.names))
    return tidy(replace(table, notes=notes + layout.notes), expected)


def _grids(name: str, data: bytes, wanted: str | int | None) -> dict[str, list[list[Any]]]:
    """Read the cells of the sheet that was asked for, or else of every visible one."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [s.name for s in sheets if wanted is not None or s.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        keys = {str(at): t for at, t in enumerate(titles, 1)} | {t.casefold(): t for t in titles}
        if (key := str(wanted).casefold()) not in keys:
            hint = suggest(key, titles) or f" It has {quoted(titles)}."
            raise InputError(f"--sheet: {name} has no sheet {quote(str(wanted))}.{hint}")
        titles = [keys[key]]
    is_ods = b"opendocument" in data[:200]  # calamine cannot tell its merged cells.
    grids = {}
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=not is_ods)
        grid = grids[title] = sheet.to_python(skip_empty_area=False)
        merges = _ods_merges(data, title) if is_ods else sheet.merged_cell_ranges or ()
        for (top, left), (bottom, right) in merges:
            if left == right and left < len(grid[0]):
                for row in grid[top + 1 : bottom + 1]:
                    row[left] = grid[top][left]  # Only the first row of a merged cell stores its value.
    return grids


def _ods_merges(data: bytes, title: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Yield the first and last cell of each merged range in one sheet of an ods file."""
    prefix, sheet, row, column = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}", None, 0, 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("content.xml") as content:
        for event, element in iterparse(content, ("start", "end")):
            tag = element.tag.removeprefix(prefix)
            counts = {name.removeprefix(f"{prefix}number-"): value for name, value in element.items()}
            if (event, tag) == ("start", "table"):
                sheet, row = element.get(f"{prefix}name"), 0
            elif (event, tag) == ("end", "table-row"):
                row, column = row + int(counts.get("rows-repeated", 1)), 0
                element.clear()
            elif event == "end" and tag.endswith("table-cell"):
                down, across = (int(counts.get(f"{side}-spanned", 1)) for side in ("rows", "columns"))
                if sheet == title and down > 1:
                    yield (row, column), (row + down - 1, column + across - 1)
                column += int(counts.get("columns-repeated", 1))
