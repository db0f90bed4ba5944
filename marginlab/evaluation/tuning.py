"""Choosing parameters by racing the candidates across inner folds."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.analysis.predictions import Predictions, concatenate
from marginlab.arrays import subsample
from marginlab.evaluation.decision import fit_decision, needs_decision
from marginlab.evaluation.model import Predictor, with_margins
from marginlab.evaluation.training import Training
from marginlab.plugin import contract
from marginlab.plugin.capabilities import MarginsPath, PredictPath, offers
from marginlab.plugin.models import Maker
from marginlab.plugin.specs import Grid

Params = dict[str, Any]

# A candidate leaves the race once it is unlikely to beat the leader by this much: 0.2 points.
WORTHWHILE = 0.002
# None leaves before so many rows have been tested, since on fewer even unlike candidates tie.
FEWEST_TESTED = 50
# A first round on a sample needs so many rows, and leaves at least so many candidates.
FEWEST_SAMPLED, SHORTLIST = 250, 3
# A metric that only ranks rows cannot see that a candidate gives them all one label. So this share of the
# error is added to its loss, which settles near ties in favour of useful predictions.
ERROR_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class InnerFold:
    """Prepared rows to fit on and to test on. Their labels are numbered as in the dataset."""

    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray


class InnerLoop:
    """Predicts the held-out rows of inner folds. No fold is prepared, and no fit made, twice or unasked."""

    def __init__(self, make: Maker, folds: Iterable[InnerFold], training: Training) -> None:
        self._make, self._task, self._metric = make, training.task, training.metric
        self._unprepared, self._training = iter(folds), training
        self._folds: list[tuple[InnerFold, list[tuple[Params, Predictions]]]] = []

    def rounds(self) -> Iterator[int]:
        """Count 1, 2, ... for as long as there are folds."""
        for count in itertools.count(1):
            if count > len(self._folds):
                if (fold := next(self._unprepared, None)) is None:
                    return
                self._folds.append((fold, []))
            yield count

    def on_a_sample(self) -> "InnerLoop | None":
        """Give a loop of one fold that fits on a quarter of the first fold's rows, if those are enough."""
        if next(self.rounds(), None) is None or len((fold := self._folds[0][0]).y) < 4 * FEWEST_SAMPLED:
            return None
        rows = subsample(fold.y, len(fold.y) // 4, np.random.default_rng(self._make.seed))
        return InnerLoop(self._make, [replace(fold, X=fold.X[rows], y=fold.y[rows])], self._training)

    def predict(self, candidates: Sequence[Params], count: int) -> tuple[np.ndarray, list[Predictions]]:
        """Give the held-out labels of the first `count` folds, and each candidate's predictions for them."""
        parts = []
        for fold, known in self._folds[:count]:
            if missing := [each for each in candidates if not any(each is done for done, _ in known)]:
                known += zip(missing, self._fit(missing, fold), strict=True)
            by_candidate = {id(candidate): predictions for candidate, predictions in known}
            parts.append([by_candidate[id(each)] for each in candidates])
        y = np.concatenate([fold.y_test for fold, _ in self._folds[:count]])
        return y, [concatenate(each) for each in zip(*parts, strict=True)]

    def by_fold(self, params: Params) -> list[tuple[np.ndarray, Predictions]]:
        """Give the held-out labels of each fold, with the predictions for them."""
        if count := max(self.rounds(), default=0):
            self.predict([params], count)
        return [
            (fold.y_test, next(said for each, said in known if each is params)) for fold, known in self._folds
        ]

    def losses(self, candidates: Sequence[Params], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Give each candidate's loss on the first `count` folds, and each row's influence on it."""
        y, predicted = self.predict(candidates, count)
        metric = self._metric
        if needs_decision(metric):
            predicted = [fit_decision(metric, self._task, y, each)(each) for each in predicted]
        lacking = {"scores": "margins", "probabilities": "probabilities"}.get(metric.needs, "labels")
        if any(getattr(each, lacking) is None for each in predicted):
            # The metric cannot be had, so the error stands in for it.
            wrong = np.array([each.labels != y for each in predicted]) / len(y)
            return wrong.sum(axis=1).round(12), wrong - wrong.mean(axis=1, keepdims=True)
        # Scores are comparable only within one fit, so a metric that ranks rows is averaged over the folds.
        ends = np.cumsum([len(fold.y_test) for fold, _ in self._folds[:count]])
        parts = np.split(np.arange(len(y)), ends[:-1] if metric.needs == "scores" else [])
        values = np.array([[metric.value(y[rows], each.take(rows)) for rows in parts] for each in predicted])
        known = ~np.isnan(values).all(axis=0)
        if not known.any():
            return values[:, 0], values
        influences = [
            np.concatenate(
                [metric.influence(y[rows], each.take(rows)) for rows in itertools.compress(parts, known)]
            )
            for each in predicted
        ]
        losses = np.array([metric.loss(value) for value in values[:, known].mean(axis=1)])
        if metric.needs == "scores" and not self._task.finds_rare:
            losses += ERROR_SHARE * np.array([np.mean(each.labels != y) for each in predicted])
        return np.round(losses, 12), np.array(influences) / known.sum()

    def _fit(self, candidates: list[Params], fold: InnerFold) -> list[Predictions]:
        present, y = np.unique(fold.y, return_inverse=True)
        make, classes = replace(self._make, present=present), len(self._task.classes)
        needs_scores = self._metric.needs != "labels" or needs_decision(self._metric)
        first = make(**candidates[0])
        path = first, fold.X, y, fold.X_test, [make.coded(each) for each in candidates]
        if offers(first, PredictPath) and not needs_scores:
            return [Predictions(present[labels]) for labels in contract.predict_path(*path)]
        if offers(first, MarginsPath):
            widen = Predictor(first, present, classes).widen
            return [Predictions(present[m.argmax(axis=1)], widen(m)) for m in contract.margins_path(*path)]
        fitted = (contract.fit(make(**each), fold.X, y) for each in candidates)
        if needs_scores:
            return [with_margins(each, fold.X, present, classes)(fold.X_test) for each in fitted]
        return [Predictions(Predictor(each, present, classes).labels(fold.X_test)) for each in fitted]


def tune(inner: InnerLoop, grid: Grid, climb: str | None) -> tuple[Params, list[str]]:
    """Choose from a grid, and name the parameters whose chosen value is at an end of it.

    The lowest inner loss wins, and on a tie the candidate nearest the middle of the grid. The values of the
    `climb` parameter are tried in order, for as long as each beats the one before.
    """
    if not grid:
        return {}, []
    best: list[Params] = []
    for stage in _stages(grid, climb):
        stage.sort(key=lambda candidate: _off_centre(candidate, grid))
        winner = _race(inner, best + _shortlist(inner, stage))
        if best and winner is best[0]:
            break
        best = [winner]
    edges = [
        name
        for name, values in grid.items()
        if len(values) > 2 and values.index(best[0][name]) in (0, len(values) - 1)
    ]
    return best[0], edges


def _shortlist(inner: InnerLoop, candidates: list[Params]) -> list[Params]:
    """Drop those of many candidates that are clearly behind on a sample, which costs little to fit."""
    if len(candidates) <= SHORTLIST + 1 or not (sample := inner.on_a_sample()):
        return candidates
    losses, influences = sample.losses(candidates, next(sample.rounds()))
    if np.isnan(losses).any():
        return candidates
    at = int(losses.argmin())
    is_close = losses - losses[at] <= 1.5 * np.linalg.norm(influences - influences[at], axis=1)
    return list(itertools.compress(candidates, is_close | (losses <= np.sort(losses)[SHORTLIST - 1])))


def _race(inner: InnerLoop, candidates: list[Params]) -> Params:
    """Find the best candidate, the first on a tie. After each fold, those with little to gain drop out."""
    leader = candidates[0]
    if len(candidates) == 1:
        return leader
    for count in inner.rounds():
        losses, influences = inner.losses(candidates, count)
        if np.isnan(losses).all():
            continue
        at = int(np.nanargmin(losses))
        leader = candidates[at]
        if influences.shape[1] < FEWEST_TESTED:
            continue
        hope = np.linalg.norm(influences - influences[at], axis=1) - (losses - losses[at])
        candidates = [
            each for each, gain in zip(candidates, hope, strict=True) if gain >= WORTHWHILE or each is leader
        ]
        if len(candidates) == 1:
            break
    return leader


def _stages(grid: Grid, climb: str | None) -> Iterator[list[Params]]:
    """Give all the candidates at once, or one list for each value of the climbing parameter."""
    stages = [{**grid, climb: [value]} for value in grid[climb]] if climb and climb in grid else [grid]
    for stage in stages:
        yield [dict(zip(stage, values, strict=True)) for values in itertools.product(*stage.values())]


def _off_centre(candidate: Params, grid: Grid) -> float:
    return sum((values.index(candidate[name]) - (len(values) - 1) / 2) ** 2 for name, values in grid.items())
