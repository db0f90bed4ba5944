"""What a page opens with: which learner to use, how sure that is, and what it would find and miss."""

import numpy as np

from marginlab.commands.compare.conclusion import best_first
from marginlab.commands.compare.margins import finding
from marginlab.engine.record import DatasetRecord
from marginlab.engine.results import DatasetSummary
from marginlab.report import numbers
from marginlab.words import listed


def advice(summary: DatasetSummary, data: DatasetRecord) -> str:
    """Put the verdict as advice, with no figure that needs explaining."""
    ranked = [each for each in best_first(summary) if not each.baseline and each.score is not None]
    if not ranked:
        return ""
    best, rivals = ranked[0], [each.learner for each in ranked[1:] if each.verdict != "worse"]
    if summary.no_verdict:
        choice = f"{best.learner} is the best guess. These rows cannot show whether it is really better."
    elif not best.beats_baseline:
        return "Use none of these yet. None is clearly better than giving every row the same answer."
    elif rivals:
        choice = f"Use {best.learner}. It did best, but {listed(rivals, last='or')} may be as good."
    else:
        choice = f"Use {best.learner}. Its lead is too large to be chance."
    counts = {label: finding(best, data, label) for label in np.unique(data.held.y).tolist()}
    label = data.task.positive
    if label is None or label not in counts:
        label = min(counts, key=lambda label: counts[label][0] / counts[label][1])
        choice += f" It labels {numbers.percent(1 - (best.error or 0))} of all rows rightly."
    found, rows, flagged = counts[label]
    return (
        f"{choice} Of the {rows:,} tested rows of class {data.classes[label]} it finds {found:,} and "
        f"misses {rows - found:,}, and it wrongly flags {flagged - found:,} others."
    )
