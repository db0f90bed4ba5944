"""What was read from a dataset, column by column."""

from dataclasses import dataclass

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.evaluation.comparison import describe_dataset
from marginlab.evaluation.splits import make_splits
from marginlab.report import numbers
from marginlab.report.document import Block, Document, Heading, Notes, Table, Text
from marginlab.report.headline import title
from marginlab.results.summary import Overview, overview
from marginlab.settings import Settings

_MOST_COLUMNS = 60


@dataclass(frozen=True)
class Column:
    name: str
    role: str
    missing: int | None
    values: str


@dataclass(frozen=True)
class Inspection(Overview):
    columns: list[Column]


def inspect_dataset(data: Dataset) -> Inspection:
    """Notes on the default splits are included, since they are facts about the data."""
    read = overview(describe_dataset(data, make_splits(data, Settings()), [], Settings()))
    return Inspection(**vars(read), columns=_columns(data))


def inspection_document(datasets: list[Inspection], details: bool) -> Document:
    return Document("What was read", [block for data in datasets for block in _blocks(data, details)])


def _columns(data: Dataset) -> list[Column]:
    counts = np.bincount(data.y, minlength=len(data.classes))
    classes = numbers.listing((f"{name} ({n:,})" for name, n in zip(data.classes, counts, strict=True)), 12)
    found = [Column(data.target, "target", 0, classes)]
    if data.groups is not None:
        found.append(
            Column(data.group_name or "", "group", 0, numbers.count(len(np.unique(data.groups)), "group"))
        )
    found += [Column(name, "left out", None, reason) for name, reason in data.ignored.items()]
    for feature, values in zip(data.features, data.X.T, strict=True):
        present = values[~np.isnan(values)]
        if feature.levels is not None:
            role, described = "category", numbers.listing(feature.levels, 5)
        else:
            role = "number"
            described = f"{present.min():.6g} to {present.max():.6g}" if present.size else "none"
        found.append(Column(feature.name, role, len(values) - len(present), described))
    return found


def _blocks(data: Inspection, details: bool) -> list[Block]:
    found = data.columns
    shown = found if details else found[:_MOST_COLUMNS]
    rows: list[list[str | Text]] = [
        [column.name, column.role, f"{column.missing:,}" if column.missing else "", column.values]
        for column in shown
    ]
    if len(shown) < len(found):
        rows.append([Text(f"and {len(found) - len(shown):,} more; --details lists all", "faint")])
    blocks: list[Block] = [Heading(title(data))]
    if data.test_rows:
        blocks.append(Text(f"{numbers.count(data.test_rows, 'row')} are kept for testing.", "faint"))
    blocks.append(Table(["column", "role", "missing", "values"], "llrl", rows))
    return [*blocks, Notes(data.notes)] if data.notes else blocks
