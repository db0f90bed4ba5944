"""Making the parts of a Record: a dataset with its splits, and the answer of each job."""

import hashlib
import math
import platform
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy import sparse

from marginlab.analysis.margins import disagreements
from marginlab.arrays import dense
from marginlab.data.copies import row_keys
from marginlab.data.dataset import Dataset
from marginlab.engine.record import DatasetRecord, Fold, LearnerRecord, Status
from marginlab.engine.splits import Splits
from marginlab.evaluation.job import Answer, rounded
from marginlab.evaluation.preprocessing import MOST_DENSE_CELLS
from marginlab.execution.jobs import Outcome
from marginlab.plugin.learners import Learner
from marginlab.plugin.metrics import choose_metric
from marginlab.plugin.registry import installed
from marginlab.settings import Settings

LIBRARIES = ("marginlab", "numpy", "scipy", "scikit-learn", "numba", "pandas")


def data_digest(data: Dataset) -> str:
    """Hash a dataset's values and labels. Unless it is huge, sparse storage makes no difference."""
    X: Any = data.X
    digest = hashlib.sha256(repr((X.shape, [feature.levels for feature in data.features])).encode())
    if sparse.issparse(X) and math.prod(X.shape) > MOST_DENSE_CELLS:
        digest.update(row_keys(X).data)
    else:
        step = 2**20 // X.shape[1] + 1
        for start in range(0, X.shape[0], step):  # Adding 0 makes -0.0 into 0.0.
            digest.update((np.nan_to_num(dense(X[start : start + step]), nan=np.inf) + 0.0).tobytes())
    digest.update(data.y.astype("<i8").tobytes())
    return digest.hexdigest()


def versions() -> dict[str, str]:
    """List the versions of the software that a result depends on."""
    plugins = {plugin.package: plugin.version for plugin in installed().plugins if plugin.offers}
    return {name: version(name) for name in LIBRARIES} | plugins | {"Python": platform.python_version()}


def describe_dataset(
    data: Dataset, splits: Splits, learners: Sequence[Learner], settings: Settings
) -> DatasetRecord:
    """Make a dataset's record, with no fold run yet."""
    metric, task = choose_metric(settings, data.classes, data.y)
    return DatasetRecord(
        name=data.name,
        digest=data_digest(data),
        files=[source.name for source in data.sources],
        target=data.target,
        classes=list(data.classes),
        features=[feature.name for feature in data.features],
        ignored=dict(data.ignored),
        notes=[*data.notes, *splits.notes],
        group_name=splits.group_name,
        y=data.y.tolist(),
        lines=None if data.lines is None else data.lines.tolist(),
        groups=data.groups.tolist() if splits.group_name and data.groups is not None else None,
        folds=splits.folds.tolist(),
        learners=[
            LearnerRecord(each.label, each.baseline, [None] * len(splits), each.outside) for each in learners
        ],
        split=splits.kind,
        units=splits.independent.tolist() if len(np.unique(splits.independent)) < len(data.y) else None,
        training_sizes=[len(splits.rows(split)[0]) for split in range(len(splits))],
        metric=metric,
        task=task,
        split_note=splits.explanation,
        caveats=[*data.caveats, *splits.caveats],
        test_name=splits.test_name,
    )


def make_fold(outcome: Outcome[Answer], order: np.ndarray) -> Fold:
    """Make the record of a job. `order` puts its rows back in the dataset's order."""
    if (answer := outcome.value) is None:
        status: Status = "timeout" if outcome.status == "timeout" else "failed"
        return Fold(status, outcome.message, outcome.output, kind=outcome.kind)
    said = answer.as_predictions().take(order)
    fold = Fold("ok", "", outcome.output, round(outcome.seconds, 3), answer.fit, said.labels.tolist())
    if said.margins is not None:
        columns = [[m if math.isfinite(m) else None for m in rounded(each)] for each in said.margins.T]
        fold = replace(fold, class_margins=columns, disagreements=disagreements(said.margins, said.labels))
    if said.probabilities is not None:
        fold = replace(fold, probabilities=[rounded(each) for each in said.probabilities.T])
    return fold
