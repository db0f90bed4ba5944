"""Reading another program's predictions for our splits. Any row that does not fit them is refused."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from marginlab.analysis.margins import gaps
from marginlab.analysis.predictions import Predictions
from marginlab.data.dataset import Dataset
from marginlab.data.table import RawTable
from marginlab.engine.splits import Splits
from marginlab.errors import InputError
from marginlab.evaluation.job import Answer, Fit
from marginlab.options import require
from marginlab.words import find_label, listed, quote, quoted, spelling

_ADVICE = "Give the same data, --folds and --seed as when the folds were saved, by -o run.folds.csv."


def look_up(file: Any, data: Dataset, splits: Splits, repeat: int, rows: np.ndarray) -> Answer:
    """Give a file's predictions for these held-out rows of one repeat."""
    said, unit = _read(file, data, splits)
    said = said.take(repeat * len(splits.tested) + np.searchsorted(splits.tested, rows))
    fit = Fit(
        None, margin_unit=unit, no_margins="" if unit else "the file has no score_LABEL or probability_LABEL"
    )
    return Answer(fit, said.labels.tolist(), said.margins, said.probabilities)


@lru_cache(maxsize=8)
def _read(file: Path, data: Dataset, splits: Splits) -> tuple[Predictions, str | None]:
    """Give the predictions of the tested rows, one repeat after another, and the unit of their margins."""
    from marginlab.data.readers.files import read_file

    table = read_file(file, None, None, {"line", "prediction", "fold"})
    cells = {
        name.lower(): np.array(table[at].as_words()[0], object)[table[at].as_words()[1]]
        for at, name in enumerate(table.names)
        if not _is_score(name)
    }
    require("prediction" in cells, f"{table.name} has no column 'prediction'. It needs that, and 'line'.")
    is_ours = np.array(
        [cell.lower() not in ("", "na") or cell in data.classes for cell in cells["prediction"]]
    )
    if "dataset" in cells:
        is_ours &= cells["dataset"] == data.name
    order = _matched(table, cells, np.flatnonzero(is_ours), data, splits)
    found = {cell: find_label(cell, data.classes) for cell in set(cells["prediction"][order])}
    if unknown := [row for row in order if found[cells["prediction"][row]] is None]:
        label = quote(cells["prediction"][min(unknown)])
        raise InputError(f"{_place(table, min(unknown))}: {label} is not one of {quoted(data.classes)}.")
    labels = np.array([found[cell] for cell in cells["prediction"][order]])
    scores, chances = (_by_class(table, order, data.classes, kind) for kind in ("score", "probability"))
    if (
        chances is not None
        and (odd := (chances.min(axis=1) < 0) | (abs(chances.sum(axis=1) - 1) > 0.02)).any()
    ):
        raise InputError(
            f"{_place(table, order[odd].min())}: the probabilities are not shares that sum to 1."
        )
    if scores is not None and np.ptp(scores):
        return Predictions(labels, gaps(scores) / (abs(gaps(scores)).max() or 1), chances), "score"
    if chances is not None:
        return Predictions(labels, gaps(chances), chances), "probability"
    return Predictions(labels), None


def _matched(
    table: RawTable, cells: dict[str, np.ndarray], rows: np.ndarray, data: Dataset, splits: Splits
) -> np.ndarray:
    """Find the file's row for each tested row of each repeat."""
    key, own = "line", (np.arange(len(data.y)) + 1 if data.lines is None else data.lines).astype(str)
    if key not in cells and data.identifier and data.identifier[0].lower() in cells:
        key, own = data.identifier[0].lower(), data.identifier[1]
    require(key in cells, f"{table.name} has no column 'line', nor the data's identifier. {_ADVICE}")
    places = {spelling(cell): at for at, cell in enumerate(own[splits.tested])}
    require(
        len(places) == len(splits.tested), f"{table.name}: '{key}' repeats in {data.name}. Give 'line' too."
    )
    repeats = {str(number + 1): number for number in range(len(splits.folds))}
    order = np.full((len(repeats), len(places)), -1)
    for row in rows.tolist():
        at = places.get(spelling(cells[key][row]))
        repeat = repeats.get(cells["repeat"][row] if "repeat" in cells else "1")
        what = f"{_place(table, row)}: {key} {cells[key][row]}"
        if at is None or repeat is None:
            raise InputError(f"{what} is not among the rows of {data.name} that are tested. {_ADVICE}")
        if order[repeat, at] >= 0:
            raise InputError(
                f"{what} came before, in {table.unit} {table.lines[order[repeat, at]]}. Give each row once."
            )
        fold = splits.folds[repeat, splits.tested[at]] + 1
        if "fold" in cells and cells["fold"][row] != str(fold):
            raise InputError(
                f"{what} is in fold {cells['fold'][row]}, but ours has it in fold {fold}. {_ADVICE}"
            )
        order[repeat, at] = row
    if (missing := np.nonzero(order < 0)[1]).size:
        names = listed(own[splits.tested[np.unique(missing)]], 4)
        each = ", in each repeat" if len(repeats) > 1 else ""
        raise InputError(f"{table.name} lacks {key} {names} of {data.name}. It needs every tested row{each}.")
    return order.ravel()


def _by_class(table: RawTable, order: np.ndarray, classes: tuple[str, ...], kind: str) -> np.ndarray | None:
    """Gather the columns `kind_LABEL`. Of two classes, one is enough."""
    from marginlab.data.schema.numbers import learn_numbers

    columns = {}
    for at, name in enumerate(table.names):
        prefix, _, written = name.partition("_")
        if prefix.lower() == kind and (label := find_label(written, classes)) is not None:
            values = learn_numbers(table, table[at])[1][order]
            if not (missing := np.isnan(values)).any():
                columns[label] = values
            elif not missing.all():
                raise InputError(f"{table.place(order[missing].min(), table[at])}: the number is missing.")
    if len(classes) == 2 and len(columns) == 1:
        ((label, values),) = columns.items()
        columns[1 - label] = 1 - values if kind == "probability" else -values
    if columns and (lacking := [f"{kind}_{name}" for k, name in enumerate(classes) if k not in columns]):
        raise InputError(f"{table.name} has no column {quoted(lacking, 4)}. Give one for each class.")
    return np.column_stack([columns[k] for k in range(len(classes))]) if columns else None


def _is_score(name: str) -> bool:
    return name.lower().startswith(("score_", "probability_"))


def _place(table: RawTable, row: int) -> str:
    return f"{table.name}, {table.unit} {table.lines[row]}"
