"""What every study is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from marginlab.analysis.bounds import DELTA
from marginlab.report import numbers
from marginlab.report.document import Block, Document, Heading, Notes, Text, Verdict
from marginlab.report.outputs import Reportable
from marginlab.toolkit import Case, Dataset, Learner, Session, Trial, make_splits, split_cases, without_params
from marginlab.words import counted, listed
from marginlab_theory.catalogue import Options

if TYPE_CHECKING:
    import pandas as pd

FOLDS = 5  # Fewer than a comparison's, since a study fits each many times.
Row = dict[str, Any]
_WORDS = {
    "kernel=linear": "a linear kernel",
    "kernel=poly": "a polynomial kernel",
    "kernel=rbf": "a Gaussian kernel",
    "C=inf": "a hard margin",
    "loss=squared_hinge": "squared slacks",
    "average=False": "no averaging",
    "n_estimators=1": "1 round",
    "n_estimators": "{} rounds",
    "max_depth": "depth {}",
    "degree": "degree {}",
}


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
    caveats: Sequence[str]
    command = "study"

    @property
    def succeeded(self) -> bool:
        return bool(self.rows)

    def document(self, details: bool = False) -> Document:
        failed = [Text(f"{label} failed: {message}", "bad") for label, message in self.failures.items()]
        head = Heading(self.title), Text(self.method, "faint")
        notes = [Notes(self.notes)] if self.notes else []
        verdict = Verdict(self.conclusion, self.caveats)
        return Document(self.title, [*head, *self.blocks, *failed, *notes, verdict])

    def members(self) -> dict[str, Any]:
        names = "study", "title", "method", "conclusion", "caveats", "notes", "failures", "rows"
        return {name: getattr(self, name) for name in names}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, dtype=object).infer_objects()


class Runner:
    """Runs a study's jobs, and collects the failures, notes and caveats that its findings will show.

    Attributes:
        given: The names of the options that the user set.
    """

    def __init__(self, study: str, session: Session, options: Options, given: set[str]) -> None:
        self.study, self.session, self.options, self.given = study, session, options, given
        self.learners, self.settings = session.experiment.learners, session.experiment.settings
        self.failures: dict[str, str] = {}
        self.notes: list[str] = []
        self.caveats: list[str] = []

    def run(self, trials: Sequence[Trial]) -> dict[str, list[Any]]:
        """Get each learner's answers in order, by label. One that fails is left out."""
        answers: dict[str, list[Any]] = {}
        for trial, outcome in zip(trials, self.session.run(trials), strict=True):
            answers.setdefault(trial.learner.label, []).append(outcome and outcome.value)
            if outcome and outcome.status != "ok":
                self.failures.setdefault(trial.learner.label, outcome.message)
        return {label: each for label, each in answers.items() if label not in self.failures}

    def cross_validation(self, data: Dataset) -> list[Case]:
        """Split the rows as `compare` would, but into fewer folds."""
        settings = replace(self.settings, repeats=1)
        splits = make_splits(data, settings)
        if settings.folds is None and len(splits) > FOLDS:
            splits = make_splits(data, replace(settings, folds=FOLDS))
        cases = split_cases(data, splits, settings)
        self.disclose(cases[0])
        return cases

    def disclose(self, case: Case) -> None:
        """Pass on to the reader how the rows were divided, and what limits that."""
        self.notes += case.splits.notes
        self.caveats += filter(None, [case.splits.explanation, *case.splits.caveats])

    def findings(
        self, title: str, method: str, blocks: Sequence[Block], rows: list[Row], conclusion: str
    ) -> Findings:
        """Put a study's results together with what was collected on the way."""
        if not rows:
            blocks, conclusion = [], "No result: no learner ran."
        return Findings(
            self.study, title, method, blocks, rows, conclusion, self.notes, self.failures, self.caveats
        )

    def method_ending(self) -> str:
        """Say whether learners were tuned, and give the seed, and delta unless it is the default."""
        tuned = "tuned" if self.settings.tune else "not tuned"
        delta = "" if self.options.delta == DELTA else f", delta {self.options.delta:g}"
        return f"{tuned}{delta}, seed {self.settings.seed}"


def size_of(data: Dataset) -> str:
    """Give a dataset's name and size, for a title."""
    return f"{data.name}: {counted(len(data.y), 'row')}, {counted(len(data.features), 'feature')}"


def in_words(learner: Learner) -> str:
    """Name a learner for a title, as in "svm with a linear kernel and C = 10". A user's own label stays."""
    name, phrases = without_params(learner.label), []
    for key, value in learner.params.items():
        phrase = _WORDS.get(f"{key}={value}") or _WORDS.get(key)
        phrases.append(phrase.format(numbers.value(value)) if phrase else f"{key} = {numbers.value(value)}")
    return f"{name} with {listed(phrases)}" if phrases and name != learner.label else learner.label


def held_out_labels(cases: Sequence[Case]) -> np.ndarray:
    """Join the labels of these cases' test rows."""
    return np.concatenate([case.data.y[case.test] for case in cases])
