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
from marginlab_theory.findings import Findings, Row, Runner, held_out_labels, in_words, size_of
from marginlab_theory.weights import row_weights

# Twenty rounds a decade are recorded, and the last.
_RECORDED = frozenset(np.rint(10 ** (np.arange(161) / 20)).astype(int).tolist())
_HEAVIEST = {"heavier half": 0.5, "heaviest tenth": 0.1, "heaviest row": 0.0}


@dataclass(frozen=True, eq=False)
class Stage:
    """A vote after some rounds.

    Attributes:
        margins: Their quantiles over the training rows.
        heaviest: For AdaBoost, the share of the weight that each group of `_HEAVIEST` holds.
        largest_margin: The largest least margin within reach, which is the same in every round.
    """

    round: int
    train_error: float
    margins: list[float]
    predictions: np.ndarray
    heaviest: list[float] | None
    largest_margin: float | None


def rounds(runner: Runner, data: Dataset) -> Findings:
    """Follow each learner's vote round by round, in every fold."""
    folds = runner.cross_validation(data)
    trials = [Trial(each, case, record, list[Stage], 2**30) for case in folds for each in runner.learners]
    titles, labels = {each.label: in_words(each) for each in runner.learners}, held_out_labels(folds)
    blocks: list[Block] = []
    rows, sentences = [], []
    for label, histories in runner.run(trials).items():
        stages = list(pooled(histories))
        curve = [_row(label, stage, labels) for stage in stages]
        blocks.append(Section(titles[label], list(_shown(titles[label], stages, curve))))
        rows += curve
        sentences.append(_conclusion(label, curve))
        if stages[0].largest_margin is None:
            runner.notes.append(f"{label} gives no largest reachable margin for these settings and rows.")
    method = f"{folds[0].splits.sentence}, {runner.method_ending()}"
    return runner.findings(f"Rounds on {size_of(data)}", method, blocks, rows, " ".join(sentences))


def record(learner: Learner, problem: Problem) -> list[Stage]:
    """Fit a vote, and measure it after each recorded round."""
    if not offers(load_learner(learner, problem.seed)(), StagedMargins):
        raise LearnerFault("it has no staged_class_margins, so its rounds cannot be followed")
    model = train(learner, problem)
    present, y = np.unique(problem.training.y, return_inverse=True)
    vote, X = model.estimator, model.transform(problem.training.X)
    largest = vote.largest_margin(X, y) if offers(vote, LargestMargin) else None
    weights = row_weights(vote, X, y, _RECORDED)
    group_ends = [int(share * (len(y) - 1)) for share in _HEAVIEST.values()]
    on_training = _staged_margins(vote, X, len(present))
    on_test = _staged_margins(vote, model.transform(problem.X_test), len(present))
    stages = []
    for (count, trained), (_, tested) in zip(on_training, on_test, strict=True):
        error = float(np.mean(trained.argmax(axis=1) != y))
        margins = np.quantile(own(trained, y), QUANTILE_LEVELS).tolist()
        heaviest = np.sort(weights[count])[::-1].cumsum()[group_ends].tolist() if count in weights else None
        stages.append(Stage(count, error, margins, present[tested.argmax(axis=1)], heaviest, largest))
    if not stages:
        raise LearnerFault(str(model.facts.get(Fact.NOTE) or "it played no round"))
    return stages


def _staged_margins(vote: Any, X: Any, classes: int) -> Iterator[tuple[int, np.ndarray]]:
    """Give each recorded round and the last, with the class margins after it."""
    count, shape = 0, (X.shape[0], classes)
    for count, margins in enumerate(vote.staged_class_margins(X), start=1):
        if np.shape(margins) != shape or not np.isfinite(margins).all():
            raise LearnerFault(f"staged_class_margins must yield finite arrays of shape {shape}")
        if count in _RECORDED:
            yield count, np.asarray(margins)
    if count and count not in _RECORDED:
        yield count, np.asarray(margins)


def pooled(histories: list[list[Stage]]) -> Iterator[Stage]:
    """Join the folds' predictions, and average the rest. A fit that ended early keeps its last vote."""

    def mean(values: list[Any]) -> Any:
        return None if any(each is None for each in values) else np.mean(values, axis=0).tolist()

    for at, longest in enumerate(max(histories, key=lambda stages: stages[-1].round)):
        folds = [stages[min(at, len(stages) - 1)] for stages in histories]
        yield Stage(
            longest.round,
            mean([each.train_error for each in folds]),
            mean([each.margins for each in folds]),
            np.concatenate([each.predictions for each in folds]),
            mean([each.heaviest for each in folds]),
            mean([each.largest_margin for each in folds]),
        )


def _row(label: str, stage: Stage, labels: np.ndarray) -> Row:
    return {
        "learner": label,
        "round": stage.round,
        "train_error": stage.train_error,
        "test_error": float(np.mean(stage.predictions != labels)),
        "min_margin": stage.margins[0],
        "median_margin": stage.margins[len(QUANTILE_LEVELS) // 2],
        "max_margin": stage.margins[-1],
        "largest_reachable_margin": stage.largest_margin,
    }


def _shown(name: str, stages: list[Stage], rows: list[Row]) -> Iterator[Block]:
    """Draw the curves, and give the numbers and the margins after round 10, round 100 and the last."""
    x = [stage.round for stage in stages]
    cells, spreads = [], []
    for stage, row in zip(stages, rows, strict=True):
        if stage.round in (10, 100, x[-1]):
            percents = [numbers.percent(row[key]) for key in ("train_error", "test_error")]
            margins = [numbers.margin(row[key]) for key in ("min_margin", "median_margin")]
            cells.append([f"{stage.round:,}", *percents, *margins])
            spreads.append(Series(f"round {stage.round:,}", stage.margins, QUANTILE_LEVELS.tolist()))
    yield Table(["round", "training error", "test error", "least margin", "median margin"], "rrrrr", cells)

    column = {key: [row[key] for row in rows] for key in rows[0]}
    errors = [Series("training", x, column["train_error"]), Series("test", x, column["test_error"])]
    least = [Series("least", x, column["min_margin"], colour_of="training")]
    if stages[0].largest_margin is not None:
        least.append(Series("largest reachable", x, column["largest_reachable_margin"], "guide"))
    panels = [
        Panel(f"Errors of {name}", "round", "error", errors, log_x=True, percent=True),
        Panel(f"Least training margin of {name}", "round", "vote margin", least, log_x=True),
    ]
    heaviest = [stage.heaviest for stage in stages if stage.heaviest is not None]
    if len(heaviest) == len(stages):
        shares = [Series(group, x, [each[at] for each in heaviest]) for at, group in enumerate(_HEAVIEST)]
        title = f"Row weights of {name}"
        panels.append(Panel(title, "round", "share of the weight", shares, log_x=True, percent=True))
    yield Chart("", panels)
    caption = "Share of training rows at or below each margin. All curves are means over the folds."
    yield Chart(caption, [margin_panel(f"Training margins of {name}", "vote margin", spreads)])


def _conclusion(label: str, rows: list[Row]) -> str:
    last, largest = rows[-1], rows[-1]["largest_reachable_margin"]
    test, least = numbers.percent(last["test_error"]), numbers.margin(last["min_margin"])
    if largest:
        least += f", of a possible {numbers.margin(largest)}"
    elif largest == 0:
        least += "; no vote of these voters separates the rows"
    fitted = next((row for row in rows if row["train_error"] == 0), last)
    if fitted is last:
        errors = f"training error {numbers.percent(last['train_error'])} and test error {test}"
        return f"After round {last['round']:,}, {label} has {errors}. Its least margin is {least}."
    return (
        f"{label} has no training error by round {fitted['round']:,}. From there to round {last['round']:,}, "
        f"test error goes from {numbers.percent(fitted['test_error'])} to {test}, and the least margin from "
        f"{numbers.margin(fitted['min_margin'])} to {least}."
    )
