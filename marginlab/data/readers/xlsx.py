"""What calamine does not tell of an xlsx sheet: its extent, its hidden parts and its unsaved formulas."""

import io
import re
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np

from marginlab.data import limits
from marginlab.data.table import Column
from marginlab.errors import InputError
from marginlab.words import counted, quoted

_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def sheet_parts(data: bytes) -> dict[str, str]:
    """Find each sheet's file in the archive, by its title. Another kind of workbook has none."""
    archive = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        return {}
    book = ElementTree.parse(archive.open("xl/workbook.xml"))
    links = ElementTree.parse(archive.open("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): "xl/" + link.get("Target", "").split("xl/")[-1] for link in links.getroot()}
    sheets = [sheet.attrib for sheet in book.iterfind(".//{*}sheet")]
    return {s["name"]: parts[s[key]] for s in sheets for key in s if key.endswith("}id") and s[key] in parts}


def check_extent(name: str, data: bytes, part: str) -> None:
    """Refuse a sheet with a value in a far corner, as calamine would allocate the whole rectangle."""

    def fits(corners: list[tuple[bytes, bytes]]) -> bool:
        width = max(map(_position, {letters for letters, _ in corners}), default=0) + 1
        return width * max((int(row) for _, row in corners), default=0) <= limits.MAX_SHEET_CELLS

    archive = ZipFile(io.BytesIO(data))
    declared = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', archive.open(part).read(4096))
    # Formatting alone can stretch the declared range, so then look at the cells that hold something.
    if not (declared and fits(declared)) and not fits(_FILLED.findall(archive.read(part))):
        raise InputError(
            f"{name} has a sheet that spans more than the limit of {limits.MAX_SHEET_CELLS:,} "
            "cells. Clear any values far from the table, or export it as CSV."
        )


def unseen(
    data: bytes, part: str, columns: dict[int, Column], lines: np.ndarray
) -> tuple[dict[int, Column], tuple[str, ...]]:
    """Mark the columns of formulas that were never calculated, and make a note of what is hidden."""
    xml = ZipFile(io.BytesIO(data)).read(part)
    # Programs that write formulas without calculating them save no value, or a zero.
    found = re.findall(rb'<c r="([A-Z]+)\d+"[^>/]*><f', xml) if b"<f" in xml else []
    unsaved = {
        at: replace(columns[at], kind="formula")
        for at, count in Counter(map(_position, found)).items()
        if at in columns and 2 * count > len(lines) and columns[at].as_words()[0] in (("",), ("0",))
    }
    tags = re.findall(rb'<(row|col) ([^>]*hidden="(?:1|true)"[^>]*)', xml) if b"hidden" in xml else []
    spans = [(tag, [*map(int, re.findall(rb'\b(?:r|min|max)="(\d+)', text))] or [0]) for tag, text in tags]
    rows = int(np.isin(lines, [span[0] for tag, span in spans if tag == b"row"]).sum())
    hidden = [range(min(span) - 1, max(span)) for tag, span in spans if tag == b"col"]
    names = [column.name for at, column in columns.items() if any(at in span for span in hidden)]
    notes = [f"Read {counted(rows, 'hidden row')} with the rest. Delete any not wanted."] if rows else []
    if names:
        notes.append(f"Read the hidden column {quoted(names)} with the rest; --drop leaves one out.")
    return columns | unsaved, tuple(notes)


def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
