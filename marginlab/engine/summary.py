"""From a Record to the numbers that reports show."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from marginlab.analysis import scoring
from marginlab.analysis.metric import Metric
from marginlab.analysis.predictions import Predictions
from marginlab.analysis.scoring import HeldOut, Scored
from marginlab.analysis.statistics import ALPHA, holm
from marginlab.analysis.verdict import contrast, judge
from marginlab.engine.margins import read_margins
from marginlab.engine.record import DatasetRecord, LearnerRecord
from marginlab.engine.results import Contrast, DatasetSummary, HardRow, Overview, Result, SuspectLabel, Versus
from marginlab.errors import InputError, describe
from marginlab.plugin.contract import Plain
from marginlab.plugin.metrics import make_metric, rare_class
from marginlab.plugin.registry import installed
from marginlab.words import listed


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


def summarise(data: DatasetRecord, against: str | None = None) -> DatasetSummary:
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
    if against in scores and not no_verdict:
        _set_against(results, scores, against)
    if not any(each.beats_baseline for each in results.values()) and metric.needs == "labels":
        results |= {name: replace(results[name], ranks_well=True) for name in _ranking_well(data)}
    doubted, rare = read_margins(data, results), rare_class(np.bincount(data.y, minlength=len(data.classes)))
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
        caveats=[*data.caveats, *_unchecked(data)],
        suspect_labels=[
            SuspectLabel(int(data.tested_lines[row]), data.classes[held.y[row]], data.classes[other])
            for row, other in zip(doubted.rows, doubted.likelier, strict=True)
        ],
        label_noise=doubted.noise,
        rare=None if rare is None else data.classes[rare],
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
        recall=metrics.get("recall"),
        precision=metrics.get("precision"),
        error=error.value,
        error_interval=error.interval,
        balanced_error=balanced.value,
        balanced_interval=balanced.interval,
    )


def _set_against(results: dict[str, Result], scores: dict[str, Scored], chosen: str) -> None:
    """Test every other scored learner against one, with Holm's correction."""
    pairs = {name: contrast(each, scores[chosen]) for name, each in scores.items() if name != chosen}
    for (name, pair), p in zip(pairs.items(), holm([pair.p for pair in pairs.values()]), strict=True):
        standing: Any = "undecided" if p >= ALPHA else "worse" if pair.loss > 0 else "better"
        results[name] = replace(results[name], against=Versus(chosen, standing, pair.difference, p))


def _unchecked(data: DatasetRecord) -> Iterator[str]:
    if names := [each.label for each in data.learners if each.outside]:
        yield (
            f"The predictions of {listed(names)} came from a file. We could not check how they were made, "
            "nor that each was made without its own fold. Their labels are taken as they are."
        )


def _ranking_well(data: DatasetRecord) -> list[str]:
    """List the learners whose AUC beats the baseline's by the verdict's test."""
    auc, ran = make_metric("auc", data.task), [each for each in data.learners if not each.failure]
    scores = {each.label: scoring.score(data.held, auc, usable_predictions(data, each)) for each in ran}
    scores = {name: each for name, each in scores.items() if math.isfinite(each.value)}
    if not (ran and ran[-1].baseline and ran[-1].label in scores and data.held.is_calibrated(auc)):
        return []
    return list(itertools.compress(scores, judge(list(scores.values()), len(scores) - 1).beats_baseline))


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
    """Gather what does not depend on a metric: the fits' facts and the confusion matrix."""
    folds = [fold for fold in learner.folds if fold]
    held, repeats, count = data.held, data.predictions(learner), len(data.classes)
    cells = np.concatenate([held.y * count + each.labels for each in repeats])
    errors = [fold.fit.train_error for fold in folds if fold.fit.train_error is not None]
    return Result(
        learner.label,
        learner.baseline,
        "ok",
        outside=learner.outside,
        output=next((fold.output for fold in folds if fold.output), ""),
        train_error=float(np.mean(errors)) if errors else None,
        no_margins=dict(Counter(fold.fit.no_margins for fold in folds if not fold.fit.margin_unit)),
        disagreements=sum(fold.disagreements for fold in folds),
        confusion=np.bincount(cells, minlength=count**2).reshape(count, -1).tolist(),
        params=_by_name([fold.fit.params for fold in folds]),
        edges=dict(Counter(name for fold in folds for name in fold.fit.edges)),
        facts=_by_name([fold.fit.facts for fold in folds]),
        seconds=round(sum(fold.seconds for fold in folds), 3),
        notes=list(dict.fromkeys(note for fold in folds for note in fold.fit.notes)),
    )


def _by_name(fits: list[dict[str, Plain]]) -> dict[str, list[Plain]]:
    names = dict.fromkeys(name for fit in fits for name in fit)
    return {name: [fit[name] for fit in fits if name in fit] for name in names}


def _hard_rows(data: DatasetRecord, y: np.ndarray, learners: list[list[Predictions]]) -> list[HardRow]:
    everyone = np.array([each.labels for repeats in learners for each in repeats])
    lines = data.tested_lines.tolist()
    return [
        HardRow(
            lines[row],
            data.classes[y[row]],
            [data.classes[label] for label, _ in Counter(everyone[:, row].tolist()).most_common()],
        )
        for row in np.flatnonzero((everyone != y).all(axis=0))
    ]
