"""The comparison itself: a trial for each dataset, learner and split, gathered into a Record."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marginlab.engine.record import Record
from marginlab.engine.recording import describe_dataset, make_fold, versions
from marginlab.engine.session import Session
from marginlab.engine.trials import Case, Trial
from marginlab.plugin.learners import Learner


def run_comparison(
    session: Session, learners: Sequence[Learner], cases: Sequence[Sequence[Case]], title: str = "Fitting"
) -> Record:
    """Run every learner on these cases of each dataset, which are all its splits or only the first few."""
    settings, datasets, places = cases[0][0].settings, [], []
    for own in cases:
        datasets.append(describe_dataset(own[0].data, own[0].splits, learners, settings))
        # Split by split, so that a broken learner is found at once.
        for split, case in enumerate(own):
            for learner, results in zip(learners, datasets[-1].learners, strict=True):
                places.append((Trial(learner, case, split=split), case, results.folds, split))
    outcomes = session.run([trial for trial, *_ in places], title)
    for (_, case, folds, split), outcome in zip(places, outcomes, strict=True):
        folds[split] = make_fold(outcome, np.argsort(case.test)) if outcome else None
    split_name = settings.split if isinstance(settings.split, str) else type(settings.split).__name__
    return Record(replace(settings, split=split_name), versions(), datasets, session.unreadable)
