"""Reading the shipped tables. Their form is known, so nothing is detected and numpy is all it takes."""

import gzip
from importlib import resources

import numpy as np

from marginlab import Dataset, Feature


def read(
    name: str, *, test_rows: int = 0, grouped: bool = False, levels: tuple[str, ...] | None = None
) -> Dataset:
    """Read a table whose last column is the label.

    If it is `grouped`, the first column holds the groups. With `levels`, every feature is a category of them.
    """
    packed = resources.files(__package__).joinpath("data", f"{name}.csv.gz").read_bytes()
    header, *lines = gzip.decompress(packed).decode().splitlines()
    *names, target = header.split(",")
    rows, _, labels = zip(*(line.rpartition(",") for line in lines), strict=True)
    classes, y = np.unique(labels, return_inverse=True)
    if levels:
        X = np.array([[levels.index(cell) if cell else np.nan for cell in row.split(",")] for row in rows])
    else:
        X = np.loadtxt(rows, delimiter=",")
    first = int(grouped)
    return Dataset(
        name,
        np.ascontiguousarray(X[:, first:]),
        y,
        tuple(classes.tolist()),
        tuple(Feature(column, levels) for column in names[first:]),
        target,
        groups=X[:, 0].astype(np.intp) if grouped else None,
        group_name=names[0] if grouped else None,
        test_rows=test_rows,
        published=True,
    )
