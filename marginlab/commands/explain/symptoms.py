"""What a learner's margins say of why it trails, where no step mends the gap."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginlab.analysis.statistics import ALPHA
from marginlab.analysis.verdict import contrast_on
from marginlab.engine.margins import odds_of
from marginlab.engine.record import DatasetRecord
from marginlab.engine.results import Result
from marginlab.plugin.metrics import make_metric


@dataclass(frozen=True)
class Symptom:
    """One way in which a learner's margins differ from the leader's, which a test backs.

    Attributes:
        errors: For `overfits`, its training error and its test error. Otherwise its error and the
            leader's, on the rows in question.
        label: The class on which it is confidently wrong.
    """

    learner: str
    kind: Literal["confidently wrong", "overfits", "unsure"]
    errors: tuple[float, float]
    p: float
    label: str | None = None


def find_symptom(data: DatasetRecord, leader: Result, loser: Result) -> Symptom | None:
    """Find where a learner that is clearly worse makes its extra mistakes, in the first repeat.

    The tests are on the half of the rows that it is surest of, class by class, and on the other half.
    """
    held, records = data.held, {each.label: each for each in data.learners}
    labels = [data.predictions(records[each.learner])[0].labels for each in (loser, leader)]
    odds, error = odds_of(data, records[loser.learner]), make_metric("error", data.task)

    def test(rows: np.ndarray) -> tuple[tuple[float, float], float]:
        if rows.sum() < 2:
            return (0.0, 0.0), 1.0
        own, best = (float(np.mean(each[rows] != held.y[rows])) for each in labels)
        return (own, best), contrast_on(held, rows, error, labels).p / 2 if own > best else 1.0

    is_sure = (
        abs(odds.log_odds[0]) > np.nanmedian(abs(odds.log_odds[0])) if odds else np.zeros(len(held.y), bool)
    )
    by_class = {name: test(is_sure & (held.y == k)) for k, name in enumerate(data.classes)}
    name = min(by_class, key=lambda name: by_class[name][1])
    if (p := by_class[name][1] * (len(by_class) + 1)) < ALPHA:
        return Symptom(loser.learner, "confidently wrong", by_class[name][0], p, name)
    trained, least = loser.train_error, (loser.error_interval or (0, 0))[0]
    if trained is not None and trained <= (leader.train_error or 0) and trained < least / 2:
        assert loser.error and loser.against_lowest
        return Symptom(loser.learner, "overfits", (trained, loser.error), loser.against_lowest.p)
    errors, p = test(~is_sure)
    is_sound_when_sure = odds is not None and test(is_sure)[1] >= ALPHA
    if is_sound_when_sure and (p := p * 2) < ALPHA:
        return Symptom(loser.learner, "unsure", errors, p)
    return None
