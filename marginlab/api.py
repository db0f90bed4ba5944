"""`compare` and `Run`: the comparison as Python programs, and the command line, use it."""

import importlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from marginlab.data.dataset import Dataset
from marginlab.errors import InputError, suggest
from marginlab.evaluation.comparison import run_comparison
from marginlab.evaluation.experiment import Experiment, make_experiment
from marginlab.evaluation.recording import data_digest
from marginlab.evaluation.splits import SPLITS
from marginlab.execution.pool import Pool, open_pool
from marginlab.plugin.learners import Learner, modules_to_preload, resolve_learner
from marginlab.report.comparison import comparison_document
from marginlab.report.document import Document
from marginlab.report.outputs import Reportable
from marginlab.results.ranks import MeanRanks, mean_ranks
from marginlab.results.record import Record
from marginlab.results.runfile import Checkpoint, beside, read_record, to_json
from marginlab.results.summary import DatasetSummary, summarise
from marginlab.storage import reserve

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.pipeline import Pipeline

R = TypeVar("R", bound="Run")
Saved = TypeVar("Saved", bound=Reportable)


class Run(Reportable):
    """A finished comparison. `print(run)` gives the report, and a notebook displays it.

    Attributes:
        datasets: Each dataset's winner and results, with the same names as in the JSON.
        across: Ranks and tests across datasets, or None if there is only one.
        record: The splits and every job's raw result.
    """

    def __init__(
        self, record: Record, data: Sequence[Dataset] = (), learners: Sequence[Learner] = ()
    ) -> None:
        self.record = record
        self._data, self._learners = data, learners

    @classmethod
    def load(cls, path: str | Path) -> "Run":
        """Open a JSON file that this version or an earlier one saved."""
        path = Path(path).expanduser()
        run = cls(read_record(path))
        if not run.record.finished:
            raise InputError(f"{path} is from a run that was cut short. Repeat its command with --resume.")
        run.inputs = [path]
        return run

    @cached_property
    def datasets(self) -> list[DatasetSummary]:
        """Each dataset's winner and results, with the same names as in the JSON."""
        return [summarise(data) for data in self.record.datasets]

    @cached_property
    def across(self) -> MeanRanks | None:
        """Ranks and tests across datasets, if there are several."""
        return mean_ranks(self.datasets)

    @property
    def any_learner_ran(self) -> bool:
        return any(
            not (each.baseline or each.failure) for data in self.record.datasets for each in data.learners
        )

    def document(self, details: bool = False) -> Document:
        return comparison_document(self.record, self.datasets, self.across, details)

    def to_json(self) -> str:
        return to_json(datasets=self.datasets, across=self.across, record=self.record)

    def to_frame(self) -> "pd.DataFrame":
        """Make a table with a row for each dataset and learner."""
        from marginlab.report.frames import results_frame

        return results_frame(self.datasets)

    def predictions(self) -> "pd.DataFrame":
        """Make a table with a row for each held-out prediction, with its margin."""
        from marginlab.report.frames import rows_frame

        return rows_frame(self.record, self.datasets)

    def figures(self) -> dict[str, Any]:
        """Draw a figure for each dataset, by name. `figure()` gives the one that `save` writes."""
        alone = {data.name: Run(Record(self.record.protocol, {}, [data])) for data in self.record.datasets}
        return {name: run.figure() for name, run in alone.items()}

    def render(self, name: str) -> bytes:
        from marginlab.report.spreadsheet import to_csv

        return to_csv(self.predictions()) if name.split(".")[-2:] == ["rows", "csv"] else super().render(name)

    def refit(self, learner: Any, dataset: str | Dataset | None = None) -> "Pipeline":
        """Tune and train a learner on all the rows, in this process.

        Args:
            learner: A label of this run, or any learner as `compare` takes it.
            dataset: A name, needed if there are several. A loaded run holds no features, so give it the
                `Dataset` itself, from `load_dataset`.

        Returns:
            A scikit-learn pipeline from raw columns to the data's own labels. It also has `class_margins(X)`,
            `margin_unit` and `get_feature_names_out()`. The fitted learner is `pipeline[-1].model_`.
        """
        from marginlab.evaluation.refit import refit

        known = next((each for each in self._learners if each.label == learner), None)
        if not known and learner in [each.label for each in self.record.datasets[0].learners]:
            try:
                known = resolve_learner(learner)
            except InputError:
                raise InputError(f"A saved run holds no code. Pass the learner {learner} itself.") from None
        data = self._dataset(dataset)
        settings = self.record.protocol
        if settings.split not in SPLITS:  # Of a splitter, only the name was stored.
            digest = data_digest(data)
            kind = next(each.split for each in self.record.datasets if each.digest == digest)
            settings = replace(settings, split=kind if kind in SPLITS else "auto")
        return refit(known or resolve_learner(learner), data, settings)

    def _dataset(self, wanted: str | Dataset | None) -> Dataset:
        if isinstance(wanted, Dataset):
            if data_digest(wanted) not in [data.digest for data in self.record.datasets]:
                raise InputError(f"{wanted.name} is not the data of this run. Load it with the same options.")
            return wanted
        if not self._data:
            raise InputError("A saved run holds no features. Pass dataset=marginlab.load_dataset(...).")
        names = [data.name for data in self.record.datasets]
        if wanted not in names and (wanted or len(names) > 1):
            raise InputError(f"Name one of the datasets: {', '.join(names)}.{suggest(wanted or '', names)}")
        return self._data[names.index(wanted) if wanted else 0]


def compare(
    data: Any = None,
    learners: Any = None,
    *,
    output: str | Path | Sequence[str | Path] = (),
    resume: bool = False,
    **options: Any,
) -> Run:
    """Compare learners on shared splits.

    Args:
        data: A name, a file, a folder, a DataFrame, `(X, y)`, an experiment file, or a list or dict of
            datasets. With none, a few small shipped sets are used.
        learners: Names as `-l` takes them, classes or ready models, in a list or in a dict by label.
        output: Files to save the result in. Their endings pick the formats.
        resume: Run only what the first JSON output lacks.
        options: The command's options, with the same defaults, such as `target="kind"`, `metric="auc"` or
            `tune=False`. `split` also takes a scikit-learn splitter.

    Returns:
        The finished run. A learner that failed has a row that says why.

    Raises:
        InputError: If the data, a learner's name or an option cannot be used.
    """
    return run_and_save(partial(run_experiment, make_experiment(data, learners, **options)), output, resume)


def run_and_save(
    carry_out: Callable[[Sequence[Path], bool], Saved],
    output: str | Path | Sequence[str | Path],
    resume: bool,
) -> Saved:
    """Reserve the outputs, carry out a run, and save it to each."""
    outputs = [output] if isinstance(output, str | Path) else output
    paths = [Path(path).expanduser() for path in outputs]
    with reserve(paths):
        run = carry_out(paths, resume)
        for path in paths:
            run.save(path)
    return run


def run_experiment(
    experiment: Experiment, outputs: Sequence[Path], resume: bool, pool: Pool | None = None
) -> Run:
    """Make the comparison that an experiment describes, on the given pool or on one of its own."""

    def work(data: list[Dataset], pool: Pool, checkpoint: Checkpoint) -> Run:
        record = run_comparison(data, experiment.learners, experiment.settings, pool, checkpoint)
        record = replace(record, explain_command=experiment.command("explain", experiment.named))
        return Run(record, data, experiment.learners)

    return run_on_workers(experiment, outputs, resume, work, pool=pool)


def run_on_workers(
    experiment: Experiment,
    outputs: Sequence[Path],
    resume: bool,
    work: Callable[[list[Dataset], Pool, Checkpoint], R],
    *preload: str,
    pool: Pool | None = None,
) -> R:
    """Check the outputs, load the data and do the work.

    The first JSON output is kept up to date meanwhile, and is what `resume` reads.
    """
    Run.check_outputs(outputs, experiment.inputs())
    run_file = next((path for path in outputs if path.suffix.lower() == ".json"), None)
    if resume and not run_file:
        raise InputError("--resume needs the run file to carry on from, as in -o run.json --resume.")
    checkpoint = Checkpoint(run_file, resume)
    modules = modules_to_preload(experiment.learners, *preload)
    with nullcontext(pool) if pool else open_pool(experiment.resources, modules) as pool:
        data = experiment.load()
        for module in ("scipy.special", "plotext"):  # For the report, while the workers load their own.
            importlib.import_module(module)
        run = work(data, pool, checkpoint)
    run.inputs, run.typed = experiment.inputs(), experiment.typed
    run.record.unreadable.update(experiment.unreadable)
    if run_file and beside(run_file).exists():
        run.save(run_file)
        beside(run_file).unlink()
    return run
