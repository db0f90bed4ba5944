"""`explain` and `Explanation`: a comparison, and then the further jobs and analyses that say why."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marginlab.commands.compare.run import Run, Saved, check_plan
from marginlab.commands.compare.shuffled import with_shuffled_figures
from marginlab.commands.explain.causes import Cause, find_causes
from marginlab.commands.explain.findings import (
    Evidence,
    ExplainedDataset,
    growth,
    importance,
    ranking,
    trailing,
)
from marginlab.commands.explain.probe import Probed, probe, probe_trials
from marginlab.commands.explain.report import explanation_document
from marginlab.commands.explain.slices import find_slices
from marginlab.commands.explain.symptoms import find_symptom
from marginlab.data.options import Reading
from marginlab.engine.comparison import run_comparison
from marginlab.engine.experiment import Experiment, make_experiment
from marginlab.engine.record import DatasetRecord, LearnerRecord, Record
from marginlab.engine.session import Session, conduct, reopen
from marginlab.engine.summary import summarise
from marginlab.engine.trials import Case
from marginlab.execution.resources import Resources
from marginlab.options import keywords
from marginlab.plugin.learners import Learner
from marginlab.plugin.registry import installed
from marginlab.report.document import Document
from marginlab.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _Saved(Saved):
    datasets: list[Evidence]

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.datasets) != len(self.record.datasets):
            raise ValueError("its findings do not match its datasets")


class Explanation(Run):
    """A comparison with its findings. `print` gives the report, and `datasets` is as in the JSON."""

    command = "explain"

    def __init__(
        self,
        record: Record,
        findings: Sequence[Evidence],
        cases: Sequence[Sequence[Case]] = (),
        learners: Sequence[Learner] = (),
    ) -> None:
        super().__init__(record, cases, learners)
        self._findings = findings

    @classmethod
    def load(cls, path: str | Path) -> "Explanation":
        """Open a JSON file that `explain` saved."""
        return reopen(path, _Saved, lambda saved: cls(saved.record, saved.datasets))

    @cached_property
    def datasets(self) -> list[ExplainedDataset]:  # type: ignore[override]
        """Each dataset's results and findings."""
        pairs = zip(self.record.datasets, self._findings, strict=True)
        return [
            ExplainedDataset(**vars(summarise(data, self.record.protocol.against)), **vars(found))
            for data, found in pairs
        ]

    def document(self, details: bool = False) -> Document:
        return explanation_document(self.record, self.datasets, details)

    def to_frame(self) -> "pd.DataFrame":
        """Give a row for each finding. Its kind, in the column `finding`, is its key in the JSON."""
        import pandas as pd

        rows = []
        for data in self.datasets:
            found = {
                key: [asdict(each) for each in getattr(data, key)]
                for key in ("causes", "symptoms", "slices", "suspect_labels")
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


@keywords(Reading, Settings, Resources)
def explain(data: Any = None, learners: Any = None, **options: Any) -> Explanation:
    """Compare learners, and say why they differ. The arguments are those of `compare`.

    Returns:
        The comparison, with the causes of its gaps, the rows on which the learners differ, the columns that
        each relies on, and the labels that may be wrong.
    """
    steps = [step.preload for step in installed().steps.values() if step.cause and step.preload]
    preload = [*steps, probe.__module__]
    return conduct(make_experiment(data, learners, **options), Explanation, _explain, preload)


def _explain(session: Session) -> Explanation:
    check_plan(session)
    record = run_comparison(session, session.experiment.learners, session.cases)
    findings = [_evidence(session, *each) for each in zip(session.cases, record.datasets, strict=True)]
    return Explanation(
        with_shuffled_figures(session, record), findings, session.cases, session.experiment.learners
    )


def _evidence(session: Session, cases: list[Case], results: DatasetRecord) -> Evidence:
    """Run the further jobs on one dataset, and find what they show."""
    experiment, summary = session.experiment, summarise(results)
    learners = {each.label: each for each in experiment.learners}
    ranked, behind = ([each.learner for each in order(summary)] for order in (ranking, trailing))

    def run(stepped: list[Learner], first: int | None) -> list[LearnerRecord]:
        return run_comparison(session, stepped, [cases[:first]], "Trying steps").datasets[0].learners

    ours = [learners[name] for name in behind if not learners[name].outside]
    causes = find_causes(results, ranked[0], summary.label_noise > 0, ours, run) if ours else []
    mended = {cause.learner for cause in causes if cause.confirmed}
    symptoms = [
        find_symptom(results, ranking(summary)[0], r) for r in trailing(summary) if r.learner not in mended
    ]
    ran = [each for each in results.learners if each.label in ranked and not each.outside]
    fits = {each.label: [fold.fit for fold in each.folds if fold] for each in ran}
    trials = [trial for name in fits for trial in probe_trials(learners[name], cases, fits[name])]
    outcomes = iter(session.run(trials, "Probing"))
    probed = {each.label: [getattr(next(outcomes), "value", None) or Probed() for _ in cases] for each in ran}
    return Evidence(
        causes=causes,
        symptoms=list(filter(None, symptoms)),
        slices=find_slices(cases[0].data, results, ranked, experiment.settings.seed),
        importance={name: found for name in probed if (found := importance(results, cases, probed[name]))},
        more_rows={
            each.label: gain for each in ran if (gain := growth(results, each, cases, probed[each.label]))
        },
        next_command=_next_command(experiment, [learners[name] for name in ranked], causes),
    )


def _next_command(experiment: Experiment, ranked: Sequence[Learner], causes: Sequence[Cause]) -> str:
    """Suggest the likeliest confirmed step against the leader, or else a closer look at the comparison."""
    if not (causes and causes[0].confirmed):
        return experiment.command("compare", experiment.named, "--details")
    behind = next(each.written for each in ranked if each.label == causes[0].learner)
    return experiment.command("compare", [behind and f"{causes[0].step}+{behind}", ranked[0].written])
