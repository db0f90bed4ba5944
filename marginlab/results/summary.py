"""From a Record to the numbers that reports show. These classes are the public shape of the JSON."""

from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from marginlab.analysis import verdict
from marginlab.analysis.margins import QUANTILE_LEVELS
from marginlab.analysis.verdict import HeldOut, Judgement, Verdict
from marginlab.plugin.contract import Plain
from marginlab.results.record import DatasetRecord, Fold, LearnerRecord, rounded
from marginlab.settings import Metric

Interval = tuple[float, float]


@dataclass(frozen=True)
class Distribution:
    """`quantiles` are the margins at 0%, 2%, ... 100%."""

    min: float
    median: float
    quantiles: list[float]
    class_medians: dict[str, float]


@dataclass(frozen=True)
class Contrast:
    """This learner's score less another's. `p` is Holm-adjusted; the chances are the Bayesian test's."""

    against: str
    difference: float
    interval: Interval
    p: float
    identical: bool
    chance_better: float
    chance_within_a_point: float
    chance_worse: float


@dataclass(frozen=True)
class Result:
    """One learner on one dataset. `params` and `facts` list a value a fit; `edges` counts fits."""

    learner: str
    baseline: bool
    status: Literal["ok", "failed", "timeout"]
    message: str | None = None
    output: str = ""
    error: float | None = None
    error_interval: Interval | None = None
    balanced_error: float | None = None
    balanced_interval: Interval | None = None
    train_error: float | None = None
    verdict: Verdict | None = None
    beats_baseline: bool = False
    against_lowest: Contrast | None = None
    margin_unit: str | None = None
    train_margins: Distribution | None = None
    test_margins: Distribution | None = None
    no_margins: dict[str, int] = field(default_factory=dict)
    disagreements: int = 0
    confusion: list[list[int]] = field(default_factory=list)
    params: dict[str, list[Plain]] = field(default_factory=dict)
    edges: dict[str, int] = field(default_factory=dict)
    facts: dict[str, list[Plain]] = field(default_factory=dict)
    seconds: float = 0.0

    def score(self, metric: Metric) -> float | None:
        return self.balanced_error if metric == "balanced" else self.error

    def interval(self, metric: Metric) -> Interval | None:
        return self.balanced_interval if metric == "balanced" else self.error_interval


@dataclass(frozen=True)
class HardRow:
    """A row that every learner gets wrong. `line` is in the user's file, or else counts rows from 1."""

    line: int
    label: str
    predicted: list[str]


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
    folds: int
    winner: str | None
    results: list[Result]
    hard_rows: list[HardRow]


def overview(data: DatasetRecord) -> Overview:
    tested = len(data.tested())
    test_rows = tested if tested < len(data.y) else 0
    y = data.y[: len(data.y) - test_rows] if data.separate_test else data.y
    counts = np.bincount(y, minlength=len(data.classes)).tolist()
    classes = {name: count for name, count in zip(data.classes, counts, strict=True) if count}
    return Overview(
        data.name, len(y), len(data.features), data.target, classes, list(data.ignored), test_rows, data.notes
    )


def held_out(data: DatasetRecord, metric: Metric) -> HeldOut:
    tested = data.tested()
    groups = None if data.groups is None else np.array(data.groups)[tested]
    return HeldOut(np.array(data.y)[tested], np.array(data.folds)[:, tested], groups, metric == "balanced")


def exact_scores(data: DatasetRecord, metric: Metric) -> list[Fraction | None]:
    """Each learner's score, or None if it failed."""
    held = held_out(data, metric)
    return [None if each.failure else verdict.score(held, data.by_row(each)[0]) for each in data.learners]


def summarise(data: DatasetRecord, metric: Metric) -> DatasetSummary:
    plain, balanced = held_out(data, "error"), held_out(data, "balanced")
    ran = [learner for learner in data.learners if not learner.failure]
    rows = [data.by_row(learner) for learner in ran]
    judgement = verdict.judge(balanced if metric == "balanced" else plain, [each[0] for each in rows])
    results = {
        learner.label: _judged(_result(data, learner, *rows[index], plain, balanced), index, ran, judgement)
        for index, learner in enumerate(ran)
    }
    winner = ran[judgement.winner] if ran and judgement.winner is not None else None
    contenders = [each[0] for learner, each in zip(ran, rows, strict=True) if not learner.baseline]
    return DatasetSummary(
        **vars(overview(data)),
        folds=max(data.folds[0]) + 1,
        winner=winner.label if winner and not winner.baseline else None,
        results=[results.get(learner.label) or _failed(learner) for learner in data.learners],
        hard_rows=_hard_rows(data, plain.y, contenders) if contenders else [],
    )


def _failed(learner: LearnerRecord) -> Result:
    fold = learner.failure
    assert fold
    status: Literal["failed", "timeout"] = "timeout" if fold.status == "timeout" else "failed"
    return Result(learner.label, learner.baseline, status, fold.message, fold.output)


def _judged(result: Result, index: int, ran: list[LearnerRecord], judgement: Judgement) -> Result:
    lowest, contrast = judgement.order[0], None
    if index != lowest:
        pair = judgement.pairs[index, lowest]
        contrast = Contrast(
            ran[lowest].label, pair.difference, pair.interval, pair.p, pair.identical, *pair.chances
        )
    beats = any(judgement.beats(index, other) for other, learner in enumerate(ran) if learner.baseline)
    return replace(result, verdict=judgement.verdict(index), beats_baseline=beats, against_lowest=contrast)


def _result(
    data: DatasetRecord,
    learner: LearnerRecord,
    predictions: np.ndarray,
    margins: np.ndarray,
    plain: HeldOut,
    balanced: HeldOut,
) -> Result:
    folds = [fold for fold in learner.folds if fold]
    count = len(data.classes)
    result = Result(
        learner.label,
        learner.baseline,
        "ok",
        output=next((fold.output for fold in folds if fold.output), ""),
        error=float(verdict.score(plain, predictions)),
        error_interval=verdict.interval(plain, predictions),
        balanced_error=float(verdict.score(balanced, predictions)),
        balanced_interval=verdict.interval(balanced, predictions),
        train_error=float(np.mean([fold.fit.train_error for fold in folds])),
        no_margins=dict(Counter(fold.fit.no_margins for fold in folds if not fold.fit.margin_unit)),
        disagreements=sum(fold.disagreements for fold in folds),
        confusion=np.bincount((plain.y * count + predictions).ravel(), minlength=count**2)
        .reshape(count, -1)
        .tolist(),
        params=_by_name([fold.fit.params for fold in folds]),
        edges=dict(Counter(name for fold in folds for name in fold.fit.edges)),
        facts=_by_name([fold.fit.facts for fold in folds]),
        seconds=round(sum(fold.seconds for fold in folds), 3),
    )
    with_margins = [fold for fold in folds if fold.fit.margin_unit]
    units = {fold.fit.margin_unit for fold in with_margins}
    if len(units) > 1:
        return replace(result, no_margins={"its unit changes from fit to fit": len(folds)})
    known = ~np.isnan(margins)
    if not known.any():
        return result
    labels = np.broadcast_to(plain.y, margins.shape)[known]
    by_class = {name: margins[known][labels == label] for label, name in enumerate(data.classes)}
    return replace(
        result,
        margin_unit=units.pop(),
        test_margins=_distribution(margins[known], by_class),
        train_margins=_training_margins(with_margins, data.classes),
    )


def _training_margins(folds: list[Fold], classes: list[str]) -> Distribution:
    """Each fit keeps only quantiles, which are pooled. The least is exact, and so is all of a single fit."""
    by_class = {
        name: np.concatenate([fold.fit.by_class[k] for fold in folds]) for k, name in enumerate(classes)
    }
    return _distribution(np.concatenate([fold.fit.train_margins for fold in folds]), by_class)


def _distribution(values: np.ndarray, by_class: dict[str, np.ndarray]) -> Distribution:
    quantiles = rounded(np.quantile(values, QUANTILE_LEVELS))
    medians = {name: rounded(np.median(part))[0] for name, part in by_class.items() if part.size}
    return Distribution(quantiles[0], quantiles[len(quantiles) // 2], quantiles, medians)


def _by_name(fits: list[dict[str, Plain]]) -> dict[str, list[Plain]]:
    names = dict.fromkeys(name for fit in fits for name in fit)
    return {name: [fit[name] for fit in fits if name in fit] for name in names}


def _hard_rows(data: DatasetRecord, y: np.ndarray, predictions: list[np.ndarray]) -> list[HardRow]:
    everyone = np.concatenate(predictions)
    tested = data.tested()
    return [
        HardRow(
            data.lines[tested[row]] if data.lines else int(tested[row]) + 1,
            data.classes[y[row]],
            [data.classes[label] for label, _ in Counter(everyone[:, row].tolist()).most_common()],
        )
        for row in np.flatnonzero((everyone != y).all(axis=0))
    ]
