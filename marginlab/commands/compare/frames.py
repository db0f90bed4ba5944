"""A comparison as tidy tables: one row a result, or one row a prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from marginlab.analysis.margins import own
from marginlab.arrays import dense
from marginlab.data.dataset import Dataset, typed_labels
from marginlab.engine.margins import odds_of
from marginlab.engine.record import Record
from marginlab.engine.results import DatasetSummary
from marginlab.engine.trials import Case
from marginlab.errors import InputError
from marginlab.words import distinct_names


def results_frame(datasets: Sequence[DatasetSummary]) -> pd.DataFrame:
    """Make a row for each dataset and learner."""
    return pd.DataFrame(
        {
            "dataset": data.name,
            "learner": result.learner,
            "status": result.status,
            "error": result.error,
            "error_low": result.error_interval and result.error_interval[0],
            "error_high": result.error_interval and result.error_interval[1],
            "balanced_error": result.balanced_error,
            "train_error": result.train_error,
            "verdict": result.verdict,
            "p": result.against_lowest and result.against_lowest.p,
            "against": result.against and result.against.standing,
            "against_p": result.against and result.against.p,
            "winner": result.learner == data.winner,
            "beats_baseline": result.beats_baseline,
            "margin_unit": result.margin_unit,
            "median_train_margin": result.train_margins and result.train_margins.median,
            "median_test_margin": result.test_margins and result.test_margins.median,
            "seconds": result.seconds,
            "message": result.message,
            "split": data.split,
            "metric": data.metric,
            "score": result.score,
            "score_low": result.score_interval and result.score_interval[0],
            "score_high": result.score_interval and result.score_interval[1],
            "median_log_odds": result.log_odds and result.log_odds.median,
            "sure": result.log_odds and result.log_odds.sure,
            "sure_error": result.log_odds and result.log_odds.sure_error,
            **{
                name.replace("-", "_"): value
                for name, value in result.metrics.items()
                if name not in ("error", "balanced")
            },
        }
        for data in datasets
        for result in data.results
    )


def rows_frame(
    record: Record, datasets: Sequence[DatasetSummary], sources: Sequence[Dataset], typed: bool
) -> pd.DataFrame:
    """Make a row for each held-out prediction, with each class's score and probability where it has any.

    If it is `typed`, labels are the user's own values and not their text. With the `sources` of the
    datasets, those that were DataFrames keep their index.
    """
    columns = ["dataset", "learner", "repeat", "fold", "line", "label", "prediction", "margin", "margin_unit"]
    columns.append("log_odds")
    parts = []
    indexes = [each.index for each in sources if each.index is not None]
    for at, (data, summary) in enumerate(zip(record.datasets, datasets, strict=True)):
        names, lines = np.array(data.classes, dtype=object), data.tested_lines
        names = (sources[at].own_labels() if sources else typed_labels(data.classes)) if typed else names
        index = indexes[at][data.splits.tested] if len(indexes) == len(datasets) else None
        y, folds = data.held.y, data.held.folds
        for learner, result in zip(data.learners, summary.results, strict=True):
            if learner.failure:
                continue
            odds = odds_of(data, learner)
            for repeat, (fold, said) in enumerate(zip(folds, data.predictions(learner), strict=True)):
                margins = np.nan if said.margins is None else own(said.margins, y)
                log_odds = odds.log_odds[repeat] if odds else np.nan
                where = data.name, learner.label, repeat + 1, fold + 1, lines
                what = names[y], names[said.labels], margins, result.margin_unit, log_odds
                part = dict(zip(columns, (*where, *what), strict=True))
                for kind, array in ("score", said.margins), ("probability", said.probabilities):
                    if array is not None:
                        part |= {f"{kind}_{name}": array[:, k] for k, name in enumerate(data.classes)}
                parts.append(pd.DataFrame(part, index=index))
    if not parts:
        return pd.DataFrame(columns=columns)
    return pd.concat(parts, ignore_index=len(indexes) < len(datasets))


def folds_frame(record: Record, cases: Sequence[Sequence[Case]]) -> pd.DataFrame:
    """Make a row for each row and repeat, with the fold that tests it, or 0 if it is only trained on.

    Data that no file holds comes with its features. `trains` lists the folds that train on a row, where
    those are not all the others.
    """
    parts = []
    for at, data in enumerate(record.datasets):
        own, rows = cases[at] if cases else [], np.arange(len(data.y))
        if not own and (data.split == "time" or not data.files):
            raise InputError(f"A saved run lacks the rows of {data.name}. Give -o NAME.folds.csv to compare.")
        for repeat, folds in enumerate(data.splits.folds):
            part: dict[str, Any] = {"dataset": data.name} if len(record.datasets) > 1 else {}
            part |= {"file": np.where(folds < 0, data.name, data.test_name)} if data.test_name else {}
            part |= {"line": data.lines or rows + 1, "fold": folds + 1}
            part |= {"repeat": repeat + 1} if len(data.folds) > 1 else {}
            if own and own[0].splits.training:
                count = data.splits.fold_count
                trains = np.transpose([np.isin(rows, each.train) for each in own[repeat * count :][:count]])
                part["trains"] = [" ".join(map(str, np.flatnonzero(each) + 1)) for each in trains]
            more = _own_columns(own[0].data) if own else {}
            more[data.target] = np.array(data.classes, dtype=object)[data.y]
            names = distinct_names([*part, *more])[len(part) :]
            parts.append(pd.DataFrame(part | dict(zip(names, more.values(), strict=True))))
    return pd.concat(parts, ignore_index=True)


def _own_columns(data: Dataset) -> dict[str, Any]:
    """Give a dataset's identifier and, if it is shipped or generated, its features."""
    columns = dict([data.identifier]) if data.identifier else {}
    if data.published:
        for feature, values in zip(data.features, dense(data.X).T, strict=True):
            if feature.levels:
                values = np.array([*feature.levels, ""], object)[np.nan_to_num(values, nan=-1).astype(int)]
            columns[feature.name] = values
    return columns
