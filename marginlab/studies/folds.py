"""Cross-validation for the studies that average a curve over it."""

from dataclasses import dataclass, replace

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.evaluation.comparison import split_seed
from marginlab.evaluation.copies import unrevealing
from marginlab.evaluation.splits import make_splits
from marginlab.evaluation.training import Training, training_rows
from marginlab.report import numbers
from marginlab.studies.findings import Runner

# Fewer than a comparison's, since a study fits each many times.
FOLDS = 5


@dataclass(frozen=True, eq=False)
class StudySplit:
    """The rows of one split. `y_test` is never sent to a job."""

    training: Training
    X_test: np.ndarray
    y_test: np.ndarray
    seed: int


def cross_validation(runner: Runner, data: Dataset) -> tuple[list[StudySplit], str]:
    """Split the rows as `compare` would, but into fewer folds, and describe the splits."""
    settings = replace(runner.settings, repeats=1)
    splits = make_splits(data, settings)
    if settings.folds is None and len(splits) > FOLDS:
        splits = make_splits(data, replace(settings, folds=FOLDS))
    runner.disclose(splits)
    made = []
    for index in range(len(splits)):
        train, test = splits.rows(index)
        test = unrevealing(data, test)
        training = training_rows(data, splits, train, settings)
        made.append(StudySplit(training, data.X[test], data.y[test], split_seed(settings, index)))
    if len(made) == 1:
        return made, f"Tested on {numbers.count(len(made[0].y_test), 'row')}"
    if splits.kind == "time":
        return made, f"Tested on {len(made)} periods, each after training on its past"
    return made, f"{len(made)}-fold cross-validation{f' in {splits.kind}' * (splits.kind != 'shuffled')}"
