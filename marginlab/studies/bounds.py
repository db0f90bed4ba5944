"""`bounds`: each learner's test error beside every bound that applies to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from marginlab.analysis.bounds import DELTA
from marginlab.analysis.claims import Bound
from marginlab.data.dataset import Dataset
from marginlab.errors import InputError
from marginlab.evaluation.experiment import Experiment, make_experiment
from marginlab.evaluation.recording import check_answer, describe_dataset, versions
from marginlab.evaluation.splits import Splits
from marginlab.execution.jobs import Outcome
from marginlab.execution.pool import Pool, open_pool
from marginlab.plugin.learners import Learner, distinct_names, modules_to_preload
from marginlab.report.document import Document
from marginlab.report.outputs import Reportable
from marginlab.results.record import TRAIN_ONLY
from marginlab.results.runfile import FORMAT, read_saved, to_json
from marginlab.results.summary import summarise
from marginlab.settings import Settings
from marginlab.studies.bounds_report import BoundedDataset, BoundedResult, bounds_document
from marginlab.studies.catalogue import check_options
from marginlab.studies.parts import Parts, divide
from marginlab.studies.trial import Trial, by_error, on_test_rows, trial_job

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _Content:
    format: int
    delta: float
    protocol: Settings
    versions: dict[str, str]
    datasets: list[BoundedDataset]


class BoundsRun(Reportable):
    """What `marginlab.bounds` returns: errors and bounds, in every output format.

    Attributes:
        datasets: One for each dataset. `datasets[i].results[j].bounds` has the same names as the JSON.
    """

    def __init__(self, content: _Content) -> None:
        self._content = content
        self.datasets = content.datasets

    @classmethod
    def load(cls, path: str | Path) -> "BoundsRun":
        """Read a saved JSON file."""
        path = Path(path).expanduser()
        run = cls(read_saved(path, _Content))
        run.inputs = [path]
        return run

    @property
    def any_learner_ran(self) -> bool:
        return any(r.status == "ok" and not r.baseline for data in self.datasets for r in data.results)

    def document(self, details: bool = False) -> Document:
        return bounds_document(self.datasets, self._content.protocol, self._content.delta)

    def to_json(self) -> str:
        return to_json(command="bounds", **vars(self._content))

    def to_frame(self) -> "pd.DataFrame":
        """Make a table with a row for each bound, or one for a learner that failed."""
        import pandas as pd

        return pd.DataFrame(
            {"dataset": data.name, "learner": result.learner, "status": result.status}
            | {"error": result.error, "train_error": result.train_error, "bound": bound.name}
            | {name: getattr(bound, name) for name in ("value", "kind", "reason", "measured", "unit")}
            for data in self.datasets
            for result in data.results
            for bound in result.bounds or [Bound("", None, result.message or "")]
        )


def bounds(
    data: Any, learners: Any = None, *, delta: float = DELTA, set_aside: bool = True, **options: Any
) -> BoundsRun:
    """Measure each learner's test error, and compute every bound that applies to it.

    Args:
        data, learners, options: As `compare` takes them, but for `folds` and `repeats`.
        delta: The chance that a guarantee fails.
        set_aside: If False, the training rows fix scaling and tuning too, and their bounds are estimates.

    Returns:
        The errors and bounds. Print it, or `save` it in any format.
    """
    check_options(options, "folds", "repeats")
    return run_bounds(make_experiment(data, learners, **options), delta, set_aside)


def run_bounds(experiment: Experiment, delta: float, set_aside: bool) -> BoundsRun:
    """Load an experiment's data and start its workers, then measure the bounds."""
    check_delta(delta)
    with open_pool(experiment.resources, modules_to_preload(experiment.learners, __name__)) as pool:
        datasets = experiment.load()
        run = measure_bounds(datasets, experiment.learners, experiment.settings, pool, delta, set_aside)
    run.inputs = experiment.inputs()
    return run


def check_delta(delta: float) -> None:
    """Refuse a delta that is not a small chance."""
    if not 1e-12 <= delta <= 0.5:
        raise InputError("--delta is the chance that a guarantee fails: from 1e-12 to 0.5, such as 0.05.")


def measure_bounds(
    datasets: Sequence[Dataset],
    learners: Sequence[Learner],
    settings: Settings,
    pool: Pool,
    delta: float = DELTA,
    set_aside: bool = True,
) -> BoundsRun:
    """Divide each dataset three ways, and run one job for each learner on it."""
    names, settings = distinct_names(data.name for data in datasets), by_error(settings)
    divided = [
        (replace(data, name=name), divide(data, settings, set_aside=set_aside))
        for data, name in zip(datasets, names, strict=True)
    ]
    jobs = [trial_job(learner, *each, settings, delta, True) for each in divided for learner in learners]
    outcomes = iter(pool.map(jobs))
    summaries = [
        _summary(data, parts, [(learner, next(outcomes)) for learner in learners], settings, delta)
        for data, parts in divided
    ]
    return BoundsRun(_Content(FORMAT, delta, settings, versions(), summaries))


def _summary(
    data: Dataset,
    parts: Parts,
    outcomes: list[tuple[Learner, Outcome[Trial]]],
    settings: Settings,
    delta: float,
) -> BoundedDataset:
    folds = np.full((1, len(data.y)), TRAIN_ONLY)
    folds[0, parts.test] = 0
    splits = Splits(folds, parts.units, parts.notes, parts.kind, caveats=parts.caveats)
    record = describe_dataset(data, splits, [each for each, _ in outcomes], settings)
    claims = []
    for (_, outcome), results in zip(outcomes, record.learners, strict=True):
        if outcome.status == "misuse":
            raise InputError(outcome.message)
        trial = outcome.value
        answered: Any = replace(outcome, value=trial and trial.answer)  # type: ignore[arg-type]
        fold = check_answer("", answered, len(data.classes), np.argsort(parts.test))
        results.folds[0] = fold
        sound = trial if fold.status == "ok" else None
        claims.append(
            (on_test_rows(sound.answer.predictions, data, parts, delta), *sound.bounds) if sound else ()
        )
    summary = summarise(record)
    bounded = [BoundedResult(**vars(r), bounds=each) for r, each in zip(summary.results, claims, strict=True)]
    aside = 0 if parts.aside is None else len(parts.aside)
    fields = vars(replace(summary, results=list(bounded)))
    return BoundedDataset(
        **fields, aside_rows=aside, train_rows=len(parts.train), split_note=parts.explanation
    )
