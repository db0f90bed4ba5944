"""Other programs' formats. Each is read by a library call that runs no code from the file, or is named."""

import io
import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from marginlab.data import limits
from marginlab.data.cells import LABEL_NAMES, is_number
from marginlab.data.readers.frames import pair_table, rows_table
from marginlab.data.table import RawTable
from marginlab.errors import InputError, describe
from marginlab.words import quoted

REFUSED = {
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "an image",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"MATLAB 7\.3|\x89HDF": "HDF5 or MATLAB 7.3 (MATLAB's save -v7 is read)",
    rb"RD[XA][23]\n|X\n\0\0": "an R data file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*": "a SAS file",
    rb"SQLite format": "an SQLite database",
    rb"(?:ARROW1|FEA1).*\0": "a Feather file",
    rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar": "a 7z, RAR, Zstandard or tar archive",
    rb"\{\\rtf": "a rich text document",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|\?xml|table)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, without its data",
}


def read_binary(name: str, data: bytes) -> RawTable | None:
    """Read a binary format, or return None for what may be text."""
    for pattern, what in REFUSED.items():
        if re.match(pattern, data[:300], re.S):
            raise InputError(f"{name} is {what}, which marginlab does not read. Give it the table as CSV.")
    for pattern, what, read in _BINARY:
        if re.match(pattern, data[:1024], re.S):
            try:
                return read(name, data)
            except InputError:
                raise
            except ImportError:
                extra = f"pip install 'marginlab[{what.lower()}]'"
                raise InputError(f"{name} is {what}, which needs an extra. Install it: {extra}") from None
            except Exception as error:  # Each library has errors of its own.
                cause = describe(error).rstrip(".")
                raise InputError(f"Cannot read {name} as {what} ({cause}). Save it as CSV.") from None
    return None


def _parquet(name: str, data: bytes) -> RawTable:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
    limits.check_shape(name, file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read(use_threads=False).to_pandas(use_threads=False)
    return rows_table(name, frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True))


def _spss(file: io.BytesIO, convert_categoricals: bool) -> pd.DataFrame:
    import pyreadstat

    return pyreadstat.read_sav(file, apply_value_formats=convert_categoricals)[0]


def _with_value_labels(read: Callable[..., pd.DataFrame], name: str, data: bytes) -> RawTable:
    """Keep both readings of a column with value labels. The labels lead, unless they name just a few."""
    frame, coded = (read(io.BytesIO(data), convert_categoricals=labels) for labels in (True, False))
    labelled, table = rows_table(name, frame), rows_table(name, coded)
    columns = dict(table.columns)
    for at in np.flatnonzero(frame.dtypes == "category").tolist():
        words, codes = labelled[at], table[at]
        unlabelled = sum(map(is_number, words.words or ()))
        is_scale = unlabelled > max(1, len(words.words or ()) / 3)
        columns[at] = replace(codes, other=words) if is_scale else replace(words, other=codes)
    return replace(table, columns=columns)


def _matlab(name: str, data: bytes) -> RawTable:
    from scipy.io import loadmat

    found = loadmat(io.BytesIO(data), simplify_cells=True)
    structs = [value for value in found.values() if isinstance(value, dict)]
    if len(structs) == 1 and len(found) == 4:
        return _arrays_table(name, structs[0])
    plain = loadmat(io.BytesIO(data))  # Simplifying turns one row into a vector.
    return _arrays_table(name, found | {k: v for k, v in plain.items() if np.asarray(v).dtype.kind in "fiu"})


def _numpy(name: str, data: bytes) -> RawTable:
    found = np.load(io.BytesIO(data), allow_pickle=False)
    arrays = {"array": found} if isinstance(found, np.ndarray) else dict(found)
    if {"format", "shape", "data"} <= arrays.keys():
        from scipy.sparse import load_npz

        return rows_table(name, load_npz(io.BytesIO(data)))
    return _arrays_table(name, arrays)


def _arrays_table(name: str, arrays: dict[str, Any]) -> RawTable:
    """Take the largest array as the rows, and a vector as long as one of its sides as their labels."""
    sizes = {key: np.prod(each.shape) for key, each in arrays.items() if getattr(each, "shape", ())}
    if not sizes:
        raise InputError(f"{name} holds no array. Save a matrix X and a vector y in it.")
    main = max(sizes, key=lambda key: (key.lower() == "x", "train" in key.lower(), sizes[key]))
    X = arrays[main]
    X = pd.DataFrame(X) if X.dtype.names else X if X.ndim == 2 else X.reshape(X.shape[0], -1)
    vectors = [key for key in sizes if key != main and max(arrays[key].shape) == sizes[key] in X.shape]
    vectors = [key for key in vectors if sizes[key] == X.shape[0]] or vectors
    vectors = [key for key in vectors if key.lower().startswith(LABEL_NAMES)] or vectors
    vectors = [key for key in vectors if "train" in key.lower()] or vectors
    if len(vectors) > 1:
        raise InputError(f"{name} has several arrays of labels: {quoted(vectors)}. Call one of them y.")
    if vectors:
        labels = pd.Series(arrays[vectors[0]].ravel().tolist(), name=vectors[0])
        table = pair_table(name, X if X.shape[0] == len(labels) else X.T, labels)
    else:
        table = rows_table(name, X)
    unused = [key for key in sizes if key not in (main, *vectors)]
    note = f"Read {quoted([main, *vectors])}, and not {quoted(unused)}."
    return replace(table, notes=(note,) if unused else ())


_BINARY: list[tuple[bytes, str, Callable[[str, bytes], RawTable]]] = [
    (rb"PAR1.*\0", "Parquet", _parquet),
    (rb"MATLAB 5\.0 MAT|[\0-\x34]\0{3}...\0...\0\0{4}[\2-\x40]\0{3}[A-Za-z]", "MATLAB", _matlab),
    (rb"\x93NUMPY|PK\x03\x04", "NumPy", _numpy),
    (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", "Stata", partial(_with_value_labels, pd.read_stata)),
    (rb"\$FL[23]", "SPSS", partial(_with_value_labels, _spss)),
]


def is_json(lines: list[str]) -> bool:
    return re.match(r'\s*(?:\{\s*"|\[\s*[\[{])', "".join(line[:80] for line in lines[:5])) is not None


def read_json(name: str, lines: list[str]) -> RawTable:
    """Read a list of records, a record a line, or what pandas' `to_json` writes."""
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip()}
    is_lines = len(filled) > 1 and all(s[0] + s.rstrip()[-1] in ("{}", "[]") for s in filled.values())
    try:
        found = json.loads("[" + ",\n".join(filled.values()) + "]" if is_lines else "\n".join(lines))
        table = rows_table(name, _json_rows(found))
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise InputError(f"{name} is not JSON records ({describe(error)}). Save it again.") from None
    return replace(table, lines=np.array(list(filled)), unit="line") if is_lines else table


def _json_rows(found: Any) -> Any:
    if isinstance(found, list):
        return pd.json_normalize(found) if isinstance(found[0], dict) else found
    if {"columns", "data"} <= found.keys():
        return pd.DataFrame(found["data"], columns=found["columns"])
    values = list(found.values())
    if nested := [each for each in values if isinstance(each, list) and each and isinstance(each[0], dict)]:
        return pd.json_normalize(max(nested, key=len))
    if all(isinstance(each, dict) for each in values):
        # Records by their keys, or columns by their rows' keys. A column's values are of one type.
        frame = pd.DataFrame(found)
        mixed = [sum(each.dtypes == "object") / each.shape[1] for each in (frame, frame.T.infer_objects())]
        are_rows = not all(map(str.isdigit, values[0])) and (mixed[1], len(frame)) < (mixed[0], len(values))
        return pd.json_normalize(values) if are_rows else frame
    are_columns = all(isinstance(each, list | dict) for each in values)
    return pd.DataFrame(found) if are_columns else pd.json_normalize(found)
