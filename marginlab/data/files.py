"""From a path to a Table: unpack the file, and tell its format by its content."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import charset_normalizer

from marginlab.data import limits
from marginlab.data.arff import is_arff, read_arff
from marginlab.data.cells import clean, quote
from marginlab.data.delimited import read_delimited
from marginlab.data.frames import frame_table
from marginlab.data.libsvm import is_libsvm, read_libsvm
from marginlab.data.lines import Lines
from marginlab.data.table import Table, listed
from marginlab.data.workbook import read_workbook
from marginlab.errors import InputError, suggest

PACKED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "an image",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"MATLAB \d|\x89HDF": "a MATLAB or HDF5 file",
    rb"RD[XA][23]\n|X\n\0\0": "an R data file",
    rb"\$FL[23]|<stata_dta>": "an SPSS or Stata file",
    rb"SQLite format|ARROW1": "a database or Feather file",
    rb"\{\\rtf": "a rich text document",
    rb"(?i)\s*<(?:!doctype|html|\?xml|table)": "a web page or XML",
    rb'\s*(?:\{\s*"|\[\s*[\[{])': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer, without its data",
}


def read_file(path: Path, sheet: str | int | None = None) -> Table:
    name, data = path.name, _unpack(path.name, _read_bytes(path))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return replace(read_workbook(name, data, sheet), path=path)
    if sheet is not None:
        raise InputError(f"--sheet: {name} is not a workbook, so it has no sheets. Leave the option out.")
    if data.startswith(b"PAR1") and b"\0" in data[:1024]:
        return replace(_read_parquet(name, data), path=path)
    lines = _lines(name, data)
    del data
    reader = read_arff if is_arff(lines) else read_libsvm if is_libsvm(lines) else read_delimited
    return replace(reader(name, lines), path=path)


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            files = sorted(entry.name for entry in path.iterdir() if entry.is_file())
            raise InputError(
                f"{path} is a folder. Name a file in it{': ' + listed(files, 4) if files else ''}."
            )
        if not path.exists():
            near = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
            raise InputError(f"There is no file {path}.{suggest(path.name, near) or ' Check the path.'}")
        limits.check_bytes(path.name, path.stat().st_size)
        if path.is_file():
            return path.read_bytes()
        with path.open("rb") as pipe:
            data = pipe.read(limits.MAX_BYTES + 1)
        limits.check_bytes(path.name, len(data))
        return data
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from None


def _unpack(name: str, data: bytes) -> bytes:
    try:
        for magic, opener in PACKED.items():
            if data.startswith(magic):
                with opener(io.BytesIO(data)) as stream:
                    limits.check_bytes(name, stream.seek(limits.MAX_BYTES + 1))  # Measures, keeping nothing.
                    stream.seek(0)
                    data = stream.read()
                break
        return _unzip(name, data) if data.startswith(b"PK\x03\x04") else data
    except InputError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise InputError(f"{name} is damaged, cut short or locked. Download or save it again.") from None


def _unzip(name: str, data: bytes) -> bytes:
    """The one file in an archive. A workbook is an archive too, and stays whole."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(name, sum(member.file_size for member in archive.infolist()))
        members = [part for part in archive.namelist() if not re.search(r"/$|^__MACOSX|\.DS_Store$", part)]
        if WORKBOOK_PARTS & set(members):
            return data
        if len(members) != 1:
            raise InputError(
                f"{name} is an archive of {listed([clean(member) for member in members], 4)}. "
                "Unpack it and name one table."
            )
        return archive.read(members[0])


def _lines(name: str, data: bytes) -> Lines:
    for pattern, what in OTHER_FORMATS.items():
        if re.match(pattern, data[:200]):
            raise InputError(f"{name} is {what}, which marginlab does not read. Give it the table as CSV.")
    # A table is not prose, so rank by ENCODINGS: by its own score the library misreads a minus sign.
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=100)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or (text := str(match))[:4096].count("\0") > len(text[:4096]) / 3:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Save or export it again.")
    return Lines.of(text.removeprefix("\ufeff"))


def _read_parquet(name: str, data: bytes) -> Table:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{name} is Parquet, which needs pyarrow. Install it with: pip install pyarrow"
        ) from None
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check_shape(name, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read(use_threads=False).to_pandas(use_threads=False)
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{name} is a damaged Parquet file ({quote(clean(str(error)))}). Save it again."
        ) from None
    return frame_table(name, frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True))
