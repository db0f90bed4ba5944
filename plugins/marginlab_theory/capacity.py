"""The `capacity` study: one parameter swept, and the value that each criterion would choose.

Choosing by a guarantee is structural risk minimisation. Delta is shared among the values, so that the
guarantee still holds for the one that is chosen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from marginlab.analysis.claims import COIN
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Panel, Section, Series, Table
from marginlab.toolkit import Dataset, Learner, Problem, Trial, train
from marginlab.words import listed
from marginlab_theory.findings import FOLDS, Findings, Row, Runner, held_out_labels, in_words, size_of
from marginlab_theory.parts import Parts, divide
from marginlab_theory.sweep import Sweep, parse_sweep, plan_sweep
from marginlab_theory.trial import bound_values, bounds_trial

# Of more training rows than this, a sample is cross-validated.
MOST_VALIDATED = 5000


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


def capacity(runner: Runner, data: Dataset) -> Findings:
    """Sweep one parameter of each learner, and find the value that each criterion chooses."""
    name, values = parse_sweep(runner.options.sweep)
    case = divide(data, runner.settings)
    runner.disclose(case)
    assert case.aside is not None
    # A grid depends on the rows, so it is read off those that were set aside.
    aside, plan = replace(case, train=case.aside, aside=None), partial(plan_sweep, name=name, values=values)
    sweeps = runner.run([Trial(learner, aside, plan, Sweep) for learner in runner.learners])
    learners = {learner.label: learner for learner in runner.learners}
    blocks: list[Block] = []
    rows, sentences = [], []
    for label, [sweep] in sweeps.items():
        if criteria := _measure(runner, learners[label], sweep, case):
            title = in_words(learners[label])
            blocks.append(Section(title, [_chart(sweep, criteria, title), _table(sweep, criteria)]))
            rows += _rows(label, sweep, criteria)
            sentences.append(_conclusion(label, sweep, criteria))
    sizes = f"{len(case.aside):,} rows fix scaling, {len(case.train):,} train, {len(case.test):,} test"
    method = f"{sizes}, other parameters {runner.method_ending()}"
    return runner.findings(f"Capacity on {size_of(data)}", method, blocks, rows, " ".join(sentences))


def _measure(runner: Runner, learner: Learner, sweep: Sweep, case: Parts) -> list[Criterion]:
    """Score the sweep by every criterion that applies, test error last. A learner that fails has none."""
    variants = [replace(learner, params={**learner.params, sweep.name: value}) for value in sweep.values]
    delta = runner.options.delta / len(variants)
    answers = runner.run([bounds_trial(each, case, delta) for each in variants]).get(learner.label)
    if not answers:
        return []
    tuned = [replace(v, params={**a.fit.params, **v.params}) for v, a in zip(variants, answers, strict=True)]
    fixed = replace(case, settings=replace(case.settings, tune=False))
    validated = runner.run([Trial(each, fixed, cross_validate, float | None) for each in tuned])
    if not validated:
        return []
    labels = held_out_labels([case])
    scores = {
        ("training error", "measured"): [answer.fit.train_error for answer in answers],
        **bound_values(answers),
        ("cross-validation", "measured"): validated[learner.label],
        ("test error", "measured"): [np.mean(answer.predictions != labels) for answer in answers],
    }
    criteria = [Criterion(name, kind, np.array(each, float)) for (name, kind), each in scores.items()]
    return [each for each in criteria if not np.isnan(each.scores).all()]


def cross_validate(learner: Learner, problem: Problem) -> float | None:
    """Measure the error on folds of the training rows, unless they are too few.

    The rows set aside fix the scaling here too, or a value such as gamma would not mean the same.
    """
    training, wrong = problem.training, []
    for kept, held_out in training.splits(FOLDS, MOST_VALIDATED, np.random.default_rng(problem.seed)):
        model = train(learner, replace(problem, training=training.take(kept)))
        wrong.append(model.predict(training.X[held_out]).labels != training.y[held_out])
    return float(np.concatenate(wrong).mean()) if wrong else None


def _rows(label: str, sweep: Sweep, criteria: Sequence[Criterion]) -> list[Row]:
    return [
        {
            "learner": label,
            "parameter": sweep.name,
            "value": sweep.shown(at),
            "criterion": criterion.name,
            "kind": criterion.kind,
            "score": score,
            "chosen": at == criterion.choice,
        }
        for criterion in criteria
        for at, score in enumerate(criterion.scores.tolist())
        if not np.isnan(score)
    ]


def _chart(sweep: Sweep, criteria: Sequence[Criterion], name: str) -> Chart:
    """Draw each criterion, and ring its choice. A panel whose bounds never get under 100% is left out."""
    x, x_label, log_x = sweep.axis()
    panels, caption = [], ""
    for kind, title in (("measured", "Errors"), ("guarantee", "Guarantees"), ("estimate", "Estimates")):
        shown = [criterion for criterion in criteria if criterion.kind == kind]
        if not any(each.least < 1 for each in shown):
            continue
        # Large bounds are cut off, so that the dips below 500% can be seen.
        ceiling = 2 * max(1.0, *(each.least for each in shown if each.least <= 5))
        curves = [Series(each.name, x, np.minimum(each.scores, ceiling).tolist()) for each in shown]
        heights = [min(each.least, ceiling) for each in shown]
        curves.append(Series("its choice", [x[each.choice] for each in shown], heights, "rings"))
        y_label = "error" if kind == "measured" else "bound on error"
        panels.append(Panel(f"{title} of {name}", x_label, y_label, curves, log_x=log_x, percent=True))
        if any(np.nanmax(each.scores) > ceiling for each in shown):
            caption = "A bound that runs flat along the top of its panel is higher still."
    return Chart(caption, panels)


def _table(sweep: Sweep, criteria: Sequence[Criterion]) -> Table:
    rows, test_errors = [], criteria[-1].scores
    for each in criteria:
        standing = f"vacuous {each.kind}" if each.least >= COIN else each.kind
        name = each.name if each.kind == "measured" else f"{each.name} ({standing})"
        value = numbers.value(sweep.shown(each.choice))
        rows.append([name, value, numbers.percent(each.least), numbers.percent(test_errors[each.choice])])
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
