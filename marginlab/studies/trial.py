"""One fit whose settings are fixed apart from its training rows, and the bounds that it may then claim."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from marginlab.analysis.bounds import held_out_bound
from marginlab.analysis.claims import Bound, indicative
from marginlab.data.dataset import Dataset
from marginlab.errors import LearnerFault
from marginlab.evaluation.comparison import reply_limit, split_seed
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
    answer: Answer
    bounds: list[Bound]


def trial_job(
    learner: Learner, data: Dataset, parts: Parts, settings: Settings, delta: float, on_training: bool = False
) -> Job[Trial]:
    """`on_training` asks for the bounds on the training itself too."""
    training = training_rows(data, parts, parts.train, settings)
    aside = None if parts.aside is None else training_rows(data, parts, parts.aside, settings)
    why = parts.dependent or ("no rows were set aside" if parts.aside is None else "")
    rows = aside, training, data.X[parts.test]
    work = partial(run_trial, learner, *rows, settings, delta, on_training, why)
    return Job(work, Trial, reply_limit=2**24 + reply_limit(len(parts.test), len(data.classes)))


def run_trial(
    learner: Learner,
    aside: Training | None,
    training: Training,
    X_test: np.ndarray,
    settings: Settings,
    delta: float,
    on_training: bool,
    why_indicative: str,
) -> Trial:
    seed = split_seed(settings, 0)
    present, y = np.unique(training.y, return_inverse=True)
    if len(present) == 1:
        return Trial(run_fold(learner, training, X_test, settings, seed), [])
    model = fit_model(load_learner(learner, seed), training, settings, aside)
    answer, claims = measure(model, X_test), []
    if len(training.task.classes) == 2:
        rows = model.estimator, model.transform(training.X), y
        claims = _ask(Bounds, *rows, delta) + (_ask(TrainingBounds, *rows) if on_training else [])
    return Trial(answer, indicative(claims, why_indicative) if why_indicative else claims)


def on_test_rows(predictions: list[int], data: Dataset, parts: Parts, delta: float) -> Bound:
    """The test-set bound, made in the parent, where the test labels are."""
    errors, rows = int(np.sum(data.y[parts.test] != predictions)), len(parts.test)
    bound = Bound(TEST_SET, held_out_bound(errors, rows, delta), f"{errors:,} of {rows:,} test rows wrong")
    return indicative([bound], parts.dependent)[0] if parts.dependent else bound


def _ask(capability: Any, model: Any, X: Any, y: np.ndarray, *more: float) -> list[Bound]:
    """A fault here costs the learner these bounds, and not its test error."""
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
