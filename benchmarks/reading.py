"""Reading a CSV file into a Dataset, against pandas.read_csv, which only parses it."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, race
from marginlab.data.load import load


def table(mixed: bool, size: int = 100_000, width: int = 50) -> pd.DataFrame:
    """Features and a label. Mixed: ten features are categories, and 2% of the numbers are missing."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(size, width - 1)).round(4)).add_prefix("x")
    if mixed:
        frame = frame.mask(rng.random(frame.shape) < 0.02)
        for name in frame.columns[:10]:
            frame[name] = rng.choice(["north", "south", "east", "west, far"], size)
    return frame.assign(label=rng.choice(["no", "yes"], size))


def against_pandas(work: str, path: Path, repeats: int) -> Row:
    """From version 3.1 pandas parses a path on all cores. An open file gets its one-thread parser."""

    def serial() -> pd.DataFrame:
        with path.open("rb") as file:
            return pd.read_csv(file)

    runners = partial(load, path), partial(pd.read_csv, path), serial
    (ours, data), (peer, frame), (one_thread, _) = race(*runners, repeats=repeats)
    numeric = [feature.levels is None for feature in data.features]
    agrees = np.array_equal(data.X[:, numeric], frame.select_dtypes("number"), equal_nan=True)
    agrees &= np.array_equal(np.array(data.classes)[data.y], frame["label"])
    detail = f"({ours / peer:.1f}x its time, and {ours / one_thread:.1f}x its time on one thread)"
    return Row(work, ours, peer, "pandas.read_csv", 0.2, bool(agrees), detail)


def added_checks(path: Path, size: int = 30_000) -> Row:
    """Time the whole reading of a file in which subjects and times must be found, and leaks looked for."""
    frame, rows = table(mixed=True, size=size), np.random.default_rng(0).permutation(size)
    frame["file"] = [f"P{row // 10}_visit{row % 2}_slice{row % 10}.png" for row in rows]
    frame["date"] = pd.date_range("2000", periods=size, freq="h")[rows].strftime("%d/%m/%Y %H:%M")
    frame["label"] = rows // 10 % 2
    frame.to_csv(path, index=False)
    ((seconds, data),) = race(partial(load, path))
    found = data.groups is not None and data.groups.max() + 1 == size // 10 and data.time_name == "date"
    return Row("read 30,000 x 52, with all checks", seconds, 1.0, "the limit", 1.0, found)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        yield added_checks(path)
        table(mixed=True).to_csv(path, index=False)
        yield against_pandas("read 100,000 x 50, quotes and gaps", path, 5)
        table(mixed=False, size=100, width=20_000).to_csv(path, index=False)
        yield against_pandas("read 100 x 20,000, numbers", path, 3)
        table(mixed=False).to_csv(path, index=False)
        yield (small := against_pandas("read 100,000 x 50, numbers", path, 5))
        body = path.read_bytes().partition(b"\n")[2]
        with path.open("ab") as file:
            file.writelines([body] * 9)
        yield (large := against_pandas("read 1,000,000 x 50, numbers", path, 1))
        growth = f"({large.ours / small.ours:.1f}x the time for 10x the rows)"
        yield Row("read 10x the rows", large.ours, 10 * small.ours, "linear", 0.7, large.agrees, growth)
