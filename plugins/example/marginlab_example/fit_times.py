"""A command of our own, `marginlab fit-times`: how long each learner takes on one split."""

from dataclasses import dataclass
from typing import Any

from marginlab.cli.options import SHARED, Data, Learners, command
from marginlab.report.document import Document, Table
from marginlab.report.outputs import TEXTS, Reportable


@dataclass(repr=False)
class Times(Reportable):
    """The result. From these three methods it has every format."""

    rows: list[dict[str, Any]]
    command, endings = "fit-times", TEXTS

    def document(self, details: bool = False) -> Document:
        cells = [[row["dataset"], row["learner"], f"{row['seconds']:.2f}"] for row in self.rows]
        return Document("Time for one split", [Table(["dataset", "learner", "seconds"], "llr", cells)])

    def members(self) -> dict[str, Any]:
        return {"times": self.rows}

    def records(self) -> list[dict[str, Any]]:
        return self.rows


@command(*SHARED, without=("cache", "resume"), endings=TEXTS)
def fit_times(options: dict[str, Any], data: Data = None, learners: Learners = None) -> Times:
    """Time each learner on the first split, tuning included."""
    from marginlab.toolkit import Session, Trial, conduct, make_experiment

    def work(session: Session) -> Times:
        trials = [Trial(each, cases[0]) for cases in session.cases for each in session.experiment.learners]
        rows = []
        for trial, outcome in zip(trials, session.run(trials), strict=True):
            if outcome and outcome.status == "ok":
                learner, dataset = trial.series
                rows.append({"dataset": dataset, "learner": learner, "seconds": outcome.seconds})
        return Times(rows)

    return conduct(make_experiment(data, learners, cache=False, **options), Times, work)
