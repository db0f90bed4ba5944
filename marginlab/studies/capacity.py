"""The `capacity` study: one parameter swept, and the value that each criterion would choose.

Choosing by a guarantee is structural risk minimisation. Delta is shared among the values, so that the
guarantee still holds for the one that is chosen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from marginlab.analysis.bounds import DELTA
from marginlab.analysis.claims import COIN
from marginlab.data.dataset import Dataset
from marginlab.evaluation.comparison import split_seed
from marginlab.evaluation.fitting import prepare
from marginlab.evaluation.training import Training, training_rows
from marginlab.execution.jobs import Job
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Panel, Section, Series, Table
from marginlab.settings import Settings
from marginlab.studies.bounds import check_delta
from marginlab.studies.findings import Findings, Row, Runner, error, require_two_classes, size_of
from marginlab.studies.parts import Parts, divide
from marginlab.studies.sweep import Sweep, parse_sweep, plan_sweep
from marginlab.studies.trial import Trial, trial_job

TRAINING, VALIDATION, TEST = "training error", "cross-validation", "test error"


@dataclass(frozen=True, eq=False)
class Criterion:
    """A score for each value of the sweep, NaN where it does not apply."""

    name: str
    kind: str
    scores: np.ndarray

    @property
    def choice(self) -> int:
        """The position of the lowest score, the first on a tie."""
        return int(np.nanargmin(self.scores))

    @property
    def least(self) -> float:
        return float(self.scores[self.choice])

    @property
    def described(self) -> str:
        if self.kind == "measured":
            return self.name
        return f"{self.name} ({'vacuous ' if self.least >= COIN else ''}{self.kind})"


def capacity(runner: Runner, data: Dataset, sweep: str | None = None, delta: float = DELTA) -> Findings:
    """Sweep one parameter of each learner, and find the value that each criterion chooses."""
    check_delta(delta)
    wanted = parse_sweep(sweep)
    parts = divide(data, runner.settings)
    runner.disclose(parts)
    assert parts.aside is not None
    aside = training_rows(data, parts, parts.aside, runner.settings)
    plans = runner.run(
        lambda learner, _: Job(partial(plan_sweep, learner, aside, runner.settings, *wanted), Sweep), [0]
    )
    blocks: list[Block] = []
    rows: list[Row] = []
    sentences = []
    for learner in runner.learners:
        plan = plans[learner.label][0] if learner.label in plans else None
        if plan and (criteria := _measure(runner, learner, plan, data, parts, delta)):
            shown: list[Block] = [_chart(plan, criteria, learner.label), _table(plan, criteria)]
            blocks.append(Section(learner.label, shown))
            rows += _rows(learner.label, plan, criteria)
            sentences.append(_conclusion(learner.label, plan, criteria))
    sizes = f"{len(parts.aside):,} rows fix scaling, {len(parts.train):,} train, {len(parts.test):,} test"
    method = f"{sizes}, other parameters {runner.method_ending(delta)}"
    return runner.findings(f"Capacity on {size_of(data)}", method, blocks, rows, " ".join(sentences))


def _measure(
    runner: Runner, learner: Learner, sweep: Sweep, data: Dataset, parts: Parts, delta: float
) -> list[Criterion]:
    """Score the sweep by every criterion, test error last. The list is empty if the learner failed."""
    training = training_rows(data, parts, parts.train, runner.settings)
    variants = [replace(learner, params={**learner.params, sweep.name: value}) for value in sweep.values]

    def fit(_: Learner, variant: Learner) -> Job[Trial]:
        return trial_job(variant, data, parts, runner.settings, delta / len(variants))

    def validate(_: Learner, case: tuple[Learner, Trial]) -> Job[float]:
        variant = replace(case[0], params={**case[1].answer.fit.params, **case[0].params})
        return Job(partial(cross_validate, variant, training, runner.settings), float)

    trials = runner.run(fit, variants, [learner]).get(learner.label)
    validated = trials and runner.run(validate, list(zip(variants, trials, strict=True)), [learner])
    if not (trials and validated):
        return []
    bounds: dict[tuple[str, str], np.ndarray] = {}
    for at, trial in enumerate(trials):
        for bound in trial.bounds:
            if bound.value is not None:
                bounds.setdefault((bound.name, bound.kind), np.full(len(trials), np.nan))[at] = bound.value
    return [
        Criterion(TRAINING, "measured", np.array([trial.answer.fit.train_error for trial in trials])),
        *(Criterion(name, kind, scores) for (name, kind), scores in bounds.items()),
        Criterion(VALIDATION, "measured", np.array(validated[learner.label])),
        Criterion(
            TEST, "measured", np.array([error(t.answer.predictions, data.y[parts.test]) for t in trials])
        ),
    ]


def cross_validate(learner: Learner, training: Training, settings: Settings) -> float:
    """Measure the error on inner folds of the training rows, as tuning does."""
    require_two_classes(training.y)
    make = load_learner(learner, split_seed(settings, 0))
    held_out = prepare(make, training, settings).inner_loop().out_of_fold({})
    return float(np.mean(held_out[0] != held_out[1].labels)) if held_out else 0.0


def _rows(label: str, sweep: Sweep, criteria: Sequence[Criterion]) -> Iterator[Row]:
    for criterion in criteria:
        for at in np.flatnonzero(~np.isnan(criterion.scores)).tolist():
            yield {
                "learner": label,
                "parameter": sweep.name,
                "value": sweep.shown(at),
                "criterion": criterion.name,
                "kind": criterion.kind,
                "score": float(criterion.scores[at]),
                "chosen": at == criterion.choice,
            }


def _chart(sweep: Sweep, criteria: Sequence[Criterion], label: str) -> Chart:
    """Draw each criterion, and ring its choice. Large bounds are cut off, so that the dips can be seen."""
    x, x_label, log_x = sweep.axis()
    panels, caption = [], ""
    for kind, title in (("measured", "Errors"), ("guarantee", "Guarantees"), ("estimate", "Estimates")):
        if shown := [criterion for criterion in criteria if criterion.kind == kind]:
            dips = [1.0, *(each.least for each in shown)]
            ceiling = 2 * max(dip for dip in dips if dip <= 5 * max(1.0, min(dips[1:])))
            curves = [Series(each.name, x, np.minimum(each.scores, ceiling).tolist()) for each in shown]
            heights = [min(each.least, ceiling) for each in shown]
            curves.append(Series("its choice", [x[each.choice] for each in shown], heights, "rings"))
            y_label = "error" if kind == "measured" else "bound on error"
            panels.append(Panel(f"{title}: {label}", x_label, y_label, curves, log_x=log_x, percent=True))
            if any(np.nanmax(each.scores) > ceiling for each in shown):
                caption = "A bound that runs flat along the top of its panel is higher still."
    return Chart(caption, panels)


def _table(sweep: Sweep, criteria: Sequence[Criterion]) -> Table:
    rows = [
        [
            each.described,
            numbers.value(sweep.shown(each.choice)),
            numbers.percent(each.least),
            numbers.percent(criteria[-1].scores[each.choice]),
        ]
        for each in criteria
    ]
    return Table(["choosing by", sweep.name, "its score", "test error"], "lrrr", rows)


def _conclusion(label: str, sweep: Sweep, criteria: Sequence[Criterion]) -> str:
    *choosers, test = criteria
    if all(each.least == np.nanmax(each.scores) for each in criteria):
        return f"{sweep.name} changes nothing for {label} here."

    def outcome(at: int) -> str:
        return f"{numbers.value(sweep.shown(at))} ({numbers.percent(test.scores[at])})"

    by_choice: dict[int, list[str]] = {}
    for criterion in choosers:
        by_choice.setdefault(criterion.choice, []).append(criterion.name)
    picks = "; ".join(
        f"{numbers.listing(names)} {'chooses' if len(names) == 1 else 'choose'} {outcome(at)}"
        for at, names in by_choice.items()
    )
    best = f"For {label}, test error is lowest at {sweep.name} = {outcome(test.choice)}."
    return f"{best} Without the test rows, {picks}."
