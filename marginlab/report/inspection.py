"""What was read from a dataset, column by column."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.evaluation.recording import describe_dataset
from marginlab.evaluation.splits import make_splits
from marginlab.report import numbers
from marginlab.report.document import Block, Document, Heading, Notes, Table, Text
from marginlab.report.headline import title
from marginlab.results.summary import Overview, overview
from marginlab.settings import Settings

_MOST_COLUMNS, _MOST_SPARSE_COLUMNS = 60, 1000


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: str
    missing: int | None
    values: str


@dataclass(frozen=True)
class Inspection(Overview):
    split: str
    caveats: list[str]
    columns: list[ColumnSummary]


def inspect_dataset(data: Dataset, settings: Settings) -> Inspection:
    """Describe a dataset's columns, and the split that a comparison would use."""
    record = describe_dataset(data, make_splits(data, settings), [], settings)
    read = replace(overview(record), notes=[*filter(None, [record.split_note]), *record.notes])
    columns = [*_other_columns(data), *_features(data)]
    return Inspection(**vars(read), split=record.split, caveats=record.caveats, columns=columns)


def inspection_document(datasets: list[Inspection], unreadable: Mapping[str, str], details: bool) -> Document:
    blocks = [block for data in datasets for block in _blocks(data, details)]
    failures: list[Block] = [Heading("Not read"), Notes(list(unreadable.values()))] if unreadable else []
    return Document("What was read", [*blocks, *failures])


def _other_columns(data: Dataset) -> list[ColumnSummary]:
    counts = np.bincount(data.y, minlength=len(data.classes))
    classes = numbers.listing((f"{name} ({n:,})" for name, n in zip(data.classes, counts, strict=True)), 12)
    found = [ColumnSummary(data.target, "target", 0, classes)]
    for role, name, values in (("group", data.group_name, data.groups), ("time", data.time_name, data.times)):
        if values is not None:
            found.append(ColumnSummary(name or "", role, 0, numbers.count(len(np.unique(values)), role)))
    shown = {column.name for column in found}
    left_out = {name: reason for name, reason in data.ignored.items() if name not in shown}
    return found + [ColumnSummary(name, "left out", None, reason) for name, reason in left_out.items()]


def _features(data: Dataset) -> list[ColumnSummary]:
    X = data.X
    if not data.schema.sparse:
        low, high, missing = np.fmin.reduce(X), np.fmax.reduce(X), np.isnan(X).sum(axis=0)
    elif X.shape[1] <= _MOST_SPARSE_COLUMNS:
        low, high = X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
        missing = np.zeros(X.shape[1])
    else:
        names = f"{data.features[0].name} to {data.features[-1].name}"
        values = f"{X.min():.6g} to {X.max():.6g}, with {X.nnz:,} that are not zero"
        return [ColumnSummary(names, "number", 0, values)]
    found = []
    for feature, least, most, gaps in zip(data.features, low, high, missing, strict=True):
        if feature.levels is None:
            role, values = "number", "none" if np.isnan(least) else f"{least:.6g} to {most:.6g}"
        elif feature.is_text:
            role, values = "text", numbers.count(len(feature.levels), "different text")
        else:
            role, values = "category", numbers.listing(feature.levels, 5)
        found.append(ColumnSummary(feature.name, role, int(gaps), values))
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
    notes = [*data.caveats, *data.notes]
    return [*blocks, Notes(notes)] if notes else blocks
