"""Where a split was guessed, the best learner's figure on shuffled rows too."""

import math
from dataclasses import replace

from marginlab.engine.comparison import run_comparison
from marginlab.engine.record import DatasetRecord, Record
from marginlab.engine.session import Session
from marginlab.engine.splitting import make_splits
from marginlab.engine.summary import scored
from marginlab.engine.trials import Case, split_cases
from marginlab.report import numbers

_NEW = {"groups": "new subjects", "blocks": "new stretches of the file", "time": "later rows"}


def with_shuffled_figures(session: Session, record: Record) -> Record:
    """Add a caveat to each dataset on which shuffling would give a clearly better figure."""
    pairs = zip(record.datasets, session.cases, strict=True)
    datasets = [
        replace(data, caveats=[*_both_ways(session, data, own[0]), *data.caveats]) for data, own in pairs
    ]
    return replace(record, datasets=datasets)


def _both_ways(session: Session, data: DatasetRecord, case: Case) -> list[str]:
    if not (data.split_note and case.settings.split == "auto"):
        return []
    ours = {each.label: each for each in session.experiment.learners if not (each.baseline or each.outside)}
    scores = {
        each.label: scored(data, each) for each in data.learners if each.label in ours and not each.failure
    }
    ranked = [name for name, each in scores.items() if math.isfinite(each.value)]
    if not ranked or (case.data.times is not None and "time" not in case.data.inferred):
        return []
    metric = scores[ranked[0]].metric
    best = min(ranked, key=lambda name: metric.loss(scores[name].value))
    settings = replace(case.settings, split="shuffled")
    cases = split_cases(case.data, make_splits(case.data, settings), settings)
    (again,) = run_comparison(session, [ours[best]], [cases], "Fitting on shuffled rows").datasets
    shuffled = math.nan if again.learners[0].failure else scored(again, again.learners[0]).value
    if not metric.loss(scores[best].value - shuffled) > 0.02:
        return []
    apart, mixed = (numbers.score(value, metric.percent) for value in (scores[best].value, shuffled))
    has = f"errs {apart}" if data.metric == "error" else f"has {metric.title} {apart}"
    return [
        f"{best} {has} on {_NEW[data.split]}, and {mixed} on rows like these. The second figure holds only "
        "if new rows will have close relatives in this data."
    ]
