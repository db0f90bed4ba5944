"""What was read from a dataset, column by column."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.commands.compare.headline import title
from marginlab.data.dataset import Dataset
from marginlab.engine.experiment import make_experiment
from marginlab.engine.recording import describe_dataset
from marginlab.engine.results import Overview
from marginlab.engine.session import Session, conduct
from marginlab.engine.splitting import make_splits
from marginlab.engine.summary import overview
from marginlab.report.document import Block, Document, Heading, Notes, Table, Text
from marginlab.report.outputs import TEXTS, Reportable
from marginlab.settings import Settings
from marginlab.words import counted, listed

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


@dataclass(repr=False)
class Inspected(Reportable):
    """What `inspect` found."""

    datasets: list[Inspection]
    command, endings = "inspect", TEXTS

    def document(self, details: bool = False) -> Document:
        return Document(
            "What was read", [block for data in self.datasets for block in _blocks(data, details)]
        )

    def members(self) -> dict[str, Any]:
        return {"datasets": self.datasets, "unreadable": self.provenance.unreadable}

    def records(self) -> Iterable[dict[str, Any]]:
        return ({"dataset": data.name, **vars(each)} for data in self.datasets for each in data.columns)


def inspect(data: Any, **options: Any) -> Inspected:
    """Read datasets as `compare` would, and describe them."""

    def work(session: Session) -> Inspected:
        return Inspected([inspect_dataset(each, session.experiment.settings) for each in session.datasets])

    return conduct(make_experiment(data, **options), Inspected, work)


def _other_columns(data: Dataset) -> list[ColumnSummary]:
    counts = np.bincount(data.y, minlength=len(data.classes))
    classes = listed((f"{name} ({n:,})" for name, n in zip(data.classes, counts, strict=True)), 12)
    found = [ColumnSummary(data.target, "target", 0, classes)]
    for role, name, values in (("group", data.group_name, data.groups), ("time", data.time_name, data.times)):
        if values is not None:
            found.append(ColumnSummary(name or "", role, 0, counted(len(np.unique(values)), role)))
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
            role, values = "text", counted(len(feature.levels), "different text")
        else:
            role, values = "category", listed(feature.levels, 5)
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
        blocks.append(Text(f"{counted(data.test_rows, 'row')} are kept for testing.", "faint"))
    blocks.append(Table(["column", "role", "missing", "values"], "llrl", rows))
    notes = [*data.caveats, *data.notes]
    return [*blocks, Notes(notes)] if notes else blocks
