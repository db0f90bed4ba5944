"""Judging whether a learner computes a known algorithm, from its predictions on a family's exercises.

The job gets only the exercises. The reference and its variants stay in this process.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from marginlab.errors import InputError, suggest
from marginlab.execution.jobs import Job
from marginlab.lazy import resolve
from marginlab.plugin.checks import Solved, solve_exercises
from marginlab.plugin.family import Exercise, Family, Variant
from marginlab.plugin.learners import Learner
from marginlab.plugin.naming import parse
from marginlab.plugin.registry import installed

# Any wrong answer resembles some slip on a few exercises, so a slip is named only if most match it.
SLIP_SHARE = 0.8
# It must also match this many more of them than any version without a slip does.
LEAD = 2


@dataclass(frozen=True)
class Diagnosis:
    """Whether predictions are right, and in a sentence why.

    Attributes:
        nearness: For wrong ones, 1 if they are a known slip's, and otherwise the share of exercises solved.
    """

    is_right: bool
    reason: str
    nearness: float = 0.0


class Judge:
    """Judges any number of learners as the one that `like` names, such as "svm:kernel=linear,C=1".

    Attributes:
        given: The parameters that `like` sets.
        family: What its plugin supplies.
    """

    def __init__(self, like: str, seed: int = 0) -> None:
        name, self.given = parse(like)
        known = {name: spec.family for name, spec in installed().learners.items() if spec.family}
        if name.lower() not in known:
            hint = suggest(name, known) or f" It can be judged as {', '.join(known)}."
            raise InputError(f"No plugin can judge code as '{name}'.{hint}")
        self.like, self.seed = like, seed
        self.family: Family = resolve(known[name.lower()])(self.given, np.random.default_rng(seed))
        self._fitted: dict[tuple[str, Exercise], Any] = {}

    def job(self, learner: Learner) -> Job[Solved]:
        """Make the job in which a learner solves the exercises, with the family's parameters."""
        family = self.family
        offered = {**learner.offered, **family.spellings(family.params)}
        problems = [(each.X, each.y, each.X_new) for each in family.exercises]
        work = partial(solve_exercises, replace(learner, offered=offered), problems, self.seed)
        return Job(work, Solved, 2**16 + 16 * sum(len(each.X_new) for each in family.exercises))

    def __call__(self, predictions: Sequence[np.ndarray]) -> Diagnosis:
        """Judge predictions, which are -1 and +1 for each exercise's new rows."""
        family, total = self.family, len(self.family.exercises)
        if [each.shape for each in predictions] != [(len(each.X_new),) for each in family.exercises]:
            return Diagnosis(False, "it sent back predictions of the wrong shape")
        needed, solved = math.ceil(family.share * total), 0
        for convention in family.conventions:
            solved = max(solved, self._count(convention, predictions, solved + 1, family.matches))
        is_constant = all(np.ptp(each) == 0 for each in predictions)
        seen = family.observe(predictions) if solved + LEAD <= total and not is_constant else None
        least = max(math.ceil(SLIP_SHARE * total), solved + LEAD, seen.count + LEAD if seen else 0)
        if slip := self._nearest_slip(predictions, least):
            return Diagnosis(False, f"its predictions match {slip.description}", 0.0 if is_constant else 1.0)
        if is_constant:
            return Diagnosis(False, "it predicts one class for every row")
        is_doubted = False
        if seen and seen.count >= solved + LEAD:
            if not self._nearest_slip(predictions, seen.count):
                return Diagnosis(seen.is_right, seen.reason, 1.0)
            is_doubted = not seen.is_right  # A slip fits as well, so neither is named, but both are wrong.
        if solved < needed and family.otherwise:
            solved = max(solved, sum(map(family.otherwise, family.exercises, predictions)))
        if solved >= needed and not is_doubted:
            return Diagnosis(True, f"it is {family.name}, on {solved} of {total} small problems")
        reason = (
            f"it solves {solved} of {total} small problems as {self.like} does, and matches no known slip"
        )
        if seen and not seen.count:
            reason += f"; {seen.reason}"
        return Diagnosis(False, reason, solved / total)

    def _nearest_slip(self, predictions: Sequence[np.ndarray], least: int) -> Variant | None:
        """Find the slip that matches most exercises, if any matches `least`, and then most of their rows."""
        family, found = self.family, list[tuple[int, float, int, Variant]]()
        for convention in family.conventions[:4]:
            for slip in family.slips:
                variant = Variant(slip.description, {**convention.edits, **slip.edits})
                if count := self._count(variant, predictions, least, family.matches_slip or family.matches):
                    found.append((count, self._agreement(variant, predictions), -len(found), variant))
            if found:
                return max(found)[-1]
        return None

    def _agreement(self, variant: Variant, predictions: Sequence[np.ndarray]) -> float:
        pairs = zip(self.family.exercises, predictions, strict=True)
        return sum(np.mean(self._fit(variant, each).predict(each.X_new) == theirs) for each, theirs in pairs)

    def _fit(self, variant: Variant, exercise: Exercise) -> Any:
        if (key := (repr(variant.edits), exercise)) not in self._fitted:
            self._fitted[key] = variant.fit(self.family.reference, self.family.params, exercise)
        return self._fitted[key]

    def _count(
        self, variant: Variant, predictions: Sequence[np.ndarray], least: int, matches: Callable[..., bool]
    ) -> int:
        """Count the exercises on which the predictions are a variant's. Give 0 if fewer than `least`."""
        count = len(predictions)
        for exercise, theirs in zip(self.family.exercises, predictions, strict=True):
            if count >= least:
                with np.errstate(all="ignore"):
                    count -= not matches(self._fit(variant, exercise), exercise, theirs)
        return count if count >= least else 0
