"""Making the parts of a Record: a dataset with its splits, and the checked answer of each job."""

import hashlib
import math
import platform
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy import sparse

from marginlab.analysis.margins import disagreements, own
from marginlab.data.dataset import Dataset
from marginlab.evaluation.copies import row_keys
from marginlab.evaluation.fold import Answer
from marginlab.evaluation.preprocessing import MOST_DENSE_CELLS, as_dense
from marginlab.evaluation.splits import Splits
from marginlab.execution.jobs import Outcome
from marginlab.plugin.learners import Learner
from marginlab.plugin.metrics import choose_metric
from marginlab.plugin.registry import installed
from marginlab.results.record import DatasetRecord, Fold, LearnerRecord, Status, rounded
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
            digest.update((np.nan_to_num(as_dense(X[start : start + step]), nan=np.inf) + 0.0).tobytes())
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
    is_grouped = splits.kind in ("groups", "test")
    units = splits.units if splits.clusters is None else splits.clusters
    return DatasetRecord(
        name=data.name,
        digest=data_digest(data),
        files=[source.name for source in data.sources],
        target=data.target,
        classes=list(data.classes),
        features=[feature.name for feature in data.features],
        ignored=dict(data.ignored),
        notes=[*data.notes, *splits.notes],
        group_name=data.group_name if is_grouped else None,
        y=data.y.tolist(),
        lines=None if data.lines is None else data.lines.tolist(),
        groups=data.groups.tolist() if is_grouped and data.groups is not None else None,
        folds=splits.folds.tolist(),
        learners=[LearnerRecord(each.label, each.baseline, [None] * len(splits)) for each in learners],
        split=splits.kind,
        units=units.tolist() if len(np.unique(units)) < len(data.y) else None,
        training_sizes=[len(splits.rows(split)[0]) for split in range(len(splits))],
        metric=metric,
        task=task,
        split_note=splits.explanation,
        caveats=[*data.caveats, *splits.caveats],
    )


def check_answer(key: str, outcome: Outcome[Answer], classes: int, order: np.ndarray) -> Fold:
    """Check a job's answer, and make its record. `order` puts its rows back in the dataset's order."""
    status: Status = "timeout" if outcome.status == "timeout" else "failed"
    fold, answer = Fold(key, status, outcome.message, outcome.output, kind=outcome.kind), outcome.value
    if outcome.status != "ok" or answer is None:
        return fold
    sound = replace(fold, status="ok", seconds=round(outcome.seconds, 3), fit=answer.fit)
    margins, probabilities, shape = answer.class_margins, answer.probabilities, (len(order), classes)
    if (
        len(answer.predictions) == len(order)
        and 0 <= min(answer.predictions) <= max(answer.predictions) < classes
    ):
        labels = np.array(answer.predictions)
        sound = replace(sound, predictions=labels[order].tolist())
        if margins is not None and margins.shape == shape and np.isfinite(own(margins, labels)).all():
            columns = [[m if math.isfinite(m) else None for m in rounded(each)] for each in margins[order].T]
            sound = replace(sound, class_margins=columns, disagreements=disagreements(margins, labels))
        if probabilities is not None and probabilities.shape == shape and np.isfinite(probabilities).all():
            sound = replace(sound, probabilities=[rounded(each) for each in probabilities[order].T])
    if sound.fits(*shape):
        return sound
    return replace(fold, message="sent back an answer of the wrong shape", kind="bad answer")
