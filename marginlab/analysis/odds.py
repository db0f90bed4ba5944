"""Margins of any unit as log-odds, and how sure a learner is of each row. See docs/margins.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from marginlab.analysis.margins import gaps, own
from marginlab.analysis.predictions import Predictions, concatenate
from marginlab.analysis.scoring import HeldOut

SURE = 0.95
_NEWTON_STEPS = 30
_FLOORS = (-np.inf, -4.0, -2.0)  # In a fit's own unit.
_MOST_CELLS = 100_000  # A slope needs no more.
_LEAST_SLOPE = 1e-3  # Scores that tell nothing keep their signs.


@dataclass(frozen=True, eq=False)
class Odds:
    """Turns one learner's evidence into each class's chance.

    Attributes:
        parameters: A slope, then an intercept for each class.
        ceiling: How often the rows that those make sure were right, if that was less often than claimed.
        floor: Evidence against a class counts only down to this.
    """

    parameters: np.ndarray
    ceiling: float = 1.0
    floor: float = -np.inf

    def chances(self, evidence: np.ndarray) -> np.ndarray:
        """Give each row's chance of each class."""
        return softmax(np.clip(evidence, self.floor, 0), self.parameters)

    def confidence(self, evidence: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Give the chance that each of these labels is right."""
        return np.minimum(own(self.chances(evidence), labels), self.ceiling)


@dataclass(frozen=True, eq=False)
class HeldOdds:
    """One learner's held-out rows on the common scale.

    Attributes:
        log_odds: Shape (repeats, rows). The true class's margin, from the learner's threshold. It is NaN
            where the margin is.
        calibrated: For each repeat, the likeliest labels, the margins in log-odds and the chances. No
            threshold has moved them.
        own_labels: The same, with the labels that the learner itself gave before any threshold.
        ceiling: As in `Odds`.
        is_flat: The scores hardly differ from row to row.
    """

    log_odds: np.ndarray
    calibrated: list[Predictions]
    own_labels: list[Predictions]
    ceiling: float
    is_flat: bool


def held_odds(
    held: HeldOut, said: Sequence[Predictions], unmoved: Sequence[Predictions], unit: str
) -> HeldOdds:
    """Put a learner's predictions in each repeat on the common scale. `unmoved` is before any threshold."""
    evidence, leads, spreads = [], [], []
    for folds, final, raw in zip(held.folds, said, unmoved, strict=True):
        assert final.margins is not None and raw.margins is not None
        part, counts = evidence_of(raw, unit), np.bincount(folds)
        size = np.array([typical_size(part[folds == fold]) for fold in range(len(counts))])[folds]
        margin = own(raw.margins, held.y)
        threshold = margin - own(final.margins, held.y)
        leads.append((_additive(margin, unit) - _additive(threshold, unit)) / size)
        evidence.append(part / size[:, None])
        spreads += [evidence[-1][folds == fold].std(axis=0).max() for fold in np.flatnonzero(counts > 1)]
    known = ~np.isnan(np.concatenate(leads))
    odds = fit_odds(np.concatenate(evidence)[known], np.tile(held.y, len(leads))[known])
    calibrated = [as_predictions(odds.chances(each)) for each in evidence]
    own_labels = [replace(each, labels=raw.labels) for each, raw in zip(calibrated, unmoved, strict=True)]
    is_flat = bool(spreads) and bool(np.median(spreads) < 0.02)
    return HeldOdds(odds.parameters[0] * np.array(leads), calibrated, own_labels, odds.ceiling, is_flat)


def as_predictions(chances: np.ndarray) -> Predictions:
    """Give the likeliest labels, with margins in log-odds."""
    return Predictions(chances.argmax(axis=1), gaps(np.log(chances + 1e-300)), chances)


def sure_rows(repeats: Sequence[Predictions], y: np.ndarray) -> tuple[float, float]:
    """Count, for one repeat, the rows that these probabilities are sure of, and the mistakes among them."""
    said = concatenate(repeats)
    assert said.probabilities is not None
    sure = said.probabilities.max(axis=1) >= SURE
    wrong = said.probabilities.argmax(axis=1) != np.tile(y, len(repeats))
    return float(sure.sum() / len(repeats)), float((sure & wrong).sum() / len(repeats))


def evidence_of(said: Predictions, unit: str) -> np.ndarray:
    """Give class margins on a scale that does not saturate. An unknown one is the farthest out in its row."""
    assert said.margins is not None
    margins = _additive(said.margins, unit)
    farthest = np.nan_to_num(abs(margins)).max(axis=1, keepdims=True)
    is_label = said.labels[:, None] == np.arange(margins.shape[1])
    return np.where(np.isnan(margins), np.where(is_label, farthest, -farthest), margins)


def typical_size(evidence: np.ndarray) -> float:
    """Measure the root mean square of the leading class's margin, which is one fit's own unit."""
    return float(np.sqrt(np.mean(evidence.max(axis=1) ** 2))) or 1.0


def fit_odds(evidence: np.ndarray, y: np.ndarray) -> Odds:
    """Fit a slope to held-out evidence, and intercepts only if Schwarz's criterion wants them."""
    step = evidence.size // _MOST_CELLS + 1
    few = np.random.default_rng(0).permutation(len(y))[::step]
    scores, labels, doubt = np.minimum(evidence[few], 0), y[few], 2 / (len(few) + 4)
    fits = [platt_scaling(scores, labels, doubt, intercepts) for intercepts in (False, True)]
    plain, shifted = (np.log(own(softmax(scores, each), labels) + 1e-300).sum() for each in fits)
    parameters = fits[int(shifted - plain > (evidence.shape[1] - 1) * np.log(len(few)) / 2)]
    parameters[0] = max(parameters[0], _LEAST_SLOPE)
    sure, wrong = sure_rows([as_predictions(Odds(parameters).chances(evidence))], y)
    return Odds(parameters, 1 - wrong / sure if wrong > (1 - SURE) * sure else 1.0)


def fit_floored_odds(evidence: np.ndarray, y: np.ndarray) -> Odds:
    """Fit odds with the floor that suits best. Of many classes, a few can be ruled out wildly, and wrongly.

    Those rows would flatten the slope for all the others.
    """
    floors = _FLOORS if evidence.shape[1] > 2 else _FLOORS[:1]
    fits = [replace(fit_odds(np.maximum(evidence, floor), y), floor=floor) for floor in floors]
    return max(fits, key=lambda odds: np.log(own(odds.chances(evidence), y) + 1e-300).sum())


def softmax(scores: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """Give probabilities from scores, a slope, and an intercept for each class."""
    logits = parameters[0] * scores + parameters[1:]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def platt_scaling(
    scores: np.ndarray, y: np.ndarray, doubt: float | np.ndarray, intercepts: bool = True
) -> np.ndarray:
    """Fit `softmax` by Newton's method, to targets that are softened by `doubt`, as by Platt (1999)."""
    count, spread = scores.shape[1], float(scores.std()) or 1.0
    z, targets = scores / spread, np.where(y[:, None] == np.arange(count), 1 - doubt, doubt / (count - 1))
    free = slice(None if intercepts else 1)

    def cross_entropy(parameters: np.ndarray) -> float:
        return -float(np.sum(targets * np.log(softmax(z, parameters) + 1e-300)))

    fitted = np.append(0, np.log(targets.mean(axis=0)) * intercepts)
    for _ in range(_NEWTON_STEPS):
        p = softmax(z, fitted)
        centred = z - np.vecdot(p, z)[:, None]
        gradient = np.append(np.sum((p - targets) * z), (p - targets).sum(axis=0))
        hessian = np.diag(np.append(np.sum(p * centred**2), p.sum(axis=0)) + 1e-6)
        hessian[0, 1:] = hessian[1:, 0] = (p * centred).sum(axis=0)
        hessian[1:, 1:] -= p.T @ p
        step, before = np.zeros(count + 1), cross_entropy(fitted)
        step[free] = np.linalg.solve(hessian[free, free], gradient[free])
        if step @ gradient < 1e-6:
            break
        while cross_entropy(fitted - step) > before:
            step /= 2
        fitted -= step
    fitted[0] /= spread
    return fitted


def _additive(margins: np.ndarray, unit: str) -> np.ndarray:
    """Turn a gap between two probabilities into the log of their ratio. Other margins stay as they are."""
    if unit != "probability":
        return margins
    within = np.clip(margins, -1, 1)
    return 2 * np.arctanh(0.998 * within) + margins - within
