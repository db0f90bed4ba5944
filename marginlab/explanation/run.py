"""`explain` and `Explanation`: a comparison, and then the further jobs and analyses that say why."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marginlab.api import Run, run_and_save, run_on_workers
from marginlab.data.dataset import Dataset
from marginlab.evaluation.comparison import run_comparison
from marginlab.evaluation.experiment import Experiment, make_experiment
from marginlab.execution.pool import Pool
from marginlab.explanation.causes import Cause, find_causes
from marginlab.explanation.findings import Evidence, ExplainedDataset, growth, importance, ranking, trailing
from marginlab.explanation.probe import make_probe
from marginlab.explanation.report import explanation_document
from marginlab.explanation.slices import find_slices
from marginlab.plugin.learners import Learner
from marginlab.plugin.registry import installed
from marginlab.report.document import Document
from marginlab.results.record import LearnerRecord, Record
from marginlab.results.runfile import Checkpoint, read_saved, to_json
from marginlab.results.summary import summarise

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _Saved:
    datasets: list[Evidence]
    record: Record

    def __post_init__(self) -> None:
        if len(self.datasets) != len(self.record.datasets):
            raise ValueError("its findings do not match its datasets")


class Explanation(Run):
    """A comparison with its findings. `print` gives the report, and `datasets` is as in the JSON."""

    def __init__(
        self,
        record: Record,
        findings: Sequence[Evidence],
        data: Sequence[Dataset] = (),
        learners: Sequence[Learner] = (),
    ) -> None:
        super().__init__(record, data, learners)
        self._findings = findings

    @classmethod
    def load(cls, path: str | Path) -> "Explanation":
        """Open a JSON file that `explain` saved."""
        saved = read_saved(path := Path(path).expanduser(), _Saved)
        explanation = cls(saved.record, saved.datasets)
        explanation.inputs = [path]
        return explanation

    @cached_property
    def datasets(self) -> list[ExplainedDataset]:  # type: ignore[override]
        """Each dataset's results and findings."""
        pairs = zip(self.record.datasets, self._findings, strict=True)
        return [ExplainedDataset(**vars(summarise(data)), **vars(found)) for data, found in pairs]

    def document(self, details: bool = False) -> Document:
        return explanation_document(self.record, self.datasets, details)

    def to_json(self) -> str:
        return to_json(command="explain", datasets=self.datasets, across=self.across, record=self.record)

    def to_frame(self) -> "pd.DataFrame":
        """Give a row for each finding. Its kind, in the column `finding`, is its key in the JSON."""
        import pandas as pd

        rows = []
        for data in self.datasets:
            found = {
                key: [asdict(each) for each in getattr(data, key)]
                for key in ("causes", "slices", "suspect_labels")
            }
            found["more_rows"] = [{"learner": name, **vars(each)} for name, each in data.more_rows.items()]
            found["importance"] = [
                {"learner": name, "column": column, "importance": value}
                for name, values in data.importance.items()
                for column, value in values.items()
            ]
            rows += [{"dataset": data.name, "finding": key, **row} for key in found for row in found[key]]
        return pd.DataFrame(rows).convert_dtypes()

    def figures(self) -> dict[str, Any]:
        """Draw a matplotlib figure for each dataset, by name."""
        pairs = zip(self.record.datasets, self._findings, strict=True)
        return {
            d.name: Explanation(replace(self.record, datasets=[d]), [found]).figure() for d, found in pairs
        }


def explain(
    data: Any = None,
    learners: Any = None,
    *,
    output: str | Path | Sequence[str | Path] = (),
    resume: bool = False,
    **options: Any,
) -> Explanation:
    """Compare learners, and say why they differ. The arguments are those of `compare`.

    Returns:
        The comparison, with the causes of its gaps, the rows on which the learners differ, the columns that
        each relies on, and the labels that may be wrong.
    """
    return run_and_save(partial(run_explanation, make_experiment(data, learners, **options)), output, resume)


def run_explanation(experiment: Experiment, outputs: Sequence[Path], resume: bool) -> Explanation:
    """Make the comparison that an experiment describes, and explain it."""
    steps = [step.preload for step in installed().steps.values() if step.cause and step.preload]
    work = partial(_explain, experiment)
    return run_on_workers(experiment, outputs, resume, work, *steps, make_probe.__module__)


def _explain(experiment: Experiment, datasets: list[Dataset], pool: Pool, saved: Checkpoint) -> Explanation:
    settings, learners = experiment.settings, {each.label: each for each in experiment.learners}
    record = run_comparison(datasets, experiment.learners, settings, pool, saved, make_probe(settings))
    saved.earlier.append(record)

    def run(data: Dataset, stepped: list[Learner], first: int | None) -> list[LearnerRecord]:
        titled = replace(pool, title="Trying steps")
        saved.earlier.append(run_comparison([data], stepped, settings, titled, saved, first=first))
        return saved.earlier[-1].datasets[0].learners

    findings = []
    for data, results in zip(datasets, record.datasets, strict=True):
        summary = summarise(results)
        ranked, behind = ([each.learner for each in order(summary)] for order in (ranking, trailing))
        on_data = partial(run, replace(data, name=results.name))
        causes = (
            find_causes(results, ranked[0], [learners[name] for name in behind], on_data) if behind else []
        )
        ran = [each for each in results.learners if each.label in ranked]
        findings.append(
            Evidence(
                causes=causes,
                slices=find_slices(data, results, ranked, settings.seed),
                importance={each.label: found for each in ran if (found := importance(each))},
                more_rows={each.label: gain for each in ran if (gain := growth(results, each))},
                next_command=_next_command(experiment, [learners[name] for name in ranked], causes),
            )
        )
    return Explanation(record, findings, datasets, experiment.learners)


def _next_command(experiment: Experiment, ranked: Sequence[Learner], causes: Sequence[Cause]) -> str:
    """Suggest the likeliest confirmed step against the leader, or else a closer look at the comparison."""
    if not (causes and causes[0].confirmed):
        return experiment.command("compare", experiment.named, "--details")
    behind = next(each.written for each in ranked if each.label == causes[0].learner)
    return experiment.command("compare", [behind and f"{causes[0].step}+{behind}", ranked[0].written])
