"""A comparison as tidy tables: one row a result, or one row a prediction."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from marginlab.results.record import Record
from marginlab.results.summary import DatasetSummary


def results_frame(datasets: Sequence[DatasetSummary]) -> pd.DataFrame:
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
            "winner": result.learner == data.winner,
            "beats_baseline": result.beats_baseline,
            "margin_unit": result.margin_unit,
            "median_train_margin": result.train_margins and result.train_margins.median,
            "median_test_margin": result.test_margins and result.test_margins.median,
            "seconds": result.seconds,
            "message": result.message,
        }
        for data in datasets
        for result in data.results
    )


def rows_frame(record: Record, datasets: Sequence[DatasetSummary]) -> pd.DataFrame:
    columns = ["dataset", "learner", "repeat", "fold", "line", "label", "prediction", "margin", "margin_unit"]
    parts = []
    for data, summary in zip(record.datasets, datasets, strict=True):
        tested, names = data.tested(), np.array(data.classes, dtype=object)
        lines = np.array(data.lines)[tested] if data.lines else tested + 1
        labels, folds = names[np.array(data.y)[tested]], np.array(data.folds)[:, tested]
        for learner, result in zip(data.learners, summary.results, strict=True):
            if learner.failure:
                continue
            for repeat, (fold, predictions, margins) in enumerate(
                zip(folds, *data.by_row(learner), strict=True)
            ):
                where = data.name, learner.label, repeat + 1, fold + 1, lines
                values = *where, labels, names[predictions], margins, result.margin_unit
                parts.append(pd.DataFrame(dict(zip(columns, values, strict=True))))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)
