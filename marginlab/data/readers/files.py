"""From a path to a RawTable: unpack the file, and tell its format by its content."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from marginlab.data import limits
from marginlab.data.cells import clean
from marginlab.data.readers import arff, foreign, libsvm
from marginlab.data.readers.delimited import read_delimited
from marginlab.data.readers.sentences import are_sentences, read_sentences
from marginlab.data.readers.text import decode, encoding_note
from marginlab.data.readers.workbook import read_workbook
from marginlab.data.table import RawTable
from marginlab.errors import InputError, suggest
from marginlab.words import quoted

PACKED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def read_file(
    path: Path,
    sheet: str | int | None,
    encoding: str | None,
    expected: Collection[str] | None = None,
    labels: Collection[str] = (),
) -> RawTable:
    """Read a file of any format.

    Args:
        expected: As for `find_table`.
        labels: The classes of a model whose one feature is text. Lines without them are whole sentences.
    """
    name = path.name
    data, is_workbook = _unpack(name, _read_bytes(path))
    if is_workbook:
        return replace(read_workbook(name, data, sheet, expected), paths=(path,))
    if sheet is not None:
        raise InputError(f"--sheet: {name} is not a workbook, so it has no sheets. Leave the option out.")
    if table := foreign.read_binary(name, data):
        return replace(table, paths=(path,))
    text, used = decode(name, data, encoding)
    del data  # Here and below, a large file is held at most twice.
    lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
    del text
    if not any(map(str.strip, lines)):
        raise InputError(f"{name} is empty. Save or export it again.")
    if foreign.is_json(lines):
        table = foreign.read_json(name, lines)
    elif arff.is_arff(lines):
        table = arff.read_arff(name, lines)
    elif labels and are_sentences(lines, expected or (), labels):
        table = read_sentences(name, lines)
    elif libsvm.is_libsvm(lines):
        table = libsvm.read_libsvm(name, lines, needs_labels=expected is None)
    else:
        table = read_delimited(name, lines, expected)
    return replace(table, paths=(path,), notes=(*encoding_note(name, used), *table.notes))


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            files = sorted(entry.name for entry in path.iterdir() if entry.is_file())
            raise InputError(f"{path} is a folder. Name a file in it: {quoted(files, 4) or 'it has none'}.")
        if not path.exists():
            near = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
            raise InputError(f"There is no file {path}.{suggest(path.name, near) or ' Check the path.'}")
        limits.check_bytes(path.name, size := path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(size if path.is_file() else limits.MAX_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    limits.check_bytes(path.name, len(data))
    return data


def _unpack(name: str, data: bytes) -> tuple[bytes, bool]:
    """Return the content, and whether it is a workbook. That and NumPy's npz are zips which stay whole."""
    try:
        for opener in [opener for magic, opener in PACKED.items() if data.startswith(magic)]:
            with opener(io.BytesIO(data)) as stream:
                limits.check_bytes(name, stream.seek(limits.MAX_BYTES + 1))  # Measures, keeping nothing.
                stream.seek(0)
                data = stream.read()
        if not data.startswith(b"PK\x03\x04"):
            return data, data.startswith(b"\xd0\xcf\x11\xe0")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_bytes(name, sum(member.file_size for member in archive.infolist()))
            parts = [part for part in archive.namelist() if not re.search(r"/$|^__MACOSX|\.DS_Store$", part)]
            if WORKBOOK_PARTS & set(parts) or all(part.endswith(".npy") for part in parts):
                return data, bool(WORKBOOK_PARTS & set(parts))
            if len(parts) > 1:
                shown = quoted([clean(part) for part in parts], 4)
                raise InputError(f"{name} is an archive of {shown}. Unpack it and name one table.")
            data = archive.read(parts[0])
        return data, data.startswith(b"\xd0\xcf\x11\xe0") or parts[0].endswith((".xlsx", ".xlsb", ".ods"))
    except InputError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise InputError(f"{name} is damaged, cut short or locked. Download or save it again.") from None
