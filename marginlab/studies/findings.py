"""What every study is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from marginlab.analysis.bounds import DELTA
from marginlab.data.dataset import Dataset
from marginlab.errors import InputError, LearnerFault
from marginlab.evaluation.splits import Splits
from marginlab.execution.jobs import Job
from marginlab.execution.pool import Pool
from marginlab.plugin.contract import Plain
from marginlab.plugin.learners import Learner
from marginlab.report import numbers
from marginlab.report.document import Block, Document, Heading, Notes, Text, Verdict
from marginlab.report.outputs import Reportable
from marginlab.results.runfile import to_json
from marginlab.settings import Settings
from marginlab.studies.parts import Parts

if TYPE_CHECKING:
    import pandas as pd

Case = TypeVar("Case")
T = TypeVar("T")
Row = dict[str, Plain]


@dataclass(repr=False)
class Findings(Reportable):
    """A finished study. It prints, draws and saves itself as a `Run` does.

    Attributes:
        rows: Its numbers as a tidy table, a dict a row. `to_frame` gives them as a DataFrame.
        conclusion: Its closing sentence, which `caveats` limit.
        failures: The reason for each learner that gave no result.
    """

    study: str
    title: str
    method: str
    blocks: Sequence[Block]
    rows: list[Row]
    conclusion: str
    notes: Sequence[str]
    failures: dict[str, str]
    caveats: Sequence[str] = ()

    @property
    def any_learner_ran(self) -> bool:
        return bool(self.rows)

    def document(self, details: bool = False) -> Document:
        failed = [Text(f"{label} failed: {message}", "bad") for label, message in self.failures.items()]
        head = Heading(self.title), Text(self.method, "faint")
        notes = [Notes(self.notes)] if self.notes else []
        verdict = Verdict(self.conclusion, self.caveats)
        return Document(self.title, [*head, *self.blocks, *failed, *notes, verdict])

    def to_json(self) -> str:
        names = "study", "title", "method", "conclusion", "caveats", "notes", "failures", "rows"
        return to_json(command="study", **{name: getattr(self, name) for name in names})

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, dtype=object).infer_objects()


@dataclass(frozen=True)
class Runner:
    """Runs a study's jobs, and collects the failures, notes and caveats that its findings will show."""

    study: str
    learners: Sequence[Learner]
    settings: Settings
    pool: Pool
    failures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)

    def run(
        self,
        job: Callable[[Learner, Case], Job[T]],
        cases: Sequence[Case],
        only: Iterable[Learner] | None = None,
    ) -> dict[str, list[T]]:
        """Get each learner's answer to each case, by label. One that fails is stopped, and left out."""
        learners = list(self.learners if only is None else only)

        def jobs() -> Iterator[tuple[tuple[Learner, int], Job[T] | None]]:
            for index, case in enumerate(cases):
                for learner in learners:
                    yield (learner, index), None if learner.label in self.failures else job(learner, case)

        answers: dict[tuple[str, int], Any] = {}
        for (learner, index), outcome in self.pool.stream(jobs(), len(cases) * len(learners)):
            if outcome.status == "misuse":
                raise InputError(outcome.message)
            if outcome.status != "ok":
                self.failures.setdefault(learner.label, outcome.message)
            answers[learner.label, index] = outcome.value
        labels = [learner.label for learner in learners if learner.label not in self.failures]
        return {label: [answers[label, index] for index in range(len(cases))] for label in labels}

    def disclose(self, division: Splits | Parts) -> None:
        """Pass on to the reader how the rows were divided, and what limits that."""
        self.notes.extend(division.notes)
        self.caveats.extend(filter(None, [division.explanation, *division.caveats]))

    def findings(
        self, title: str, method: str, blocks: Sequence[Block], rows: list[Row], conclusion: str
    ) -> Findings:
        """Put a study's results together with what was collected on the way."""
        if not rows:
            blocks, conclusion = [], "No result: no learner ran."
        collected = self.notes, self.failures, self.caveats
        return Findings(self.study, title, method, blocks, rows, conclusion, *collected)

    def method_ending(self, delta: float = DELTA) -> str:
        """Say whether learners were tuned, and give delta and the seed."""
        tuned = "tuned" if self.settings.tune else "not tuned"
        return f"{tuned}, {'' if delta == DELTA else f'delta {delta:g}, '}seed {self.settings.seed}"


def size_of(data: Dataset) -> str:
    """Give a dataset's name and size, for a title."""
    return f"{data.name}: {numbers.count(len(data.y), 'row')}, {numbers.count(len(data.features), 'feature')}"


def error(predictions: Sequence[int] | np.ndarray, y: np.ndarray) -> float:
    """Measure the share of predictions that are wrong."""
    return float(np.mean(y != predictions))


def require_two_classes(y: np.ndarray) -> None:
    """Fail a job whose training rows hold a single class."""
    if len(np.unique(y)) < 2:
        raise LearnerFault("the training rows hold only one class")
