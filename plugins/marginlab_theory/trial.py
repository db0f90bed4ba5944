"""One fit whose settings are fixed apart from its training rows, and the bounds that it may then claim."""

import math
from collections.abc import Iterable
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
    Case,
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
from marginlab_theory.parts import parts_of

TEST_SET = "test set"


Claimed = Answer[list[Bound]]


def bounds_trial(learner: Learner, case: Case, delta: float, on_training: bool = False) -> Trial:
    """Make the trial of one learner. `on_training` asks for the bounds on the training itself too."""
    parts = parts_of(case)
    broken = {
        parts.dependent: bool(parts.dependent),
        "many rows are exact copies": parts.originals is not None,
        "no rows were set aside": case.aside is None,
    }
    why = next((why for why, is_broken in broken.items() if is_broken), "")
    work = partial(claim_bounds, delta=delta, on_training=on_training, broken_condition=why)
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
        claims = _ask(Bounds, *rows, delta) + (_ask(TrainingBounds, *rows) if on_training else [])
    if training.decider:
        broken_condition = broken_condition or "the metric moves its threshold"
    if Fact.TRAINED_ON in model.facts:
        broken_condition = broken_condition or "it was trained on a sample of the rows"
    return replace(answer, extra=as_estimates(claims, broken_condition) if broken_condition else claims)


def on_test_rows(predictions: list[int], case: Case, delta: float) -> Bound:
    """Make the test-set bound. This is done outside the job, where the test labels are.

    Nothing in the data tells whether equal rows were drawn alike or were duplicated afterwards. So the bound
    is the larger of two, each valid on one reading: that of all the test rows, and that of the originals,
    where one that the learner has seen counts as wrong.
    """

    def bound_from(wrong: np.ndarray, what: str) -> Bound:
        errors, rows = int(wrong.sum()), len(wrong)
        return Bound(TEST_SET, held_out_bound(errors, rows, delta), f"{errors:,} of {rows:,} {what}")

    parts, wrong = parts_of(case), case.data.y[case.test] != predictions
    bound = bound_from(wrong, "test rows wrong")
    if parts.originals is not None:
        seen = np.isin(parts.units[case.test], np.delete(parts.units, case.test))
        cautious = bound_from(
            (wrong | seen)[np.isin(case.test, parts.originals)], "distinct test rows wrong, or seen before"
        )
        bound = max(bound, cautious, key=lambda each: each.value or 0.0)
    return as_estimates([bound], parts.dependent)[0] if parts.dependent else bound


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
