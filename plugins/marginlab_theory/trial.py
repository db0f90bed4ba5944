"""One fit whose settings are fixed apart from its training rows, and the bounds that it may then claim."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from marginlab.analysis.bounds import held_out_bound
from marginlab.analysis.claims import Bound, as_estimates
from marginlab.errors import LearnerFault
from marginlab.toolkit import (
    Answer,
    Bounds,
    Fact,
    Learner,
    Problem,
    TrainingBounds,
    Trial,
    explain,
    measure,
    member,
    offers,
    run_fold,
    train,
)
from marginlab_theory.parts import Parts

TEST_SET = "test set"
Claimed = Answer[list[Bound]]


def bounds_trial(learner: Learner, case: Parts, delta: float, on_training: bool = False) -> Trial:
    """Make the trial of one learner. `on_training` asks for the bounds on the training itself too."""
    broken = case.dependent
    if case.originals is not None:
        broken = "many rows are exact copies"
    if case.aside is None:
        broken = broken or "no rows were set aside"
    work = partial(claim_bounds, delta=delta, on_training=on_training, broken_condition=broken)
    return Trial(learner, case, work, Claimed, 2**24)


def claim_bounds(
    learner: Learner, problem: Problem, delta: float, on_training: bool, broken_condition: str
) -> Claimed:
    """Fit the learner and ask for its bounds, which are only estimates if a condition is broken."""
    training = problem.training
    present, y = np.unique(training.y, return_inverse=True)
    if len(present) == 1:
        return replace(run_fold(learner, problem), extra=[])
    model = train(learner, problem)
    answer, claims = measure(model, problem.X_test), []
    if len(training.task.classes) == 2:
        rows = model.estimator, model.transform(training.X), y
        claims = _ask(Bounds, *rows, delta)
        if on_training:
            claims += _ask(TrainingBounds, *rows)
    if training.decider:
        broken_condition = broken_condition or "the metric moves its threshold"
    if Fact.TRAINED_ON in model.facts:
        broken_condition = broken_condition or "it was trained on a sample of the rows"
    return replace(answer, extra=as_estimates(claims, broken_condition) if broken_condition else claims)


def on_test_rows(predictions: list[int], case: Parts, delta: float) -> Bound:
    """Make the test-set bound. This is done outside the job, where the test labels are.

    Nothing in the data tells whether equal rows were drawn alike or were duplicated afterwards. So the bound
    is the larger of two, each valid on one reading: that of all the test rows, and that of the originals,
    where one that the learner has seen counts as wrong.
    """

    def bound_from(wrong: np.ndarray, what: str) -> Bound:
        errors, rows = int(wrong.sum()), len(wrong)
        return Bound(TEST_SET, held_out_bound(errors, rows, delta), f"{errors:,} of {rows:,} {what}")

    wrong, units = case.data.y[case.test] != predictions, case.splits.units
    bound = bound_from(wrong, "test rows wrong")
    if case.originals is not None:
        seen = np.isin(units[case.test], np.delete(units, case.test))
        is_original = np.isin(case.test, case.originals)
        cautious = bound_from((wrong | seen)[is_original], "distinct test rows wrong, or seen before")
        bound = max(bound, cautious, key=lambda each: each.value or 0.0)
    return as_estimates([bound], case.dependent)[0] if case.dependent else bound


def bound_values(answers: Sequence[Claimed]) -> dict[tuple[str, str], np.ndarray]:
    """Give each bound's value in every answer, by its name and kind. It is NaN where it did not apply."""
    values: dict[tuple[str, str], np.ndarray] = {}
    for at, answer in enumerate(answers):
        for bound in answer.extra or ():
            if bound.value is not None:
                values.setdefault((bound.name, bound.kind), np.full(len(answers), np.nan))[at] = bound.value
    return values


def _ask(capability: Any, model: Any, X: Any, y: np.ndarray, *more: float) -> list[Bound]:
    """Ask a model for bounds. A fault here costs it only those, and not its test error."""
    if not offers(model, capability):
        return []
    method = member(capability)
    try:
        claims = getattr(model, method)(X.copy(), y.copy(), *more)
        claims = list(claims) if isinstance(claims, Iterable) else [claims]
        return [_checked(claim) for claim in claims]
    except Exception as error:
        return [Bound("its own bounds", None, f"{method} failed: {explain(error)}")]


def _checked(claim: Any) -> Bound:
    if not isinstance(claim, Bound) or claim.kind not in ("guarantee", "estimate", "training"):
        raise LearnerFault(
            "it must return a list of marginlab.Bound, of kind guarantee, estimate or training"
        )
    if claim.value is None:
        return claim if claim.reason else replace(claim, reason="no reason was given")
    if not 0 <= claim.value < math.inf:
        return replace(claim, value=None, reason=f"its value came out as {float(claim.value)}")
    return replace(claim, value=float(claim.value))
