"""Workbooks: xlsx, xlsb, xls and ods, through calamine."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from marginlab.data import limits
from marginlab.data.cells import clean, quote
from marginlab.data.frames import cell_text, column_of
from marginlab.data.layout import find_table, tidy
from marginlab.data.table import Column, Table, listed, with_names
from marginlab.errors import InputError, suggest

Grid = list[list[Any]]


def read_workbook(name: str, data: bytes, sheet: str | int | None) -> Table:
    grids = _sheets(name, data, sheet)
    sizes = {title: sum(len(row) - row.count("") for row in grid) for title, grid in grids.items()}
    if not any(sizes.values()):
        raise InputError(f"{name} has no values in {listed(list(grids))}. Save it again, or use --sheet.")
    # Notes and code books are small beside the data.
    title = next(title for title, size in sizes.items() if 2 * size >= max(sizes.values()))
    others = [other for other, size in sizes.items() if other != title and size > max(20, sizes[title] / 20)]
    notes = (f"Read sheet {quote(title)}; --sheet picks another: {listed(others)}.",) if others else ()

    numbers = [at for at, row in enumerate(grids[title], 1) if any(str(cell).strip() for cell in row)]
    rows = [grids[title][at - 1] for at in numbers]
    layout = find_table(name, rows, lambda row: [clean(cell_text(cell)) for cell in row], numbers, "row")
    cells = np.array([rows[index] for index in layout.body], dtype=object)
    cells[cells == ""] = None
    columns: list[Column] = []
    for heading, values in zip(layout.names or [""] * cells.shape[1], cells.T, strict=True):
        column = column_of(heading, pd.Series(values).infer_objects())
        if not any(isinstance(value, float) and not value.is_integer() for value in values):
            column = replace(column, decimal=layout.decimal)
        if columns or heading or column.words != ("",):
            columns.append(column)
    lines = np.array(numbers)[layout.body]
    return tidy(
        Table(name, with_names(columns), lines, "row", bool(layout.names), notes=notes + layout.notes)
    )


def _sheets(name: str, data: bytes, wanted: str | int | None) -> dict[str, Grid]:
    """The cells of the sheet that was asked for, or else of every visible one."""
    try:
        _check_extent(name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        else:
            titles = [_find_sheet(name, [sheet.name for sheet in sheets], str(wanted))]
        merges = b"opendocument" not in data[:200]  # calamine cannot tell the merged cells of an ods file.
        return {
            title: _cells(book.get_sheet_by_name(title, load_merged_cells=merges), merges) for title in titles
        }
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in calamine is not an Exception.
        raise InputError(
            f"{name} is a damaged or password-protected workbook ({quote(clean(str(error)))}). "
            "Open it and save it again, or export it as CSV."
        ) from None


def _find_sheet(name: str, titles: list[str], wanted: str) -> str:
    for title in titles:
        if title.casefold() == wanted.casefold():
            return title
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    hint = suggest(wanted, titles) or f" It has {listed(titles)}."
    raise InputError(f"--sheet: {name} has no sheet {quote(wanted)}.{hint}")


def _cells(sheet: Any, merges: bool) -> Grid:
    """A value merged down several rows belongs to each of them, though only the first stores it."""
    grid = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        if left == right and top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    return grid


def _check_extent(name: str, data: bytes) -> None:
    """One stray value in a far corner would have calamine allocate the whole rectangle."""
    if not data.startswith(b"PK"):
        return

    def area(corners: list[tuple[bytes, bytes]]) -> int:
        letters = max(
            (column for column, _ in corners), key=lambda column: (len(column), column), default=b""
        )
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        return width * max((int(row) for _, row in corners), default=0)

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for part in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(part) as stream:
                declared = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if declared and area(declared) <= limits.MAX_SHEET_CELLS:
                continue
            # Formatting alone can stretch the declared range, so look at the cells that hold something.
            if area(re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', archive.read(part))) > limits.MAX_SHEET_CELLS:
                raise InputError(
                    f"{name} has a sheet that spans more than the limit of {limits.MAX_SHEET_CELLS:,} "
                    "cells. Clear any values far from the table, or export it as CSV."
                )
