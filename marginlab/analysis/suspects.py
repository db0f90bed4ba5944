"""Labels that may be wrong, found from the held-out margins of all the learners together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.analysis.margins import gaps, own
from marginlab.analysis.odds import fit_odds, softmax
from marginlab.analysis.predictions import Predictions

_SLOPES = np.geomspace(0.7, 6, 18)
_NOISES = np.r_[0, np.geomspace(0.001, 0.7, 24)]
_HINT, _PROOF = 1.0, 5.0  # Gains in log-likelihood. Chance gives the second about once in a thousand.
_MOST_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Suspects:
    """Rows whose labels are worth a look.

    Attributes:
        rows, likelier: Their positions, the least likely label first, and the likelier class of each.
        noise: The share of all labels that look wrong, or 0 if overlap between classes explains the errors.
    """

    rows: np.ndarray
    likelier: np.ndarray
    noise: float


def suspects(y: np.ndarray, learners: Sequence[Predictions]) -> Suspects:
    """Test for wrong labels, and find the likeliest.

    Where classes overlap, errors die away with distance from the boundary. Wrong labels lie at any distance.
    So a model in which some labels are drawn at random is tested against one in which none is.

    Args:
        y: The labels of the held-out rows.
        learners: Predictions with margins in log-odds. Those that err least count most.
    """
    trust = np.array([(np.mean(each.labels != y) + 1 / len(y)) ** -4 for each in learners])
    margins = np.array([each.margins for each in learners])
    evidence = gaps(np.average(np.minimum(margins, 0), axis=0, weights=trust))
    parameters, classes = fit_odds(evidence, y).parameters, evidence.shape[1]
    scores, few = np.minimum(evidence, 0), slice(None, None, evidence.size // _MOST_CELLS + 1)
    likelihoods = np.array(
        [
            np.log(np.outer(1 - _NOISES, chances) + _NOISES[:, None] / classes + 1e-300).sum(axis=1)
            for chances in (own(softmax(scores[few], slope * parameters), y[few]) for slope in _SLOPES)
        ]
    )
    best = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    slope, noise, gain = _SLOPES[best[0]], _NOISES[best[1]], likelihoods.max() - likelihoods[:, 0].max()
    if gain > _HINT:
        limit = 3 * noise / classes / (1 - noise)  # Below this chance, one label in four is wrong.
    else:
        slope, limit = 1.0, np.minimum(np.bincount(y)[y] / len(y), 0.5) ** 2 / 2
    chances = softmax(scores, slope * parameters)
    rows = np.flatnonzero((own(chances, y) < limit) & (chances.argmax(axis=1) != y))
    rows = rows[np.argsort(own(chances, y)[rows], kind="stable")]
    share = float(noise) * (1 - 1 / classes) if gain > _PROOF else 0.0
    return Suspects(rows, chances[rows].argmax(axis=1), share)
