"""The `rounds` study: a vote's errors and margins as it grows, against the largest margin within reach."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, own
from marginlab.errors import LearnerFault
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Panel, Section, Series, Table
from marginlab.toolkit import (
    Case,
    Dataset,
    Fact,
    LargestMargin,
    Learner,
    Problem,
    StagedMargins,
    Trial,
    load_learner,
    margin_panel,
    offers,
    train,
)
from marginlab_theory.findings import Findings, Row, Runner, error, in_words, size_of
from marginlab_theory.weights import row_weights

# Twenty rounds a decade are recorded, and the last.
_RECORDED = frozenset(np.rint(10 ** (np.arange(161) / 20)).astype(int).tolist())
_HEAVIEST = {"heavier half": 0.5, "heaviest tenth": 0.1, "heaviest row": 0.0}


@dataclass(frozen=True, eq=False)
class History:
    """One fit, with an array row for each of `rounds`. `margins` are quantiles over the training rows.

    For AdaBoost, `heaviest` is the share of the weight that each group of `_HEAVIEST` holds.
    """

    rounds: list[int]
    train_errors: np.ndarray
    margins: np.ndarray
    predictions: np.ndarray
    largest_margin: float | None
    heaviest: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Curves:
    """Histories, averaged over the folds."""

    rounds: list[int]
    train_errors: list[float]
    test_errors: list[float]
    margins: np.ndarray
    largest_margin: float | None
    heaviest: np.ndarray | None


def rounds(runner: Runner, data: Dataset) -> Findings:
    """Follow each learner's vote round by round, in every fold."""
    splits = runner.cross_validation(data)
    trials = [Trial(learner, case, record, History, 2**30) for case in splits for learner in runner.learners]
    averages = {label: _average(histories, splits) for label, histories in runner.run(trials).items()}
    blocks: list[Block] = []
    rows: list[Row] = []
    titles = {each.label: in_words(each) for each in runner.learners}
    for label, mean in averages.items():
        blocks.append(Section(titles[label], [_table(mean), *_charts(mean, titles[label])]))
        rows += _rows(label, mean)
        if mean.largest_margin is None:
            runner.notes.append(f"{label} gives no largest reachable margin for these settings and rows.")
    conclusion = " ".join(_conclusion(label, mean) for label, mean in averages.items())
    method = f"{splits[0].splits.sentence}, {runner.method_ending()}"
    return runner.findings(f"Rounds on {size_of(data)}", method, blocks, rows, conclusion)


def record(learner: Learner, problem: Problem) -> History:
    """Fit a vote, and measure it after each recorded round."""
    if not offers(load_learner(learner, problem.seed)(), StagedMargins):
        raise LearnerFault("it has no staged_class_margins, so its rounds cannot be followed")
    model, training, X_test = train(learner, problem), problem.training, problem.X_test
    present, y = np.unique(training.y, return_inverse=True)
    vote, X, stages = model.estimator, model.transform(training.X), {}
    staged = (
        _stages(vote, rows, len(present), str(model.facts.get(Fact.NOTE) or ""))
        for rows in (X, model.transform(X_test))
    )
    for (count, trained), (_, tested) in zip(*staged, strict=True):
        quantiles = np.quantile(own(trained, y), QUANTILE_LEVELS)
        stages[count] = error(trained.argmax(axis=1), y), quantiles, present[tested.argmax(axis=1)]
    errors, quantiles, predictions = map(np.array, zip(*stages.values(), strict=True))
    largest = vote.largest_margin(X, y) if offers(vote, LargestMargin) else None
    last_rows = [int(share * (len(y) - 1)) for share in _HEAVIEST.values()]
    shares = [np.sort(each)[::-1].cumsum()[last_rows] for each in row_weights(vote, X, y, stages).values()]
    heaviest = np.array(shares) if len(shares) == len(stages) else None
    return History(list(stages), errors, quantiles, predictions, largest, heaviest)


def _stages(model: Any, X: Any, classes: int, why_none: str) -> Iterator[tuple[int, np.ndarray]]:
    count, shape = 0, (X.shape[0], classes)
    for count, margins in enumerate(model.staged_class_margins(X), start=1):
        if np.shape(margins) != shape or not np.isfinite(margins).all():
            raise LearnerFault(f"staged_class_margins must yield finite arrays of shape {shape}")
        if count in _RECORDED:
            yield count, np.asarray(margins)
    if not count:
        raise LearnerFault(why_none or "it played no round")
    yield count, np.asarray(margins)


def _average(histories: list[History], splits: list[Case]) -> Curves:
    """Average the folds. A fit that ended early keeps its last vote."""
    last = max(history.rounds[-1] for history in histories)
    counts = sorted({count for count in _RECORDED if count < last} | {last})
    train, wrong, margins, heaviest = [], [], [], []
    for history, split in zip(histories, splits, strict=True):
        at = np.searchsorted(history.rounds, counts, side="right") - 1
        train.append(history.train_errors[at])
        wrong.append(history.predictions[at] != split.data.y[split.test])
        margins.append(history.margins[at])
        if history.heaviest is not None:
            heaviest.append(history.heaviest[at])
    largest = [history.largest_margin for history in histories if history.largest_margin is not None]
    return Curves(
        counts,
        np.mean(train, axis=0).tolist(),
        np.hstack(wrong).mean(axis=1).tolist(),
        np.mean(margins, axis=0),
        float(np.mean(largest)) if len(largest) == len(histories) else None,
        np.mean(heaviest, axis=0) if len(heaviest) == len(histories) else None,
    )


def _rows(label: str, mean: Curves) -> Iterator[Row]:
    for at, count in enumerate(mean.rounds):
        least, median, most = mean.margins[at, [0, len(QUANTILE_LEVELS) // 2, -1]].tolist()
        yield {
            "learner": label,
            "round": count,
            "train_error": mean.train_errors[at],
            "test_error": mean.test_errors[at],
            "min_margin": least,
            "median_margin": median,
            "max_margin": most,
            "largest_reachable_margin": mean.largest_margin,
        }


def _moments(mean: Curves) -> list[int]:
    x = mean.rounds
    return sorted({min(int(np.searchsorted(x, count)), len(x) - 1) for count in (10, 100, x[-1])})


def _table(mean: Curves) -> Table:
    rows = [
        [
            f"{mean.rounds[at]:,}",
            *(numbers.percent(errors[at]) for errors in (mean.train_errors, mean.test_errors)),
            *map(numbers.margin, mean.margins[at, [0, len(QUANTILE_LEVELS) // 2]]),
        ]
        for at in _moments(mean)
    ]
    return Table(["round", "training error", "test error", "least margin", "median margin"], "rrrrr", rows)


def _charts(mean: Curves, name: str) -> list[Chart]:
    x = mean.rounds
    errors = [Series("training", x, mean.train_errors), Series("test", x, mean.test_errors)]
    least = [Series("least", x, mean.margins[:, 0].tolist(), colour_of="training")]
    if mean.largest_margin is not None:
        least.append(Series("largest reachable", x, [mean.largest_margin] * len(x), "guide"))
    spreads = [
        Series(f"round {x[at]:,}", mean.margins[at].tolist(), QUANTILE_LEVELS.tolist())
        for at in _moments(mean)
    ]
    panels = [
        Panel(f"Errors of {name}", "round", "error", errors, log_x=True, percent=True),
        Panel(f"Least training margin of {name}", "round", "vote margin", least, log_x=True),
    ]
    if mean.heaviest is not None:
        shares = [
            Series(rows, x, each) for rows, each in zip(_HEAVIEST, mean.heaviest.T.tolist(), strict=True)
        ]
        panels.append(
            Panel(f"Row weights of {name}", "round", "share of the weight", shares, log_x=True, percent=True)
        )
    caption = "Share of training rows at or below each margin. All curves are means over the folds."
    return [
        Chart("", panels),
        Chart(caption, [margin_panel(f"Training margins of {name}", "vote margin", spreads)]),
    ]


def _conclusion(label: str, mean: Curves) -> str:
    last, least = mean.rounds[-1], numbers.margin(mean.margins[-1, 0])
    train, test = numbers.percent(mean.train_errors[-1]), numbers.percent(mean.test_errors[-1])
    reach = ""
    if mean.largest_margin:
        reach = f", of a possible {numbers.margin(mean.largest_margin)}"
    elif mean.largest_margin == 0:
        reach = "; no vote of these voters separates the rows"
    if 0 not in mean.train_errors[:-1]:
        errors = f"training error {train} and test error {test}"
        return f"After round {last:,}, {label} has {errors}. Its least margin is {least}{reach}."
    at = mean.train_errors.index(0)
    return (
        f"{label} has no training error by round {mean.rounds[at]:,}. From there to round {last:,}, test "
        f"error goes from {numbers.percent(mean.test_errors[at])} to {test}, and the least margin from "
        f"{numbers.margin(mean.margins[at, 0])} to {least}{reach}."
    )
