"""One fit whose settings are fixed apart from its training rows, and the bounds that it may then claim."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from marginlab.analysis.bounds import held_out_bound
from marginlab.analysis.claims import Bound, as_estimates
from marginlab.data.dataset import Dataset
from marginlab.errors import LearnerFault
from marginlab.evaluation.comparison import reply_limit, split_seed
from marginlab.evaluation.decision import needs_decision
from marginlab.evaluation.fitting import fit_model
from marginlab.evaluation.fold import Answer, measure, run_fold
from marginlab.evaluation.training import Training, training_rows
from marginlab.execution.child import explain
from marginlab.execution.jobs import Job
from marginlab.plugin.capabilities import Bounds, TrainingBounds, member, offers
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import load_learner
from marginlab.settings import Settings
from marginlab.studies.parts import Parts

TEST_SET = "test set"


@dataclass(frozen=True, eq=False)
class Trial:
    """What a job sends back: its predictions, and the learner's own bounds."""

    answer: Answer
    bounds: list[Bound]


def by_error(settings: Settings) -> Settings:
    """Settle `--metric auto` as the error, which is what every bound limits."""
    return replace(settings, metric="error") if settings.metric == "auto" else settings


def trial_job(
    learner: Learner, data: Dataset, parts: Parts, settings: Settings, delta: float, on_training: bool = False
) -> Job[Trial]:
    """Make the job of one learner. `on_training` asks for the bounds on the training itself too."""
    settings = by_error(settings)
    training = training_rows(data, parts, parts.train, settings)
    aside = None if parts.aside is None else training_rows(data, parts, parts.aside, settings)
    rows = aside, training, data.X[parts.test]
    why = _broken_condition(parts, training)
    work = partial(run_trial, learner, *rows, settings, delta, on_training, why)
    return Job(work, Trial, reply_limit=2**24 + reply_limit(len(parts.test), len(data.classes)))


def _broken_condition(parts: Parts, training: Training) -> str:
    """Say why the training rows can guarantee nothing, if that is so."""
    broken = {
        parts.dependent: bool(parts.dependent),
        "many rows are exact copies": parts.originals is not None,
        "no rows were set aside": parts.aside is None,
        "the metric moves its threshold": needs_decision(training.metric),
    }
    return next((why for why, is_broken in broken.items() if is_broken), "")


def run_trial(
    learner: Learner,
    aside: Training | None,
    training: Training,
    X_test: np.ndarray,
    settings: Settings,
    delta: float,
    on_training: bool,
    broken_condition: str,
) -> Trial:
    """Fit the learner and ask for its bounds, which are only estimates if a condition is broken."""
    seed = split_seed(settings, 0)
    present, y = np.unique(training.y, return_inverse=True)
    if len(present) == 1:
        return Trial(run_fold(learner, training, X_test, settings, seed), [])
    model = fit_model(load_learner(learner, seed), training, settings, aside)
    answer, claims = measure(model, X_test), []
    if len(training.task.classes) == 2:
        rows = model.estimator, model.transform(training.X), y
        claims = _ask(Bounds, *rows, delta) + (_ask(TrainingBounds, *rows) if on_training else [])
    if "trained on" in model.facts:
        broken_condition = broken_condition or "it was trained on a sample of the rows"
    return Trial(answer, as_estimates(claims, broken_condition) if broken_condition else claims)


def on_test_rows(predictions: list[int], data: Dataset, parts: Parts, delta: float) -> Bound:
    """Make the test-set bound. This is done outside the job, where the test labels are.

    Nothing in the data tells whether equal rows were drawn alike or were duplicated afterwards. So the bound
    is the larger of two, each valid on one reading: that of all the test rows, and that of the originals,
    where one that the learner has seen counts as wrong.
    """

    def bound_from(wrong: np.ndarray, what: str) -> Bound:
        errors, rows = int(wrong.sum()), len(wrong)
        return Bound(TEST_SET, held_out_bound(errors, rows, delta), f"{errors:,} of {rows:,} {what}")

    wrong = data.y[parts.test] != predictions
    bound = bound_from(wrong, "test rows wrong")
    if parts.originals is not None:
        seen = np.isin(parts.units[parts.test], np.delete(parts.units, parts.test))
        cautious = bound_from((wrong | seen)[parts.originals], "distinct test rows wrong, or seen before")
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
