"""The numbers that reports show. These classes are the public shape of the JSON."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from marginlab.analysis.verdict import Standing
from marginlab.engine.splits import SplitKind
from marginlab.plugin.contract import Plain

Interval = tuple[float, float]


@dataclass(frozen=True)
class Distribution:
    """A sample of margins. `quantiles` are its values at 0%, 2%, ... 100%."""

    min: float
    median: float
    quantiles: list[float]
    class_medians: dict[str, float]


@dataclass(frozen=True)
class LogOdds(Distribution):
    """Held-out margins on the scale that all learners share.

    Attributes:
        class_quantiles: With two classes, those of each.
        sure, sure_error: The share of rows that the learner is at least 95% sure of, and its error on them.
        claimed, claimed_error: The same by its own probabilities or, if it has none, before any correction
            for errors among its surest rows.
        confidently_wrong: That error is clearly more than 5% and the wrong labels explain.
    """

    class_quantiles: dict[str, list[float]]
    sure: float
    sure_error: float | None
    claimed: float
    claimed_error: float | None
    confidently_wrong: bool


@dataclass(frozen=True)
class Contrast:
    """This learner's score less another's, with the test of that one pair and its posterior chances."""

    against: str
    difference: float
    interval: Interval
    p: float
    identical: bool
    chance_better: float
    chance_within_a_point: float
    chance_worse: float
    standard_error: float = 0.0


@dataclass(frozen=True)
class Versus:
    """This learner's score less that of a chosen one. `p` is adjusted for all that are set against it."""

    learner: str
    standing: Literal["better", "worse", "undecided"]
    difference: float
    p: float


@dataclass(frozen=True)
class Result:
    """One learner on one dataset.

    Attributes:
        score: By the metric that judges. Where a learner that ran has none, `no_score` says why.
        metrics: The value of every installed metric, or None where it does not apply.
        verdict: How it stands to the best learner, which is called lowest whatever the metric's direction.
        selective_errors: Its error on the 10%, 15%, ... 100% of rows that it is surest of.
        params: Each tuned parameter's value in each fit. `edges` counts those at an end of the grid.
        facts: What each fit reported of itself.
        nearly_constant: It gives almost every row the same label, or the same score.
        ranks_well: No learner's labels beat the baseline, but this one's AUC does.
        outside: Its predictions came from a file.
        against: How it stands to the learner that --against names.
    """

    learner: str
    baseline: bool
    status: Literal["ok", "failed", "timeout"]
    message: str | None = None
    output: str = ""
    score: float | None = None
    score_interval: Interval | None = None
    no_score: str | None = None
    metrics: dict[str, float | None] = field(default_factory=dict)
    error: float | None = None
    error_interval: Interval | None = None
    balanced_error: float | None = None
    balanced_interval: Interval | None = None
    train_error: float | None = None
    verdict: Standing | None = None
    beats_baseline: bool = False
    against_lowest: Contrast | None = None
    margin_unit: str | None = None
    train_margins: Distribution | None = None
    test_margins: Distribution | None = None
    selective_errors: list[float] | None = None
    no_margins: dict[str, int] = field(default_factory=dict)
    disagreements: int = 0
    confusion: list[list[int]] = field(default_factory=list)
    params: dict[str, list[Plain]] = field(default_factory=dict)
    edges: dict[str, int] = field(default_factory=dict)
    facts: dict[str, list[Plain]] = field(default_factory=dict)
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    log_odds: LogOdds | None = None
    recall: float | None = None
    precision: float | None = None
    nearly_constant: bool = False
    ranks_well: bool = False
    outside: bool = False
    against: Versus | None = None


@dataclass(frozen=True)
class HardRow:
    """A row that every learner gets wrong. `line` is in the user's file, or else counts rows from 1."""

    line: int
    label: str
    predicted: list[str]


@dataclass(frozen=True)
class SuspectLabel:
    """A row whose label may be wrong, with the likelier one. `line` is as in `HardRow`."""

    line: int
    label: str
    suggested: str


@dataclass(frozen=True)
class Overview:
    """What was read. `rows` and `classes` leave out a test file, but count a dataset's own test set."""

    name: str
    rows: int
    features: int
    target: str
    classes: dict[str, int]
    ignored_columns: list[str]
    test_rows: int
    notes: list[str]


@dataclass(frozen=True)
class DatasetSummary(Overview):
    """The results on one dataset.

    Attributes:
        metric: The name of the metric that judges. The three fields after it say how to show it.
        positive: With two classes, the one that is looked for.
        no_verdict: Why learners were not tested against each other, if they were not.
        caveats: What limits any verdict on this data.
        suspect_labels: The labels to check, the likeliest to be wrong first.
        label_noise: The share of labels that look wrong, or 0 if overlap explains the errors.
        rare: The class that has under a tenth of the rows, if there are two.
    """

    folds: int
    winner: str | None
    results: list[Result]
    hard_rows: list[HardRow]
    _: KW_ONLY
    split: SplitKind
    metric: str
    metric_title: str = "error"
    percent: bool = True
    lower_is_better: bool = True
    positive: str | None = None
    no_verdict: str | None = None
    caveats: list[str] = field(default_factory=list)
    suspect_labels: list[SuspectLabel] = field(default_factory=list)
    label_noise: float = 0.0
    rare: str | None = None
