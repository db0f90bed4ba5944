"""From a Record to the numbers that reports show. These classes are the public shape of the JSON."""

import math
from collections import Counter
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

from marginlab.analysis import scoring
from marginlab.analysis.margins import QUANTILE_LEVELS, own
from marginlab.analysis.metric import Metric
from marginlab.analysis.predictions import Predictions
from marginlab.analysis.scoring import HeldOut, Scored
from marginlab.analysis.selective import selective_errors
from marginlab.analysis.suspects import suspects
from marginlab.analysis.verdict import Standing, judge
from marginlab.engine.record import DatasetRecord, Fold, LearnerRecord
from marginlab.engine.splits import SplitKind
from marginlab.errors import InputError, describe
from marginlab.evaluation.fold import rounded
from marginlab.plugin.contract import Plain
from marginlab.plugin.metrics import make_metric
from marginlab.plugin.registry import installed

Interval = tuple[float, float]


@dataclass(frozen=True)
class Distribution:
    """A sample of margins. `quantiles` are its values at 0%, 2%, ... 100%."""

    min: float
    median: float
    quantiles: list[float]
    class_medians: dict[str, float]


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
class Result:
    """One learner on one dataset.

    Attributes:
        score: By the metric that judges. Where a learner that ran has none, `no_score` says why.
        metrics: The value of every installed metric, or None where it does not apply.
        verdict: How it stands to the best learner, which is called lowest whatever the metric's direction.
        selective_errors: Its error on the 10%, 15%, ... 100% of rows that it is surest of.
        params: Each tuned parameter's value in each fit. `edges` counts those at an end of the grid.
        facts: What each fit reported of itself.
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


def overview(data: DatasetRecord) -> Overview:
    """Describe the data that a record was made from."""
    test_rows = len(data.splits.tested) if data.splits.fold_count == 1 else 0
    y = data.y[: len(data.y) - test_rows] if data.test_name else data.y
    counts = np.bincount(y, minlength=len(data.classes)).tolist()
    classes = {name: count for name, count in zip(data.classes, counts, strict=True) if count}
    return Overview(
        data.name, len(y), len(data.features), data.target, classes, list(data.ignored), test_rows, data.notes
    )


def scored(data: DatasetRecord, learner: LearnerRecord) -> Scored:
    """Score a learner that ran by the metric that judges. The value is NaN if it lacks what that needs."""
    metric, usable = make_metric(data.metric, data.task), usable_predictions(data, learner)
    try:
        return scoring.score(data.held, metric, usable)
    except Exception as error:
        raise InputError(f"The metric {metric.title} failed: {describe(error)}") from error


def summarise(data: DatasetRecord) -> DatasetSummary:
    """Measure every learner on one dataset, and give the verdict."""
    held, metric = data.held, make_metric(data.metric, data.task)
    results, scores, contenders = {}, {}, []
    for learner in data.learners:
        if fold := learner.failure:
            status: Literal["failed", "timeout"] = "timeout" if fold.status == "timeout" else "failed"
            results[learner.label] = Result(
                learner.label, learner.baseline, status, fold.message, fold.output
            )
            continue
        usable, score = usable_predictions(data, learner), scored(data, learner)
        results[learner.label] = _measured(_result(data, learner), data, score, usable)
        if math.isfinite(score.value):
            scores[learner.label] = score
        contenders += [] if learner.baseline else [usable]
    no_verdict = None if held.is_calibrated(metric) else _why_no_verdict(held, metric, data.classes)
    winner = _judge(results, scores) if scores and not no_verdict else None
    return DatasetSummary(
        **vars(overview(data)),
        folds=held.fold_count,
        winner=winner,
        results=list(results.values()),
        hard_rows=_hard_rows(data, held.y, contenders) if contenders else [],
        split=data.split,
        metric=data.metric,
        metric_title=metric.title,
        percent=metric.percent,
        lower_is_better=metric.lower_is_better,
        positive=None if data.task.positive is None else data.classes[data.task.positive],
        no_verdict=no_verdict,
        caveats=data.caveats,
        suspect_labels=_suspect_labels(data, held, contenders) if contenders else [],
    )


def usable_predictions(data: DatasetRecord, learner: LearnerRecord) -> list[Predictions]:
    """Give a learner's predictions in each repeat, as metrics should see them.

    Margins or probabilities that only some rows have are dropped, unless the rest all got one answer.
    """
    held, repeats, classes = data.held, data.predictions(learner), len(data.classes)
    if learner.baseline:
        return [scoring.with_flat_scores(held, each, classes) for each in repeats]
    usable = []
    for folds, each in zip(held.folds, repeats, strict=True):
        if each.margins is not None:
            lacks = np.isfinite(each.margins).sum(axis=1) < 2
            if len(np.unique(folds[lacks] * classes + each.labels[lacks])) > len(np.unique(folds[lacks])):
                each = replace(each, margins=None)
        is_whole = each.probabilities is None or np.isfinite(each.probabilities).all()
        usable.append(each if is_whole else replace(each, probabilities=None))
    return usable


def _measured(result: Result, data: DatasetRecord, score: Scored, usable: list[Predictions]) -> Result:
    """Add every metric's value to a result. A metric that does not judge may fail, and is then None."""
    values = {data.metric: score.value}
    for name in installed().metrics.keys() - values.keys():
        try:
            values[name] = scoring.measure(score.held, make_metric(name, data.task), usable)
        except Exception:
            values[name] = math.nan
    metrics = {name: values[name] if math.isfinite(values[name]) else None for name in installed().metrics}
    error, balanced = (
        score if name == data.metric else scoring.score(score.held, make_metric(name, data.task), usable)
        for name in ("error", "balanced")
    )
    no_score = None
    if metrics[data.metric] is None:
        lacking = any(
            (each.probabilities if score.metric.calibrates else each.margins) is None for each in usable
        )
        needs_scores = lacking and score.metric.needs != "labels"
        no_score = (
            "that takes scores from every fit, not labels alone"
            if needs_scores
            else "it is undefined on these rows"
        )
    return replace(
        result,
        score=metrics[data.metric],
        score_interval=score.interval,
        no_score=no_score,
        metrics=metrics,
        error=error.value,
        error_interval=error.interval,
        balanced_error=balanced.value,
        balanced_interval=balanced.interval,
    )


def _why_no_verdict(held: HeldOut, metric: Metric, classes: list[str]) -> str:
    if metric.calibrated_from is None:
        return f"no simulation shows that a test by {metric.title} can be trusted"
    rows, name = min((int(rows), name) for rows, name in zip(held.counts, classes, strict=False) if rows)
    return (
        f"a test by {metric.title} needs {metric.calibrated_from} tested rows of each class, and class "
        f"{name} has {rows}"
    )


def _judge(results: dict[str, Result], scores: dict[str, Scored]) -> str | None:
    """Write each scored learner's verdict into its result, and name the winner."""
    names = list(scores)
    baseline = next((k for k, name in enumerate(names) if results[name].baseline), None)
    judgement = judge(list(scores.values()), baseline)
    for k, (name, pair) in enumerate(zip(names, judgement.against_best, strict=True)):
        test = pair.difference, pair.interval, pair.p, pair.identical, *pair.chances, pair.standard_error.size
        results[name] = replace(
            results[name],
            verdict=judgement.verdicts[k],
            beats_baseline=judgement.beats_baseline[k],
            against_lowest=None if k == judgement.best else Contrast(names[judgement.best], *test),
        )
    return None if judgement.winner is None else names[judgement.winner]


def _result(data: DatasetRecord, learner: LearnerRecord) -> Result:
    """Gather what does not depend on a metric: the fits' facts, the confusion matrix and the margins."""
    folds = [fold for fold in learner.folds if fold]
    held, repeats, count = data.held, data.predictions(learner), len(data.classes)
    cells = np.concatenate([held.y * count + each.labels for each in repeats])
    result = Result(
        learner.label,
        learner.baseline,
        "ok",
        output=next((fold.output for fold in folds if fold.output), ""),
        train_error=float(np.mean([fold.fit.train_error for fold in folds])),
        no_margins=dict(Counter(fold.fit.no_margins for fold in folds if not fold.fit.margin_unit)),
        disagreements=sum(fold.disagreements for fold in folds),
        confusion=np.bincount(cells, minlength=count**2).reshape(count, -1).tolist(),
        params=_by_name([fold.fit.params for fold in folds]),
        edges=dict(Counter(name for fold in folds for name in fold.fit.edges)),
        facts=_by_name([fold.fit.facts for fold in folds]),
        seconds=round(sum(fold.seconds for fold in folds), 3),
        notes=list(dict.fromkeys(note for fold in folds for note in fold.fit.notes)),
    )
    with_margins = [fold for fold in folds if fold.fit.margin_unit]
    units = {fold.fit.margin_unit for fold in with_margins}
    if len(units) > 1:
        return replace(result, no_margins={"its unit changes from fit to fit": len(folds)})
    margins = np.array([own(each.margins, held.y) for each in repeats if each.margins is not None])
    known = ~np.isnan(margins)
    if not known.any():
        return result
    labels = np.broadcast_to(held.y, margins.shape)[known]
    by_class = {name: margins[known][labels == label] for label, name in enumerate(data.classes)}
    return replace(
        result,
        margin_unit=units.pop(),
        selective_errors=selective_errors(held.y, held.folds, repeats),
        test_margins=_distribution(margins[known], by_class),
        train_margins=_training_margins(with_margins, data.classes),
    )


def _training_margins(folds: list[Fold], classes: list[str]) -> Distribution:
    """Pool the quantiles that each fit keeps. The least is exact, and so is all of a single fit."""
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


def _hard_rows(data: DatasetRecord, y: np.ndarray, learners: list[list[Predictions]]) -> list[HardRow]:
    everyone, lines = (
        np.array([each.labels for repeats in learners for each in repeats]),
        data.tested_lines.tolist(),
    )
    return [
        HardRow(
            lines[row],
            data.classes[y[row]],
            [data.classes[label] for label, _ in Counter(everyone[:, row].tolist()).most_common()],
        )
        for row in np.flatnonzero((everyone != y).all(axis=0))
    ]


def _suspect_labels(
    data: DatasetRecord, held: HeldOut, learners: list[list[Predictions]]
) -> list[SuspectLabel]:
    lines, found = data.tested_lines.tolist(), zip(*suspects(held.y, held.folds, learners), strict=True)
    return [SuspectLabel(lines[row], data.classes[held.y[row]], data.classes[other]) for row, other in found]
