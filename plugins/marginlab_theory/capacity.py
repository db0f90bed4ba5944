"""The `capacity` study: one parameter swept, and the value that each criterion would choose.

Choosing by a guarantee is structural risk minimisation. Delta is shared among the values, so that the
guarantee still holds for the one that is chosen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from marginlab.analysis.claims import COIN
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Panel, Section, Series, Table
from marginlab.toolkit import Case, Dataset, Learner, Problem, Trial, load_learner, prepare
from marginlab.words import listed
from marginlab_theory.catalogue import Confidence, Swept
from marginlab_theory.findings import Findings, Row, Runner, error, in_words, size_of
from marginlab_theory.parts import divide
from marginlab_theory.sweep import Sweep, parse_sweep, plan_sweep
from marginlab_theory.trial import bounds_trial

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


def capacity(runner: Runner, data: Dataset, swept: Swept, confidence: Confidence) -> Findings:
    """Sweep one parameter of each learner, and find the value that each criterion chooses."""
    name, values = parse_sweep(swept.sweep)
    case, delta = divide(data, runner.settings), confidence.delta
    runner.disclose(case.splits)
    assert case.aside is not None
    planning = replace(case, train=case.aside, aside=None), partial(plan_sweep, name=name, values=values)
    plans = runner.run([Trial(learner, *planning, Sweep) for learner in runner.learners])
    blocks: list[Block] = []
    rows: list[Row] = []
    sentences = []
    for learner in runner.learners:
        plan = plans[learner.label][0] if learner.label in plans else None
        if plan and (criteria := _measure(runner, learner, plan, case, delta)):
            shown: list[Block] = [_chart(plan, criteria, in_words(learner)), _table(plan, criteria)]
            blocks.append(Section(in_words(learner), shown))
            rows += _rows(learner.label, plan, criteria)
            sentences.append(_conclusion(learner.label, plan, criteria))
    sizes = f"{len(case.aside):,} rows fix scaling, {len(case.train):,} train, {len(case.test):,} test"
    method = f"{sizes}, other parameters {runner.method_ending(delta)}"
    return runner.findings(f"Capacity on {size_of(data)}", method, blocks, rows, " ".join(sentences))


def _measure(runner: Runner, learner: Learner, sweep: Sweep, case: Case, delta: float) -> list[Criterion]:
    """Score the sweep by every criterion, test error last. The list is empty if the learner failed."""
    variants = [replace(learner, params={**learner.params, sweep.name: value}) for value in sweep.values]
    trials = runner.run([bounds_trial(each, case, delta / len(variants)) for each in variants]).get(
        learner.label
    )
    if not trials:
        return []
    settled = [replace(v, params={**t.fit.params, **v.params}) for v, t in zip(variants, trials, strict=True)]
    if not (validated := runner.run([Trial(each, case, cross_validate, float) for each in settled])):
        return []
    bounds: dict[tuple[str, str], np.ndarray] = {}
    for at, trial in enumerate(trials):
        for bound in trial.extra:
            if bound.value is not None:
                bounds.setdefault((bound.name, bound.kind), np.full(len(trials), np.nan))[at] = bound.value
    return [
        Criterion(TRAINING, "measured", np.array([trial.fit.train_error for trial in trials])),
        *(Criterion(name, kind, scores) for (name, kind), scores in bounds.items()),
        Criterion(VALIDATION, "measured", np.array(validated[learner.label])),
        Criterion(TEST, "measured", np.array([error(t.predictions, case.data.y[case.test]) for t in trials])),
    ]


def cross_validate(learner: Learner, problem: Problem) -> float:
    """Measure the error on inner folds of the training rows, as tuning does."""
    make = load_learner(learner, problem.seed)
    held_out = prepare(make, problem.training, problem.settings).inner_loop().by_fold({})
    return float(np.concatenate([y != said.labels for y, said in held_out]).mean()) if held_out else 0.0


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


def _chart(sweep: Sweep, criteria: Sequence[Criterion], name: str) -> Chart:
    """Draw each criterion, and ring its choice. Large bounds are cut off, so that the dips can be seen.

    A panel whose bounds never get under 100% is left out.
    """
    x, x_label, log_x = sweep.axis()
    panels, caption = [], ""
    for kind, title in (("measured", "Errors"), ("guarantee", "Guarantees"), ("estimate", "Estimates")):
        shown = [criterion for criterion in criteria if criterion.kind == kind]
        if any(each.least < 1 for each in shown):
            dips = [1.0, *(each.least for each in shown)]
            ceiling = 2 * max(dip for dip in dips if dip <= 5 * max(1.0, min(dips[1:])))
            curves = [Series(each.name, x, np.minimum(each.scores, ceiling).tolist()) for each in shown]
            heights = [min(each.least, ceiling) for each in shown]
            curves.append(Series("its choice", [x[each.choice] for each in shown], heights, "rings"))
            y_label = "error" if kind == "measured" else "bound on error"
            panels.append(Panel(f"{title} of {name}", x_label, y_label, curves, log_x=log_x, percent=True))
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
        f"{listed(names)} {'chooses' if len(names) == 1 else 'choose'} {outcome(at)}"
        for at, names in by_choice.items()
    )
    best = f"For {label}, test error is lowest at {sweep.name} = {outcome(test.choice)}."
    return f"{best} Without the test rows, {picks}."
