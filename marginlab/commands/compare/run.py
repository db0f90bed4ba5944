"""`compare` and `Run`: the comparison as Python programs, and the command line, use it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marginlab.analysis.ranking import datasets_needed
from marginlab.commands.compare.across import marks_legend
from marginlab.commands.compare.conclusion import best_first
from marginlab.commands.compare.report import comparison_document
from marginlab.commands.compare.shuffled import with_shuffled_figures
from marginlab.data.dataset import Dataset
from marginlab.data.options import Reading
from marginlab.engine.comparison import run_comparison
from marginlab.engine.experiment import make_experiment
from marginlab.engine.ranks import MeanRanks, mean_ranks, pairs_tested
from marginlab.engine.record import Record
from marginlab.engine.recording import data_digest
from marginlab.engine.results import DatasetSummary
from marginlab.engine.session import Session, conduct, reopen
from marginlab.engine.splitting import SPLITS, make_splits
from marginlab.engine.summary import summarise
from marginlab.engine.trials import Case, all_rows
from marginlab.errors import InputError, suggest
from marginlab.execution.resources import Resources
from marginlab.options import keywords, require
from marginlab.plugin.learners import Learner, resolve_learner
from marginlab.report.document import Document, Section, Table, Text
from marginlab.report.outputs import Reportable
from marginlab.settings import Settings
from marginlab.words import listed, quoted

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.pipeline import Pipeline


@dataclass(frozen=True)
class Saved:
    """What is read back from a run's JSON."""

    record: Record

    def __post_init__(self) -> None:
        labels = {tuple(each.label for each in data.learners) for data in self.record.datasets}
        if len(labels) != 1 or () in labels:
            raise ValueError("its datasets do not share their learners")
        if not all(each.finished for data in self.record.datasets for each in data.learners):
            raise ValueError("it is from a run that was cut short; repeat its command")


class Run(Reportable):
    """A finished comparison. `print(run)` gives the report, and a notebook displays it.

    Attributes:
        datasets: Each dataset's winner and results, with the same names as in the JSON.
        across: Ranks and tests across datasets, or None if there is only one.
        record: The splits and every job's raw result.
    """

    command = "compare"

    def __init__(
        self, record: Record, cases: Sequence[Sequence[Case]] = (), learners: Sequence[Learner] = ()
    ) -> None:
        self.record = record
        self._cases, self._learners = cases, learners

    @classmethod
    def load(cls, path: str | Path) -> "Run":
        """Open a JSON file that this version or an earlier one saved."""
        return reopen(path, Saved, lambda saved: cls(saved.record))

    @cached_property
    def datasets(self) -> list[DatasetSummary]:
        """Each dataset's winner and results, with the same names as in the JSON."""
        return [summarise(data, self.record.protocol.against) for data in self.record.datasets]

    @cached_property
    def across(self) -> MeanRanks | None:
        """Ranks and tests across datasets, if there are several."""
        return mean_ranks(self.datasets, self.record.protocol.against)

    @property
    def best(self) -> str | None:
        """The name of the learner with the best score or mean rank, whether or not it is a winner."""
        order = (
            self.across.mean_ranks if self.across else [each.learner for each in best_first(self.datasets[0])]
        )
        ran = {
            r.learner for data in self.datasets for r in data.results if r.status == "ok" and not r.baseline
        }
        return next((name for name in order if name in ran), None)

    @property
    def succeeded(self) -> bool:
        return any(
            not (each.baseline or each.failure) for data in self.record.datasets for each in data.learners
        )

    def document(self, details: bool = False) -> Document:
        return comparison_document(self.record, self.datasets, self.across, details)

    def members(self) -> dict[str, Any]:
        return {"datasets": self.datasets, "across": self.across, "record": self.record}

    def to_frame(self) -> "pd.DataFrame":
        """Make a table with a row for each dataset and learner."""
        from marginlab.commands.compare.frames import results_frame

        return results_frame(self.datasets)

    def predictions(self) -> "pd.DataFrame":
        """Make a table with a row for each held-out prediction, with its margin."""
        from marginlab.commands.compare.frames import rows_frame

        return rows_frame(self.record, self.datasets, [cases[0].data for cases in self._cases], typed=True)

    def folds(self) -> "pd.DataFrame":
        """Make a table of each row's fold, by which another program can use the same splits."""
        from marginlab.commands.compare.frames import folds_frame

        return folds_frame(self.record, self._cases)

    def figures(self) -> dict[str, Any]:
        """Draw a figure for each dataset, by name. `figure()` gives the one that `save` writes."""
        alone = {data.name: Run(Record(self.record.protocol, {}, [data])) for data in self.record.datasets}
        return {name: run.figure() for name, run in alone.items()}

    def sheet(self, kind: str) -> "pd.DataFrame":
        from marginlab.commands.compare.frames import rows_frame

        if kind == "rows":
            return rows_frame(self.record, self.datasets, [], typed=False)
        return self.folds() if kind == "folds" else self.to_frame()

    def screen(self, details: bool = False) -> Document:
        """With several datasets, leave all but the verdict and one table to `details`."""
        document = self.report(details)
        if details or self.command != Run.command or not self.across:
            return document
        end = 1 + next(at for at, block in enumerate(document.blocks) if isinstance(block, Table))
        last = max(at for at, block in enumerate(document.blocks) if isinstance(block, Section))
        more = Text("--details adds the tests, and each dataset's verdict, margins and notes.", "faint")
        left_out = [
            f"{data.name}: left out {quoted(data.ignored_columns, 4)}; --keep COLUMN uses one."
            for data in self.datasets
            if data.ignored_columns
        ]
        below = [
            Text(each, "faint") for each in (marks_legend(self.record.protocol.against), *left_out) if each
        ]
        return replace(document, blocks=[*document.blocks[:end], *below, more, *document.blocks[last + 1 :]])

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
        require(not (known and known.outside), f"{learner} is a file of predictions, and cannot be trained.")
        data = self._dataset(dataset)
        settings = self.record.protocol
        if settings.split not in SPLITS:  # Of a splitter, only the name was stored.
            digest = data_digest(data)
            kind = next(each.split for each in self.record.datasets if each.digest == digest)
            settings = replace(settings, split=kind if kind in SPLITS else "auto")
        training = all_rows(data, make_splits(data, settings), settings).problem().training
        return refit(known or resolve_learner(learner), data, training, settings)

    def _dataset(self, wanted: str | Dataset | None) -> Dataset:
        if isinstance(wanted, Dataset):
            if data_digest(wanted) not in [data.digest for data in self.record.datasets]:
                raise InputError(f"{wanted.name} is not the data of this run. Load it with the same options.")
            return wanted
        if not self._cases:
            raise InputError("A saved run holds no features. Pass dataset=marginlab.load_dataset(...).")
        names = [data.name for data in self.record.datasets]
        if wanted not in names and (wanted or len(names) > 1):
            raise InputError(f"Name one of the datasets: {', '.join(names)}.{suggest(wanted or '', names)}")
        return self._cases[names.index(wanted) if wanted else 0][0].data


@keywords(Reading, Settings, Resources)
def compare(data: Any = None, learners: Any = None, **options: Any) -> Run:
    """Compare learners on shared splits.

    Args:
        data: A name, a file, a folder, a DataFrame, `(X, y)`, an experiment file, or a list or dict of
            datasets. With none, a few small shipped sets are used.
        learners: Names as `-l` takes them, classes or ready models, in a list or in a dict by label.
        options: The command's options, with the same defaults, such as `target="kind"`, `output="run.json"`
            or `tune=False`. `split` also takes a scikit-learn splitter.

    Returns:
        The finished run. A learner that failed has a row that says why.

    Raises:
        InputError: If the data, a learner's name or an option cannot be used.
    """
    return conduct(make_experiment(data, learners, **options), Run, compare_all)


def compare_all(session: Session) -> Run:
    """Compare a session's learners on all its datasets."""
    experiment = session.experiment
    check_plan(session)
    record = run_comparison(session, experiment.learners, session.cases)
    record = with_shuffled_figures(session, record)
    record = replace(record, explain_command=experiment.command("explain", experiment.named))
    return Run(record, session.cases, experiment.learners)


def check_plan(session: Session) -> None:
    """Refuse an unknown --against, and say before any work if the datasets are too few for a test."""
    against = session.experiment.settings.against
    labels = [each.label for each in session.experiment.learners]
    if against is not None and against not in labels:
        hint = suggest(against, labels) or f" They are {listed(labels)}."
        raise InputError(f"--against names '{against}', which is not among the learners.{hint}")
    needed = datasets_needed(pairs_tested(max(2, len(labels) - 1), against is not None))
    if 1 < len(session.datasets) < needed and session.experiment.arguments != []:
        session.pool.console.out(
            f"A test across datasets needs {needed} for these learners. With {len(session.datasets)}, "
            "each is judged alone."
        )
