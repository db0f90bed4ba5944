"""A comparison as tidy tables: one row a result, or one row a prediction."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from marginlab.analysis.margins import own
from marginlab.engine.record import Record
from marginlab.engine.summary import DatasetSummary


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
            **{
                name.replace("-", "_"): value
                for name, value in result.metrics.items()
                if name not in ("error", "balanced")
            },
        }
        for data in datasets
        for result in data.results
    )


def rows_frame(record: Record, datasets: Sequence[DatasetSummary]) -> pd.DataFrame:
    """Make a row for each held-out prediction, with each class's score and probability where it has any."""
    columns = ["dataset", "learner", "repeat", "fold", "line", "label", "prediction", "margin", "margin_unit"]
    parts = []
    for data, summary in zip(record.datasets, datasets, strict=True):
        names, lines = np.array(data.classes, dtype=object), data.tested_lines
        y, folds = data.held.y, data.held.folds
        for learner, result in zip(data.learners, summary.results, strict=True):
            if learner.failure:
                continue
            for repeat, (fold, said) in enumerate(zip(folds, data.predictions(learner), strict=True)):
                where = data.name, learner.label, repeat + 1, fold + 1, lines
                margins = np.nan if said.margins is None else own(said.margins, y)
                values = *where, names[y], names[said.labels], margins, result.margin_unit
                part = dict(zip(columns, values, strict=True))
                for kind, array in ("score", said.margins), ("probability", said.probabilities):
                    if array is not None:
                        part |= {f"{kind}_{name}": array[:, k] for k, name in enumerate(names)}
                parts.append(pd.DataFrame(part))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)
